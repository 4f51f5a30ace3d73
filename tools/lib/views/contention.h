/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds accesses that conflict: by different threads on different CPUs, to one
 * cache line, close in time, and at least one of them a store. This needs no
 * word from the hardware on a line's state, which Zen 3 does not give.
 */
#ifndef TOOLS_VIEWS_CONTENTION_H
#define TOOLS_VIEWS_CONTENTION_H

#include "views/view.h"

#define LINE_BYTES 64

/* How one thread touches a line. It is the key of a node. */
union accessor {
	struct {
		uint32_t tid;
		uint8_t offset, width; /* width 0: not known */
		bool loads, stores;
	};
	uint64_t number;
};

enum {
	CONFLICTING, /* all accesses in conflict; no cycles, as stores tell none */
	WAITING, /* the same, with the loads' latency */
	FOUND_MODIFIED, /* those that found the line modified in a cache beyond L2 */
	TRANSFERRED, /* those that took it from another CCX, to read what was written or to write */
	NR_LINE_COSTS
};

/* The key of a node. */
struct cache_line {
	uint64_t position;
};

struct contention {
	struct view *view;
	/* May be NULL. Is told of each access in conflict, once. */
	void (*count)(struct view *view, struct insn *insn, uint64_t ops);
	struct cost_node *lines; /* line, accessor, object, then srcloc */

	/* Lines touched in this window of time and the last; older ones go. */
	struct generation {
		struct pairmap histories;
		struct pool pool;
	} young, old;
	uint64_t young_since;
	struct pairmap contended;
};

void contention__init(struct contention *contention, struct view *view);
/* Takes loads and stores, in order of time. */
void contention__add(struct contention *contention, struct sample_ctx *ctx);
void contention__exit(struct contention *contention);

#endif
