/* SPDX-License-Identifier: GPL-2.0 */
/* Costs added up by key, and by key within key. */
#ifndef TOOLS_ANALYSIS_COST_TREE_H
#define TOOLS_ANALYSIS_COST_TREE_H

#include "util/pool.h"

struct cost {
	uint64_t samples;
	uint64_t count; /* the estimate that they stand for */
	uint64_t cycles; /* summed latency, weighted likewise */
};

static inline void cost__add(struct cost *cost, uint64_t count,
			     uint64_t latency)
{
	cost->samples++;
	cost->count += count;
	cost->cycles += count * latency;
}

/* The dearer comes first: by cycles, then by count. */
int cost__compare(const struct cost *a, const struct cost *b);

/* Holds all trees of a report. */
struct forest {
	struct pool *pool;
	struct pairmap nodes;
};

struct node {
	union {
		uint64_t number;
		void *pointer;
	} key;
	struct node *parent, *child, *sibling;
	uint32_t serial; /* breaks ties the same way on every run */
	uint32_t nr_costs;
	struct cost costs[];
};

struct ranking {
	struct node **at;
	size_t nr;
};

/* A root. Each node under it has @nr_costs costs too. */
struct node *forest__plant(struct forest *forest, size_t nr_costs);
struct node *forest__sprout(struct forest *forest, struct node *parent,
			    uint64_t key);
void forest__exit(struct forest *forest);

static inline struct node *forest__child(struct forest *forest,
					 struct node *parent, uint64_t key)
{
	return pairmap__get(&forest->nodes, (uintptr_t)parent, key) ?:
		       forest__sprout(forest, parent, key);
}

/* Adds to cost @nth of a child, which it returns. */
static inline struct node *forest__add(struct forest *forest,
				       struct node *parent, uint64_t key,
				       size_t nth, uint64_t count,
				       uint64_t latency)
{
	struct node *child = forest__child(forest, parent, key);

	cost__add(&child->costs[nth], count, latency);
	return child;
}

/* The @limit dearest nodes, @depth levels down: by cost @nth, then the others. */
struct ranking forest__rank(struct forest *forest, struct node *root,
			    size_t depth, size_t nth, size_t limit);
/* By key, as numbers. */
struct ranking forest__list(struct forest *forest, struct node *parent);

/* The child with the largest first cost, or NULL. */
struct node *node__dearest(const struct node *node);

#define node__for_each_child(it, of) \
	for (struct node *it = (of)->child; it; it = it->sibling)

#endif
