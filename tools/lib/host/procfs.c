// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <mntent.h>
#include <string.h>
#include <unistd.h>

#include "host/procfs.h"
#include "host/sysfs.h"

/* The last number on the line of /proc/PID/status that starts with @key. */
static pid_t last_number(const char *status, const char *key)
{
	const char *line = strstr(status, key), *end;

	if (!line)
		return 0;
	end = strchrnul(line + 1, '\n');
	line = memrchr(line, '\t', end - line);
	return line ? (pid_t)strtol(line, NULL, 10) : 0;
}

int procfs__task(struct task_status *task, pid_t id)
{
	char *status = sysfs__read("/proc/%d/status", id);

	if (!status)
		return -ESRCH;

	task->tgid = last_number(status, "\nTgid:");
	task->ppid = last_number(status, "\nPPid:");
	task->inner_pid = last_number(status, "\nNStgid:") ?: task->tgid;
	task->owner = last_number(status, "\nUid:");
	task->has_ended = strstr(status, "\nState:\tZ") &&
			  last_number(status, "\nThreads:") <= 1;
	free(status);
	return 0;
}

static void list_numbered(struct idlist *list, const char *path)
{
	DIR *dir = opendir(path);
	struct dirent *entry;

	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		long id = strtol(entry->d_name, NULL, 10);

		if (id > 0)
			idlist__add(list, (int)id);
	}
	closedir(dir);
}

void procfs__processes(struct idlist *list)
{
	list_numbered(list, "/proc");
}

void procfs__close_from(int first)
{
	struct idlist fds = {};

	list_numbered(&fds, "/proc/self/fd");
	array__for_each(fd, &fds)
		if (*fd >= first)
			close(*fd);
	idlist__exit(&fds);
}

void procfs__threads(struct idlist *list, pid_t pid)
{
	char *path = strfmt("/proc/%d/task", pid);

	list_numbered(list, path);
	free(path);
}

char *procfs__cgroup_mount(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent *mount;
	char *path = NULL;

	if (!mounts)
		return NULL;

	/* A version 1 hierarchy takes the controller away from version 2. */
	while ((mount = getmntent(mounts))) {
		bool v1 = !strcmp(mount->mnt_type, "cgroup") &&
			  hasmntopt(mount, "perf_event");

		if (v1 || (!path && !strcmp(mount->mnt_type, "cgroup2"))) {
			free(path);
			path = must(strdup(mount->mnt_dir));
		}
		if (v1)
			break;
	}
	endmntent(mounts);
	return path;
}
