/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the notes of --alloc. */
#ifndef TOOLS_PERFDATA_HEAP_NOTES_H
#define TOOLS_PERFDATA_HEAP_NOTES_H

#include <stdbool.h>

#include "perfdata/heap-event.h"
#include "perfdata/note.h"
#include "util/warnings.h"

/* Each is false if @record is anything but a whole note of its kind. */
bool heap_event__read(struct heap_event *event,
		      const struct perf_event_header *record);
bool heap_totals__read(struct heap_totals *totals,
		       const struct perf_event_header *record);

/* Why heap names may be missing or wrong, for the recorder and the report. */
void heap_totals__warn(const struct heap_totals *totals,
		       struct warnings *warnings);

#endif
