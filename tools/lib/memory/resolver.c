// SPDX-License-Identifier: GPL-2.0
#include "memory/resolver.h"

/* From the coarsest name to the finest. Each may build on the one before. */
static const struct {
	void (*resolve)(struct data_lookup *lookup);
	bool only_in_bare_mapping; /* skip it once a finer name is found */
} resolvers[] = {
	{ mapping__resolve, false },
	{ heap__resolve, true },
	{ variable__resolve, true },
	{ regions__resolve, false },
};

struct data_ref data_resolver__resolve(struct data_resolver *resolver,
				       const struct process *process,
				       uint64_t address)
{
	struct data_lookup lookup = {
		.objects = &resolver->objects,
		.process = process,
		.address = address,
		.regions = &resolver->regions,
	};

	if (ibs_is_kernel_address(address))
		lookup.process = &resolver->tasks->kernel;
	else
		lookup.map = maps__search(&process->space.all, address).found;

#pragma GCC unroll 8
	for (size_t i = 0; i < ARRAY_SIZE(resolvers); i++)
		if (!resolvers[i].only_in_bare_mapping ||
		    lookup.ref.object == lookup.ref.mapping)
			resolvers[i].resolve(&lookup);
	resolver->nr_resolved++;
	if (lookup.ref.object != lookup.ref.mapping ||
	    lookup.process != process)
		return lookup.ref;

	resolver->nr_unmapped += !lookup.map;
	if (lookup.map && (lookup.map->is_anonymous || lookup.map->is_heap)) {
		resolver->nr_anonymous++;
		if (resolver->expects_allocations)
			heap__check_tracking(resolver, process);
	}
	return lookup.ref;
}

struct data_ref data_resolver__guest(const struct process *process,
				     uint64_t address)
{
	static const struct data_object memory = { .kind = "guest",
						   .name = "[guest memory]" };

	return (struct data_ref){ .space = process->id,
				  .position = address,
				  .mapping = &memory,
				  .object = &memory };
}

void data_resolver__exit(struct data_resolver *resolver)
{
	regions__exit(&resolver->regions);
	pairmap__exit(&resolver->objects.known);
	pairmap__exit(&resolver->call_paths);
	pairmap__exit(&resolver->untracked);
}
