/* SPDX-License-Identifier: GPL-2.0 */
/* From a data address to the best name for it. */
#ifndef TOOLS_MEMORY_RESOLVER_H
#define TOOLS_MEMORY_RESOLVER_H

#include "memory/field.h"
#include "memory/regions.h"

/* A process whose allocations --alloc did not see. */
struct untracked_process {
	uint32_t pid;
	unsigned int loaded; /* as in its address_space */
	const char *comm;
	const char *why; /* NULL if it has turned out to be tracked */
};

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

	/* Look-ups so far, and those that found only a heap or anonymous mapping, or none. */
	uint64_t nr_resolved, nr_anonymous, nr_unmapped;
	struct field_counts fields; /* for the caller to count */

	struct pairmap namesakes; /* struct data_object, by interned name */

	bool expects_allocations; /* set it if --alloc was given */
	struct pairmap untracked; /* struct untracked_process, by process.id */
};

/* Takes in a NOTE_HEAP. False if it is damaged. */
bool data_resolver__take_heap_note(struct data_resolver *resolver,
				   const struct perf_event_header *note);

/* The objects in the result last as long as the pool. */
struct data_ref data_resolver__resolve(struct data_resolver *resolver,
				       struct process *process,
				       uint64_t address);
/* For a kernel address. @name, which is static, says what kind of memory it is. */
struct data_ref data_resolver__resolve_kernel(struct data_resolver *resolver,
					      uint64_t address,
					      const char *name);
/* Gives each mapping so far its details and the name that its program set. */
void data_resolver__take_mapping_notes(struct data_resolver *resolver,
				       const struct meta *meta);
/* The first object that had the name of @object. It follows a later renaming. */
const struct data_object *
data_resolver__namesake(struct data_resolver *resolver,
			const struct data_object *object);

/* For an address in the virtual machine that @process runs. */
struct data_ref data_resolver__guest(const struct process *process,
				     uint64_t address);
void data_resolver__zero_counts(struct data_resolver *resolver);
void data_resolver__exit(struct data_resolver *resolver);

/* The resolvers, for resolver.c's table. */
void mapping__resolve(struct data_lookup *lookup);
void heap__resolve(struct data_lookup *lookup);
void variable__resolve(struct data_lookup *lookup);
/* False if variable__resolve() finds nothing in all of lookup.map. */
bool variable__may_be_in_map(const struct data_lookup *lookup);
/* These keep resolver.untracked up to date: after a mapping, and at an unnamed access. */
void heap__follow_loading(struct data_resolver *resolver, uint32_t pid);
void heap__check_tracking(struct data_resolver *resolver,
			  const struct process *process);

/* Whether @map is a file's, not anonymous memory. */
bool map__is_file(const struct map *map);

#endif
