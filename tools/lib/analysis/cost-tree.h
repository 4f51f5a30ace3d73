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

static inline void cost__merge(struct cost *cost, const struct cost *more)
{
	cost->samples += more->samples;
	cost->count += more->count;
	cost->cycles += more->cycles;
}

/* The costlier comes first: by cycles, then by count. */
int cost__compare(const struct cost *a, const struct cost *b);

/* Holds all trees of a view. Set both pools, and zero the rest. */
struct cost_tree {
	struct pool *pool;
	struct pool *scratch; /* for rankings */
	struct pairmap nodes;
};

struct cost_node {
	union {
		uint64_t number;
		void *pointer;
	} key;
	struct cost_node *parent, *child, *sibling;
	uint32_t serial; /* breaks ties the same way on every run */
	uint32_t nr_costs;
	struct cost costs[];
};

struct ranking {
	struct cost_node **at;
	size_t nr;
	size_t left_out; /* by the limit; they follow in @at */
};

/* A root. Each node under it has @nr_costs costs too. */
struct cost_node *cost_tree__new_root(struct cost_tree *tree, size_t nr_costs);
struct cost_node *cost_tree__add_child(struct cost_tree *tree,
				       struct cost_node *parent, uint64_t key);
void cost_tree__exit(struct cost_tree *tree);

/* NULL if @parent has no such child. */
static inline struct cost_node *cost_tree__find(const struct cost_tree *tree,
						const struct cost_node *parent,
						uint64_t key)
{
	return pairmap__get(&tree->nodes, (uintptr_t)parent, key);
}

static inline struct cost_node *
cost_tree__child(struct cost_tree *tree, struct cost_node *parent, uint64_t key)
{
	return cost_tree__find(tree, parent, key) ?:
		       cost_tree__add_child(tree, parent, key);
}

/* Adds to cost @nth of a child, which it returns. */
static inline struct cost_node *cost_tree__add(struct cost_tree *tree,
					       struct cost_node *parent,
					       uint64_t key, size_t nth,
					       uint64_t count, uint64_t latency)
{
	struct cost_node *child = cost_tree__child(tree, parent, key);

	cost__add(&child->costs[nth], count, latency);
	return child;
}

/* The same, for several samples at once. */
static inline struct cost_node *cost_tree__merge(struct cost_tree *tree,
						 struct cost_node *parent,
						 uint64_t key, size_t nth,
						 const struct cost *cost)
{
	struct cost_node *child = cost_tree__child(tree, parent, key);

	cost__merge(&child->costs[nth], cost);
	return child;
}

/* The @limit costliest nodes, @depth levels down: by cost @nth, then the others. */
struct ranking cost_tree__rank(struct cost_tree *tree, struct cost_node *root,
			       size_t depth, size_t nth, size_t limit);
/* By key, as numbers. */
struct ranking cost_tree__list(struct cost_tree *tree,
			       struct cost_node *parent);

/* The child with the largest first cost, or NULL. */
struct cost_node *cost_node__costliest_child(const struct cost_node *node);

#define cost_node__for_each_child(it, of) \
	for (struct cost_node *it = (of)->child; it; it = it->sibling)

#endif
