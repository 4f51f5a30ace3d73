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

static int find_socket(const struct env *env, int node)
{
	int socket = 0;

	for (int cpu = 0; cpu < ENV_CPUS_MAX; cpu++) {
		if (env__node_of_cpu(env, cpu) != node || !env->cpu_socket[cpu])
			continue;
		if (socket && socket != env->cpu_socket[cpu])
			return ENV_UNKNOWN;
		socket = env->cpu_socket[cpu];
	}
	return socket - 1;
}

void env__index(struct env *env)
{
	array__sort(&env->memory, compare_ranges);
	array__for_each(node, &env->nodes)
		node->socket = find_socket(env, node->id);
}

void env__exit(struct env *env)
{
	free(env->nodes.at);
	free(env->memory.at);
	free(env->ccxs.at);
	pairmap__exit(&env->pmu_names);
	pairmap__exit(&env->build_ids);
}

int env__node_of_cpu(const struct env *env, uint32_t cpu)
{
	return cpu < ENV_CPUS_MAX ? env->cpu_node[cpu] - 1 : ENV_UNKNOWN;
}

int env__socket_of_cpu(const struct env *env, uint32_t cpu)
{
	return cpu < ENV_CPUS_MAX ? env->cpu_socket[cpu] - 1 : ENV_UNKNOWN;
}

int env__ccx_of_cpu(const struct env *env, uint32_t cpu)
{
	return cpu < ENV_CPUS_MAX ? env->cpu_ccx[cpu] - 1 : ENV_UNKNOWN;
}

static int compare_block(const void *key, const void *item)
{
	const struct memory_range *range = item;
	const uint64_t *block = key;

	return *block < range->first_block ? -1 : *block >= range->end_block;
}

int env__node_of_memory(const struct env *env, uint64_t physical)
{
	const struct memory_range *range;
	uint64_t block;

	if (!physical || !env->memory.nr || !env->memory_block_size)
		return ENV_UNKNOWN;
	block = physical / env->memory_block_size;
	range = bsearch(&block, env->memory.at, env->memory.nr, sizeof(*range),
			compare_block);
	return range ? range->node : ENV_UNKNOWN;
}

int env__socket_of_node(const struct env *env, int id)
{
	array__for_each(node, &env->nodes)
		if (node->id == id)
			return node->socket;
	return ENV_UNKNOWN;
}

bool env__is_memoryless(const struct env *env, int id)
{
	array__for_each(node, &env->nodes)
		if (node->id == id)
			return node->is_memoryless;
	return false;
}

void env__add_build_id(struct env *env, const char *path, const char *build_id)
{
	const char *first = env__build_id(env, path);

	if (first != build_id)
		pairmap__set(&env->build_ids, (uintptr_t)path, !!first,
			     (void *)build_id);
}

bool env__is_here(const struct env *env)
{
	struct utsname here;

	return env->name && env->release && !uname(&here) &&
	       !strcmp(env->name, here.nodename) &&
	       !strcmp(env->release, here.release);
}
