/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording holds of a program's allocations. */
#ifndef TOOLS_PERFDATA_HEAP_EVENT_H
#define TOOLS_PERFDATA_HEAP_EVENT_H

#include <stddef.h>
#include <stdint.h>
#include <time.h>

/* A program cannot read perf's default clock, so samples take this one. */
#define HEAP_CLOCK CLOCK_MONOTONIC

#define HEAP_LIBRARY "libibsalloc.so"
#define HEAP_QUEUE_NAME "ibsrec-alloc"
#define HEAP_QUEUE_MAPPING "/memfd:" HEAP_QUEUE_NAME
#define HEAP_FRAMES_MAX 11

/* Readers skip a type that they do not know. */
enum heap_event_type {
	HEAP_ALLOCATE = 1,
	HEAP_FREE = 2, /* has no size; may name a block that was not tracked */
	HEAP_MAP = 3,
	HEAP_UNMAP = 4,
};

/* The payload of NOTE_HEAP, where only @nr_frames frames are stored. */
struct heap_event {
	uint64_t time; /* after memory was obtained, before it was given back */
	uint64_t address, size;
	uint32_t pid;
	uint16_t type;
	uint16_t nr_frames;
	uint64_t frames[HEAP_FRAMES_MAX]; /* return addresses, innermost first */
};

static inline size_t heap_event__size(const struct heap_event *event)
{
	return offsetof(struct heap_event, frames) +
	       event->nr_frames * sizeof(event->frames[0]);
}

/* The payload of NOTE_HEAP_TOTALS, which follows the last event. */
struct heap_totals {
	uint64_t threshold;
	uint64_t programs; /* that loaded the library */
	uint64_t allocations;
	uint64_t lost_allocations, lost_frees;
	uint64_t foreign; /* processes left out, whose id could not be learnt */
};

#endif
