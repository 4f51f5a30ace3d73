// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "analysis/cost-tree.h"

#define DESCENDING(a, b) (((a) < (b)) - ((a) > (b)))

int cost__compare(const struct cost *a, const struct cost *b)
{
	return DESCENDING(a->cycles, b->cycles) ?:
						  DESCENDING(a->count, b->count);
}

struct cost_node *cost_tree__new_root(struct cost_tree *tree, size_t nr_costs)
{
	struct cost_node *node = pool__alloc(
		tree->pool, sizeof(*node) + nr_costs * sizeof(struct cost));

	node->nr_costs = nr_costs;
	return node;
}

struct cost_node *cost_tree__add_child(struct cost_tree *tree,
				       struct cost_node *parent, uint64_t key)
{
	struct cost_node *node = cost_tree__new_root(tree, parent->nr_costs);

	node->key.number = key;
	node->serial = tree->nodes.nr;
	node->parent = parent;
	node->sibling = parent->child;
	parent->child = node;
	return pairmap__set(&tree->nodes, (uintptr_t)parent, key, node);
}

void cost_tree__exit(struct cost_tree *tree)
{
	pairmap__exit(&tree->nodes);
}

static int compare_costs(const void *left, const void *right, void *nth)
{
	const struct cost_node *a = *(struct cost_node *const *)left;
	const struct cost_node *b = *(struct cost_node *const *)right;
	size_t first = *(size_t *)nth;
	int order = cost__compare(&a->costs[first], &b->costs[first]);

	for (size_t i = 0; !order && i < a->nr_costs; i++)
		order = cost__compare(&a->costs[i], &b->costs[i]);
	return order ?: DESCENDING(b->serial, a->serial);
}

static int compare_keys(const void *left, const void *right)
{
	const struct cost_node *a = *(struct cost_node *const *)left;
	const struct cost_node *b = *(struct cost_node *const *)right;

	return DESCENDING(b->key.number, a->key.number);
}

struct node_list {
	struct cost_node **at;
	size_t nr, max;
};

static void collect(struct node_list *list, struct cost_node *node,
		    size_t depth)
{
	if (!depth) {
		*array__push(list) = node;
		return;
	}
	cost_node__for_each_child(child, node)
		collect(list, child, depth - 1);
}

/* In one walk, as each node is a cache miss. */
static struct ranking gather(struct cost_tree *tree, struct cost_node *root,
			     size_t depth)
{
	struct node_list list = {};
	struct ranking ranking;

	collect(&list, root, depth);
	ranking = (struct ranking){
		pool__alloc(tree->scratch, list.nr * sizeof(void *)), list.nr, 0
	};
	for (size_t i = 0; i < list.nr; i++)
		ranking.at[i] = list.at[i];
	free(list.at);
	return ranking;
}

struct ranking cost_tree__rank(struct cost_tree *tree, struct cost_node *root,
			       size_t depth, size_t nth, size_t limit)
{
	struct ranking ranking = gather(tree, root, depth);

	if (limit)
		qsort_r(ranking.at, ranking.nr, sizeof(void *), compare_costs,
			&nth);
	ranking.left_out = ranking.nr - MIN(ranking.nr, limit);
	ranking.nr -= ranking.left_out;
	return ranking;
}

struct ranking cost_tree__list(struct cost_tree *tree, struct cost_node *parent)
{
	struct ranking ranking = gather(tree, parent, 1);

	array__sort(&ranking, compare_keys);
	return ranking;
}

struct cost_node *cost_node__costliest_child(const struct cost_node *node)
{
	struct cost_node *costliest = NULL;

	cost_node__for_each_child(child, node)
		if (!costliest ||
		    cost__compare(child->costs, costliest->costs) <= 0)
			costliest = child;
	return costliest;
}
