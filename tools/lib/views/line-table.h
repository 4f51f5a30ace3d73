/* SPDX-License-Identifier: GPL-2.0 */
/* The latest accesses to the cache lines that were touched lately. */
#ifndef TOOLS_VIEWS_LINE_TABLE_H
#define TOOLS_VIEWS_LINE_TABLE_H

#include "memory/data-object.h"

#define LINE_BYTES 64

/* How one thread touches a line. It is the key of a node. */
union accessor {
	struct {
		uint32_t tid;
		uint8_t offset, width; /* width 0: not known */
		bool loads, stores;
	};
	uint64_t number;
};

/* A bit for each byte of the line. */
static inline uint64_t accessor__bytes(union accessor accessor)
{
	return UINT64_MAX >> (LINE_BYTES - (accessor.width ?: 1))
				     << accessor.offset;
}

struct line_access {
	uint64_t time, ops;
	union accessor accessor;
	const struct data_object *object;
	uint64_t object_offset;
	struct dso_offset code;
	const struct srcloc *caller; /* as in a site */
	uint32_t cpu, pid;
	u16 latency;
	bool found_modified; /* in a cache beyond L2 */
	bool transferred; /* from another CCX, to read what was written or to write */
	bool is_locked, counted;
	bool is_exact, is_insn_counted; /* as in its sample_ctx */
};

/* A store is not pushed out by loads, so each kind has slots of its own. */
#define HISTORY_SLOTS_PER_KIND 2
#define HISTORY_LOAD_SLOTS ((1U << HISTORY_SLOTS_PER_KIND) - 1)

struct line_key {
	uint64_t space, position; /* as in a data_ref */
	uint64_t hash; /* pair_hash() of the two */
};

static inline struct line_key line_key__of(uint64_t space, uint64_t position)
{
	return (struct line_key){ space, position, pair_hash(space, position) };
}

struct line_history {
	uint64_t space, position;
	uint64_t latest; /* the largest time of @accesses */
	unsigned int used; /* a bit for each of @accesses */
	struct line_access accesses[2 * HISTORY_SLOTS_PER_KIND];
};

/*
 * Most lines are touched once, so the table is made for misses and for being
 * emptied: its slots are small and few are taken, and no history is zeroed.
 */
struct line_generation {
	uint32_t *slots; /* 1 + an index in @histories; 0 is free */
	size_t nr_slots;
	struct line_history *histories;
	size_t nr;
};

/* All zeroes is an empty one. */
struct line_table {
	struct line_generation young, old;
};

static inline uint32_t *
line_generation__slot(const struct line_generation *generation,
		      const struct line_key *key)
{
	for (uint64_t hash = key->hash;; hash++) {
		uint32_t *slot =
			&generation->slots[hash & (generation->nr_slots - 1)];

		if (!*slot ||
		    (generation->histories[*slot - 1].position ==
			     key->position &&
		     generation->histories[*slot - 1].space == key->space))
			return slot;
	}
}

static inline struct line_history *
line_generation__find(const struct line_generation *generation,
		      const struct line_key *key)
{
	uint32_t slot =
		generation->nr ? *line_generation__slot(generation, key) : 0;

	return slot ? &generation->histories[slot - 1] : NULL;
}

/* NULL if the line has none. Valid until @table changes. */
static inline struct line_history *
line_table__find(const struct line_table *table, const struct line_key *key)
{
	return line_generation__find(&table->young, key) ?:
		       line_generation__find(&table->old, key);
}

/* Adds @access to the line's history, which becomes young. @found is what line_table__find() gave. */
void line_table__remember(struct line_table *table, const struct line_key *key,
			  struct line_history *found,
			  const struct line_access *access);
/* Forgets the old lines, and makes the young ones old. */
void line_table__age(struct line_table *table);
void line_table__exit(struct line_table *table);

#endif
