// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "analysis/cost-tree.h"

#define DESCENDING(a, b) (((a) < (b)) - ((a) > (b)))

int cost__compare(const struct cost *a, const struct cost *b)
{
	return DESCENDING(a->cycles, b->cycles) ?:
						  DESCENDING(a->count, b->count);
}

struct node *forest__plant(struct forest *forest, size_t nr_costs)
{
	struct node *node = pool__alloc(
		forest->pool, sizeof(*node) + nr_costs * sizeof(struct cost));

	node->nr_costs = nr_costs;
	return node;
}

struct node *forest__sprout(struct forest *forest, struct node *parent,
			    uint64_t key)
{
	struct node *node = forest__plant(forest, parent->nr_costs);

	node->key.number = key;
	node->serial = forest->nodes.nr;
	node->parent = parent;
	node->sibling = parent->child;
	parent->child = node;
	return pairmap__set(&forest->nodes, (uintptr_t)parent, key, node);
}

void forest__exit(struct forest *forest)
{
	pairmap__exit(&forest->nodes);
}

static int compare_costs(const void *left, const void *right, void *nth)
{
	const struct node *a = *(struct node *const *)left;
	const struct node *b = *(struct node *const *)right;
	size_t first = *(size_t *)nth;
	int order = cost__compare(&a->costs[first], &b->costs[first]);

	for (size_t i = 0; !order && i < a->nr_costs; i++)
		order = cost__compare(&a->costs[i], &b->costs[i]);
	return order ?: DESCENDING(b->serial, a->serial);
}

static int compare_keys(const void *left, const void *right)
{
	const struct node *a = *(struct node *const *)left;
	const struct node *b = *(struct node *const *)right;

	return DESCENDING(b->key.number, a->key.number);
}

/* Only counts them while there is no room yet. */
static void collect(struct ranking *ranking, struct node *node, size_t depth)
{
	if (!depth && ranking->at)
		ranking->at[ranking->nr] = node;
	if (!depth) {
		ranking->nr++;
		return;
	}
	node__for_each_child(child, node)
		collect(ranking, child, depth - 1);
}

static struct ranking gather(struct forest *forest, struct node *root,
			     size_t depth)
{
	struct ranking ranking = {};

	collect(&ranking, root, depth);
	ranking.at = pool__alloc(forest->pool, ranking.nr * sizeof(void *));
	ranking.nr = 0;
	collect(&ranking, root, depth);
	return ranking;
}

struct ranking forest__rank(struct forest *forest, struct node *root,
			    size_t depth, size_t nth, size_t limit)
{
	struct ranking ranking = gather(forest, root, depth);

	qsort_r(ranking.at, ranking.nr, sizeof(void *), compare_costs, &nth);
	ranking.nr = MIN(ranking.nr, limit);
	return ranking;
}

struct ranking forest__list(struct forest *forest, struct node *parent)
{
	struct ranking ranking = gather(forest, parent, 1);

	array__sort(&ranking, compare_keys);
	return ranking;
}

struct node *node__dearest(const struct node *node)
{
	struct node *dearest = NULL;

	node__for_each_child(child, node)
		if (!dearest ||
		    cost__compare(child->costs, dearest->costs) <= 0)
			dearest = child;
	return dearest;
}
