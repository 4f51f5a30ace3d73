/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which files it takes to name the code in a recording, and copies of those
 * that a report would not find. It remembers only processes that live.
 */
#ifndef TOOLS_RECORDER_BINARY_TRACKER_H
#define TOOLS_RECORDER_BINARY_TRACKER_H

#include "evlist/evlist.h"
#include "host/procfs.h"
#include "recorder/binaries.h"

/* Starts zeroed. */
struct catalog {
	/* Set these before catalog__open(). */
	const char *archive_path; /* NULL: there is nowhere to keep files */
	bool keep_all; /* --archive */

	unsigned int nr_archived;
	bool failed; /* to keep something */

	struct porter porter;
	struct binaries binaries;
	struct pidset *sampled;
	void *processes;

	ARRAY_OF(struct process *)
	jits; /* those with code in anonymous memory */

	ARRAY_OF(struct change) changes;
	bool has_kernel;
	int kallsyms, archive;
};

/* Call this while still privileged. */
int catalog__open(struct catalog *catalog, bool has_kernel);

static inline void catalog__sample(struct catalog *catalog, u32 pid)
{
	pidset__put(catalog->sampled, pid, true);
}

/* Takes note of any other record, and gives a mapping its build id. */
void catalog__record(struct catalog *catalog, struct perf_event_header *record);
void catalog__end_round(struct catalog *catalog);

/* After the last record: appends perf's table of build ids to @build_ids. */
void catalog__finish(struct catalog *catalog, struct blob *build_ids);

/* Then copies files to the archive, and names those that it cannot. */
void catalog__archive(struct catalog *catalog);

void catalog__exit(struct catalog *catalog);

#endif
