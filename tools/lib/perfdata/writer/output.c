// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perfdata/writer/output.h"
#include "util/alloc.h"

static int open_draft(struct output *output, const char *path)
{
	const char *slash;
	int fd;

	/* Through a link, so that it is the file that moves aside. */
	output->path = realpath(path, NULL) ?: must(strdup(path));
	slash = strrchr(output->path, '/');
	output->draft = strfmt("%.*s.ibsrec-XXXXXX",
			       slash ? (int)(slash + 1 - output->path) : 0,
			       output->path);
	fd = mkostemp(output->draft, O_CLOEXEC); /* mode 0600 */
	if (fd < 0) {
		free(output->draft);
		output->draft = NULL;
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
	struct stat st;
	char *old;
	int err = 0;

	if (!output->draft)
		return 0;

	/* An empty file is not worth the older recording that it would bury. */
	old = strfmt("%s.old", output->path);
	output->replaced = !stat(output->path, &st) && st.st_size;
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
