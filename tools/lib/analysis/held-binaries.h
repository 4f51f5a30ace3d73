/* SPDX-License-Identifier: GPL-2.0 */
/* Hands the files that a live recorder opened to an engine on another thread. */
#ifndef TOOLS_ANALYSIS_HELD_BINARIES_H
#define TOOLS_ANALYSIS_HELD_BINARIES_H

#include <pthread.h>

#include "recorder/binaries.h"
#include "symbols/dso.h"

struct held_binary {
	char build_id[BUILD_ID_TEXT_SIZE];
	int fd;
	bool was_wanted;
};

struct held_binaries {
	struct held_files files; /* for engine_options */
	pthread_mutex_t lock;

	ARRAY_OF(struct held_binary) all; /* the oldest first */
};

/* Call this while still privileged. */
void held_binaries__init(struct held_binaries *held);
/* On the recorder's thread: takes over the descriptors that @binaries has. */
void held_binaries__take(struct held_binaries *held, struct binaries *binaries);
void held_binaries__exit(struct held_binaries *held);

#endif
