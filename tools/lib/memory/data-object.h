/* SPDX-License-Identifier: GPL-2.0 */
/* Names for data addresses. */
#ifndef TOOLS_MEMORY_DATA_OBJECT_H
#define TOOLS_MEMORY_DATA_OBJECT_H

#include "process/tasks.h"

/* A piece of data. Equal objects have equal addresses. */
struct data_object {
	const char *kind; /* "variable", "heap", "stack", "shared", ... */
	const char *name;
	uint64_t owner; /* a process.id; 0 if processes share it */
	uint32_t pid; /* with @owner */
	uint64_t size; /* 0 if not known */

	/* Where its type may be found; both may be NULL. */
	struct symbol *variable;
	struct call_path *allocation; /* of its first block */

	/* that it was first seen in; NULL for a mapping */
	const struct data_object *mapping;
	const struct data_object *namesake; /* the first object of this name */

	/*
	 * Of a mapping: where it was first seen, and what the recorder found
	 * out about it, or NULL.
	 */
	uint32_t seen_by;
	uint64_t seen_at;
	const struct meta_mapping *details;
};

/* What one address in one process refers to. */
struct data_ref {
	/* Equal for the same byte, from whichever process it is seen. */
	uint64_t space; /* a process.id, or a shared file's identity */
	uint64_t position;

	const struct data_object *mapping;
	const struct data_object *object; /* the best name: else the mapping */
	uint64_t offset; /* in @object */
};

/* Set @pool, which the objects are allocated from, and zero the rest. */
struct data_objects {
	struct pool *pool;
	struct pairmap known;
};

/* What each resolver is given. It improves on @ref, or leaves it. */
struct data_lookup {
	struct data_objects *objects;
	const struct process *process; /* the kernel, for a kernel address */
	uint64_t address;
	const struct map *map; /* that holds @address, or NULL */
	struct regions *regions;
	const char *kernel_name; /* for a kernel address: its kind of memory */
	struct data_ref ref;
};

/*
 * The object that the two keys stand for. The first call for them gets a blank
 * one, whose name is NULL, and fills it in.
 */
static inline struct data_object *
data_objects__get(struct data_objects *objects, uint64_t key, uint64_t subkey)
{
	return pairmap__get(&objects->known, key, subkey) ?:
		       pairmap__set(&objects->known, key, subkey,
				    pool__new(objects->pool,
					      struct data_object));
}

/* An object inside a mapping belongs to whoever owns that mapping. */
static inline void data_object__take_owner(struct data_object *object,
					   const struct data_object *mapping)
{
	object->owner = mapping->owner;
	object->pid = mapping->pid;
	object->mapping = object->mapping ?: mapping;
}

#endif
