// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "evlist/ring.h"

int ring__map(struct ring *ring, int fd, size_t size)
{
	size_t page = getpagesize();
	/* Writable, or the kernel would overwrite what we have not read. */
	char *base = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED,
			  fd, 0);

	if (base == MAP_FAILED)
		return -errno;

	ring->control = (void *)base;
	ring->data = base + page;
	ring->size = size;
	return 0;
}

void ring__unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, getpagesize() + ring->size);
	ring->control = NULL;
}

struct ring_span ring__peek(const struct ring *ring)
{
	/* Acquire: no record is read before the head that covers it. */
	return (struct ring_span){
		.start = ring->control->data_tail,
		.end = __atomic_load_n(&ring->control->data_head,
				       __ATOMIC_ACQUIRE),
	};
}

void ring__release(struct ring *ring, uint64_t end)
{
	/* Release: we are done reading before the kernel may write there. */
	__atomic_store_n(&ring->control->data_tail, end, __ATOMIC_RELEASE);
}

const struct perf_event_header *ring__unwrap(const struct ring *ring,
					     uint64_t offset,
					     union record_buffer *spare)
{
	const struct perf_event_header *record =
		(const void *)(ring->data + offset);
	size_t first = ring->size - offset;

	memcpy(spare, record, first);
	memcpy((char *)spare + first, ring->data, record->size - first);
	return &spare->header;
}
