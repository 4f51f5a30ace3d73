/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The last seconds of a live run's stream, and what a reader needs of the time
 * before. One thread adds to it, and another reads.
 */
#ifndef TOOLS_ANALYSIS_HISTORY_H
#define TOOLS_ANALYSIS_HISTORY_H

#include <pthread.h>

#include "perfdata/writer/blob.h"
#include "process/side-band.h"
#include "util/number.h"

#define HISTORY_NS (10 * NS_PER_SECOND)
#define HISTORY_BYTES_MAX (256UL << 20)

struct history_record {
	struct perf_event_header *header;
	uint64_t serial;
};

struct history {
	uint64_t span_ns; /* may be changed before the first use */

	pthread_mutex_t lock; /* for all below */
	struct history_chunk *oldest, *newest;
	/* the first of those; it outlives @span_ns */
	struct history_chunk *unread;
	bool has_reader; /* whose next bytes are those of @unread */
	size_t size;

	/* What the chunks that are gone have left: */
	struct blob preamble;
	struct side_band side_band;

	/* side-band that an earlier one may yet precede */
	ARRAY_OF(struct history_record) unsorted;
	uint64_t sorted_until, nr_kept;
};

void history__init(struct history *history);
void history__exit(struct history *history);

/* For recorder__open_live(). */
void history__receive(void *history, const void *bytes, size_t size);

/* Gives @receive a whole stream. If @will_follow, history__follow() goes on from there. */
void history__replay(struct history *history, bool will_follow,
		     receive_fn receive, void *receiver);
/* Gives it what has come since. False, with nothing given, if some of that is gone. */
bool history__follow(struct history *history, receive_fn receive,
		     void *receiver);
/* Says that history__follow() will not be called before the next replay. */
void history__stop_following(struct history *history);

#endif
