/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Notes the mappings of the processes that get samples: whenever a process has
 * four times as many as at the last look, and at the end. A look at a large
 * process takes the kernel seconds, so a thread makes it.
 */
#ifndef TOOLS_RECORDER_MAPPING_TRACKER_H
#define TOOLS_RECORDER_MAPPING_TRACKER_H

#include <pthread.h>

#include "perfdata/writer/writer.h"
#include "recorder/fd-broker.h"
#include "recorder/smaps.h"

struct mapping_look {
	uint32_t pid;
	FILE *smaps_file, *numa_maps_file;
	struct smaps smaps;
};

/* Set @broker and @writer, and zero the rest. */
struct mapping_tracker {
	struct fd_broker *broker;
	struct writer *writer;

	struct pairmap processes; /* struct sampled_process, by pid */
	size_t nr_notes;

	ARRAY_OF(uint32_t) due; /* pids */

	/* the thread's, while there are any */
	ARRAY_OF(struct mapping_look) looks;
	pthread_t thread;
};

void mapping_tracker__sample(struct mapping_tracker *tracker, uint32_t pid);
/* For any record but a sample. */
void mapping_tracker__record(struct mapping_tracker *tracker,
			     const struct perf_event_header *record);
void mapping_tracker__end_round(struct mapping_tracker *tracker);
void mapping_tracker__finish(struct mapping_tracker *tracker);
void mapping_tracker__exit(struct mapping_tracker *tracker);

#endif
