// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "evlist/target.h"
#include "host/procfs.h"
#include "host/sysfs.h"
#include "util/log.h"

static const struct idlist *named_tasks(const struct target *target)
{
	return target->tids.nr ? &target->tids : &target->pids;
}

static bool names_cpus(const struct target *target)
{
	return target->all_cpus || target->cpus.nr || target->cgroup;
}

static int choose_cpus(struct target *target, struct error *error)
{
	struct idlist online = {}, chosen = {}, present = {};
	char *text;

	if (sysfs__online_cpus(&online, error))
		return error->code;
	array__for_each(cpu, &online)
		if (!target->cpus.nr || idlist__has(&target->cpus, *cpu))
			idlist__add(&chosen, *cpu);

	sysfs__read_list(&present, SYSFS_CPUS "/present");
	array__for_each(cpu, &present)
		if (!target->cpus.nr && !idlist__has(&online, *cpu))
			idlist__add(&target->offline_cpus, *cpu);
	idlist__exit(&present);

	if (chosen.nr < target->cpus.nr) {
		text = idlist__text(&online);
		if (chosen.nr)
			log__message(
				"-C: leaving out CPUs that are offline or absent; the CPUs online are %s",
				text);
		else
			error__set(
				error, -ENODEV,
				"-C: no such CPU is online; the CPUs online are %s",
				text);
		free(text);
	}
	idlist__exit(&online);
	idlist__exit(&target->cpus);
	target->cpus = chosen;
	return chosen.nr ? 0 : -ENODEV;
}

static int open_cgroup(struct target *target, struct error *error)
{
	char *mount = procfs__cgroup_mount(), *path;
	const char *name = target->cgroup;
	int err = 0;

	if (!mount)
		return error__set(
			error, -ENOENT,
			"-G: no cgroup file system is mounted; try: mount -t cgroup2 none /sys/fs/cgroup");
	/* As in /proc/PID/cgroup, or with the mount point before it. */
	if (!strncmp(name, mount, strlen(mount)))
		name += strlen(mount);
	path = strfmt("%s/%s", mount, name + strspn(name, "/"));
	target->cgroup_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (target->cgroup_fd < 0)
		err = error__set(
			error, -ENOENT,
			"-G: cannot open cgroup %s: %s\nA process's cgroup is in /proc/PID/cgroup.",
			path, strerror(errno));
	target->cgroup_path = path;
	free(mount);
	return err;
}

static int check_tasks(const struct target *target, struct error *error)
{
	array__for_each(id, named_tasks(target)) {
		struct task_status task;

		if (procfs__task(&task, *id) || task.has_ended)
			return error__set(
				error, -ESRCH, "there is no %s %d",
				target->tids.nr ? "thread" : "process", *id);
		if (target->pids.nr && task.tgid != *id)
			return error__set(
				error, -ESRCH,
				"%d is a thread of process %d: use -p %d, or -t %d for that thread alone",
				*id, task.tgid, task.tgid, *id);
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

int target__resolve(struct target *target, pid_t workload, struct error *error)
{
	if (!named_tasks(target)->nr && !names_cpus(target))
		target->workload = workload;
	target->of_tasks = target->workload || named_tasks(target)->nr;
	target->chose_cpus = target->cpus.nr;
	target->description = describe(target);

	if (target->cgroup && open_cgroup(target, error))
		return error->code;
	return choose_cpus(target, error) ?: check_tasks(target, error);
}

struct parent_link {
	pid_t child, parent;
};

static void add_descendants(struct idlist *pids)
{
	ARRAY_OF(struct parent_link) links = {};
	struct idlist all = {};
	size_t known;

	procfs__processes(&all);
	array__for_each(pid, &all) {
		struct task_status task;

		/* Attached to our own shell, we would measure ourselves. */
		if (*pid != getpid() && !procfs__task(&task, *pid))
			*array__push(&links) =
				(struct parent_link){ *pid, task.ppid };
	}
	do {
		known = pids->nr;
		array__for_each(link, &links)
			if (idlist__has(pids, link->parent))
				idlist__add(pids, link->child);
	} while (pids->nr > known);

	free(links.at);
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
	free(target->cgroup_path);
	idlist__exit(&target->offline_cpus);
	idlist__exit(&target->cpus);
	idlist__exit(&target->pids);
	idlist__exit(&target->tids);
	idlist__exit(&target->processes);
	idlist__exit(&target->threads);
}
