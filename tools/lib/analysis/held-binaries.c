// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "analysis/held-binaries.h"

/* A descriptor keeps a deleted file on its disk, and a build host makes no end of those. */
#define HELD_MAX 1024

static int open_binary(const struct held_files *files, const char *build_id)
{
	struct held_binaries *held = (struct held_binaries *)files;
	int fd = -1;

	pthread_mutex_lock(&held->lock);
	array__for_each(binary, &held->all) {
		if (fd < 0 && !strcmp(binary->build_id, build_id)) {
			binary->was_wanted = true;
			fd = fcntl(binary->fd, F_DUPFD_CLOEXEC, 0);
		}
	}
	pthread_mutex_unlock(&held->lock);
	return fd;
}

void held_binaries__init(struct held_binaries *held)
{
	/* Whether kallsyms shows addresses depends on who opened it. */
	*held = (struct held_binaries){ .files = { open("/proc/kallsyms",
							O_RDONLY | O_CLOEXEC),
						   open_binary },
					.lock = PTHREAD_MUTEX_INITIALIZER };
}

/* The oldest that was never sampled, or else the oldest. */
static void close_one(struct held_binaries *held)
{
	size_t nth = 0;

	while (nth < held->all.nr && held->all.at[nth].was_wanted)
		nth++;
	nth %= held->all.nr;
	close(held->all.at[nth].fd);
	memmove(&held->all.at[nth], &held->all.at[nth + 1],
		(--held->all.nr - nth) * sizeof(*held->all.at));
}

void held_binaries__take(struct held_binaries *held, struct binaries *binaries)
{
	pthread_mutex_lock(&held->lock);
	array__for_each(entry, &binaries->all) {
		struct mapped_binary *binary = *entry;

		if (binary->fd < 0)
			continue;
		if (held->all.nr == HELD_MAX)
			close_one(held);
		array__push(&held->all)->fd = binary->fd;
		build_id__format(&binary->id,
				 held->all.at[held->all.nr - 1].build_id);
		if (binary->debug_fd >= 0)
			close(binary->debug_fd);
		binary->fd = -1;
		binary->debug_fd = -1;
	}
	pthread_mutex_unlock(&held->lock);
}

void held_binaries__exit(struct held_binaries *held)
{
	array__for_each(binary, &held->all)
		close(binary->fd);
	free(held->all.at);
	if (held->files.kallsyms >= 0)
		close(held->files.kallsyms);
}
