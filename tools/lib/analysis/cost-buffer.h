/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Costs added up by a flat key, to be passed on to cost trees later. A sample
 * then takes one hash look-up, not one for each level of each tree. The caller
 * only queues it: a thread of the buffer's own adds up each full queue.
 */
#ifndef TOOLS_ANALYSIS_COST_BUFFER_H
#define TOOLS_ANALYSIS_COST_BUFFER_H

#include "analysis/cost-table.h"
#include "util/background.h"

/* The queue's last reader was another core, so it is fetched so many entries ahead. */
#define COST_QUEUE_PREFETCH 12

/* Set @apply and @context, and zero the rest. It must not move. */
struct cost_buffer {
	/*
	 * Gets each key in order of first appearance, maybe more than once. It
	 * runs in the caller's thread.
	 */
	void (*apply)(void *context, const struct cost_key *key,
		      const struct cost *cost);
	void *context;

	struct cost_entry *queue;
	size_t nr_queued, max_queued;

	struct background merger;
	/* These are the merger's while it is busy. */
	struct cost_entry *full_queue;
	struct cost_table table;
};

/* For cost_buffer__add(). */
void cost_buffer__start_queue(struct cost_buffer *buffer);

static inline void cost_buffer__add(struct cost_buffer *buffer,
				    struct cost_key key, uint64_t count,
				    uint64_t latency)
{
	struct cost_entry *queued;

	if (buffer->nr_queued == buffer->max_queued)
		cost_buffer__start_queue(buffer);
	queued = &buffer->queue[buffer->nr_queued++];
	__builtin_prefetch(queued + COST_QUEUE_PREFETCH, 1);
	/* Word by word: a wider copy would wait for the stores that made @key. */
#pragma GCC unroll 4
	for (size_t i = 0; i < COST_KEY_WORDS; i++)
		queued->key.words[i] = key.words[i];
	queued->cost = (struct cost){ 1, count, count * latency };
}

/* Applies all that was added. A full buffer does so by itself. */
void cost_buffer__flush(struct cost_buffer *buffer);
/* Applies only the keys that are wanted. The others stay. */
void cost_buffer__flush_some(struct cost_buffer *buffer,
			     bool (*is_wanted)(void *context,
					       const struct cost_key *key));
void cost_buffer__exit(struct cost_buffer *buffer);

#endif
