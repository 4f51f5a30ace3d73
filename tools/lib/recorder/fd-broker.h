/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The recorder runs without capabilities, yet must look into other users'
 * processes and their mount namespaces. The porter is a child process that
 * keeps the few capabilities which that takes, and hands over descriptors.
 */
#ifndef TOOLS_RECORDER_FD_BROKER_H
#define TOOLS_RECORDER_FD_BROKER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct porter {
	pid_t pid;
	int socket;
};

/* @archive is the one folder that it will create, or NULL. */
int porter__start(struct porter *porter, const char *archive);
void porter__stop(struct porter *porter);

/* These return a descriptor or a negative errno. Files are regular ones. */

/* What @pid has mapped from @start to @end, even if it has been deleted. */
int porter__open_mapping(struct porter *porter, pid_t pid, uint64_t start,
			 uint64_t end);

/* @path as @pid sees it, or as we do if @pid is 0. */
int porter__open_file(struct porter *porter, pid_t pid, const char *path);
int porter__open_folder(struct porter *porter, pid_t pid, const char *path);

int porter__open_archive(struct porter *porter);

#endif
