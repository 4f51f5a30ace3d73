// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/procfs.h"
#include "recorder/archive.h"
#include "recorder/jit.h"

#define MAP_FOLDER "/tmp"
#define MAP_NAME "perf-%d.map"

struct jit *jit__new(struct fd_broker *broker, pid_t pid)
{
	struct task_status task;
	struct jit *jit;
	int folder;

	if (procfs__task(&task, pid))
		return NULL;
	folder = fd_broker__open_folder(broker, pid, MAP_FOLDER);
	if (folder < 0)
		return NULL;

	jit = zalloc(sizeof(*jit));
	*jit = (struct jit){
		.pid = pid,
		.inner_pid = task.inner_pid,
		.owner = task.owner,
		.folder = folder,
		.fd = -1,
	};
	return jit;
}

/* Anyone can write to /tmp, so trust only the process's owner and root. */
static bool is_trusted(const struct jit *jit, const struct stat *st)
{
	return S_ISREG(st->st_mode) &&
	       (st->st_uid == jit->owner || !st->st_uid);
}

static bool is_open(const struct jit *jit, const struct stat *st)
{
	struct stat open;

	return !fstat(jit->fd, &open) && open.st_dev == st->st_dev &&
	       open.st_ino == st->st_ino;
}

void jit__look(struct jit *jit)
{
	char *name = strfmt(MAP_NAME, jit->inner_pid);
	struct stat st;
	int fd = -1;

	if (!fstatat(jit->folder, name, &st, AT_SYMLINK_NOFOLLOW) &&
	    is_trusted(jit, &st) && !is_open(jit, &st))
		fd = openat(jit->folder, name,
			    O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	free(name);
	if (fd < 0)
		return;

	if (fstat(fd, &st) || !is_trusted(jit, &st)) {
		close(fd);
		return;
	}
	if (jit->fd >= 0)
		close(jit->fd);
	jit->fd = fd;
}

bool jit__host_has(const struct jit *jit)
{
	char *path = strfmt(MAP_FOLDER "/" MAP_NAME, jit->pid);
	struct stat st;
	bool same = !stat(path, &st) && is_open(jit, &st);

	free(path);
	return same;
}

int jit__archive(const struct jit *jit, int archive)
{
	char *name = strfmt(MAP_NAME, jit->pid);
	int err = archive__add(archive, "jit", name, jit->fd);

	free(name);
	return err;
}

void jit__delete(struct jit *jit)
{
	if (jit->fd >= 0)
		close(jit->fd);
	close(jit->folder);
	free(jit);
}
