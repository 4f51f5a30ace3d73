/* SPDX-License-Identifier: GPL-2.0 */
/* Names that the user gives to memory, in a file. See Documentation/heap.md. */
#ifndef TOOLS_MEMORY_REGIONS_H
#define TOOLS_MEMORY_REGIONS_H

#include "memory/data-object.h"

struct region {
	struct maps *scope; /* see regions__scope() */
	const char *name;
	uint64_t start, end;
	size_t serial;
};

/* Set @pool and @warnings; zero the rest. */
struct regions {
	struct pool *pool;
	struct warnings *warnings;

	ARRAY_OF(const char *) withins;
	ARRAY_OF(struct region) all;
	struct pairmap scopes; /* by pid and @within */
	/* from an object's name to those of @withins in it */
	struct pairmap matches;
	bool indexed, was_searched, used;
};

/* What is wrong with the file, or a line of it, becomes a warning. */
void regions__read(struct regions *regions, const char *path);

/* If a region holds the address, makes that the object. */
void regions__resolve(struct data_lookup *lookup);

/* Call after the last sample. */
void regions__warn_if_unused(const struct regions *regions);
void regions__exit(struct regions *regions);

/*
 * The regions of process @pid, or for 0 of all, whose numbers are offsets in
 * objects with @within in their name, or for NULL addresses.
 */
struct maps *regions__scope(struct regions *regions, uint32_t pid,
			    const char *within);

#endif
