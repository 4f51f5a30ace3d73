// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "analysis/cost-buffer.h"

#define SLOTS_PER_ENTRY 4
#define FIRST_SLOTS 256
#define MOST_ENTRIES (1U << 17) /* 10 MiB, with their slots */

static bool has_key(const struct cost_entry *entry, const struct cost_key *key)
{
	uint64_t difference = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < COST_KEY_WORDS; i++)
		difference |= entry->key.words[i] ^ key->words[i];
	return !difference;
}

static void index_entries(struct cost_buffer *buffer)
{
	for (size_t i = 0; i < buffer->nr; i++) {
		uint64_t at = buffer->entries[i].hash;

		while (buffer->slots[at & (buffer->nr_slots - 1)])
			at++;
		buffer->slots[at & (buffer->nr_slots - 1)] = i + 1;
	}
}

static void grow(struct cost_buffer *buffer)
{
	struct cost_entry *old = buffer->entries;

	buffer->nr_slots = buffer->nr_slots * 2 ?: FIRST_SLOTS;
	buffer->entries =
		zalloc_table(buffer->nr_slots / SLOTS_PER_ENTRY * sizeof(*old));
	if (old)
		memcpy(buffer->entries, old, buffer->nr * sizeof(*old));
	free(old);
	free(buffer->slots);
	buffer->slots = zalloc_table(buffer->nr_slots * sizeof(*buffer->slots));
	index_entries(buffer);
}

static void apply(struct cost_buffer *buffer,
		  bool (*is_wanted)(void *context, const struct cost_key *key))
{
	size_t nr_left = 0;

	for (size_t i = 0; i < buffer->nr; i++) {
		const struct cost_entry *entry = &buffer->entries[i];

		if (!is_wanted || is_wanted(buffer->context, &entry->key))
			buffer->apply(buffer->context, &entry->key,
				      &entry->cost);
		else
			buffer->entries[nr_left++] = *entry;
	}
	buffer->nr = nr_left;
	memset(buffer->slots, 0, buffer->nr_slots * sizeof(*buffer->slots));
	index_entries(buffer);
}

static void make_room(struct cost_buffer *buffer)
{
	if (buffer->nr < MOST_ENTRIES)
		grow(buffer);
	else
		apply(buffer, NULL);
}

static inline void take_queued(struct cost_buffer *buffer,
			       const struct cost_entry *queued)
{
	for (uint64_t at = queued->hash;; at++) {
		uint32_t *slot = &buffer->slots[at & (buffer->nr_slots - 1)];

		if (!*slot) {
			buffer->entries[buffer->nr++] = *queued;
			*slot = buffer->nr;
			return;
		}
		if (has_key(&buffer->entries[*slot - 1], &queued->key)) {
			cost__merge(&buffer->entries[*slot - 1].cost,
				    &queued->cost);
			return;
		}
	}
}

struct cost_entry *cost_buffer__advance(struct cost_buffer *buffer)
{
	struct cost_entry *oldest =
		&buffer->queue[buffer->next++ % COST_BUFFER_QUEUE];
	const struct cost_entry *halfway =
		&buffer->queue[(buffer->next + COST_BUFFER_QUEUE / 2) %
			       COST_BUFFER_QUEUE];
	uint32_t slot;

	if (buffer->nr == buffer->nr_slots / SLOTS_PER_ENTRY)
		make_room(buffer);
	/* The slot was prefetched when @halfway was added, so now its entry can be. */
	slot = buffer->slots[halfway->hash & (buffer->nr_slots - 1)];
	__builtin_prefetch(&buffer->entries[slot - !!slot], 1);
	if (oldest->cost.samples)
		take_queued(buffer, oldest);
	return oldest;
}

void cost_buffer__flush_some(struct cost_buffer *buffer,
			     bool (*is_wanted)(void *context,
					       const struct cost_key *key))
{
	if (!buffer->slots)
		return;
	for (unsigned int i = 0; i < COST_BUFFER_QUEUE; i++)
		cost_buffer__advance(buffer)->cost.samples = 0;
	apply(buffer, is_wanted);
}

void cost_buffer__flush(struct cost_buffer *buffer)
{
	cost_buffer__flush_some(buffer, NULL);
}

void cost_buffer__exit(struct cost_buffer *buffer)
{
	free(buffer->entries);
	free(buffer->slots);
}
