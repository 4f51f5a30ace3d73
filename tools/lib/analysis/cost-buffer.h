/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Costs added up by a flat key, to be passed on to cost trees later. A sample
 * then takes one hash look-up, not one for each level of each tree. Look-ups
 * are queued and made together, so that their cache misses overlap.
 */
#ifndef TOOLS_ANALYSIS_COST_BUFFER_H
#define TOOLS_ANALYSIS_COST_BUFFER_H

#include <stdbool.h>

#include "analysis/cost-tree.h"

#define COST_BUFFER_QUEUE 32
#define COST_KEY_WORDS 4

struct cost_key {
	union {
		uint64_t words[COST_KEY_WORDS];
		void *pointers[COST_KEY_WORDS];
	};
};

/* One cache line. */
struct cost_entry {
	struct cost_key key;
	struct cost cost;
	uint64_t hash; /* of @key */
};

/* Set @apply and @context, and zero the rest. */
struct cost_buffer {
	/* Gets each key in order of first appearance, maybe more than once. */
	void (*apply)(void *context, const struct cost_key *key,
		      const struct cost *cost);
	void *context;

	/* In order of first appearance, which tends to keep the busy ones together. */
	struct cost_entry *entries;
	uint32_t *slots; /* by hash: 1 + an index in @entries; 0 is free */
	size_t nr, nr_slots;
	size_t nr_queued;
	struct cost_entry queue[COST_BUFFER_QUEUE];
};

static inline uint64_t cost_key__hash(const struct cost_key *key)
{
	return pair_hash(key->words[0], key->words[1]) +
	       3 * pair_hash(key->words[2], key->words[3]);
}

/* For cost_buffer__add(). */
void cost_buffer__empty_queue(struct cost_buffer *buffer);

static inline void cost_buffer__add(struct cost_buffer *buffer,
				    struct cost_key key, uint64_t count,
				    uint64_t latency)
{
	struct cost_entry *queued = &buffer->queue[buffer->nr_queued++];
	uint64_t hash = cost_key__hash(&key);

	/* Word by word: a wider copy would wait for the stores that made @key. */
#pragma GCC unroll 4
	for (size_t i = 0; i < COST_KEY_WORDS; i++)
		queued->key.words[i] = key.words[i];
	queued->cost = (struct cost){ 1, count, count * latency };
	queued->hash = hash;
	if (buffer->slots)
		__builtin_prefetch(
			&buffer->slots[hash & (buffer->nr_slots - 1)]);
	if (buffer->nr_queued == COST_BUFFER_QUEUE)
		cost_buffer__empty_queue(buffer);
}

/* Applies all that was added. A full buffer does so by itself. */
void cost_buffer__flush(struct cost_buffer *buffer);
/* Applies only the keys that are wanted. The others stay. */
void cost_buffer__flush_some(struct cost_buffer *buffer,
			     bool (*is_wanted)(void *context,
					       const struct cost_key *key));
void cost_buffer__exit(struct cost_buffer *buffer);

#endif
