// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "util/pool.h"

#define POOL_BLOCK_MIN 1024
#define POOL_BLOCK_SIZE (64UL << 10)

/* A small table is kept sparse, since a second probe costs a mispredicted branch. */
#define SPARSE_SLOTS_MIN 64
#define SPARSE_SLOTS_MAX 4096

static bool pairmap__is_full(const struct pairmap *map)
{
	bool is_sparse = map->nr_slots >= SPARSE_SLOTS_MIN &&
			 map->nr_slots <= SPARSE_SLOTS_MAX;

	return map->nr * (is_sparse ? 16 : 2) >= map->nr_slots;
}

static void pairmap__grow(struct pairmap *map)
{
	struct pairmap old = *map;

	map->nr_slots = old.nr_slots * 2 ?: 16;
	map->slots = zalloc_table(map->nr_slots * sizeof(*map->slots));
	for (size_t i = 0; i < old.nr_slots; i++)
		if (old.slots[i].value)
			*pairmap__probe(map, old.slots[i].a, old.slots[i].b) =
				old.slots[i];
	free(old.slots);
}

void *pairmap__set(struct pairmap *map, uint64_t a, uint64_t b, void *value)
{
	struct pair_slot *slot;

	if (pairmap__is_full(map))
		pairmap__grow(map);
	slot = pairmap__probe(map, a, b);
	map->nr += !slot->value;
	*slot = (struct pair_slot){ a, b, value };
	return value;
}

/* Later entries of the same cluster may have probed past the freed slot. */
void pairmap__remove(struct pairmap *map, uint64_t a, uint64_t b)
{
	size_t at;

	if (!pairmap__get(map, a, b))
		return;
	at = pairmap__probe(map, a, b) - map->slots;
	map->slots[at].value = NULL;
	map->nr--;

	for (;;) {
		struct pair_slot *slot =
			&map->slots[++at & (map->nr_slots - 1)];
		struct pair_slot moved = *slot;

		if (!moved.value)
			return;
		slot->value = NULL;
		*pairmap__probe(map, moved.a, moved.b) = moved;
	}
}

void memo__grow(struct memo *memo, size_t index)
{
	size_t nr = 2 * index + 1;

	memo->at = must(reallocarray(memo->at, nr, sizeof(*memo->at)));
	memset(memo->at + memo->nr, 0, (nr - memo->nr) * sizeof(*memo->at));
	memo->nr = nr;
}

void pairmap__exit(struct pairmap *map)
{
	free(map->slots);
	*map = (struct pairmap){};
}

/* Many pools stay small, and each block is zeroed whole. */
static size_t block_size(const struct pool *pool)
{
	if (pool->size >= HUGE_PAGE_BYTES)
		return HUGE_PAGE_BYTES;
	return MIN(POOL_BLOCK_MIN + 2 * pool->size, POOL_BLOCK_SIZE);
}

void *pool__alloc(struct pool *pool, size_t size)
{
	size = roundup(size, sizeof(uint64_t));
	pool->size += size;
	if (size > POOL_BLOCK_SIZE / 4)
		return *array__push(&pool->blocks) = zalloc(size);
	if (size >= pool->nr_unused) {
		pool->nr_unused = block_size(pool);
		pool->unused = zalloc_table(pool->nr_unused);
		*array__push(&pool->blocks) = pool->unused;
	}
	pool->nr_unused -= size;
	pool->unused += size;
	return pool->unused - size;
}

char *pool__copy(struct pool *pool, const char *text)
{
	size_t size = strlen(text) + 1;

	return memcpy(pool__alloc(pool, size), text, size);
}

const char *pool__intern(struct pool *pool, const char *text, size_t max_len)
{
	size_t len = strnlen(text, max_len);
	uint64_t hash = 0;
	char *copy;

	for (size_t i = 0; i < len; i++)
		hash = (hash ^ (unsigned char)text[i]) * 0x100000001b3;
	for (; (copy = pairmap__get(&pool->strings, hash, len)); hash++)
		if (!memcmp(copy, text, len))
			return copy;

	copy = memcpy(pool__alloc(pool, len + 1), text, len);
	return pairmap__set(&pool->strings, hash, len, copy);
}

const char *pool__format(struct pool *pool, const char *fmt, ...)
{
	const char *interned;
	va_list args;
	char *text;

	va_start(args, fmt);
	text = vstrfmt(fmt, args);
	va_end(args);
	interned = pool__intern(pool, text, strlen(text));
	free(text);
	return interned;
}

const char *pool__hex(struct pool *pool, const void *bytes, size_t size)
{
	char *text = zalloc(2 * size + 1);
	const char *interned;

	for (size_t i = 0; i < size; i++)
		sprintf(text + 2 * i, "%02x", ((const uint8_t *)bytes)[i]);
	interned = pool__intern(pool, text, 2 * size);
	free(text);
	return interned;
}

void pool__exit(struct pool *pool)
{
	array__for_each(block, &pool->blocks)
		free(*block);
	free(pool->blocks.at);
	pairmap__exit(&pool->strings);
	*pool = (struct pool){};
}
