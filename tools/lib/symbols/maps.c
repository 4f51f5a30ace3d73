// SPDX-License-Identifier: GPL-2.0
/*
 * A treap by start address whose nodes are shared between copies. A change
 * copies only the shared nodes on its path, so a forked process costs memory in
 * proportion to what it maps, not to what its parent had.
 */
#include "symbols/maps.h"
#include "util/pool.h"

struct map_node {
	struct map_node *left, *right;
	uint32_t users;
	uint32_t priority;
	struct map map;
};

static struct map_node *get(struct map_node *node)
{
	if (node)
		node->users++;
	return node;
}

static void put(struct map_node *node)
{
	if (!node || --node->users)
		return;
	put(node->left);
	put(node->right);
	free(node);
}

/* Trades a reference to @node for one to an equal node that may be changed. */
static struct map_node *unshare(struct map_node *node)
{
	struct map_node *copy;

	if (node->users == 1)
		return node;
	copy = must(malloc(sizeof(*copy)));
	*copy = *node;
	copy->users = 1;
	get(copy->left);
	get(copy->right);
	node->users--;
	return copy;
}

/* Consumes @node. Maps that start below @address go to @low, the rest to @high. */
static void split(struct map_node *node, uint64_t address,
		  struct map_node **low, struct map_node **high)
{
	while (node) {
		node = unshare(node);
		if (node->map.start < address) {
			*low = node;
			low = &node->right;
			node = node->right;
		} else {
			*high = node;
			high = &node->left;
			node = node->left;
		}
	}
	*low = NULL;
	*high = NULL;
}

/* Consumes both. Every map of @low lies below every map of @high. */
static struct map_node *join(struct map_node *low, struct map_node *high)
{
	if (!low || !high)
		return low ?: high;
	if (low->priority > high->priority) {
		low = unshare(low);
		low->right = join(low->right, high);
		return low;
	}
	high = unshare(high);
	high->left = join(low, high->left);
	return high;
}

/* The part of @like from @start to @end, or NULL if that is empty. */
static struct map_node *new_node(const struct map *like, uint64_t start,
				 uint64_t end)
{
	struct map_node *node;

	if (start >= end)
		return NULL;
	node = zalloc(sizeof(*node));
	node->users = 1;
	/* The address varies between runs, so no input can force a deep tree. */
	node->priority = pair_hash(start, (uintptr_t)node);
	node->map = *like;
	node->map.start = start;
	node->map.end = end;
	return node;
}

/* Puts @middle, which may be NULL, in place of all from @start to @end. */
static void replace(struct maps *maps, uint64_t start, uint64_t end,
		    struct map_node *middle)
{
	const struct map *first = maps__search(maps, start).found;
	const struct map *last = maps__search(maps, end - 1).found;
	struct map_node *low, *covered, *high;

	if (last)
		middle = join(middle, new_node(last, end, last->end));
	if (first) {
		middle = join(new_node(first, first->start, start), middle);
		start = first->start;
	}
	split(maps->root, start, &low, &high);
	split(high, end, &covered, &high);
	put(covered);
	maps->root = join(join(low, middle), high);
}

void maps__remove(struct maps *maps, uint64_t start, uint64_t end)
{
	if (start < end)
		replace(maps, start, end, NULL);
}

void maps__insert(struct maps *maps, const struct map *map)
{
	if (map->start < map->end)
		replace(maps, map->start, map->end,
			new_node(map, map->start, map->end));
}

struct map_search maps__search(const struct maps *maps, uint64_t address)
{
	const struct map_node *node = maps->root;
	struct map_search result = {};

	while (node && !result.found) {
		if (address < node->map.start) {
			result.above = &node->map;
			node = node->left;
		} else if (address >= node->map.end) {
			result.below = &node->map;
			node = node->right;
		} else {
			result.found = &node->map;
		}
	}
	return result;
}

static void walk(const struct map_node *node,
		 void (*visit)(const struct map *map, void *context),
		 void *context)
{
	for (; node; node = node->right) {
		walk(node->left, visit, context);
		visit(&node->map, context);
	}
}

void maps__walk(const struct maps *maps,
		void (*visit)(const struct map *map, void *context),
		void *context)
{
	walk(maps->root, visit, context);
}

struct maps maps__copy(const struct maps *maps)
{
	return (struct maps){ .root = get(maps->root) };
}

void maps__exit(struct maps *maps)
{
	put(maps->root);
	*maps = (struct maps){};
}
