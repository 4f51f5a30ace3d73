/* SPDX-License-Identifier: GPL-2.0 */
/* What is measured: CPUs, a cgroup, processes, threads, or a workload. */
#ifndef TOOLS_EVLIST_TARGET_H
#define TOOLS_EVLIST_TARGET_H

#include <sys/types.h>

#include "util/error.h"
#include "util/idlist.h"

/* Starts zeroed. With nothing chosen and no workload, it means all CPUs. */
struct target {
	bool all_cpus; /* -a */
	struct idlist cpus; /* -C; after target__resolve(), those watched */
	struct idlist pids; /* -p */
	struct idlist tids; /* -t */
	const char *cgroup; /* -G */

	/* From target__resolve() on: */
	char *description;
	bool chose_cpus;
	bool of_tasks; /* not of whole CPUs */
	pid_t workload; /* if that is what is measured */
	char *cgroup_path;
	int cgroup_fd;
	struct idlist offline_cpus; /* that would be watched */

	/* From target__scan() on, if of_tasks: */
	struct idlist processes; /* with the descendants of -p */
	struct idlist threads;
};

/* @workload is 0 without one. */
int target__resolve(struct target *target, pid_t workload, struct error *error);

/* Lists the tasks afresh. Returns whether any thread is new. */
bool target__scan(struct target *target);

/* Whether tasks were named, and all of them have ended. */
bool target__has_ended(const struct target *target);

void target__exit(struct target *target);

#endif
