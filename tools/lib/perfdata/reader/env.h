/* SPDX-License-Identifier: GPL-2.0 */
/* The machine that a recording was made on, as the recording describes it. */
#ifndef TOOLS_PERFDATA_READER_ENV_H
#define TOOLS_PERFDATA_READER_ENV_H

#include <stdbool.h>
#include <time.h>

#include "util/pool.h"

#define ENV_CPUS_MAX 8192
#define ENV_NODES_MAX 1024
#define ENV_UNKNOWN (-1)

struct env_node {
	int id;
	bool is_memoryless;
	int socket; /* ENV_UNKNOWN without CPUs, or on several sockets */
};

struct memory_range {
	uint64_t first_block, end_block;
	int node;
};

/* What the recording does not say is NULL, 0 or empty. */
struct env {
	const char *name, *release, *cpu_name, *command;
	bool has_cpuid;
	uint32_t family, model;
	bool has_zen4_ibs;
	uint32_t nr_cpus;

	ARRAY_OF(struct env_node) nodes;
	ARRAY_OF(struct memory_range) memory;

	ARRAY_OF(const char *) ccxs; /* the CPUs of each L3 cache, as "0-7" */
	uint64_t memory_block_size;
	/* Each holds 1 more than the number, so that 0 means unknown. */
	uint16_t cpu_node[ENV_CPUS_MAX], cpu_socket[ENV_CPUS_MAX],
		cpu_ccx[ENV_CPUS_MAX];
	struct pairmap pmu_names; /* by type */
	struct pairmap build_ids; /* in hex, by interned path, then by number */
	time_t written; /* when the file was last changed; 0 for a stream */
};

/* Call once the features are in, before the look-ups below. */
void env__index(struct env *env);
void env__exit(struct env *env);

/* These return ENV_UNKNOWN where the recording does not tell. */
int env__node_of_cpu(const struct env *env, uint32_t cpu);
int env__socket_of_cpu(const struct env *env, uint32_t cpu);
int env__ccx_of_cpu(const struct env *env,
		    uint32_t cpu); /* an index in env.ccxs */
int env__node_of_memory(const struct env *env, uint64_t physical);
int env__socket_of_node(const struct env *env, int node);

bool env__is_memoryless(const struct env *env, int node);

/* @path and @build_id are interned. */
void env__add_build_id(struct env *env, const char *path, const char *build_id);

static inline const char *env__build_id(const struct env *env, const char *path)
{
	return pairmap__get(&env->build_ids, (uintptr_t)path, 0);
}

static inline bool env__has_several_build_ids(const struct env *env,
					      const char *path)
{
	return pairmap__get(&env->build_ids, (uintptr_t)path, 1);
}

/* Whether we run there now, so that /proc and /tmp may describe its programs. */
bool env__is_here(const struct env *env);

#endif
