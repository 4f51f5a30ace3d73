// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/utsname.h>

#include "perfdata/reader/env.h"

static int compare_ranges(const void *left, const void *right)
{
	const struct memory_range *a = left, *b = right;

	return (a->first_block > b->first_block) -
	       (a->first_block < b->first_block);
}

static int find_socket(const struct origin *origin, int node)
{
	int socket = 0;

	for (int cpu = 0; cpu < ORIGIN_CPUS_MAX; cpu++) {
		if (origin__node_of_cpu(origin, cpu) != node ||
		    !origin->cpu_socket[cpu])
			continue;
		if (socket && socket != origin->cpu_socket[cpu])
			return ORIGIN_UNKNOWN;
		socket = origin->cpu_socket[cpu];
	}
	return socket - 1;
}

void origin__index(struct origin *origin)
{
	array__sort(&origin->memory, compare_ranges);
	array__for_each(node, &origin->nodes)
		node->socket = find_socket(origin, node->id);
}

void origin__exit(struct origin *origin)
{
	free(origin->nodes.at);
	free(origin->memory.at);
	pairmap__exit(&origin->pmu_names);
	pairmap__exit(&origin->build_ids);
}

int origin__node_of_cpu(const struct origin *origin, uint32_t cpu)
{
	return cpu < ORIGIN_CPUS_MAX ? origin->cpu_node[cpu] - 1 :
				       ORIGIN_UNKNOWN;
}

static int compare_block(const void *key, const void *item)
{
	const struct memory_range *range = item;
	const uint64_t *block = key;

	return *block < range->first_block ? -1 : *block >= range->end_block;
}

int origin__node_of_memory(const struct origin *origin, uint64_t physical)
{
	const struct memory_range *range;
	uint64_t block;

	if (!physical || !origin->memory.nr || !origin->memory_block_size)
		return ORIGIN_UNKNOWN;
	block = physical / origin->memory_block_size;
	range = bsearch(&block, origin->memory.at, origin->memory.nr,
			sizeof(*range), compare_block);
	return range ? range->node : ORIGIN_UNKNOWN;
}

int origin__socket_of_node(const struct origin *origin, int id)
{
	array__for_each(node, &origin->nodes)
		if (node->id == id)
			return node->socket;
	return ORIGIN_UNKNOWN;
}

bool origin__is_here(const struct origin *origin)
{
	struct utsname here;

	return origin->name && origin->release && !uname(&here) &&
	       !strcmp(origin->name, here.nodename) &&
	       !strcmp(origin->release, here.release);
}
