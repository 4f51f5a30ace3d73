/* SPDX-License-Identifier: GPL-2.0 */
/* What ibstop does, on rings that the caller fills. */
#ifndef SELFTESTS_FAKE_TOP_H
#define SELFTESTS_FAKE_TOP_H

#include "fake-rings.h"
#include "views/browser.h"

#define FAKE_TOP_CPUS 8

/* Starts zeroed. */
struct fake_top {
	struct fake_rings rings;
	struct history history;
	struct engine_options options;
	struct browser browser;
	u64 time;
};

/* With @span_ns of 0, the history keeps only what has not been analysed. */
void fake_top__open(struct fake_top *top, u64 span_ns);
void fake_top__close(struct fake_top *top);

/* These put one record in a ring. @type is PERF_RECORD_FORK or PERF_RECORD_EXIT. */
void fake_top__task(struct fake_top *top, u32 type, u32 pid, u32 parent);
void fake_top__name(struct fake_top *top, u32 pid, const char *name);
void fake_top__map(struct fake_top *top, u32 pid, u64 start, u64 size,
		   const char *name, bool is_code);
void fake_top__load(struct fake_top *top, u32 pid, u64 ip, u64 address,
		    bool misses);

#endif
