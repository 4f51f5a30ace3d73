// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "perfdata/heap-notes.h"

/* Copies what there is of a payload, and returns its size. */
static size_t read_payload(void *payload, size_t size, enum note_kind kind,
			   const struct perf_event_header *record)
{
	const struct note *note = (const void *)record;

	if (note__check(record) != 1 || note->kind != kind)
		return 0;
	memcpy(payload, note->payload, MIN(size, note->size));
	return note->size;
}

bool heap_event__read(struct heap_event *event,
		      const struct perf_event_header *record)
{
	size_t size = read_payload(event, sizeof(*event), NOTE_HEAP, record);

	if (size < offsetof(struct heap_event, frames))
		return false;
	event->nr_frames = MIN(event->nr_frames, HEAP_FRAMES_MAX);
	return size >= heap_event__size(event);
}

bool heap_totals__read(struct heap_totals *totals,
		       const struct perf_event_header *record)
{
	return read_payload(totals, sizeof(*totals), NOTE_HEAP_TOTALS,
			    record) >= sizeof(*totals);
}

void heap_totals__warn(const struct heap_totals *totals,
		       struct warnings *warnings)
{
	if (!totals->programs)
		warnings__add(
			warnings,
			"--alloc saw no program: a static or set-user-ID one loads no library; name its memory with ibsreport --regions");
	if (totals->lost_allocations || totals->lost_frees)
		warnings__add(
			warnings,
			"--alloc lost %" PRIu64 " allocations and %" PRIu64
			" frees, so some heap names are missing%s; raise the threshold, as in --alloc=%" PRIu64,
			totals->lost_allocations, totals->lost_frees,
			totals->lost_frees ? " or out of date" : "",
			totals->threshold * 16);
	if (totals->foreign)
		warnings__add(
			warnings,
			"--alloc left out %" PRIu64
			" processes in another PID namespace, whose ids it could not learn; run ibsrec inside it",
			totals->foreign);
}
