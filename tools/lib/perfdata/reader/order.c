// SPDX-License-Identifier: GPL-2.0
/*
 * Each ring's records arrive sorted, so sorting is a merge of a few long runs,
 * and costs little more than one copy of each record.
 */
#include <stddef.h>
#include <string.h>

#include "perfdata/reader/order.h"

#define BLOCK_BYTES (128UL << 10)
#define PREFETCH_RECORDS 12
#define PREFETCH_BYTES 2048

struct order_block {
	struct order_block *next; /* emptied or spare */
	size_t used, users;
	char bytes[BLOCK_BYTES];
};

static bool is_before(struct order_run a, struct order_run b)
{
	if (__builtin_expect(a.time == b.time, false))
		return a.first->serial < b.first->serial;
	return a.time < b.time;
}

static inline void sift_up(struct order_run *heap, size_t at,
			   struct order_run run)
{
	for (; at && is_before(run, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = run;
}

static void add_run(struct order *order, struct order_run run)
{
	array__push(&order->runs);
	sift_up(order->runs.at, order->runs.nr - 1, run);
}

static void replace_oldest_run(struct order *order, struct order_run run)
{
	struct order_run *heap = order->runs.at;
	size_t at = 0, nr = order->runs.nr, child;

	/* The gap goes all the way down: a run's next record is later than most others. */
	while ((child = 2 * at + 1) + 1 < nr) {
		child += is_before(heap[child + 1], heap[child]);
		heap[at] = heap[child];
		at = child;
	}
	if (child < nr) {
		heap[at] = heap[child];
		at = child;
	}
	sift_up(heap, at, run);
}

/* A block is in use while it is being filled, and until its last record has left. */
static void put_block(struct order *order, struct order_block *block,
		      struct order_block **emptied)
{
	if (--block->users)
		return;
	block->next = *emptied;
	*emptied = block;
	order->bytes -= BLOCK_BYTES;
}

static void start_block(struct order *order)
{
	struct order_block *block = order->spare;

	if (block)
		order->spare = block->next;
	else
		block = must(malloc(sizeof(*block)));
	block->used = 0;
	block->users = 1;
	if (order->filling)
		put_block(order, order->filling, &order->emptied);
	order->filling = block;
	order->bytes += BLOCK_BYTES;
}

static size_t queued_size(const struct perf_event_header *record)
{
	return PERF_RECORD_ALIGN(offsetof(struct queued, record) +
				 record->size);
}

void order__push(struct order *order, const struct perf_event_header *record,
		 uint64_t time, uint64_t offset, void *owner)
{
	size_t size = queued_size(record);
	struct queued *queued;

	if (!order->filling || order->filling->used + size > BLOCK_BYTES)
		start_block(order);
	queued = (void *)(order->filling->bytes + order->filling->used);
	/* The block's last reader was another core. */
	for (size_t at = 0; at < size; at += CACHE_LINE_BYTES)
		__builtin_prefetch((char *)queued + PREFETCH_BYTES + at, 1);
	order->filling->used += size;
	order->filling->users++;

	*queued = (struct queued){ .time = time,
				   .serial = order->serial++,
				   .offset = offset,
				   .owner = owner,
				   .block = order->filling };
	memcpy((char *)queued + offsetof(struct queued, record), record,
	       record->size);

	if (order->newest && order->newest->time <= time)
		order->newest->next = queued;
	else
		add_run(order, (struct order_run){ time, queued });
	order->newest = queued;
	order->nr_side_band += record->type != PERF_RECORD_SAMPLE;
	if (time > order->latest)
		order->latest = time;
}

void order__end_round(struct order *order)
{
	order->safe_until = order->latest_of_last_round;
	order->latest_of_last_round = order->latest;
}

const struct queued *order__pop(struct order *order, struct order_batch *batch)
{
	struct queued *oldest = order->runs.at[0].first;
	const char *later;

	if (!batch->nr) {
		batch->emptied = order->emptied;
		order->emptied = NULL;
	}
	batch->at[batch->nr++] = oldest;
	batch->bytes += oldest->record.size;

	/* The CPU follows too few runs by itself to have their next records ready. */
	later = (const char *)oldest +
		PREFETCH_RECORDS * queued_size(&oldest->record);
	__builtin_prefetch(later);
	__builtin_prefetch(later + offsetof(struct queued, record));

	put_block(order, oldest->block, &batch->emptied);
	if (oldest == order->newest)
		order->newest = NULL;
	order->nr_side_band -= oldest->record.type != PERF_RECORD_SAMPLE;

	/* The run keeps its old time, and so its place at the top of the heap. */
	if (order->samples_commute && !order->nr_side_band && oldest->next &&
	    oldest->next->time <= order->safe_until) {
		order->runs.at[0].first = oldest->next;
		return oldest;
	}
	replace_oldest_run(
		order, oldest->next ? (struct order_run){ oldest->next->time,
							  oldest->next } :
				      order->runs.at[--order->runs.nr]);
	return oldest;
}

static void move_blocks(struct order_block **to, struct order_block **from)
{
	while (*from) {
		struct order_block *block = *from;

		*from = block->next;
		block->next = *to;
		*to = block;
	}
}

void order__reuse(struct order *order, struct order_batch *batch)
{
	move_blocks(&order->spare, &batch->emptied);
	batch->nr = 0;
	batch->bytes = 0;
}

void order__exit(struct order *order)
{
	struct order_batch rest = {};

	while (order->runs.nr) {
		order__pop(order, &rest);
		order__reuse(order, &rest);
	}
	move_blocks(&order->spare, &order->emptied);
	while (order->spare) {
		struct order_block *block = order->spare;

		order->spare = block->next;
		free(block);
	}
	free(order->filling);
	free(order->runs.at);
}
