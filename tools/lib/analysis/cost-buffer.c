// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "analysis/cost-buffer.h"

#define SLOTS_PER_ENTRY 4
#define FIRST_SLOTS 256
#define MOST_ENTRIES (1U << 17) /* 10 MiB, with their slots */

/* A slot has 1 + an index below these bits of the hash, which spare most probes a look at the entry. */
#define SLOT_TAG (~(2 * MOST_ENTRIES - 1))

static uint32_t tag_of(uint64_t hash)
{
	return hash >> 32 & SLOT_TAG;
}

/* The first slot from *@at on that is free, or may be of @hash. */
static inline uint32_t *probe(const struct cost_buffer *buffer, uint64_t *at,
			      uint64_t hash)
{
	for (;; ++*at) {
		uint32_t *slot = &buffer->slots[*at & (buffer->nr_slots - 1)];

		if ((*slot & SLOT_TAG) == tag_of(hash) || !*slot)
			return slot;
	}
}

static struct cost_entry *entry_of(const struct cost_buffer *buffer,
				   uint32_t slot)
{
	return &buffer->entries[(slot & ~SLOT_TAG) - 1];
}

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
		buffer->slots[at & (buffer->nr_slots - 1)] =
			tag_of(buffer->entries[i].hash) | (i + 1);
	}
}

static void grow(struct cost_buffer *buffer)
{
	struct cost_entry *old = buffer->entries;

	buffer->nr_slots = buffer->nr_slots * 2 ?: FIRST_SLOTS;
	buffer->entries =
		alloc_table(buffer->nr_slots / SLOTS_PER_ENTRY * sizeof(*old));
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
	if (buffer->nr_slots / SLOTS_PER_ENTRY < MOST_ENTRIES)
		grow(buffer);
	else
		apply(buffer, NULL);
}

static void take_queued(struct cost_buffer *buffer,
			const struct cost_entry *queued)
{
	for (uint64_t at = queued->hash;; at++) {
		uint32_t *slot = probe(buffer, &at, queued->hash);

		if (!*slot) {
			buffer->entries[buffer->nr++] = *queued;
			*slot = tag_of(queued->hash) | buffer->nr;
			return;
		}
		if (has_key(entry_of(buffer, *slot), &queued->key)) {
			cost__merge(&entry_of(buffer, *slot)->cost,
				    &queued->cost);
			return;
		}
	}
}

void cost_buffer__empty_queue(struct cost_buffer *buffer)
{
	struct cost_entry *likely[COST_BUFFER_QUEUE];
	size_t nr = buffer->nr_queued;

	if (buffer->nr + nr > buffer->nr_slots / SLOTS_PER_ENTRY)
		make_room(buffer);
	for (size_t i = 0; i < nr; i++) {
		uint64_t at = buffer->queue[i].hash;
		uint32_t slot = *probe(buffer, &at, at);

		likely[i] = slot ? entry_of(buffer, slot) : NULL;
		__builtin_prefetch(likely[i], 1);
	}
	for (size_t i = 0; i < nr; i++) {
		const struct cost_entry *queued = &buffer->queue[i];

		if (likely[i] && has_key(likely[i], &queued->key))
			cost__merge(&likely[i]->cost, &queued->cost);
		else
			take_queued(buffer, queued);
	}
	buffer->nr_queued = 0;
}

void cost_buffer__flush_some(struct cost_buffer *buffer,
			     bool (*is_wanted)(void *context,
					       const struct cost_key *key))
{
	cost_buffer__empty_queue(buffer);
	if (buffer->nr)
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
