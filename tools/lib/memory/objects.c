// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "memory/blocks.h"
#include "memory/objects.h"
#include "memory/regions.h"

/* The x86-64 code models keep a binary's variables this near to its code. */
#define CODE_REACH (2UL << 30)

/* Keeps a mapping's address apart from the pointers that identify objects. */
#define BY_ADDRESS (1ULL << 62)

struct object *objects__get(struct objects *objects, const void *owner,
			    uint64_t identity)
{
	return pairmap__get(&objects->known, (uintptr_t)owner, identity) ?:
		       pairmap__set(&objects->known, (uintptr_t)owner, identity,
				    pool__new(objects->tasks->dsos->pool,
					      struct object));
}

void objects__exit(struct objects *objects)
{
	pairmap__exit(&objects->known);
}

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

static struct object *shared_mapping(struct objects *objects,
				     const struct map *map)
{
	struct object *object = objects__get(objects, map->shared_file, 0);

	if (!object->name) {
		object->kind = "shared";
		object->name = shared_name(map, objects->tasks->dsos->pool);
	}
	object->size = MAX(object->size, map->end - map->base);
	return object;
}

static const char *private_kind(const char *name)
{
	if (!strcmp(name, "[heap]"))
		return "heap";
	if (!strcmp(name, "[stack]"))
		return "stack";
	return *name == '/' && name[1] != '/' ? "file" : "anonymous";
}

static struct object *private_mapping(struct objects *objects,
				      const struct process *process,
				      const struct map *map)
{
	bool nameless = !strcmp(map->name, "//anon");
	struct object *object = objects__get(
		objects, process,
		nameless ? map->start | BY_ADDRESS : (uintptr_t)map->name);

	if (!object->name) {
		object->kind = private_kind(map->name);
		object->name = map->name;
		object->process = process;
		if (nameless)
			object->name = pool__format(objects->tasks->dsos->pool,
						    "[anonymous 0x%" PRIx64 "]",
						    map->start);
	}
	object->size = MAX(object->size, map->end - map->start);
	return object;
}

static struct object *unmapped(struct objects *objects,
			       const struct process *process)
{
	struct object *object = objects__get(objects, process, 0);

	if (process == &objects->tasks->kernel)
		*object =
			(struct object){ "kernel", "[kernel memory]", NULL, 0 };
	else
		*object = (struct object){ "unknown", "[unknown]", process, 0 };
	return object;
}

/* Goes by the distance from the code, as .bss is mapped without a name. */
static bool name_variable(struct objects *objects,
			  const struct process *process, const struct map *code,
			  uint64_t address, struct datum *datum)
{
	struct symbol *symbol;
	struct object *object;

	if (!code || code->dso->kind == DSO_JIT ||
	    address - code->start + CODE_REACH > 2 * CODE_REACH)
		return false;
	symbol = dso__variable(code->dso, code, address, &datum->offset);
	if (!symbol)
		return false;

	object = objects__get(objects, process, (uintptr_t)symbol);
	if (!object->name)
		*object = (struct object){
			.kind = "variable",
			.name = symbol__name(symbol),
			.process = datum->mapping->process,
			.size = symbol->end - symbol->start,
		};
	datum->object = object;
	return true;
}

/* Only a binary's own file, or memory without a name, can hold its variables. */
static const struct map *if_owner(const struct map *code, const struct map *map)
{
	if (code && map && map->name != code->name &&
	    !strcmp(private_kind(map->name), "file"))
		return NULL;
	return code;
}

static void find_variable(struct objects *objects,
			  const struct process *process, const struct map *map,
			  uint64_t address, struct datum *datum)
{
	struct map_search code = {};

	if (process->layout && datum->space == process)
		code = maps__search(&process->layout->code, address);
	if (!name_variable(objects, process,
			   if_owner(code.found ?: code.below, map), address,
			   datum))
		name_variable(objects, process, if_owner(code.above, map),
			      address, datum);
}

void objects__resolve(struct objects *objects, const struct process *process,
		      uint64_t address, struct datum *datum)
{
	const struct map *map = NULL;

	if (ibs_is_kernel_address(address))
		process = &objects->tasks->kernel;
	if (process->layout && !ibs_is_kernel_address(address))
		map = maps__search(&process->layout->all, address).found;

	*datum = (struct datum){ .space = process, .position = address };
	if (map && map->shared_file) {
		datum->space = map->shared_file;
		datum->position = address - map->base;
		datum->offset = datum->position;
		datum->mapping = shared_mapping(objects, map);
	} else {
		datum->offset = address - (map ? map->start : 0);
		datum->mapping = map ? private_mapping(objects, process, map) :
				       unmapped(objects, process);
	}
	datum->object = datum->mapping;

	if (!blocks__name(objects, process, address, datum))
		find_variable(objects, process, map, address, datum);
	if (objects->regions)
		regions__name(objects->regions, objects, process, address,
			      datum);
}
