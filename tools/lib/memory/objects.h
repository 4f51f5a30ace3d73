/* SPDX-License-Identifier: GPL-2.0 */
/* Names for data addresses. */
#ifndef TOOLS_MEMORY_OBJECTS_H
#define TOOLS_MEMORY_OBJECTS_H

#include "process/tasks.h"

/* A piece of data. Equal objects have equal addresses. */
struct object {
	const char *kind; /* "variable", "heap", "stack", "shared", ... */
	const char *name;
	const struct process *process; /* NULL if processes share it */
	uint64_t size; /* 0 if not known */
};

/* What one address in one process refers to. */
struct datum {
	/* Equal for the same byte, from whichever process it is seen. */
	const void *space;
	uint64_t position;

	const struct object *mapping;
	const struct object *object; /* the best name: else the mapping */
	uint64_t offset; /* in @object */
};

struct objects {
	struct tasks *tasks;
	struct regions *regions; /* of --regions, or NULL */
	struct pairmap known;
};

void objects__resolve(struct objects *objects, const struct process *process,
		      uint64_t address, struct datum *datum);

/*
 * The object that @owner and @identity stand for. The first call for them gets
 * a blank one, whose name is NULL, and fills it in.
 */
struct object *objects__get(struct objects *objects, const void *owner,
			    uint64_t identity);
void objects__exit(struct objects *objects);

#endif
