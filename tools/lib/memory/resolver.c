// SPDX-License-Identifier: GPL-2.0
#include <string.h>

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

static inline void run_resolvers(struct data_resolver *resolver,
				 struct data_lookup *lookup)
{
	lookup->objects = &resolver->objects;
	lookup->regions = &resolver->regions;
#pragma GCC unroll 8
	for (size_t i = 0; i < ARRAY_SIZE(resolvers); i++)
		if (!resolvers[i].only_in_bare_mapping ||
		    lookup->ref.object == lookup->ref.mapping)
			resolvers[i].resolve(lookup);
	resolver->nr_resolved++;
}

struct data_ref data_resolver__resolve_kernel(struct data_resolver *resolver,
					      uint64_t address,
					      const char *name)
{
	struct data_lookup lookup = { .process = &resolver->tasks->kernel,
				      .address = address,
				      .kernel_name = name };

	run_resolvers(resolver, &lookup);
	return lookup.ref;
}

const struct data_object *
data_resolver__namesake(struct data_resolver *resolver,
			const struct data_object *object)
{
	if (!object->namesake)
		((struct data_object *)object)->namesake =
			pairmap__get(&resolver->namesakes, (uintptr_t)object->name, 0) ?:
				pairmap__set(&resolver->namesakes,
					     (uintptr_t)object->name, 0,
					     (void *)object);
	return object->namesake;
}

struct data_ref data_resolver__resolve(struct data_resolver *resolver,
				       struct process *process,
				       uint64_t address)
{
	struct data_lookup lookup = {
		.process = process,
		.address = address,
		.map = maps__find(&process->space.all, address),
	};

	run_resolvers(resolver, &lookup);
	if (lookup.ref.object != lookup.ref.mapping)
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
						   .name = "[guest memory]",
						   .namesake = &memory };

	return (struct data_ref){ .space = process->id,
				  .position = address,
				  .mapping = &memory,
				  .object = &memory };
}

void data_resolver__zero_counts(struct data_resolver *resolver)
{
	resolver->nr_resolved = 0;
	resolver->nr_anonymous = 0;
	resolver->nr_unmapped = 0;
	resolver->nr_typed = 0;
	resolver->nr_compilers = 0;
	memset(resolver->nr_untyped, 0, sizeof(resolver->nr_untyped));
}

void data_resolver__exit(struct data_resolver *resolver)
{
	regions__exit(&resolver->regions);
	pairmap__exit(&resolver->objects.known);
	pairmap__exit(&resolver->call_paths);
	pairmap__exit(&resolver->untracked);
	pairmap__exit(&resolver->namesakes);
}
