/* SPDX-License-Identifier: GPL-2.0 */
/* ibsrec's end of --alloc. All zeroes is a tracker that does nothing. */
#ifndef TOOLS_RECORDER_HEAP_TRACKER_H
#define TOOLS_RECORDER_HEAP_TRACKER_H

#include "evlist/evlist.h"
#include "perfdata/writer/writer.h"
#include "recorder/heap-queue.h"

struct heap_tracker {
	struct heap_queue *queue;
	int fd;

	/* Our own copies: the workload can write anything into the queue. */
	uint64_t tail, seen_head;
	struct heap_totals totals;
	time_t stuck_since; /* when the slot at @tail was first found empty */

	/* tickets behind @tail whose senders may yet finish */
	ARRAY_OF(uint64_t) passed;
	struct {
		uint32_t pid;
		uint32_t uses; /* how often the page was announced */
	} tokens[HEAP_TOKEN_PAGES];
};

/*
 * Makes the programs that we start from now on report their allocations, if
 * totals.threshold is set. @evlist is not open yet.
 */
int heap_tracker__open(struct heap_tracker *tracker, struct evlist *evlist,
		       struct error *error);

/* Takes note of the mappings by which processes announce their tokens. */
void heap_tracker__record(struct heap_tracker *tracker,
			  const struct perf_event_header *record);

/* Call in each round, just before it ends. */
void heap_tracker__drain(struct heap_tracker *tracker, struct writer *writer);

/* Stops the senders, and adds the totals to the @closing records. */
void heap_tracker__finish(struct heap_tracker *tracker, struct blob *closing);
void heap_tracker__log_summary(const struct heap_tracker *tracker, bool quiet);
void heap_tracker__exit(struct heap_tracker *tracker);

#endif
