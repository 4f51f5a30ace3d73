// SPDX-License-Identifier: GPL-2.0
/* Names data by the mapping that it lies in. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "memory/resolver.h"

/* Keeps a mapping's address apart from the pointers that identify objects. */
#define BY_ADDRESS (1ULL << 62)

static const char *shared_name(const struct map *map, struct pool *pool)
{
	int len = (int)strcspn(map->shared_file, " ");
	const char *inode = memrchr(map->shared_file, '-', len);

	if (!inode)
		return map->name;
	len -= (int)(++inode - map->shared_file);
	if (!strcmp(map->name, "/dev/zero (deleted)") ||
	    !strcmp(map->name, "/anon_hugepage (deleted)"))
		return pool__format(pool, "[shared memory %.*s]", len, inode);
	if (!strncmp(map->name, "/SYSV", strlen("/SYSV")))
		return pool__format(pool, "[System V segment %.*s]", len,
				    inode);
	return map->name;
}

static struct data_object *shared_mapping(struct data_objects *objects,
					  const struct map *map)
{
	struct data_object *object =
		data_objects__get(objects, (uintptr_t)map->shared_file, 0);

	if (!object->name) {
		object->kind = "shared";
		object->name = shared_name(map, objects->pool);
	}
	object->size = MAX(object->size, map->end - map->base);
	return object;
}

bool map__is_file(const struct map *map)
{
	return map->name[0] == '/' && map->name[1] != '/';
}

static const char *private_kind(const struct map *map)
{
	if (map->is_heap)
		return "heap";
	if (!strcmp(map->name, "[stack]"))
		return "stack";
	return map__is_file(map) ? "file" : "anonymous";
}

static struct data_object *private_mapping(struct data_objects *objects,
					   const struct process *process,
					   const struct map *map)
{
	struct data_object *object =
		data_objects__get(objects, process->id,
				  map->is_anonymous ? map->start | BY_ADDRESS :
						      (uintptr_t)map->name);

	if (!object->name) {
		object->kind = private_kind(map);
		object->name = map->name;
		object->owner = process->id;
		object->pid = process->pid;
		if (map->is_anonymous)
			object->name = pool__format(objects->pool,
						    "[anonymous 0x%" PRIx64 "]",
						    map->start);
	}
	object->size = MAX(object->size, map->end - map->start);
	return object;
}

static struct data_object *unmapped(const struct data_lookup *lookup)
{
	const struct process *process = lookup->process;
	struct data_object *object = data_objects__get(
		lookup->objects, process->id, (uintptr_t)lookup->kernel_name);

	if (object->name)
		return object;
	if (lookup->kernel_name)
		*object = (struct data_object){ .kind = "kernel",
						.name = lookup->kernel_name };
	else
		*object = (struct data_object){ .kind = "unknown",
						.name = "[unknown]",
						.owner = process->id,
						.pid = process->pid };
	return object;
}

void mapping__resolve(struct data_lookup *lookup)
{
	const struct map *map = lookup->map;
	struct data_ref *ref = &lookup->ref;
	struct data_object *mapping;

	if (map && map->shared_file) {
		ref->space = (uintptr_t)map->shared_file;
		ref->position = lookup->address - map->base;
		ref->offset = ref->position;
		mapping = shared_mapping(lookup->objects, map);
	} else {
		ref->space = lookup->process->id;
		ref->position = lookup->address;
		ref->offset = lookup->address - (map ? map->start : 0);
		mapping = map ? private_mapping(lookup->objects,
						lookup->process, map) :
				unmapped(lookup);
	}
	if (map && !mapping->seen_at) {
		mapping->seen_by = lookup->process->pid;
		mapping->seen_at = lookup->address;
	}
	ref->mapping = mapping;
	ref->object = mapping;
}

void data_resolver__take_mapping_notes(struct data_resolver *resolver,
				       const struct meta *meta)
{
	struct pairmap by_pid = {};
	struct pool pool = {};

	/* A later note replaces what it overlaps. */
	for (const struct meta_mapping *note = meta->mappings;
	     note && note < meta->mappings + meta->nr_mappings; note++)
		if (note->start < note->end)
			maps__insert(
				pairmap__get(&by_pid, note->pid, 0) ?:
					pairmap__set(&by_pid, note->pid, 0,
						     pool__new(&pool,
							       struct maps)),
				&(struct map){ .start = note->start,
					       .end = note->end,
					       .base = note - meta->mappings });
	pairmap__for_each(slot, &resolver->objects.known) {
		struct data_object *object = slot->value;
		const struct maps *maps =
			object->seen_at ?
				pairmap__get(&by_pid, object->seen_by, 0) :
				NULL;
		const struct map *map =
			maps ? maps__search(maps, object->seen_at).found : NULL;

		object->details = map ? &meta->mappings[map->base] : NULL;
		if (map && object->details->name && object->name[0] == '[')
			object->name = pool__intern(resolver->objects.pool,
						    object->details->name,
						    SIZE_MAX);
	}
	pairmap__for_each(slot, &by_pid)
		maps__exit(slot->value);
	pairmap__exit(&by_pid);
	pool__exit(&pool);
}
