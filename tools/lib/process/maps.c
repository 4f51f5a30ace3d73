// SPDX-License-Identifier: GPL-2.0
#include <search.h>

#include "process/maps.h"
#include "util/alloc.h"

struct probe {
	uint64_t address;
	struct map_search *result;
};

/* Maps that overlap compare as equal. */
static int compare_maps(const void *left, const void *right)
{
	const struct map *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static void add(struct maps *maps, const struct map *like, uint64_t start,
		uint64_t end)
{
	struct map *map;

	if (start >= end)
		return;
	map = zalloc(sizeof(*map));
	*map = *like;
	map->start = start;
	map->end = end;
	must(tsearch(map, &maps->root, compare_maps));
}

void maps__remove(struct maps *maps, uint64_t start, uint64_t end)
{
	const struct map range = { .start = start, .end = end };
	struct map **node;

	while (start < end &&
	       (node = tfind(&range, &maps->root, compare_maps))) {
		struct map *old = *node;

		tdelete(old, &maps->root, compare_maps);
		add(maps, old, old->start, start);
		add(maps, old, end, old->end);
		free(old);
	}
}

void maps__insert(struct maps *maps, const struct map *map)
{
	maps__remove(maps, map->start, map->end);
	add(maps, map, map->start, map->end);
}

/* On its way down a search passes both neighbours of the address. */
static int compare_probe(const void *key, const void *item)
{
	const struct probe *probe = key;
	const struct map *map = item;

	if (probe->address < map->start) {
		probe->result->above = map;
		return -1;
	}
	if (probe->address >= map->end) {
		probe->result->below = map;
		return 1;
	}
	probe->result->found = map;
	return 0;
}

struct map_search maps__search(const struct maps *maps, uint64_t address)
{
	struct map_search result = {};

	tfind(&(struct probe){ address, &result }, &maps->root, compare_probe);
	return result;
}

struct walk {
	void (*visit)(const struct map *map, void *context);
	void *context;
};

static void visit_node(const void *node, VISIT when, void *closure)
{
	const struct walk *walk = closure;

	if (when == postorder || when == leaf)
		walk->visit(*(struct map *const *)node, walk->context);
}

void maps__walk(const struct maps *maps,
		void (*visit)(const struct map *map, void *context),
		void *context)
{
	twalk_r(maps->root, visit_node, &(struct walk){ visit, context });
}

static void copy_map(const struct map *map, void *to)
{
	add(to, map, map->start, map->end);
}

void maps__copy(struct maps *to, const struct maps *from)
{
	maps__walk(from, copy_map, to);
}

void maps__exit(struct maps *maps)
{
	tdestroy(maps->root, free);
	maps->root = NULL;
}
