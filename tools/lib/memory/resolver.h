/* SPDX-License-Identifier: GPL-2.0 */
/* From a data address to the best name for it. */
#ifndef TOOLS_MEMORY_RESOLVER_H
#define TOOLS_MEMORY_RESOLVER_H

#include "memory/regions.h"

/**
 * struct data_resolver - owns the data objects of one recording
 *
 * Set @tasks and the pools of @objects and @regions, and zero the rest.
 */
struct data_resolver {
	struct tasks *tasks;
	struct data_objects objects;
	struct regions regions;
	struct pairmap call_paths;
};

/* Takes in a NOTE_HEAP. False if it is damaged. */
bool data_resolver__take_heap_note(struct data_resolver *resolver,
				   const struct perf_event_header *note);

/* The objects in the result last as long as the pool. */
struct data_ref data_resolver__resolve(struct data_resolver *resolver,
				       const struct process *process,
				       uint64_t address);
void data_resolver__exit(struct data_resolver *resolver);

/* The resolvers, for resolver.c's table. */
void mapping__resolve(struct data_lookup *lookup);
void heap__resolve(struct data_lookup *lookup);
void variable__resolve(struct data_lookup *lookup);

/* Whether @map is a file's, not anonymous memory. */
bool map__is_file(const struct map *map);

#endif
