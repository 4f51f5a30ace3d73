// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "analysis/cost-buffer.h"

#define FIRST_SLOTS 256
#define MOST_SLOTS (1U << 18) /* 16 MiB */

static struct cost_entry *probe(const struct cost_buffer *buffer,
				const struct cost_key *key, uint64_t hash)
{
	for (;; hash++) {
		struct cost_entry *slot =
			&buffer->slots[hash & (buffer->nr_slots - 1)];

		if (!slot->cost.samples ||
		    !memcmp(&slot->key, key, sizeof(*key)))
			return slot;
	}
}

static void grow(struct cost_buffer *buffer)
{
	struct cost_entry *old = buffer->slots;
	size_t nr_old = buffer->nr_slots;

	buffer->nr_slots = nr_old * 4 ?: FIRST_SLOTS;
	buffer->slots = zalloc_table(buffer->nr_slots * sizeof(*old));
	for (size_t i = 0; i < nr_old; i++)
		if (old[i].cost.samples)
			*probe(buffer, &old[i].key,
			       cost_key__hash(&old[i].key)) = old[i];
	free(old);
}

/*
 * A slot that is freed among others may cut their chain of probes. A key then
 * gets a second slot, which does no harm.
 */
static void apply(struct cost_buffer *buffer,
		  bool (*is_wanted)(void *context, const struct cost_key *key))
{
	struct cost_entry **in_order =
		zalloc((buffer->nr + 1) * sizeof(void *));

	for (size_t i = 0; i < buffer->nr_slots; i++)
		if (buffer->slots[i].cost.samples)
			in_order[buffer->slots[i].serial] = &buffer->slots[i];
	buffer->nr = 0;
	for (struct cost_entry **it = in_order; *it; it++) {
		struct cost_entry *entry = *it;

		if (is_wanted && !is_wanted(buffer->context, &entry->key)) {
			entry->serial = buffer->nr++;
			continue;
		}
		buffer->apply(buffer->context, &entry->key, &entry->cost);
		entry->cost = (struct cost){};
	}
	free(in_order);
}

void cost_buffer__take_queued(struct cost_buffer *buffer,
			      struct cost_entry *queued)
{
	struct cost_entry *slot;

	if (!queued->cost.samples)
		return;
	if (buffer->nr * 2 >= buffer->nr_slots) {
		if (buffer->nr_slots < MOST_SLOTS)
			grow(buffer);
		else
			apply(buffer, NULL);
	}

	slot = probe(buffer, &queued->key, queued->serial);
	if (!slot->cost.samples) {
		slot->key = queued->key;
		slot->serial = buffer->nr++;
	}
	cost__merge(&slot->cost, &queued->cost);
	queued->cost.samples = 0;
}

void cost_buffer__flush_some(struct cost_buffer *buffer,
			     bool (*is_wanted)(void *context,
					       const struct cost_key *key))
{
	for (unsigned int i = 0; i < COST_BUFFER_QUEUE; i++)
		cost_buffer__take_queued(
			buffer,
			&buffer->queue[buffer->next++ % COST_BUFFER_QUEUE]);
	apply(buffer, is_wanted);
}

void cost_buffer__flush(struct cost_buffer *buffer)
{
	cost_buffer__flush_some(buffer, NULL);
}

void cost_buffer__exit(struct cost_buffer *buffer)
{
	free(buffer->slots);
}
