// SPDX-License-Identifier: GPL-2.0
/* Finds the region that holds a byte. */
#include <string.h>
#include <sys/param.h>

#include "heap/regions.h"

struct region_scope *regions__scope(struct regions *regions, uint32_t pid,
				    const char *within)
{
	struct region_scope *scope =
		pairmap__get(&regions->scopes, pid, (uintptr_t)within);

	if (scope)
		return scope;
	/* A scope for all processes also marks @within as listed. */
	if (within && pid)
		regions__scope(regions, 0, within);
	else if (within)
		*array__push(&regions->withins) = within;

	scope = pool__new(regions->pool, struct region_scope);
	scope->pid = pid;
	scope->within = within;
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
		maps__insert(&region->scope->regions,
			     &(struct map){ .start = region->start,
					    .end = region->end,
					    .base = region->start,
					    .name = region->name });
	regions->indexed = true;
}

static const struct map *search(const struct regions *regions, uint32_t pid,
				const char *within, uint64_t place)
{
	const struct region_scope *scope =
		pairmap__get(&regions->scopes, pid, (uintptr_t)within);
	const struct map *found =
		scope ? maps__search(&scope->regions, place).found : NULL;

	return found || !pid ? found : search(regions, 0, within, place);
}

/* The longest "in" text that is part of @name, or "". */
static const char *match(struct regions *regions, const char *name)
{
	const char *best = pairmap__get(&regions->matches, (uintptr_t)name, 0);

	if (best)
		return best;
	best = "";
	array__for_each(within, &regions->withins)
		if (strlen(*within) > strlen(best) && strcasestr(name, *within))
			best = *within;
	return pairmap__set(&regions->matches, (uintptr_t)name, 0,
			    (void *)best);
}

void regions__name(struct regions *regions, struct objects *objects,
		   const struct process *process, uint64_t address,
		   struct datum *datum)
{
	const struct process *owner = datum->mapping->process;
	const struct map *region;
	struct object *object;
	uint64_t place = address;

	if (!regions->indexed)
		build_index(regions);
	regions->asked = true;

	region = search(regions, process->pid, NULL, place);
	if (!region) {
		place = datum->offset;
		region = search(regions, process->pid,
				match(regions, datum->object->name), place);
	}
	/* --alloc gives shared memory another name; the first still holds. */
	if (!region && datum->space != process) {
		place = datum->position;
		region = search(regions, process->pid,
				match(regions, datum->mapping->name), place);
	}
	if (!region)
		return;

	regions->used = true;
	object = objects__get(objects, region->name, (uintptr_t)owner + 1);
	object->kind = "region";
	object->name = region->name;
	object->process = owner;
	object->size = MAX(object->size, region->end - region->base);
	datum->object = object;
	datum->offset = place - region->base;
}

void regions__warn_if_unused(const struct regions *regions)
{
	if (regions->all.nr && regions->asked && !regions->used)
		warnings__add(
			regions->warnings,
			"no sample lies in any of the --regions; addresses must come from the recorded run, and hex needs 0x");
}

void regions__exit(struct regions *regions)
{
	array__for_each(region, &regions->all)
		maps__exit(&region->scope->regions);
	pairmap__exit(&regions->scopes);
	pairmap__exit(&regions->matches);
	free(regions->withins.at);
	free(regions->all.at);
}
