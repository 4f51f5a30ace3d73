/* SPDX-License-Identifier: GPL-2.0 */
/* The tags of a four-way cache with LRU replacement: every cache and TLB here is one. */
#ifndef IBS_TAGS_H
#define IBS_TAGS_H

#define WAYS 4
#define TAGS(name, entries) uint64_t name[(entries) / WAYS][WAYS]

/* Keys are stored inverted, so that zeroed memory is an empty cache. */
static inline bool set_holds(const uint64_t *set, uint64_t key)
{
	return set[0] == ~key || set[1] == ~key || set[2] == ~key ||
	       set[3] == ~key;
}

static inline bool set_touch(uint64_t *set, uint64_t key)
{
	uint64_t moving = ~key;

	for (int way = 0; way < WAYS; way++) {
		uint64_t old = set[way];

		set[way] = moving;
		if (old == ~key)
			return true;
		moving = old;
	}
	return false;
}

#define tags_hold(tags, key) set_holds((tags)[(key) % ARRAY_SIZE(tags)], key)

/* Returns whether @key was there; it is now. */
#define tags_touch(tags, key) set_touch((tags)[(key) % ARRAY_SIZE(tags)], key)

#endif
