/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The recorder runs without capabilities, yet must look into other users'
 * processes and their mount namespaces. The broker is a child process that
 * keeps the few capabilities which that takes, and hands over descriptors.
 */
#ifndef TOOLS_RECORDER_FD_BROKER_H
#define TOOLS_RECORDER_FD_BROKER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct fd_broker {
	pid_t pid;
	int socket;
};

/* @archive is the one folder that it will create, or NULL. */
int fd_broker__start(struct fd_broker *broker, const char *archive);
void fd_broker__stop(struct fd_broker *broker);

/* These return a descriptor or a negative errno. Files are regular ones. */

/* What @pid has mapped from @start to @end, even if it has been deleted. */
int fd_broker__open_mapping(struct fd_broker *broker, pid_t pid, uint64_t start,
			    uint64_t end);

/* @path as @pid sees it, or as we do if @pid is 0. */
int fd_broker__open_file(struct fd_broker *broker, pid_t pid, const char *path);
int fd_broker__open_folder(struct fd_broker *broker, pid_t pid,
			   const char *path);

int fd_broker__open_archive(struct fd_broker *broker);

#endif
