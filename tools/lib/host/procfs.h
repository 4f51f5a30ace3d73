/* SPDX-License-Identifier: GPL-2.0 */
/* The tasks that run now. Any of them may vanish at any time. */
#ifndef TOOLS_HOST_PROCFS_H
#define TOOLS_HOST_PROCFS_H

#include <sys/types.h>

#include "util/idlist.h"

struct task_status {
	pid_t tgid, ppid;
	pid_t inner_pid; /* in its own PID namespace */
	uid_t owner; /* of the files that it creates */
	bool has_ended; /* a zombie, with no thread left */
};

int procfs__task(struct task_status *task, pid_t id);

/* These add to @list. */
void procfs__processes(struct idlist *list);
void procfs__threads(struct idlist *list, pid_t pid);

/* As closefrom(), which RHEL 8 lacks. */
void procfs__close_from(int first);

/* Where the cgroups that perf events know are mounted, to be freed; or NULL. */
char *procfs__cgroup_mount(void);

/* A set of task ids that costs one memory access to ask. */
#define PID_LIMIT (1U << 22)

struct pidset {
	unsigned char bits[PID_LIMIT / 8];
};

static inline bool pidset__has(const struct pidset *set, unsigned int pid)
{
	return pid < PID_LIMIT && set->bits[pid / 8] & 1U << pid % 8;
}

static inline void pidset__put(struct pidset *set, unsigned int pid, bool in)
{
	if (pid < PID_LIMIT && pidset__has(set, pid) != in)
		set->bits[pid / 8] ^= 1U << pid % 8;
}

#endif
