// SPDX-License-Identifier: GPL-2.0
#include "analysis/cost-buffer.h"

/* Some milliseconds of samples. A merger that is woken more often tends to take the caller's CPU. */
#define QUEUE_ENTRIES 32768

static void apply(struct cost_buffer *buffer,
		  bool (*is_wanted)(void *context, const struct cost_key *key))
{
	struct cost_table *table = &buffer->table;
	size_t nr_left = 0;

	if (!table->nr)
		return;
	array__for_each(entry, table) {
		if (!is_wanted || is_wanted(buffer->context, &entry->key))
			buffer->apply(buffer->context, &entry->key,
				      &entry->cost);
		else
			table->at[nr_left++] = *entry;
	}
	cost_table__truncate(table, nr_left);
}

/* Takes the table back from the merger, with room for what is queued. */
static void make_room(struct cost_buffer *buffer)
{
	background__wait(&buffer->merger);
	if (buffer->table.nr + buffer->nr_queued > COST_TABLE_ENTRIES_MAX)
		apply(buffer, NULL);
}

static void merge_full_queue(void *context)
{
	struct cost_buffer *buffer = context;

	cost_table__merge(&buffer->table, buffer->full_queue, QUEUE_ENTRIES);
}

void cost_buffer__start_queue(struct cost_buffer *buffer)
{
	struct cost_entry *spare;

	make_room(buffer);
	spare = buffer->full_queue;
	buffer->full_queue = buffer->queue;
	if (buffer->full_queue)
		background__start(&buffer->merger, merge_full_queue, buffer);
	buffer->queue =
		spare ?:
			alloc_table((QUEUE_ENTRIES + COST_QUEUE_PREFETCH) *
				    sizeof(*spare));
	buffer->nr_queued = 0;
	buffer->max_queued = QUEUE_ENTRIES;
}

void cost_buffer__flush_some(struct cost_buffer *buffer,
			     bool (*is_wanted)(void *context,
					       const struct cost_key *key))
{
	make_room(buffer);
	cost_table__merge(&buffer->table, buffer->queue, buffer->nr_queued);
	buffer->nr_queued = 0;
	apply(buffer, is_wanted);
}

void cost_buffer__flush(struct cost_buffer *buffer)
{
	cost_buffer__flush_some(buffer, NULL);
}

void cost_buffer__exit(struct cost_buffer *buffer)
{
	background__exit(&buffer->merger);
	cost_table__exit(&buffer->table);
	free(buffer->queue);
	free(buffer->full_queue);
}
