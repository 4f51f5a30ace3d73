// SPDX-License-Identifier: GPL-2.0
/* From the rings to the sink. */
#include "evlist/audit.h"
#include "evlist/source.h"
#include "host/procfs.h"

#define RECORD_BYTES_TYPICAL 512

static const struct source *find_source(const struct evlist_cpu *cpu, u64 id)
{
	const struct route *route = cpu->routes.at;

	/* No early exit, and so no branch to mispredict. */
	for (size_t nr = cpu->routes.nr; nr > 1; nr -= nr / 2)
		route += route[nr / 2].id <= id ? nr / 2 : 0;
	return route->id == id ? route->source : NULL;
}

static bool evlist__follows(const struct evlist *evlist, u32 pid, u32 tid)
{
	return !evlist->followed ||
	       pidset__has(evlist->followed,
			   evlist->target->tids.nr ? tid : pid);
}

static int compare_forks(const void *a, const void *b)
{
	const struct perf_record_task *left = a, *right = b;

	return (left->time > right->time) - (left->time < right->time);
}

/* Takes in the forks that the rings hold, and leaves them there. */
static void evlist__follow_forks(struct evlist *evlist)
{
	ARRAY_OF(struct perf_record_task) forks = {};
	union record_buffer spare;

	array__for_each(cpu, &evlist->cpus) {
		const struct perf_event_header *record;
		struct ring_span span;

		if (!cpu->ring.control)
			continue;
		span = ring__peek(&cpu->ring);
		while ((record = ring__next(&cpu->ring, &span, &spare)))
			if (record->type == PERF_RECORD_FORK)
				*array__push(&forks) = *(
					const struct perf_record_task *)record;
	}

	/* An unrelated process may reuse the id of one that we followed. */
	array__sort(&forks, compare_forks);
	array__for_each(fork, &forks)
		if (fork->pid != fork->ppid)
			pidset__put(evlist->followed, fork->pid,
				    pidset__has(evlist->followed, fork->ppid));
	free(forks.at);
}

static void take_sample(struct evlist *evlist, const struct evlist_cpu *cpu,
			const struct sample_head *head)
{
	const struct source *source = find_source(cpu, head->id);
	union record_buffer plain;

	if (!source || !source->evsel)
		return;
	if (source->attr.sample_type & PERF_SAMPLE_READ)
		head = (const void *)source__split_read(source, evlist,
							&head->header, &plain);
	if (!source->evsel->user_filter) {
		source->evsel->delivered++;
		evlist->sink->sample(evlist->sink, source->evsel,
				     &head->header);
	} else if (source->per_thread ||
		   evlist__follows(evlist, head->pid, head->tid)) {
		source__filter_sample(source, evlist, cpu - evlist->cpus.at,
				      &head->header);
	}
}

/* A thread's mappings are made by any thread of its process. */
static bool concerns_target(const struct evlist *evlist,
			    const struct perf_event_header *record)
{
	/* Each of these starts with the process that it is about. */
	u32 pid = ((const struct perf_record_comm *)record)->pid;

	switch (record->type) {
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		if (evlist->target->tids.nr)
			return idlist__has(&evlist->target->processes,
					   (int)pid);
		return evlist__follows(evlist, pid, pid);
	default:
		return true;
	}
}

static void take_other(struct evlist *evlist, struct evlist_cpu *cpu,
		       const struct perf_event_header *record)
{
	const struct source *source =
		find_source(cpu, record__tail(record)->id);
	u64 id = source && source->evsel ? source->evsel->id : 0;

	if (record->type == PERF_RECORD_THROTTLE)
		evlist->throttles++;
	if (record->type == PERF_RECORD_LOST)
		cpu->reported_lost +=
			((const struct perf_record_lost *)record)->lost;
	if (evlist->execs)
		exec_watch__take(evlist->execs, record);
	if (evlist->sink && concerns_target(evlist, record))
		evlist->sink->other(evlist->sink, id ?: evlist->tracker_id,
				    record);
}

void evlist__drain_cpu(struct evlist *evlist, struct evlist_cpu *cpu)
{
	const struct perf_event_header *record;
	struct ring_span span = cpu->unread;
	union record_buffer spare;

	if (span.start == span.end)
		return;
	cpu->was_full = span.end - span.start + RECORD_BYTES_TYPICAL >
			cpu->ring.size;
	cpu->unread.start = span.end;
	while ((record = ring__next(&cpu->ring, &span, &spare))) {
		if (record->type == PERF_RECORD_SAMPLE)
			take_sample(evlist, cpu, (const void *)record);
		else
			take_other(evlist, cpu, record);
	}
	ring__release(&cpu->ring, span.end);
}

static bool has_enough_samples(const struct evlist *evlist)
{
	array__for_each(evsel, &evlist->evsels)
		if (evsel->kind == EVSEL_GIVEN && evsel->use == EVSEL_SAMPLE &&
		    evsel->spec->role == EVENT_ASKED &&
		    evlist__trusted_evsel(evlist, evsel)->delivered <
			    evlist->enough_samples)
			return false;
	return evlist->enough_samples;
}

bool evlist__drain(struct evlist *evlist)
{
	array__for_each(cpu, &evlist->cpus)
		if (cpu->ring.control)
			cpu->unread = ring__peek(&cpu->ring);

	/*
	 * A child's first samples may be in one ring and its birth in another.
	 * A later look at all rings finds the births behind the samples above.
	 */
	if (evlist->followed && !evlist->target->tids.nr)
		evlist__follow_forks(evlist);

	node_drainers__run(evlist);
	exec_watch__end_round(evlist);
	return !evlist->sink || (evlist->sink->round(evlist->sink) &&
				 !has_enough_samples(evlist));
}
