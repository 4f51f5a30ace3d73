// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel takes all events off a task that executes a set-user-ID, set-group-ID
 * or unreadable program. The tracker then reports an exec, and an exit with no
 * mapping in between.
 */
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>

#include "evlist/source.h"
#include "util/clock.h"

#define TRACKER_RING_SIZE (32UL << 10)
#define COMM_BYTES 16

/* A process's records may be in several rings, and so come a round apart. */
#define ROUNDS_TO_WAIT 2

struct exec_state {
	u64 exec_time, map_time; /* the latest of each */
	u64 exit_seen_ns, round; /* of its exit, or else of its last record */
	char comm[COMM_BYTES];
};

struct exec_watch {
	struct evlist_sink sink; /* of @tracker */
	struct evlist *tracker; /* if the run's own tracker has no ring */
	struct pairmap processes;
	u64 round, lost_in_round;
};

void exec_watch__take(struct exec_watch *watch,
		      const struct perf_event_header *record)
{
	const struct perf_record_comm *comm = (const void *)record;
	bool execs = record->type == PERF_RECORD_COMM &&
		     record->misc & PERF_RECORD_MISC_COMM_EXEC;
	bool exits = record->type == PERF_RECORD_EXIT &&
		     comm->pid ==
			     ((const struct perf_record_task *)record)->tid;
	struct exec_state *state;

	if (record->type == PERF_RECORD_LOST)
		watch->lost_in_round = watch->round;
	if (!execs && !exits && record->type != PERF_RECORD_MMAP2)
		return;
	state = pairmap__get(&watch->processes, comm->pid, 0) ?:
			pairmap__set(&watch->processes, comm->pid, 0,
				     zalloc(sizeof(*state)));
	state->round = watch->round;
	if (exits) {
		state->exit_seen_ns = clock__now_ns();
	} else if (!execs) {
		state->map_time =
			MAX(state->map_time, record__tail(record)->time);
	} else if (record__tail(record)->time > state->exec_time) {
		state->exec_time = record__tail(record)->time;
		strncpy(state->comm, comm->comm, sizeof(state->comm) - 1);
	}
}

static void take_record(struct evlist_sink *sink,
			u64 id __attribute__((unused)),
			const struct perf_event_header *record)
{
	exec_watch__take((struct exec_watch *)sink, record);
}

static bool go_on(struct evlist_sink *sink __attribute__((unused)))
{
	return true;
}

/* Counting needs no event on each CPU, and each new thread would copy them all. */
static void open_own_tracker(struct evlist *evlist)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	struct evlist *tracker = zalloc(sizeof(*tracker));
	struct exec_watch *watch = evlist->execs;
	struct error error = {};

	watch->sink =
		(struct evlist_sink){ .other = take_record, .round = go_on };
	tracker->sink = &watch->sink;
	tracker->ring_size = TRACKER_RING_SIZE;
	if (evlist__open(tracker, evlist->host, evlist->target, &error)) {
		evlist__exit(tracker);
		free(tracker);
	} else {
		epoll_ctl(evlist->epoll, EPOLL_CTL_ADD, tracker->epoll, &event);
		watch->tracker = tracker;
	}
	error__exit(&error);
}

void exec_watch__start(struct evlist *evlist)
{
	if (!evlist->evsels.nr || !evlist__tracker(evlist)->per_thread)
		return;
	evlist->execs = zalloc(sizeof(*evlist->execs));
	evlist->execs->round = ROUNDS_TO_WAIT + 1;
	if (!evlist->sink)
		open_own_tracker(evlist);
}

void exec_watch__track(struct evlist *evlist)
{
	if (evlist->execs && evlist->execs->tracker)
		evlist__track(evlist->execs->tracker);
}

static void judge(struct evlist *evlist, u32 pid,
		  const struct exec_state *state)
{
	if (state->exit_seen_ns && state->exec_time > state->map_time &&
	    evlist->execs->lost_in_round + ROUNDS_TO_WAIT < state->round)
		evlist__add_gap(
			evlist,
			strfmt("process %u ran %s, which is set-user-ID, privileged or unreadable, so the kernel took our events off it; -a measures it",
			       pid, state->comm),
			-1, state->exit_seen_ns, 0, 0);
}

void exec_watch__end_round(struct evlist *evlist)
{
	struct exec_watch *watch = evlist->execs;
	struct idlist settled = {};

	if (!watch)
		return;
	if (watch->tracker) {
		struct epoll_event event;

		while (epoll_wait(watch->tracker->epoll, &event, 1, 0) > 0)
			;
		evlist__drain(watch->tracker);
	}
	watch->round++;
	pairmap__for_each(slot, &watch->processes) {
		const struct exec_state *state = slot->value;

		if (state->round + ROUNDS_TO_WAIT <= watch->round ||
		    (evlist->start_ns && !evlist->is_enabled))
			*array__push(&settled) = (int)slot->a;
	}
	array__for_each(pid, &settled) {
		struct exec_state *state =
			pairmap__get(&watch->processes, *pid, 0);

		judge(evlist, *pid, state);
		pairmap__remove(&watch->processes, *pid, 0);
		free(state);
	}
	idlist__exit(&settled);

	/* Nothing tells when such a process ends. */
	array__for_each(gap, &evlist->gaps)
		if (!gap->cpu_ns && evlist->is_enabled)
			gap->end_ns = clock__now_ns() - evlist->start_ns;
}

void exec_watch__exit(struct evlist *evlist)
{
	struct exec_watch *watch = evlist->execs;

	if (!watch)
		return;
	if (watch->tracker)
		evlist__exit(watch->tracker);
	free(watch->tracker);
	pairmap__for_each(slot, &watch->processes)
		free(slot->value);
	pairmap__exit(&watch->processes);
	free(watch);
	evlist->execs = NULL;
}
