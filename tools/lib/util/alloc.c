// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "util/alloc.h"

void *must(void *allocated)
{
	if (!allocated) {
		/* Not log__message(), which allocates. */
		warnx("out of memory");
		abort();
	}
	return allocated;
}

void *zalloc(size_t size)
{
	return must(calloc(1, size ?: 1));
}

void *alloc_table(size_t size)
{
	size_t alignment = size < HUGE_PAGE_BYTES ? CACHE_LINE_BYTES :
						    HUGE_PAGE_BYTES;
	void *table = must(aligned_alloc(alignment, roundup(size, alignment)));

	if (size >= HUGE_PAGE_BYTES)
		madvise(table, size, MADV_HUGEPAGE);
	return table;
}

void *zalloc_table(size_t size)
{
	return memset(alloc_table(size), 0, size);
}

char *vstrfmt(const char *fmt, va_list args)
{
	char *text;

	return must(vasprintf(&text, fmt, args) < 0 ? NULL : text);
}

char *strfmt(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = vstrfmt(fmt, args);
	va_end(args);
	return text;
}

void *array__extend(void *at, size_t *nr, size_t *max, size_t item_size)
{
	char *items;

	memcpy(&items, at, sizeof(items));
	if (*nr == *max) {
		*max = *max * 2 ?: 2;
		items = must(reallocarray(items, *max, item_size));
		memcpy(at, &items, sizeof(items));
	}
	return memset(items + (*nr)++ * item_size, 0, item_size);
}
