/* SPDX-License-Identifier: GPL-2.0 */
/* What the samples say of each type and its fields. */
#ifndef TOOLS_VIEWS_TYPES_USAGE_H
#define TOOLS_VIEWS_TYPES_USAGE_H

#include "views/accesses.h"
#include "views/contention.h"

enum {
	USE_ALL, /* with the cycles of its misses */
	USE_LOADS,
	USE_STORES,
	USE_REMOTE,
	USE_MISSES,
	USE_SEQUENTIAL_MISSES, /* in a loop over an array of the type */
	NR_USES
};

struct types_view {
	struct view view;
	struct accesses accesses;
	struct contention contention;

	/* The first level of each is a type, as the first of its fields that was seen. */
	struct cost_node *fields; /* then the field */
	struct cost_node *writers; /* then the offset, then the thread */
	struct cost_node *missers; /* then the offset, then the symbol */

	/* Conflicts. */
	struct cost_node *same_bytes; /* the type, then the offset */
	/* the innermost struct that has both, then two member indexes */
	struct cost_node *between_fields;
	struct cost_node *between_elements; /* the field */
	struct cost_node *between_variables; /* one data_object, then the other */
	struct pairmap types; /* a field of each */
};

/* The sum of the fields under @type that start in those bytes. */
void type_usage__sum(const struct cost_node *type, uint64_t offset,
		     uint64_t size, struct cost sums[NR_USES]);
/* How many threads store to those bytes. */
size_t type_usage__writers(struct types_view *view,
			   const struct cost_node *type, uint64_t offset,
			   uint64_t size);

static inline const struct data_field *
type_usage__any_field(const struct cost_node *type)
{
	return type->key.pointer;
}

/* layout.c */
void types_view__add_layouts(struct types_view *view,
			     const struct ranking *types, struct document *doc);
/* "long hits[4]". */
const char *type_member__declaration(const struct type_member *member,
				     const char *prefix, struct pool *pool);

/* advice.c */
void types_view__take_conflict(struct view *view,
			       const struct conflict *conflict);
void types_view__add_advice(struct types_view *view,
			    const struct ranking *types, struct document *doc);

#endif
