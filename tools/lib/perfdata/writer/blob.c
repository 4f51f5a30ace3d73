// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "perfdata/format.h"
#include "perfdata/writer/blob.h"
#include "util/alloc.h"

/* perf tells versions of a feature apart by a size that assumes this. */
#define STRING_ALIGN 64

void *blob__add(struct blob *blob, const void *data, size_t size)
{
	char *place;

	if (!blob->data || size > blob->capacity - blob->size) {
		blob->capacity = 2 * (blob->size + size) + STRING_ALIGN;
		blob->data = must(realloc(blob->data, blob->capacity));
	}
	place = blob->data + blob->size;
	blob->size += size;
	return data ? memcpy(place, data, size) : memset(place, 0, size);
}

void blob__add_u32(struct blob *blob, uint32_t value)
{
	blob__add(blob, &value, sizeof(value));
}

void blob__add_u64(struct blob *blob, uint64_t value)
{
	blob__add(blob, &value, sizeof(value));
}

void blob__add_name(struct blob *blob, const char *name)
{
	size_t size = strlen(name) + 1;

	memcpy(blob__add(blob, NULL, PERF_RECORD_ALIGN(size)), name, size);
}

void blob__add_string(struct blob *blob, const char *text)
{
	size_t size = strlen(text) + 1;
	size_t padded = (size + STRING_ALIGN - 1) / STRING_ALIGN * STRING_ALIGN;

	blob__add_u32(blob, padded);
	memcpy(blob__add(blob, NULL, padded), text, size);
}

void blob__add_list(struct blob *blob, uint32_t count, struct blob *items)
{
	blob__add_u32(blob, count);
	blob__add(blob, items->data, items->size);
	blob__exit(items);
}

void blob__end_record(struct blob *blob, size_t start)
{
	uint16_t size = PERF_RECORD_ALIGN(blob->size - start);

	blob__add(blob, NULL, start + size - blob->size);
	memcpy(blob->data + start + offsetof(struct perf_event_header, size),
	       &size, sizeof(size));
}

void blob__exit(struct blob *blob)
{
	free(blob->data);
	*blob = (struct blob){};
}
