/* SPDX-License-Identifier: GPL-2.0 */
/* Bytes put together in memory, in the encodings that perf.data uses. */
#ifndef TOOLS_PERFDATA_WRITER_BLOB_H
#define TOOLS_PERFDATA_WRITER_BLOB_H

#include <stddef.h>
#include <stdint.h>

/* Starts zeroed. */
struct blob {
	char *data;
	size_t size, capacity;
};

/* Appends @size bytes, or zeroes if @data is NULL, and returns where. */
void *blob__add(struct blob *blob, const void *data, size_t size);
void blob__add_u32(struct blob *blob, uint32_t value);
void blob__add_u64(struct blob *blob, uint64_t value);

/* With its NUL, padded to whole words: as in a record. */
void blob__add_name(struct blob *blob, const char *name);

/* The same after a u32 length: as in a feature. */
void blob__add_string(struct blob *blob, const char *text);

/* Appends a u32 @count and then @items, which it frees. */
void blob__add_list(struct blob *blob, uint32_t count, struct blob *items);

/* Pads the record that starts at @start, and sets the size in its header. */
void blob__end_record(struct blob *blob, size_t start);

void blob__exit(struct blob *blob);

#endif
