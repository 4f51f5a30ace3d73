/* SPDX-License-Identifier: GPL-2.0 */
/* The machine that a recording was made on, as the recording describes it. */
#ifndef TOOLS_PERFDATA_READER_ENV_H
#define TOOLS_PERFDATA_READER_ENV_H

#include <stdbool.h>

#include "util/pool.h"

#define ORIGIN_CPUS_MAX 8192
#define ORIGIN_NODES_MAX 1024
#define ORIGIN_UNKNOWN (-1)

struct origin_node {
	int id;
	int socket; /* ORIGIN_UNKNOWN without CPUs, or on several sockets */
};

struct memory_range {
	uint64_t first_block, end_block;
	int node;
};

/* What the recording does not say is NULL, 0 or empty. */
struct origin {
	const char *name, *release, *cpu_name, *command;
	bool has_cpuid;
	uint32_t family, model;
	bool has_zen4_ibs;
	uint32_t nr_cpus;

	ARRAY_OF(struct origin_node) nodes;
	ARRAY_OF(struct memory_range) memory;
	uint64_t memory_block_size;
	/* Each holds 1 more than the number, so that 0 means unknown. */
	uint16_t cpu_node[ORIGIN_CPUS_MAX], cpu_socket[ORIGIN_CPUS_MAX];
	struct pairmap pmu_names; /* by type */
	struct pairmap build_ids; /* in hex, by interned path */
};

/* Call once the features are in, before the look-ups below. */
void origin__index(struct origin *origin);
void origin__exit(struct origin *origin);

/* These return ORIGIN_UNKNOWN where the recording does not tell. */
int origin__node_of_cpu(const struct origin *origin, uint32_t cpu);
int origin__node_of_memory(const struct origin *origin, uint64_t physical);
int origin__socket_of_node(const struct origin *origin, int node);

/* Whether we run there now, so that /proc and /tmp may describe its programs. */
bool origin__is_here(const struct origin *origin);

#endif
