/* SPDX-License-Identifier: GPL-2.0 */
/* The files that processes run code from, looked at while they still can be. */
#ifndef TOOLS_RECORDER_BINARIES_H
#define TOOLS_RECORDER_BINARIES_H

#include "perfdata/build-id.h"
#include "perfdata/writer/blob.h"
#include "recorder/fd-broker.h"
#include "util/alloc.h"

struct mapped_binary {
	uint32_t major, minor;
	uint64_t inode, generation;
	char *path; /* as the process saw it */

	int error; /* why it has not been read yet, or 0 */
	struct build_id id;
	bool sampled; /* a process that mapped it was */
	int fd, debug_fd; /* held open for the archive, or -1 */
};

/* Starts zeroed, but for the first two. */
struct binaries {
	struct fd_broker *broker;
	bool keep_all; /* and not only what the host does not have at its path */

	void *tree;

	ARRAY_OF(struct mapped_binary *) all;
};

/* The file behind an executable mapping; NULL if there is none. */
struct mapped_binary *binaries__find(struct binaries *binaries,
				     const struct perf_record_mmap2 *mmap);

/* Appends perf's table of the build ids of those that were sampled. */
void binaries__list_ids(const struct binaries *binaries, struct blob *out);
void build_id_table__add(struct blob *out, const char *path,
			 const struct build_id *id, uint16_t cpu_mode);

int mapped_binary__archive(const struct mapped_binary *binary, int archive);

void binaries__exit(struct binaries *binaries);

#endif
