// SPDX-License-Identifier: GPL-2.0
/* Finds the region that holds a byte. */
#include <string.h>
#include <sys/param.h>

#include "memory/regions.h"

struct maps *regions__scope(struct regions *regions, uint32_t pid,
			    const char *within)
{
	struct maps *scope =
		pairmap__get(&regions->scopes, pid, (uintptr_t)within);

	if (scope)
		return scope;
	/* A scope for all processes also marks @within as listed. */
	if (within && pid)
		regions__scope(regions, 0, within);
	else if (within)
		*array__push(&regions->withins) = within;

	scope = pool__new(regions->pool, struct maps);
	return pairmap__set(&regions->scopes, pid, (uintptr_t)within, scope);
}

static int largest_first(const void *left, const void *right)
{
	const struct region *a = left, *b = right;

	if (a->end - a->start != b->end - b->start)
		return a->end - a->start > b->end - b->start ? -1 : 1;
	return a->serial < b->serial ? -1 : 1;
}

/* Where regions overlap the smaller wins, and of equals the later. */
static void build_index(struct regions *regions)
{
	array__sort(&regions->all, largest_first);
	array__for_each(region, &regions->all)
		maps__insert(region->scope,
			     &(struct map){ .start = region->start,
					    .end = region->end,
					    .region = region });
	regions->indexed = true;
}

static const struct region *search(const struct regions *regions, uint32_t pid,
				   const char *within, uint64_t key)
{
	const struct maps *scope =
		pairmap__get(&regions->scopes, pid, (uintptr_t)within);
	const struct map *found = scope ? maps__search(scope, key).found : NULL;

	if (found)
		return found->region;
	return pid ? search(regions, 0, within, key) : NULL;
}

/* The "in" texts that are part of @name, then NULL. */
static const char **matches_of(struct regions *regions, const char *name)
{
	const char **all = pairmap__get(&regions->matches, (uintptr_t)name, 0);
	size_t nr = 0;

	if (all)
		return all;
	array__for_each(within, &regions->withins)
		nr += !!strcasestr(name, *within);
	all = pool__alloc(regions->pool, (nr + 1) * sizeof(*all));
	array__for_each(within, &regions->withins)
		if (strcasestr(name, *within))
			all[--nr] = *within;
	return pairmap__set(&regions->matches, (uintptr_t)name, 0, all);
}

static const struct region *search_in(struct regions *regions, uint32_t pid,
				      const struct data_object *object,
				      uint64_t offset)
{
	const struct region *best = NULL;

	for (const char **within = matches_of(regions, object->name); *within;
	     within++) {
		const struct region *found =
			search(regions, pid, *within, offset);

		if (found && (!best || largest_first(best, found) < 0))
			best = found;
	}
	return best;
}

void regions__resolve(struct data_lookup *lookup)
{
	const struct process *process = lookup->process;
	struct regions *regions = lookup->regions;
	struct data_ref *ref = &lookup->ref;
	const struct region *region;
	struct data_object *object;
	uint64_t key = lookup->address;

	if (!regions->all.nr)
		return;
	if (!regions->indexed)
		build_index(regions);
	regions->was_searched = true;

	region = search(regions, process->pid, NULL, key);
	if (!region) {
		key = ref->offset;
		region = search_in(regions, process->pid, ref->object, key);
	}
	/* --alloc gives shared memory another name; the first still holds. */
	if (!region && ref->space != process->id) {
		key = ref->position;
		region = search_in(regions, process->pid, ref->mapping, key);
	}
	if (!region)
		return;

	regions->used = true;
	object = data_objects__get(lookup->objects, (uintptr_t)region->name,
				   ~ref->mapping->owner);
	object->kind = "region";
	object->name = region->name;
	data_object__take_owner(object, ref->mapping);
	object->size = MAX(object->size, region->end - region->start);
	ref->object = object;
	ref->offset = key - region->start;
}

void regions__warn_if_unused(const struct regions *regions)
{
	if (regions->all.nr && regions->was_searched && !regions->used)
		warnings__add(
			regions->warnings,
			"no sample lies in any of the --regions; addresses must come from the recorded run, and hex needs 0x");
}

void regions__exit(struct regions *regions)
{
	array__for_each(region, &regions->all)
		maps__exit(region->scope);
	pairmap__exit(&regions->scopes);
	pairmap__exit(&regions->matches);
	free(regions->withins.at);
	free(regions->all.at);
}
