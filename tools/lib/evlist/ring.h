/* SPDX-License-Identifier: GPL-2.0 */
/* The reading end of a perf ring buffer. */
#ifndef TOOLS_EVLIST_RING_H
#define TOOLS_EVLIST_RING_H

#include <stddef.h>

#include "perfdata/format.h"

struct ring {
	struct perf_event_mmap_page *control; /* NULL: no ring */
	const char *data;
	uint64_t size; /* a power of two */
};

/* A stretch of records that the kernel has finished writing. */
struct ring_span {
	uint64_t start, end;
};

/* Room for any record. */
union record_buffer {
	struct perf_event_header header;
	uint64_t words[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

int ring__map(struct ring *ring, int fd, size_t size);
void ring__unmap(struct ring *ring);

/* All that is unread. It stays in the ring until ring__release(). */
struct ring_span ring__peek(const struct ring *ring);
void ring__release(struct ring *ring, uint64_t end);

const struct perf_event_header *ring__unwrap(const struct ring *ring,
					     uint64_t offset,
					     union record_buffer *spare);

/*
 * Takes the first record off @span; NULL at its end. Only a record that wraps
 * around the end of the ring is copied, into @spare.
 */
static inline const struct perf_event_header *
ring__next(const struct ring *ring, struct ring_span *span,
	   union record_buffer *spare)
{
	uint64_t offset = span->start & (ring->size - 1);
	const struct perf_event_header *record;

	if (span->start == span->end)
		return NULL;

	record = (const void *)(ring->data + offset);
	span->start += record->size;
	if (offset + record->size > ring->size)
		return ring__unwrap(ring, offset, spare);
	return record;
}

#endif
