/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Notes: what a recording holds beyond perf's own records.
 *
 * perf gives up on a record type that it does not know, and in a pipe on a
 * feature, but it passes over an EVENT_UPDATE of an unknown type. So a note is
 * one of those. Being a record, it works in a pipe, survives "perf inject", and
 * is on disk long before the features that end a file.
 */
#ifndef TOOLS_PERFDATA_NOTE_H
#define TOOLS_PERFDATA_NOTE_H

#include <stddef.h>

#include "perfdata/format.h"

#define NOTE_MAGIC 0x0045544f4e534249ULL /* "IBSNOTE" */

/* New kinds and keys need no new version: readers skip what they don't know. */
#define NOTE_VERSION 1

enum note_kind {
	NOTE_RUN = 1, /* struct meta_run */
	NOTE_EVENT = 2, /* struct meta_event */
	NOTE_CPU = 3, /* struct meta_cpu */
	NOTE_FEATURE = 4, /* u64 feature, then an early copy of its bytes */
	NOTE_HEAP = 5, /* struct heap_event */
	NOTE_HEAP_TOTALS = 6, /* struct heap_totals */
	NOTE_AUDIT = 7, /* struct meta_audit */
	NOTE_GAP = 8, /* struct meta_gap */
	NOTE_MAPPING = 9, /* struct meta_mapping */
	NOTE_KERNEL_PAGE = 10, /* struct meta_kernel_page */
};

struct note {
	struct perf_event_header header;
	uint64_t magic;
	uint64_t id; /* 0, which perf takes for the first event */
	uint16_t version;
	uint16_t kind;
	uint32_t size; /* of the payload, without padding */
	char payload[];
};

#define NOTE_PAYLOAD_MAX (PERF_RECORD_SIZE_MAX - sizeof(struct note))

/*
 * 1 if the record is a note, 0 if it is something else; -EBADMSG for a damaged
 * note, -EPROTONOSUPPORT for one of a later version.
 */
int note__check(const struct perf_event_header *record);

/* To be freed. NULL, with errno set, if too large or out of memory. */
struct note *note__new(enum note_kind kind, const void *payload, size_t size);

#endif
