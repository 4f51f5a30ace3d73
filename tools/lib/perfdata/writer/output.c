// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perfdata/format.h"
#include "perfdata/writer/output.h"
#include "util/alloc.h"

#define LINKS_MAX 40

/* Through links, dangling ones too, so that it is the file that is replaced. */
static char *final_path(const char *path)
{
	char *current = must(strdup(path)), target[PATH_MAX];
	ssize_t len;

	for (int i = 0; i < LINKS_MAX &&
			(len = readlink(current, target, sizeof(target))) > 0;
	     i++) {
		const char *slash = *target == '/' ? NULL :
						     strrchr(current, '/');
		char *next = strfmt("%.*s%.*s",
				    slash ? (int)(slash + 1 - current) : 0,
				    current, (int)len, target);

		free(current);
		current = next;
	}
	return current;
}

/* A recorder holds a lock on its file for as long as it writes. */
static bool is_being_written(const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	bool locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) &&
		      errno == EWOULDBLOCK;

	if (fd >= 0)
		close(fd);
	return locked;
}

/* An empty file is not worth the older recording that it would bury. */
static int check_replacing(struct output *output)
{
	char *old = strfmt("%s.old", output->path);
	struct stat st;
	int err = 0;

	output->replaced = !stat(output->path, &st) && st.st_size;
	if (is_being_written(output->path) ||
	    (output->replaced && is_being_written(old)))
		err = -EBUSY;
	else if (output->replaced && !lstat(old, &st) && st.st_size &&
		 !is_recording(old))
		err = -EEXIST;
	free(old);
	return err;
}

static int open_draft(struct output *output, const char *path)
{
	const char *slash;
	int fd;

	output->path = realpath(path, NULL) ?: final_path(path);
	errno = -check_replacing(output);
	if (errno)
		return -1;
	slash = strrchr(output->path, '/');
	output->draft = strfmt("%.*s.ibsrec-XXXXXX",
			       slash ? (int)(slash + 1 - output->path) : 0,
			       output->path);
	fd = mkostemp(output->draft, O_CLOEXEC); /* mode 0600 */
	if (fd < 0) {
		free(output->draft);
		output->draft = NULL;
	} else {
		flock(fd, LOCK_EX);
	}
	return fd;
}

int output__open(struct output *output, const char *path)
{
	struct stat st;

	*output = (struct output){ .fd = -1 };
	if (!strcmp(path, "-")) {
		output->is_stream = true;
		output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	} else if (!stat(path, &st) && !S_ISREG(st.st_mode)) {
		output->is_stream = true;
		output->fd = open(path, O_WRONLY | O_CLOEXEC);
	} else if (!access(path, F_OK) || errno == ENOENT) {
		output->fd = open_draft(output, path);
	}
	return output->fd < 0 ? -errno : 0;
}

bool output__is_stdout(const struct output *output)
{
	struct stat ours, out;

	return !fstat(output->fd, &ours) && !fstat(STDOUT_FILENO, &out) &&
	       ours.st_dev == out.st_dev && ours.st_ino == out.st_ino &&
	       !S_ISCHR(ours.st_mode);
}

int output__commit(struct output *output)
{
	char *old;
	int err;

	if (!output->draft)
		return 0;

	err = check_replacing(output);
	if (err)
		return err;
	old = strfmt("%s.old", output->path);
	if ((output->replaced && rename(output->path, old)) ||
	    rename(output->draft, output->path))
		err = -errno;
	free(old);
	if (err)
		return err;

	free(output->draft);
	output->draft = NULL;
	return 0;
}

int output__close(struct output *output)
{
	int err = output->fd >= 0 && close(output->fd) ? -errno : 0;

	if (output->draft)
		unlink(output->draft);
	free(output->draft);
	free(output->path);
	*output = (struct output){ .fd = -1 };
	return err;
}
