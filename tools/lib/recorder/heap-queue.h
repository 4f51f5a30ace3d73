/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The shared memory through which all threads of all tracked processes send
 * events to ibsrec. A sender never waits and makes no system call, and what it
 * has sent outlives it.
 */
#ifndef TOOLS_RECORDER_HEAP_QUEUE_H
#define TOOLS_RECORDER_HEAP_QUEUE_H

#include <stdbool.h>
#include <string.h>

#include "perfdata/heap-event.h"

/* Its value is "PID FD INODE": ibsrec's descriptor, and how to recognise it. */
#define HEAP_QUEUE_VARIABLE "IBSREC_ALLOC"
#define HEAP_QUEUE_VERSION 2
#define HEAP_QUEUE_SLOTS (1U << 17)
#define HEAP_PID_NAMESPACE "/proc/self/ns/pid"

/*
 * A process in another PID namespace does not know the id that its samples have.
 * It draws a token, and makes that token's page after the queue readable for a
 * moment. The kernel reports that as a mapping, with the id that we want.
 */
#define HEAP_TOKEN_PAGES 4096
#define HEAP_PID_IS_TOKEN (1U << 31)
#define HEAP_PAGE_BYTES 4096UL
#define HEAP_TOKENS_OFFSET \
	((sizeof(struct heap_queue) / HEAP_PAGE_BYTES + 1) * HEAP_PAGE_BYTES)
#define HEAP_FILE_BYTES \
	(HEAP_TOKENS_OFFSET + HEAP_TOKEN_PAGES * HEAP_PAGE_BYTES)

struct heap_slot {
	uint64_t filled; /* the sender's ticket + 1, written last */
	struct heap_event event;
};

struct heap_queue {
	uint32_t version;
	uint32_t closed; /* nobody reads any more */
	uint64_t pid_namespace; /* its inode */
	uint64_t tail; /* the first ticket whose slot is still in use */

	_Alignas(64) uint64_t head; /* the next ticket */
	uint32_t next_token;
	struct heap_totals totals;

	_Alignas(64) struct heap_slot slots[HEAP_QUEUE_SLOTS];
};

static inline void heap_queue__count(uint64_t *counter)
{
	__atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

/*
 * A lost allocation only lacks a name, but a lost free leaves a wrong one. So
 * allocations get half of the queue, and frees all of it.
 */
static inline void heap_queue__send(struct heap_queue *queue,
				    const struct heap_event *event)
{
	bool frees = event->type == HEAP_FREE || event->type == HEAP_UNMAP;
	int64_t room = frees ? HEAP_QUEUE_SLOTS : HEAP_QUEUE_SLOTS / 2;
	uint64_t ticket = __atomic_load_n(&queue->head, __ATOMIC_RELAXED);
	struct heap_slot *slot;

	do {
		uint64_t tail = __atomic_load_n(&queue->tail, __ATOMIC_ACQUIRE);

		if ((int64_t)(ticket - tail) >= room) {
			heap_queue__count(
				frees ? &queue->totals.lost_frees :
					&queue->totals.lost_allocations);
			return;
		}
	} while (!__atomic_compare_exchange_n(&queue->head, &ticket, ticket + 1,
					      true, __ATOMIC_RELAXED,
					      __ATOMIC_RELAXED));

	slot = &queue->slots[ticket % HEAP_QUEUE_SLOTS];
	memcpy(&slot->event, event, heap_event__size(event));
	__atomic_store_n(&slot->filled, ticket + 1, __ATOMIC_RELEASE);
}

#endif
