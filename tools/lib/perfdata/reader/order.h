/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts records back in order of time. A recorder copies one ring after another,
 * and marks the end of each round: what follows a mark is no older than
 * anything before the previous one.
 */
#ifndef TOOLS_PERFDATA_READER_ORDER_H
#define TOOLS_PERFDATA_READER_ORDER_H

#include <stdbool.h>

#include "perfdata/format.h"
#include "util/alloc.h"

/* With this much waiting, the oldest record goes out, marks or no marks. */
#define ORDER_BYTES_MAX (256UL << 20)

struct queued {
	uint64_t time;
	uint64_t serial;
	uint64_t offset; /* in the file */
	void *owner;
	struct queued *next; /* in its run */
	struct order_block *block;
	struct perf_event_header record;
};

/* The time is here too, so that sifting the heap touches no record. */
struct order_run {
	uint64_t time;
	struct queued *first;
};

#define ORDER_BATCH_RECORDS 1024
#define ORDER_BATCH_BYTES (256UL << 10)

/* Records that have left the queue. They are valid until order__reuse(). */
struct order_batch {
	size_t nr, bytes;
	struct order_block *emptied; /* by these records, or by earlier ones */
	const struct queued *at[ORDER_BATCH_RECORDS];
};

/* All zeroes is an empty queue. */
struct order {
	/*
	 * Set it if samples need be in order only with other records. While only
	 * samples wait, each run then goes out in one piece, which is faster.
	 */
	bool samples_commute;
	size_t nr_side_band; /* that wait */

	ARRAY_OF(struct order_run) runs; /* a heap */
	struct queued *newest;
	struct order_block *filling, *spare;
	struct order_block *emptied; /* for the next batch */
	size_t bytes;
	uint64_t serial;
	uint64_t latest, latest_of_last_round, safe_until;
};

void order__push(struct order *order, const struct perf_event_header *record,
		 uint64_t time, uint64_t offset, void *owner);
void order__end_round(struct order *order);

/* Moves the oldest record to @batch, and returns it. The queue must not be empty. */
const struct queued *order__pop(struct order *order, struct order_batch *batch);
/* Empties @batch. Batches must come back in the order in which they were filled. */
void order__reuse(struct order *order, struct order_batch *batch);
void order__exit(struct order *order);

static inline bool order_batch__is_full(const struct order_batch *batch)
{
	return batch->nr == ORDER_BATCH_RECORDS ||
	       batch->bytes >= ORDER_BATCH_BYTES;
}

static inline bool order__is_full(const struct order *order)
{
	return order->bytes > ORDER_BYTES_MAX;
}

/* No record that is still to come can be older than the oldest here. */
static inline bool order__is_ready(const struct order *order)
{
	return order->runs.nr && order->runs.at[0].time <= order->safe_until;
}

#endif
