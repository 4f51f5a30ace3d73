// SPDX-License-Identifier: GPL-2.0
/* Whatever its senders do, the recorder gets each event once, or counts it lost. */
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

#include "harness.h"
#include "perfdata/heap-notes.h"
#include "recorder/heap-tracker.h"

#define SENDERS 4
#define EVENTS_EACH 100000
#define ROOM (HEAP_QUEUE_SLOTS * 256UL)

FIXTURE(queue)
{
	struct heap_tracker tracker;
	struct writer writer;
	uint64_t received[SENDERS], sums[SENDERS];
};

FIXTURE_SETUP(queue)
{
	self->tracker.queue = mmap(NULL, sizeof(struct heap_queue),
				   PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, self->tracker.queue);
	self->tracker.fd = -1;
	/* So large a batch is never flushed. */
	self->writer.pending = must(malloc(ROOM));
	self->writer.batch = ROOM;
}

FIXTURE_TEARDOWN(queue)
{
	heap_tracker__exit(&self->tracker);
	free(self->writer.pending);
}

static void send_one(struct heap_queue *queue, enum heap_event_type type,
		     uint32_t sender, uint64_t serial)
{
	struct heap_event event = { .address = serial,
				    .pid = sender,
				    .type = type,
				    .nr_frames = serial % HEAP_FRAMES_MAX + 1 };

	event.frames[event.nr_frames - 1] = ~serial;
	heap_queue__send(queue, &event);
}

/* Returns how many events there were; -1 if one was torn. */
static long drain(FIXTURE_DATA(queue) * self)
{
	struct writer *writer = &self->writer;
	long nr = 0;

	writer->nr_pending = 0;
	heap_tracker__drain(&self->tracker, writer);
	for (size_t at = 0; at < writer->nr_pending; nr++) {
		const struct perf_event_header *record =
			(const void *)(writer->pending + at);
		struct heap_event event;

		if (!heap_event__read(&event, record) ||
		    event.frames[event.nr_frames - 1] != ~event.address)
			return -1;
		self->received[event.pid]++;
		self->sums[event.pid] += event.address;
		at += record->size;
	}
	return nr;
}

/* A sender that a busy host keeps waiting must not pass for a killed one. */
static long drain_patiently(FIXTURE_DATA(queue) * self)
{
	self->tracker.stuck_since = 0;
	return drain(self);
}

/* Waits for room, as the library never does, so that the sums are known. */
static void *send_many(void *arg)
{
	static uint32_t next_sender;
	uint32_t sender = __atomic_fetch_add(&next_sender, 1, __ATOMIC_RELAXED);
	volatile struct heap_queue *queue = arg;

	for (uint64_t serial = 0; serial < EVENTS_EACH; serial++) {
		while (queue->head - queue->tail > HEAP_QUEUE_SLOTS / 4)
			sched_yield();
		send_one(arg, HEAP_ALLOCATE, sender, serial);
	}
	return NULL;
}

TEST_F(queue, racing_senders)
{
	pthread_t threads[SENDERS];

	for (int i = 0; i < SENDERS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, send_many,
					    self->tracker.queue));
	for (int i = 0; i < SENDERS; i++)
		while (pthread_tryjoin_np(threads[i], NULL))
			ASSERT_LE(0, drain_patiently(self));
	ASSERT_LE(0, drain_patiently(self));

	for (int i = 0; i < SENDERS; i++) {
		EXPECT_EQ(EVENTS_EACH, self->received[i]);
		EXPECT_EQ(EVENTS_EACH * (EVENTS_EACH - 1ULL) / 2,
			  self->sums[i]);
	}
}

TEST_F(queue, frees_find_room_when_allocations_do_not)
{
	struct heap_queue *queue = self->tracker.queue;

	for (uint64_t i = 0; i < HEAP_QUEUE_SLOTS; i++)
		send_one(queue, HEAP_ALLOCATE, 0, i);
	for (uint64_t i = 0; i < HEAP_QUEUE_SLOTS / 2 + 3; i++)
		send_one(queue, HEAP_FREE, 1, i);
	EXPECT_EQ(HEAP_QUEUE_SLOTS, drain(self));
	EXPECT_EQ(HEAP_QUEUE_SLOTS / 2, self->received[1]);
	EXPECT_EQ(HEAP_QUEUE_SLOTS / 2, queue->totals.lost_allocations);
	EXPECT_EQ(3, queue->totals.lost_frees);

	send_one(queue, HEAP_ALLOCATE, 0, 0);
	EXPECT_EQ(1, drain(self));
}

TEST_F(queue, a_killed_sender_holds_nobody_up)
{
	struct heap_queue *queue = self->tracker.queue;

	queue->head++;
	send_one(queue, HEAP_ALLOCATE, 0, 0);
	EXPECT_EQ(1, drain(self));
	EXPECT_EQ(0, queue->tail);

	self->tracker.stuck_since -= 60;
	EXPECT_EQ(0, drain(self));
	EXPECT_EQ(2, queue->tail);
}

TEST_F(queue, a_stalled_sender_loses_nothing)
{
	struct heap_queue *queue = self->tracker.queue;

	queue->head++;
	drain(self);
	self->tracker.stuck_since -= 60;
	EXPECT_EQ(0, drain(self));
	ASSERT_EQ(1, queue->tail);

	queue->slots[0].event = (struct heap_event){ .type = HEAP_ALLOCATE,
						     .nr_frames = 1,
						     .frames = { ~0ULL } };
	queue->slots[0].filled = 1;
	EXPECT_EQ(1, drain(self));
}

TEST_F(queue, a_program_that_scribbles_on_it)
{
	struct heap_queue *queue = self->tracker.queue;

	memset(queue, 0xee, sizeof(*queue));
	queue->slots[0].filled = 1;
	heap_tracker__drain(&self->tracker, &self->writer);
	EXPECT_EQ(0,
		  self->writer
			  .nr_pending); /* its pid is a token that nobody has */

	queue->slots[0].event.pid = 1;
	heap_tracker__drain(&self->tracker, &self->writer);
	EXPECT_EQ(sizeof(struct note) + sizeof(struct heap_event),
		  self->writer.nr_pending);
}

TEST_HARNESS_MAIN
