/* SPDX-License-Identifier: GPL-2.0 */
/* Threads, processes and their mappings, as of the record last taken in. */
#ifndef TOOLS_PROCESS_TASKS_H
#define TOOLS_PROCESS_TASKS_H

#include "perfdata/reader/recording.h"
#include "symbols/dso.h"

#define RECENT_MAPS 4

/* A copy of what a look-up needs of a map of code. */
struct code_range {
	uint64_t bias; /* from dso_offset.offset to the address */
	struct dso *dso;
};

/* Likewise, of a map in which no data has a finer name. */
struct data_range {
	uint64_t space, position_bias, offset_bias; /* as in a data_ref */
	const struct data_object *mapping;
	bool is_anonymous;
};

/* Where the maps that were found lately lie. Most addresses are in a few. */
struct recent_maps {
	struct {
		uint64_t start, size;
	} at[RECENT_MAPS];
	unsigned int nr_added;
};

/* The index of the one that holds @address, or -1. No branch, since samples jump between them at random. */
static inline int recent_maps__find(const struct recent_maps *recent,
				    uint64_t address)
{
	int found = 0;

#pragma GCC unroll 4
	for (int i = 0; i < RECENT_MAPS; i++)
		found |= (i + 1) &
			 -(address - recent->at[i].start < recent->at[i].size);
	return found - 1;
}

/* Puts @map, which must not be among them, in the place of another. Returns its index. */
static inline int recent_maps__add(struct recent_maps *recent,
				   const struct map *map)
{
	int index = (int)(recent->nr_added++ % RECENT_MAPS);

	recent->at[index].start = map->start;
	recent->at[index].size = map->end - map->start;
	return index;
}

enum { LOADED_LOADER = 1, LOADED_HEAP_LIBRARY = 2, LOADED_HEAP_QUEUE = 4 };

struct address_space {
	struct maps code, all;
	struct maps blocks,
		mmaps; /* of --alloc: from malloc(), and from mmap() */
	struct dso *program; /* the first file whose code was mapped */
	unsigned int loaded; /* LOADED_* */

	/* Any change of @code or @all empties both. */
	struct recent_maps recent_code, recent_data;
	struct code_range code_ranges[RECENT_MAPS];
	struct data_range data_ranges[RECENT_MAPS];
};

/* One address space: a fork or an exec makes a new one. */
struct process {
	uint64_t id; /* never reused, unlike @pid; never 0, and never a pointer */
	uint32_t pid;
	const char *comm;
	bool is_execed; /* the recording saw its program start */
	unsigned int nr_threads; /* that have not exited */
	unsigned int users; /* threads that point here, and the table of pids */
	struct address_space space;
};

#define KERNEL_PROCESS_ID 1

struct thread {
	const char *comm;
	struct process *process;
	bool exited;
	uint64_t born, died; /* 0 unless the recording saw it */
};

struct exited_thread {
	uint32_t pid, tid;
	uint64_t time;
};

/**
 * struct tasks - owns every thread and process
 *
 * A pointer to a thread or a process is valid
 * until the next tasks__update(); keep process.id to tell one later.
 */
struct tasks {
	struct dsos *dsos;
	struct process kernel;
	struct pairmap threads, processes, cgroups;
	uint64_t last_id;
	uint64_t nr_namings; /* how often a thread.comm was set */
	uint64_t grace_ns; /* how long an exited thread stays at least; may be raised */
	bool has_data_maps;

	ARRAY_OF(struct exited_thread) exited;
	size_t nr_freed; /* of @exited, which is in order of time */
};

static inline void tasks__init(struct tasks *tasks, struct dsos *dsos)
{
	*tasks = (struct tasks){ .dsos = dsos, .kernel.id = KERNEL_PROCESS_ID };
}

/* Takes in any of the kernel's records but a sample. False if it is damaged. */
bool tasks__update(struct tasks *tasks, const struct record *record);
void tasks__exit(struct tasks *tasks);

struct thread *tasks__new_thread(struct tasks *tasks, uint32_t pid,
				 uint32_t tid);

/* Makes up a thread that no record has told of. */
static inline struct thread *tasks__thread(struct tasks *tasks, uint32_t pid,
					   uint32_t tid)
{
	return pairmap__get(&tasks->threads, pid, tid) ?:
		       tasks__new_thread(tasks, pid, tid);
}

struct dso_offset tasks__dso_offset(struct tasks *tasks,
				    struct process *process, uint64_t ip);

static inline struct insn *tasks__insn(struct tasks *tasks,
				       struct process *process, uint64_t ip)
{
	return dso_offset__insn(tasks__dso_offset(tasks, process, ip));
}

/* The path of the cgroup with @id, or NULL. */
const char *tasks__cgroup(const struct tasks *tasks, uint64_t id);

#endif
