/* SPDX-License-Identifier: GPL-2.0 */
/* A command that is forked first, and run once its events are open. */
#ifndef TOOLS_EVLIST_WORKLOAD_H
#define TOOLS_EVLIST_WORKLOAD_H

#include <stdbool.h>
#include <sys/types.h>

#include "util/error.h"

struct workload {
	char *const *argv; /* NULL: there is none */
	bool stdout_to_stderr; /* when our own stdout carries data */

	pid_t pid; /* 0 before the fork, and once it has been reaped */
	int socket; /* -1 once it has been started */
	int status; /* as a shell would give it */
	int signal; /* that killed it, or 0 */
};

/*
 * Call this before changing signals or resource limits: the command inherits
 * those, and the environment, as they are now. It inherits no capability.
 */
int workload__fork(struct workload *workload);

/* Returns once the command runs. If it cannot, sets status too. */
int workload__start(struct workload *workload, struct error *error);

/* Whether it has ended; if so, status is set. */
bool workload__reap(struct workload *workload, bool wait);

/* Sends it @signal, which may be 0, and waits. If not started, it never is. */
void workload__end(struct workload *workload, int signal);

#endif
