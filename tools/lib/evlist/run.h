/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One measurement, from opening its events to the exit status:
 *
 *	if (!run__open(&run, &evlist, &host, &target, &error) &&
 *	    !run__start(&run, &error)) {
 *		while (run__wait(&run))
 *			...a tick: evlist__read(), and show something...
 *		run__stop(&run);
 *		...show the totals...
 *	}
 *	return run__exit(&run);
 */
#ifndef TOOLS_EVLIST_RUN_H
#define TOOLS_EVLIST_RUN_H

#include <signal.h>

#include "evlist/evlist.h"
#include "evlist/workload.h"
#include "util/number.h"

/* Starts zeroed. */
struct run {
	/* Set these, as wanted, before run__open(). 0 means none. */
	struct workload workload; /* its argv */
	u64 delay_ns;
	u64 duration_ns; /* after the delay */
	u64 tick_ns;
	/* Called when nothing can stop the start any more, still privileged. */
	int (*started)(struct run *run, struct error *error);

	u64 elapsed_ns; /* with events on, as of the last wait or stop */

	/* Private. */
	struct evlist *evlist;
	enum { RUN_NEW, RUN_OPEN, RUN_DELAYED, RUN_ON, RUN_STOPPED } state;
	u64 start_ns, next_tick_ns, next_audit_ns;
	int signals;
	sigset_t caught;
	int signal; /* that ended the run */
	bool signal_was_shared; /* from the terminal, so the workload got it too */
};

int run__open(struct run *run, struct evlist *evlist, const struct host *host,
	      struct target *target, struct error *error);
/* Gives up all capabilities. */
int run__start(struct run *run, struct error *error);

/* Drains the rings until the next tick (true) or the end (false). */
bool run__wait(struct run *run);

/* Stops the events, drains the rings and reads the counts. */
void run__stop(struct run *run);

/* Ends the workload, if need be, and returns the status to exit with. */
int run__exit(struct run *run);

#endif
