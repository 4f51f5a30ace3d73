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

static void count_bare(struct data_resolver *resolver,
		       const struct process *process, bool is_anonymous)
{
	resolver->nr_anonymous += is_anonymous;
	if (resolver->expects_allocations && is_anonymous)
		heap__check_tracking(resolver, process);
}

/* Blocks and regions can lie in any map. */
static bool has_only_symbols(const struct data_resolver *resolver,
			     const struct process *process)
{
	return !resolver->regions.all.nr && !process->space.blocks.root &&
	       !process->space.mmaps.root;
}

static __attribute__((noinline)) struct data_ref
search_maps(struct data_resolver *resolver, struct process *process,
	    uint64_t address)
{
	struct address_space *space = &process->space;
	const struct map *map = maps__search(&space->all, address).found;
	struct data_lookup lookup = { .process = process,
				      .address = address,
				      .map = map };
	bool is_anonymous = map && (map->is_anonymous || map->is_heap);
	const struct data_ref *ref = &lookup.ref;

	run_resolvers(resolver, &lookup);
	if (ref->object != ref->mapping)
		return *ref;

	resolver->nr_unmapped += !map;
	count_bare(resolver, process, is_anonymous);
	if (map && has_only_symbols(resolver, process) &&
	    !variable__may_be_in_map(&lookup))
		space->data_ranges[recent_maps__add(&space->recent_data, map)] =
			(struct data_range){ ref->space,
					     address - ref->position,
					     address - ref->offset,
					     ref->mapping, is_anonymous };
	return *ref;
}

struct data_ref data_resolver__resolve(struct data_resolver *resolver,
				       struct process *process,
				       uint64_t address)
{
	int recent = recent_maps__find(&process->space.recent_data, address);
	const struct data_range *range;

	if (recent < 0 || !has_only_symbols(resolver, process))
		return search_maps(resolver, process, address);
	range = &process->space.data_ranges[recent];
	resolver->nr_resolved++;
	count_bare(resolver, process, range->is_anonymous);
	return (struct data_ref){ .space = range->space,
				  .position = address - range->position_bias,
				  .mapping = range->mapping,
				  .object = range->mapping,
				  .offset = address - range->offset_bias };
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
	resolver->fields = (struct field_counts){};
}

void data_resolver__exit(struct data_resolver *resolver)
{
	regions__exit(&resolver->regions);
	pairmap__exit(&resolver->objects.known);
	pairmap__exit(&resolver->call_paths);
	pairmap__exit(&resolver->untracked);
	pairmap__exit(&resolver->namesakes);
}
