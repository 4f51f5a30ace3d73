/* SPDX-License-Identifier: GPL-2.0 */
/* Notes what the kernel uses each sampled page for, where we may read /proc/kpageflags. */
#ifndef TOOLS_RECORDER_KERNEL_PAGES_H
#define TOOLS_RECORDER_KERNEL_PAGES_H

#include "evlist/evlist.h"
#include "perfdata/writer/writer.h"

struct kernel_pages;

/* Call this while still privileged. NULL if we may not look. */
struct kernel_pages *kernel_pages__new(void);
void kernel_pages__delete(struct kernel_pages *pages);

/* Call it before @record, a sample of @evsel, is written. */
void kernel_pages__sample(struct kernel_pages *pages, const struct evsel *evsel,
			  const struct perf_event_header *record,
			  struct writer *writer);
void kernel_pages__end_round(struct kernel_pages *pages);

#endif
