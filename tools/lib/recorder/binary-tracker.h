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
struct binary_tracker {
	/* Set these before binary_tracker__open(). */
	const char *archive_path; /* NULL: there is nowhere to keep files */
	bool keep_all; /* --archive */

	unsigned int nr_archived;
	bool failed; /* to keep something */

	struct fd_broker broker;
	struct binaries binaries;
	struct pidset *sampled;
	void *processes;

	/* those with code in anonymous memory */
	ARRAY_OF(struct tracked_process *) jits;

	ARRAY_OF(struct process_change) changes;
	bool has_kernel;
	int kallsyms, archive;
};

/* Call this while still privileged. */
int binary_tracker__open(struct binary_tracker *tracker, bool has_kernel);

static inline void binary_tracker__sample(struct binary_tracker *tracker,
					  u32 pid)
{
	pidset__put(tracker->sampled, pid, true);
}

/* Takes note of any other record, and gives a mapping its build id. */
void binary_tracker__record(struct binary_tracker *tracker,
			    struct perf_event_header *record);
void binary_tracker__end_round(struct binary_tracker *tracker);

/* After the last record: appends perf's table of build ids to @build_ids. */
void binary_tracker__finish(struct binary_tracker *tracker,
			    struct blob *build_ids);

/*
 * After binary_tracker__finish(): copies files to the archive, and logs those
 * that it cannot.
 */
void binary_tracker__archive(struct binary_tracker *tracker);

void binary_tracker__exit(struct binary_tracker *tracker);

#endif
