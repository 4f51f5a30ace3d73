// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "evlist/audit.h"
#include "evlist/run.h"
#include "host/capabilities.h"
#include "util/clock.h"
#include "util/log.h"

/* Bounds what SIGKILL costs, and how long a new process goes unnoticed. */
#define DRAIN_INTERVAL_NS (100 * NS_PER_MS)
#define WAKEUPS_MAX 512

/* An audit's slices grow with the run: a verdict comes soon, and stays cheap. */
#define AUDIT_SLICE_MIN_NS (20 * NS_PER_MS)
#define AUDIT_SLICE_MAX_NS NS_PER_SECOND
#define AUDIT_SLICE_PER_ELAPSED 8

static int fail(struct error *error, const char *what, int err)
{
	return error__set(error, err, "cannot %s: %s", what, strerror(-err));
}

static int catch_signals(struct run *run)
{
	struct sigaction hangup;

	sigemptyset(&run->caught);
	sigaddset(&run->caught, SIGCHLD);
	sigaddset(&run->caught, SIGINT);
	sigaddset(&run->caught, SIGTERM);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&run->caught, SIGHUP); /* unless under nohup */
	sigprocmask(SIG_BLOCK, &run->caught, NULL);

	/* A write that fails must return, so that the output can be closed. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);

	run->signals = signalfd(-1, &run->caught, SFD_NONBLOCK | SFD_CLOEXEC);
	return run->signals < 0 ? -errno : 0;
}

int run__open(struct run *run, struct evlist *evlist, const struct host *host,
	      struct target *target, struct error *error)
{
	int err;

	run->evlist = evlist;
	evlist->delayed = run->delay_ns;

	err = run->workload.argv ? workload__fork(&run->workload) : 0;
	if (err)
		return fail(error, "start a process", err);
	err = target__resolve(target, run->workload.pid, error) ?:
		      evlist__open(evlist, host, target, error);
	if (err)
		return err;
	err = catch_signals(run);
	if (err)
		return fail(error, "wait for signals", err);

	evlist__track(evlist);
	run->state = RUN_OPEN;
	return 0;
}

static void switch_on(struct run *run)
{
	evlist__enable(run->evlist);
	run->state = RUN_ON;
	run->start_ns = clock__now_ns();
	run->next_tick_ns = run->tick_ns;
	run->next_audit_ns = run->evlist->audits.nr ? AUDIT_SLICE_MIN_NS :
						      UINT64_MAX;
}

int run__start(struct run *run, struct error *error)
{
	int err;

	run->state = RUN_DELAYED;
	run->start_ns = clock__now_ns();
	if (!run->delay_ns)
		switch_on(run);

	err = run->workload.argv ? workload__start(&run->workload, error) : 0;
	if (!err && run->started)
		err = run->started(run, error);
	if (err)
		return err;
	err = capabilities__keep(0);
	if (err)
		return fail(error, "give up capabilities", err);
	evlist__start_drainers(run->evlist);
	return 0;
}

static u64 time_until(u64 deadline, u64 now)
{
	return deadline > now ? deadline - now : 0;
}

static void sleep_until_needed(const struct run *run)
{
	u64 ns = run->evlist->drain_ns ?: DRAIN_INTERVAL_NS;
	u64 now = clock__now_ns() - run->start_ns;
	struct pollfd sources[] = { { .fd = run->evlist->epoll,
				      .events = POLLIN },
				    { .fd = run->signals, .events = POLLIN } };
	struct epoll_event events[WAKEUPS_MAX];

	if (run->state == RUN_DELAYED)
		ns = MIN(ns, time_until(run->delay_ns, now));
	if (run->state == RUN_ON && run->tick_ns)
		ns = MIN(ns, time_until(run->next_tick_ns, now));
	if (run->state == RUN_ON && run->duration_ns)
		ns = MIN(ns, time_until(run->duration_ns, now));
	if (run->state == RUN_ON)
		ns = MIN(ns, time_until(run->next_audit_ns, now));
	if (run->evlist->turns.due_ns)
		ns = MIN(ns, time_until(run->evlist->turns.due_ns,
					run->start_ns + now));

	/* epoll_wait() alone would round the time up to a millisecond. */
	ppoll(sources, ARRAY_SIZE(sources),
	      &(struct timespec){ (time_t)(ns / NS_PER_SECOND),
				  (long)(ns % NS_PER_SECOND) },
	      NULL);
	epoll_wait(run->evlist->epoll, events, WAKEUPS_MAX, 0);
}

static void audit_if_due(struct run *run, u64 now)
{
	if (now < run->next_audit_ns)
		return;
	evlist__audit(run->evlist);
	run->next_audit_ns = now + MIN(MAX(now / AUDIT_SLICE_PER_ELAPSED,
					   AUDIT_SLICE_MIN_NS),
				       AUDIT_SLICE_MAX_NS);
}

static void take_signals(struct run *run)
{
	struct signalfd_siginfo info;

	while (read(run->signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		run->signal = (int)info.ssi_signo;
		run->signal_was_shared = info.ssi_code == SI_KERNEL &&
					 info.ssi_signo == SIGINT;
	}
}

static bool is_over(struct run *run)
{
	take_signals(run);
	return run->signal || target__has_ended(run->evlist->target) ||
	       (run->workload.argv && workload__reap(&run->workload, false));
}

bool run__wait(struct run *run)
{
	for (;;) {
		u64 now;

		sleep_until_needed(run);
		evlist__take_turns(run->evlist);
		evlist__follow(run->evlist);
		if (is_over(run) || !evlist__drain(run->evlist))
			return false;

		now = clock__now_ns() - run->start_ns;
		if (run->state == RUN_DELAYED) {
			if (now >= run->delay_ns)
				switch_on(run);
			continue;
		}
		run->elapsed_ns = now;
		audit_if_due(run, now);
		if (run->duration_ns && now >= run->duration_ns)
			return false;
		if (run->tick_ns && now >= run->next_tick_ns) {
			run->next_tick_ns = roundup(now + 1, run->tick_ns);
			return true;
		}
	}
}

void run__stop(struct run *run)
{
	evlist__disable(run->evlist);
	if (run->state == RUN_ON)
		run->elapsed_ns = clock__now_ns() - run->start_ns;
	run->state = RUN_STOPPED;
	evlist__drain(run->evlist);
	evlist__audit(run->evlist);
	evlist__read(run->evlist);
}

int run__exit(struct run *run)
{
	struct workload *workload = &run->workload;
	/* A workload that we cut short has not failed. */
	bool cut_short = workload->pid && !run->signal;

	if (run->state != RUN_NEW) {
		take_signals(run);
		close(run->signals);

		/* Another Ctrl-C ends the wait for a workload that lingers. */
		sigprocmask(SIG_UNBLOCK, &run->caught, NULL);
	}
	if (run->signal_was_shared)
		workload__end(workload, 0);
	else
		workload__end(workload, run->signal ?: SIGTERM);

	if (cut_short || !workload->argv)
		return run->state == RUN_STOPPED ? EXIT_SUCCESS : EXIT_FAILURE;
	if (run->state != RUN_STOPPED)
		return workload->status ?: EXIT_FAILURE;
	if (workload->signal && workload->signal != run->signal)
		log__message("%s was killed by a signal: %s", workload->argv[0],
			     strsignal(workload->signal));
	return workload->status;
}
