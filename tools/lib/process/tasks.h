/* SPDX-License-Identifier: GPL-2.0 */
/* Threads, processes and their mappings, as of the record last taken in. */
#ifndef TOOLS_PROCESS_TASKS_H
#define TOOLS_PROCESS_TASKS_H

#include "perfdata/reader/recording.h"
#include "process/maps.h"
#include "symbols/dso.h"

/* Forked processes use one layout until either maps something. */
struct layout {
	unsigned int users;
	struct maps code, all;
	struct maps blocks, areas; /* of --alloc: from malloc, and from mmap */
	struct map last_code; /* where the last look-up ended */
};

/* One address space: a fork or an exec makes a new one. Never freed early. */
struct process {
	uint32_t pid;
	const char *comm;
	unsigned int nr_threads;
	struct layout *layout; /* NULL while there is no mapping */
};

struct thread {
	const char *comm;
	struct process *process;
	bool exited;
};

struct tasks {
	struct dsos *dsos;
	struct process kernel;
	struct pairmap threads, processes, cgroups, call_paths;

	ARRAY_OF(struct process *) all;
	bool has_data_maps;
};

/* Takes in any record but a sample. False if it is damaged. */
bool tasks__update(struct tasks *tasks, const struct record *record);
void tasks__exit(struct tasks *tasks);

/* The layout of @process, no longer shared, so that it may be changed. */
struct layout *process__own_layout(struct process *process);

struct thread *tasks__thread(struct tasks *tasks, uint32_t pid, uint32_t tid);
struct place tasks__place(struct tasks *tasks, struct process *process,
			  uint64_t ip);

static inline struct location *
tasks__locate(struct tasks *tasks, struct process *process, uint64_t ip)
{
	return place__location(tasks__place(tasks, process, ip));
}

/* The path of the cgroup with @id, or NULL. */
const char *tasks__cgroup(const struct tasks *tasks, uint64_t id);

#endif
