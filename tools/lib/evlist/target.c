// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "evlist/target.h"
#include "host/procfs.h"
#include "host/sysfs.h"

static const struct idlist *named_tasks(const struct target *target)
{
	return target->tids.nr ? &target->tids : &target->pids;
}

static bool names_cpus(const struct target *target)
{
	return target->all_cpus || target->cpus.nr || target->cgroup;
}

static int choose_cpus(struct target *target)
{
	struct idlist online = {}, chosen = {};
	struct error error = {};
	char *text;

	if (sysfs__online_cpus(&online, &error))
		error__die(&error);
	array__for_each(cpu, &online)
		if (!target->cpus.nr || idlist__has(&target->cpus, *cpu))
			idlist__add(&chosen, *cpu);

	if (chosen.nr < target->cpus.nr) {
		text = idlist__text(&online);
		message("-C: %s; the CPUs online are %s",
			chosen.nr ?
				"leaving out CPUs that are offline or absent" :
				"no such CPU is online",
			text);
		free(text);
	}
	idlist__exit(&online);
	idlist__exit(&target->cpus);
	target->cpus = chosen;
	return chosen.nr ? 0 : -ENODEV;
}

static int open_cgroup(struct target *target)
{
	char *mount = procfs__cgroup_mount(), *path;
	const char *name = target->cgroup;
	int err = 0;

	if (!mount) {
		message("-G: no cgroup file system is mounted; try: mount -t cgroup2 none /sys/fs/cgroup");
		return -ENOENT;
	}
	/* As in /proc/PID/cgroup, or with the mount point before it. */
	if (!strncmp(name, mount, strlen(mount)))
		name += strlen(mount);
	path = strfmt("%s/%s", mount, name + strspn(name, "/"));
	target->cgroup_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (target->cgroup_fd < 0) {
		err = -errno;
		message("-G: cannot open cgroup %s: %s\nA process's cgroup is in /proc/PID/cgroup.",
			path, strerror(-err));
	}
	free(path);
	free(mount);
	return err;
}

static int check_tasks(const struct target *target)
{
	array__for_each(id, named_tasks(target)) {
		struct task_status task;

		if (procfs__task(&task, *id) || task.has_ended) {
			message("there is no %s %d",
				target->tids.nr ? "thread" : "process", *id);
			return -ESRCH;
		}
		if (target->pids.nr && task.tgid != *id) {
			message("%d is a thread of process %d: use -p %d, or -t %d for that thread alone",
				*id, task.tgid, task.tgid, *id);
			return -EINVAL;
		}
	}
	return 0;
}

static char *describe_list(const char *one, const char *many,
			   const struct idlist *list)
{
	char *ids = idlist__text(list);
	char *text = strfmt("%s %s", list->nr == 1 ? one : many, ids);

	free(ids);
	return text;
}

static char *describe(const struct target *target)
{
	char *cpus, *text;

	if (target->workload)
		return strfmt("the command");
	if (target->tids.nr)
		return describe_list("thread", "threads", &target->tids);
	if (target->pids.nr)
		return describe_list("process", "processes", &target->pids);

	cpus = target->cpus.nr ? describe_list("CPU", "CPUs", &target->cpus) :
				 strfmt("all CPUs");
	if (!target->cgroup)
		return cpus;
	text = strfmt("cgroup %s on %s", target->cgroup, cpus);
	free(cpus);
	return text;
}

int target__resolve(struct target *target, pid_t workload)
{
	if (!named_tasks(target)->nr && !names_cpus(target))
		target->workload = workload;
	target->of_tasks = target->workload || named_tasks(target)->nr;
	target->chose_cpus = target->cpus.nr;
	target->description = describe(target);

	if (target->cgroup && open_cgroup(target))
		return -ENOENT;
	return choose_cpus(target) ?: check_tasks(target);
}

struct kinship {
	pid_t child, parent;
};

static void add_descendants(struct idlist *family)
{
	ARRAY_OF(struct kinship) everyone = {};
	struct idlist all = {};
	size_t known;

	procfs__processes(&all);
	array__for_each(pid, &all) {
		struct task_status task;

		/* Attached to our own shell, we would measure ourselves. */
		if (*pid != getpid() && !procfs__task(&task, *pid))
			*array__push(&everyone) =
				(struct kinship){ *pid, task.ppid };
	}
	do {
		known = family->nr;
		array__for_each(kin, &everyone)
			if (idlist__has(family, kin->parent))
				idlist__add(family, kin->child);
	} while (family->nr > known);

	free(everyone.at);
	idlist__exit(&all);
}

bool target__scan(struct target *target)
{
	struct idlist threads = {};
	bool grew = false;

	idlist__exit(&target->processes);
	if (target->workload)
		idlist__add(&target->processes, target->workload);
	array__for_each(id, named_tasks(target)) {
		struct task_status task;

		if (!procfs__task(&task, *id))
			idlist__add(&target->processes, task.tgid);
	}
	if (target->pids.nr)
		add_descendants(&target->processes);

	array__for_each(tid, &target->tids)
		idlist__add(&threads, *tid);
	if (!target->tids.nr)
		array__for_each(pid, &target->processes)
			procfs__threads(&threads, *pid);

	array__for_each(tid, &threads)
		grew |= !idlist__has(&target->threads, *tid);
	idlist__exit(&target->threads);
	target->threads = threads;
	return grew;
}

bool target__has_ended(const struct target *target)
{
	array__for_each(id, named_tasks(target)) {
		struct task_status task;

		if (!procfs__task(&task, *id) && !task.has_ended)
			return false;
	}
	return named_tasks(target)->nr;
}

void target__exit(struct target *target)
{
	if (target->cgroup_fd > 0)
		close(target->cgroup_fd);
	free(target->description);
	idlist__exit(&target->cpus);
	idlist__exit(&target->pids);
	idlist__exit(&target->tids);
	idlist__exit(&target->processes);
	idlist__exit(&target->threads);
}
