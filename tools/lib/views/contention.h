/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds accesses that conflict: by different threads on different CPUs, to one
 * cache line, and at least one of them a store. They must be close in time, or
 * else both show by themselves that the line was moving.
 */
#ifndef TOOLS_VIEWS_CONTENTION_H
#define TOOLS_VIEWS_CONTENTION_H

#include "views/line-table.h"
#include "views/view.h"

#define LAST_MOVED_SLOTS 256

struct conflict {
	uint64_t space, position; /* of the line, as in a data_ref */
	struct line_access *earlier, *later;
	bool is_close; /* within the window */
};

struct contention {
	struct view *view;
	/* May be NULL. Gets each conflict, in order of time. */
	void (*take)(struct view *view, const struct conflict *conflict);
	uint64_t nr_accesses;

	struct line_table recent, moving;
	uint64_t recent_since; /* when @recent last aged */
	/* By line_key.hash: the latest time in @moving, which spares most accesses a look there. */
	uint64_t last_moved[LAST_MOVED_SLOTS];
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

/* Few accesses conflict, so these are looked up only on request. */
struct insn *line_access__insn(struct line_access *access);
struct field_ref line_access__field(struct line_access *access,
				    const struct conflict *conflict);
/* As sample_ctx__site(). */
const struct srcloc *line_access__site(struct line_access *access,
				       const struct conflict *conflict);

#endif
