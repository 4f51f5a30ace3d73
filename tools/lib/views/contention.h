/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds accesses that conflict: by different threads on different CPUs, to one
 * cache line, and at least one of them a store. They must be close in time, or
 * else both show by themselves that the line was moving.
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

/* A bit for each byte of the line. */
static inline uint64_t accessor__bytes(union accessor accessor)
{
	return UINT64_MAX >> (LINE_BYTES - (accessor.width ?: 1))
				     << accessor.offset;
}

struct line_access {
	uint64_t time, ops;
	union accessor accessor;
	const struct data_object *object;
	uint64_t object_offset;
	struct insn *insn; /* NULL in an unused slot */
	const struct srcloc *caller; /* as in a site */
	uint32_t cpu, pid;
	u16 latency;
	bool found_modified; /* in a cache beyond L2 */
	bool transferred; /* from another CCX, to read what was written or to write */
	bool is_locked, counted;
};

struct conflict {
	uint64_t space, position; /* of the line, as in a data_ref */
	struct line_access *earlier, *later;
	bool is_close; /* within the window */
};

/* Lines touched lately; older ones go, a generation at a time. */
struct line_table {
	struct generation {
		struct pairmap histories;
		struct pool pool;
	} young, old;
	uint64_t young_since;
};

struct contention {
	struct view *view;
	/* May be NULL. Gets each conflict, in order of time. */
	void (*take)(struct view *view, const struct conflict *conflict);
	uint64_t nr_accesses;

	struct line_table recent, moving;
};

void contention__init(struct contention *contention, struct view *view,
		      void (*take)(struct view *view,
				   const struct conflict *conflict));
/* Takes loads and stores, in order of time. Returns whether this one conflicts. */
bool contention__add(struct contention *contention, struct sample_ctx *ctx);
void contention__exit(struct contention *contention);

/* True only the first time, since one access can be in many conflicts. */
static inline bool line_access__count_once(struct line_access *access)
{
	bool is_first = !access->counted;

	access->counted = true;
	return is_first;
}

struct field_ref line_access__field(const struct line_access *access,
				    const struct conflict *conflict);
/* As sample_ctx__site(). */
const struct srcloc *line_access__site(const struct line_access *access,
				       const struct conflict *conflict);

#endif
