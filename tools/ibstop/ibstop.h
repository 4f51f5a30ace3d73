/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBSTOP_H
#define IBSTOP_H

#include <stdatomic.h>

#include "analysis/held-binaries.h"
#include "cli/message.h"
#include "cli/tui/tui.h"
#include "events/presets.h"
#include "evlist/run.h"
#include "recorder/recorder.h"

/* Over the last interval. */
struct measured_cost {
	_Atomic u64 interrupts_per_second;
	_Atomic double cpu_percent; /* ours, of one CPU */
};

struct ibstop {
	struct tui_source source; /* first, for its callbacks */
	struct browser browser;
	struct engine_options engine_options;
	bool is_batch, is_json;
	u64 iterations; /* 0 for no end */

	struct history history;
	struct held_binaries held;
	struct measured_cost cost;
	atomic_bool should_stop, has_ended;

	/* The recording thread's, while it runs. */
	struct recording_plan plan;
	struct run run;
	struct host host;
	struct target target;
	struct evlist evlist;
	struct recorder recorder;
	pthread_t thread;
};

/* Exits after --help, or with a message if the options are wrong. */
void ibstop__parse_options(struct ibstop *top, int argc, char **argv);

/* record.c. The first returns an exit status, or 0 once the thread records. */
int ibstop__start_recording(struct ibstop *top, char **argv);
/* Returns the status to exit with. */
int ibstop__stop_recording(struct ibstop *top);

#endif
