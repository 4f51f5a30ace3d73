/* SPDX-License-Identifier: GPL-2.0 */
/* Allocation for code that has nothing to save when memory runs out. */
#ifndef TOOLS_UTIL_ALLOC_H
#define TOOLS_UTIL_ALLOC_H

#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#define CACHE_LINE_BYTES 64
#define HUGE_PAGE_BYTES (2UL << 20)

/* Returns @allocated. If that is NULL, says "out of memory" and aborts. */
void *must(void *allocated) __attribute__((returns_nonnull));
void *zalloc(size_t size) __attribute__((returns_nonnull));
/*
 * Like zalloc(), for a table that is used at random. From HUGE_PAGE_BYTES on it
 * asks for huge pages, which spare most look-ups a page walk.
 */
void *zalloc_table(size_t size) __attribute__((returns_nonnull));
/* The same, not zeroed: the part that stays unused takes no memory. */
void *alloc_table(size_t size) __attribute__((returns_nonnull));
char *vstrfmt(const char *fmt, va_list args)
	__attribute__((format(printf, 1, 0), returns_nonnull));
char *strfmt(const char *fmt, ...)
	__attribute__((format(printf, 1, 2), returns_nonnull));

/* A growing array; all zeroes is an empty one. Release with free(at). */
#define ARRAY_OF(type)      \
	struct {            \
		type *at;   \
		size_t nr;  \
		size_t max; \
	}

void *array__extend(void *at, size_t *nr, size_t *max, size_t item_size)
	__attribute__((returns_nonnull));

/* Appends a zeroed item, and returns its address. */
#define array__push(array)                                              \
	((typeof((array)->at))array__extend(&(array)->at, &(array)->nr, \
					    &(array)->max,              \
					    sizeof(typeof(*(array)->at))))

#define array__for_each(item, array)                   \
	for (typeof(&*(array)->at) item = (array)->at; \
	     item && item < (array)->at + (array)->nr; item++)

/*
 * How many of @nr items have a key of at most @key. Each item starts with its
 * key, and they are sorted by it.
 */
static inline size_t sorted__count_until(const void *items, size_t nr,
					 size_t item_size, uint64_t key)
{
	size_t low = 0, high = nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (*(const uint64_t *)(items + middle * item_size) <= key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

#define array__count_until(array, key) \
	sorted__count_until((array)->at, (array)->nr, sizeof(*(array)->at), key)

#define array__sort(array, compare)                                   \
	do {                                                          \
		if ((array)->nr)                                      \
			qsort((array)->at, (array)->nr,               \
			      sizeof(typeof(*(array)->at)), compare); \
	} while (0)

#endif
