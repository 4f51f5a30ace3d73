/* SPDX-License-Identifier: GPL-2.0 */
/* A process's /tmp/perf-PID.map, under the /tmp and the PID that it sees. */
#ifndef TOOLS_RECORDER_JIT_H
#define TOOLS_RECORDER_JIT_H

#include "recorder/fd-broker.h"

struct jit {
	pid_t pid, inner_pid;
	uid_t owner;
	int folder; /* its /tmp, which stays ours to read after it has ended */
	int fd; /* -1 until the map turns up */
};

/* NULL if the process has ended or cannot be looked into. */
struct jit *jit__new(struct fd_broker *broker, pid_t pid);

/* Some runtimes write the map late, and some remove it when they end. */
void jit__look(struct jit *jit);

/* Whether a report on this host will find the map without our help. */
bool jit__host_has(const struct jit *jit);

int jit__archive(const struct jit *jit, int archive);
void jit__delete(struct jit *jit);

#endif
