// SPDX-License-Identifier: GPL-2.0
/* Shared address ranges and the hash table, against plain arrays. */
#include "harness.h"
#include "oracle.h"
#include "symbols/maps.h"
#include "util/pool.h"

#define ADDRESSES 200
#define COPIES 4

TEST(copies_change_independently)
{
	static uint64_t owners[COPIES][ADDRESSES];
	struct maps maps[COPIES] = {};
	uint64_t seed = 1;

	for (uint64_t step = 1; step < 5000; step++) {
		int which = oracle_random(&seed) % COPIES,
		    other = (which + 1) % COPIES;
		uint64_t start = oracle_random(&seed) % (ADDRESSES - 20);
		uint64_t end = start + oracle_random(&seed) % 20;
		uint64_t owner = step % 4 ? step : 0;

		if (step % 50 == 1) {
			maps__exit(&maps[other]);
			maps[other] = maps__copy(&maps[which]);
			memcpy(owners[other], owners[which], sizeof(*owners));
		}
		if (owner)
			maps__insert(&maps[which],
				     &(struct map){ .start = start,
						    .end = end,
						    .base = owner });
		else
			maps__remove(&maps[which], start, end);
		for (uint64_t address = start; address < end; address++)
			owners[which][address] = owner;

		for (int i = 0; i < COPIES * ADDRESSES; i++) {
			const struct map *map =
				maps__search(&maps[i % COPIES], i / COPIES)
					.found;

			ASSERT_EQ(owners[i % COPIES][i / COPIES],
				  map ? map->base : 0);
		}
	}
	for (int i = 0; i < COPIES; i++)
		maps__exit(&maps[i]);
}

TEST(removal_keeps_every_other_entry)
{
	static bool present[ADDRESSES];
	struct pairmap map = {};
	uint64_t seed = 1;

	for (int step = 0; step < 5000; step++) {
		uint64_t key = oracle_random(&seed) % ADDRESSES;

		present[key] = !present[key];
		if (present[key])
			pairmap__set(&map, key, 0, present);
		else
			pairmap__remove(&map, key, 0);
		for (key = 0; key < ADDRESSES; key++)
			ASSERT_EQ(present[key], !!pairmap__get(&map, key, 0));
	}
	pairmap__exit(&map);
}

TEST_HARNESS_MAIN
