// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/param.h>

#include "views/line-table.h"

#define SLOTS_PER_HISTORY 16
#define FIRST_SLOTS 256

static void line_generation__exit(struct line_generation *generation)
{
	free(generation->slots);
	free(generation->histories);
	*generation = (struct line_generation){};
}

static __attribute__((noinline)) void grow(struct line_generation *generation)
{
	generation->nr_slots = generation->nr_slots * 2 ?: FIRST_SLOTS;
	free(generation->slots);
	generation->slots =
		zalloc(generation->nr_slots * sizeof(*generation->slots));
	generation->histories = must(reallocarray(
		generation->histories, generation->nr_slots / SLOTS_PER_HISTORY,
		sizeof(*generation->histories)));
	for (size_t i = 0; i < generation->nr; i++) {
		struct line_key key =
			line_key__of(generation->histories[i].space,
				     generation->histories[i].position);

		*line_generation__slot(generation, &key) = i + 1;
	}
}

static struct line_history *add_history(struct line_generation *generation,
					const struct line_key *key)
{
	struct line_history *history;
	uint32_t *slot;

	if (generation->nr == generation->nr_slots / SLOTS_PER_HISTORY)
		grow(generation);
	slot = line_generation__slot(generation, key);
	history = &generation->histories[generation->nr++];
	*slot = generation->nr;
	history->space = key->space;
	history->position = key->position;
	history->latest = 0;
	history->used = 0;
	return history;
}

/* A thread keeps to one slot of each kind. Else the oldest access goes. */
static void add_access(struct line_history *history,
		       const struct line_access *access)
{
	size_t first = access->accessor.stores * HISTORY_SLOTS_PER_KIND,
	       slot = first;

	for (size_t i = first; i < first + HISTORY_SLOTS_PER_KIND; i++) {
		if (!(history->used >> i & 1) ||
		    history->accesses[i].accessor.tid == access->accessor.tid) {
			slot = i;
			break;
		}
		if (history->accesses[i].time < history->accesses[slot].time)
			slot = i;
	}
	history->accesses[slot] = *access;
	history->latest = MAX(history->latest, access->time);
	history->used |= 1U << slot;
}

void line_table__remember(struct line_table *table, const struct line_key *key,
			  struct line_history *found,
			  const struct line_access *access)
{
	struct line_history *history = found;

	if ((uintptr_t)found - (uintptr_t)table->young.histories >=
	    table->young.nr * sizeof(*found)) {
		history = add_history(&table->young, key);
		if (found)
			*history = *found;
	}
	add_access(history, access);
}

void line_table__age(struct line_table *table)
{
	struct line_generation oldest = table->old;

	/* After a burst, clearing a large table again and again would cost more than growing one. */
	if (oldest.nr_slots > FIRST_SLOTS + oldest.nr * 16 * SLOTS_PER_HISTORY)
		line_generation__exit(&oldest);
	if (oldest.nr)
		memset(oldest.slots, 0,
		       oldest.nr_slots * sizeof(*oldest.slots));
	oldest.nr = 0;
	table->old = table->young;
	table->young = oldest;
}

void line_table__exit(struct line_table *table)
{
	line_generation__exit(&table->young);
	line_generation__exit(&table->old);
}
