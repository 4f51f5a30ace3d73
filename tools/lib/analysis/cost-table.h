/* SPDX-License-Identifier: GPL-2.0 */
/* The hash table of a cost_buffer. */
#ifndef TOOLS_ANALYSIS_COST_TABLE_H
#define TOOLS_ANALYSIS_COST_TABLE_H

#include "analysis/cost-tree.h"

#define COST_KEY_WORDS 4
#define COST_TABLE_ENTRIES_MAX (1U << 17) /* 10 MiB, with their slots */

struct cost_key {
	union {
		uint64_t words[COST_KEY_WORDS];
		void *pointers[COST_KEY_WORDS];
	};
};

struct cost_entry {
	struct cost_key key;
	struct cost cost;
};

/* All zeroes is an empty one. */
struct cost_table {
	/* In order of first appearance, which tends to keep the busy ones together. */
	struct cost_entry *at;
	size_t nr;

	uint32_t *slots; /* by hash; 0 is free */
	size_t nr_slots;
};

/* There must be room below COST_TABLE_ENTRIES_MAX, should all keys be new. */
void cost_table__merge(struct cost_table *table,
		       const struct cost_entry *entries, size_t nr);
/* Keeps the first @nr entries, which the caller may have replaced. */
void cost_table__truncate(struct cost_table *table, size_t nr);
void cost_table__exit(struct cost_table *table);

#endif
