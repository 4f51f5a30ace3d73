// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/cost-table.h"

#define SLOTS_PER_ENTRY 4
#define FIRST_SLOTS 256

/* So many look-ups are made together, so that their cache misses overlap. */
#define LOOKUPS 32

/* A slot has 1 + an index below these bits of the hash, which spare most probes a look at the entry. */
#define SLOT_TAG (~(2 * COST_TABLE_ENTRIES_MAX - 1))

static uint64_t hash_of(const struct cost_key *key)
{
	return pair_hash(key->words[0], key->words[1]) +
	       3 * pair_hash(key->words[2], key->words[3]);
}

static uint32_t tag_of(uint64_t hash)
{
	return hash >> 32 & SLOT_TAG;
}

static uint32_t *slot_at(const struct cost_table *table, uint64_t at)
{
	return &table->slots[at & (table->nr_slots - 1)];
}

/* From @at on, the first slot that is free or may be of @hash. */
static uint64_t probe(const struct cost_table *table, uint64_t at,
		      uint64_t hash)
{
	while ((*slot_at(table, at) & SLOT_TAG) != tag_of(hash) &&
	       *slot_at(table, at))
		at++;
	return at;
}

/* The slot must not be free. */
static struct cost_entry *entry_at(const struct cost_table *table, uint64_t at)
{
	return &table->at[(*slot_at(table, at) & ~SLOT_TAG) - 1];
}

static inline bool merge_if_same(struct cost_entry *entry,
				 const struct cost_entry *more)
{
	uint64_t difference = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < COST_KEY_WORDS; i++)
		difference |= entry->key.words[i] ^ more->key.words[i];
	if (!difference)
		cost__merge(&entry->cost, &more->cost);
	return !difference;
}

void cost_table__truncate(struct cost_table *table, size_t nr)
{
	table->nr = nr;
	memset(table->slots, 0, table->nr_slots * sizeof(*table->slots));
	for (size_t i = 0; i < nr; i++) {
		uint64_t hash = hash_of(&table->at[i].key), at = hash;

		while (*slot_at(table, at))
			at++;
		*slot_at(table, at) = tag_of(hash) | (i + 1);
	}
}

static void grow(struct cost_table *table)
{
	struct cost_table old = *table;

	table->nr_slots = old.nr_slots * 2 ?: FIRST_SLOTS;
	table->slots = alloc_table(table->nr_slots * sizeof(*table->slots));
	table->at = alloc_table(table->nr_slots / SLOTS_PER_ENTRY *
				sizeof(*table->at));
	if (old.nr)
		memcpy(table->at, old.at, old.nr * sizeof(*old.at));
	cost_table__truncate(table, old.nr);
	cost_table__exit(&old);
}

static void merge_one(struct cost_table *table, const struct cost_entry *more,
		      uint64_t hash)
{
	uint64_t at = probe(table, hash, hash);

	for (; *slot_at(table, at); at = probe(table, at + 1, hash))
		if (merge_if_same(entry_at(table, at), more))
			return;
	table->at[table->nr++] = *more;
	*slot_at(table, at) = tag_of(hash) | table->nr;
}

static void merge_some(struct cost_table *table,
		       const struct cost_entry *entries, size_t nr)
{
	struct cost_entry *likely[LOOKUPS];
	uint64_t hashes[LOOKUPS];

	if (table->nr + nr > table->nr_slots / SLOTS_PER_ENTRY)
		grow(table);
	for (size_t i = 0; i < nr; i++) {
		hashes[i] = hash_of(&entries[i].key);
		__builtin_prefetch(slot_at(table, hashes[i]));
	}
	for (size_t i = 0; i < nr; i++) {
		uint64_t at = probe(table, hashes[i], hashes[i]);

		likely[i] = *slot_at(table, at) ? entry_at(table, at) : NULL;
		__builtin_prefetch(likely[i], 1);
		__builtin_prefetch(likely[i] ? &likely[i]->cost.cycles : NULL,
				   1);
	}
	for (size_t i = 0; i < nr; i++)
		if (!likely[i] || !merge_if_same(likely[i], &entries[i]))
			merge_one(table, &entries[i], hashes[i]);
}

void cost_table__merge(struct cost_table *table,
		       const struct cost_entry *entries, size_t nr)
{
	/* A copy, since another core may be writing beside @table. */
	struct cost_table own = *table;

	for (size_t i = 0; i < nr; i += LOOKUPS)
		merge_some(&own, entries + i, MIN(nr - i, LOOKUPS));
	*table = own;
}

void cost_table__exit(struct cost_table *table)
{
	free(table->at);
	free(table->slots);
}
