/* SPDX-License-Identifier: GPL-2.0 */
/* Many small things that live equally long, and a way to find them again. */
#ifndef TOOLS_UTIL_POOL_H
#define TOOLS_UTIL_POOL_H

#include <stdint.h>

#include "util/alloc.h"

struct pair_slot {
	uint64_t a, b;
	void *value;
};

/* A hash table from two words to a pointer. All zeroes is an empty one. */
struct pairmap {
	struct pair_slot *slots;
	size_t nr, nr_slots;
};

/* Both halves of one wide product: a sample takes several hashes, each waited for. */
static inline uint64_t pair_hash(uint64_t a, uint64_t b)
{
	unsigned __int128 product =
		(unsigned __int128)(a ^ 0x9e3779b97f4a7c15) *
		(b ^ 0xd6e8feb86659fd93);

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Ahead of a look-up, so that several can wait for memory at once. */
static inline void pairmap__prefetch(const struct pairmap *map, uint64_t a,
				     uint64_t b)
{
	if (map->nr)
		__builtin_prefetch(
			&map->slots[pair_hash(a, b) & (map->nr_slots - 1)]);
}

static inline struct pair_slot *pairmap__probe(const struct pairmap *map,
					       uint64_t a, uint64_t b)
{
	for (uint64_t hash = pair_hash(a, b);; hash++) {
		struct pair_slot *slot =
			&map->slots[hash & (map->nr_slots - 1)];

		if (!slot->value || (slot->a == a && slot->b == b))
			return slot;
	}
}

static inline void *pairmap__get(const struct pairmap *map, uint64_t a,
				 uint64_t b)
{
	return map->nr ? pairmap__probe(map, a, b)->value : NULL;
}

/* Adds or replaces. Returns @value, which must not be NULL. */
void *pairmap__set(struct pairmap *map, uint64_t a, uint64_t b, void *value);
void pairmap__remove(struct pairmap *map, uint64_t a, uint64_t b);
void pairmap__exit(struct pairmap *map);

static inline struct pair_slot *pairmap__next(const struct pairmap *map,
					      struct pair_slot *slot)
{
	for (slot = slot ? slot + 1 : map->slots;
	     slot && slot < map->slots + map->nr_slots; slot++)
		if (slot->value)
			return slot;
	return NULL;
}

#define pairmap__for_each(slot, map)                                  \
	for (struct pair_slot *slot = pairmap__next(map, NULL); slot; \
	     slot = pairmap__next(map, slot))

/* Pointers by small index. All zeroes is an empty one; release it with free(at). */
struct memo {
	void **at;
	size_t nr;
};

void memo__grow(struct memo *memo, size_t index);

/* The place for @index, which holds NULL at first. Valid until the next call. */
static inline void **memo__at(struct memo *memo, size_t index)
{
	if (index >= memo->nr)
		memo__grow(memo, index);
	return &memo->at[index];
}

/* All zeroes is an empty pool. */
struct pool {
	ARRAY_OF(void *) blocks;
	char *unused;
	size_t nr_unused;
	size_t size; /* of all that it has given out */
	struct pairmap strings;
};

/* Zeroed memory that lasts until pool__exit(). */
void *pool__alloc(struct pool *pool, size_t size)
	__attribute__((returns_nonnull));
#define pool__new(pool, type) ((type *)pool__alloc(pool, sizeof(type)))

char *pool__copy(struct pool *pool, const char *text);
/* Equal strings get equal addresses, which can then serve as keys. */
const char *pool__intern(struct pool *pool, const char *text, size_t max_len);
const char *pool__format(struct pool *pool, const char *fmt, ...)
	__attribute__((format(printf, 2, 3)));
const char *pool__hex(struct pool *pool, const void *bytes, size_t size);
void pool__exit(struct pool *pool);

#endif
