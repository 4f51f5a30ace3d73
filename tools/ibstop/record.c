// SPDX-License-Identifier: GPL-2.0
/* The thread that drains the rings into the history. */
#include <string.h>

#include "cli/plan-options.h"
#include "ibstop.h"

#define TICK_NS (100 * NS_PER_MS)

struct cost_reading {
	u64 elapsed_ns, cpu_ns, interrupts;
};

static struct cost_reading read_cost(struct ibstop *top)
{
	struct timespec cpu;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
	evlist__read(&top->evlist);
	return (struct cost_reading){ top->run.elapsed_ns,
				      cpu.tv_sec * NS_PER_SECOND + cpu.tv_nsec,
				      top->evlist.interrupts };
}

static void *record(void *data)
{
	struct ibstop *top = data;
	struct cost_reading last = read_cost(top), now;

	while (!top->should_stop && run__wait(&top->run)) {
		double ns = (double)(top->run.elapsed_ns - last.elapsed_ns);

		held_binaries__take(&top->held,
				    &top->recorder.binary_tracker.binaries);
		if (ns < (double)(last.elapsed_ns ?
					  top->source.interval_ns :
					  top->source.interval_ns / 4))
			continue;
		now = read_cost(top);
		top->cost.cpu_percent =
			100 * (double)(now.cpu_ns - last.cpu_ns) / ns;
		top->cost.interrupts_per_second =
			(u64)((double)(now.interrupts - last.interrupts) *
			      NS_PER_SECOND / ns);
		last = now;
	}
	run__stop(&top->run);
	top->has_ended = true;
	return NULL;
}

static int start(struct ibstop *top, char **argv, struct error *error)
{
	struct recorder *recorder = &top->recorder;
	struct evlist *evlist = &top->evlist;
	int err;

	host__probe(&top->host);
	if (evlist__choose_backend(evlist, &top->host, error))
		return error->code;
	cli__apply_plan(&top->plan,
			evlist__filter_limits(evlist, &top->host.cpu,
					      &top->host, &top->target),
			&top->host, evlist);

	top->run.tick_ns = TICK_NS;
	top->run.workload.stdout_to_stderr = top->is_batch;
	if (recorder__open_live(recorder, evlist, history__receive,
				&top->history, error) ||
	    run__open(&top->run, evlist, &top->host, &top->target, error) ||
	    recorder__begin(recorder, argv, error))
		return error->code;
	recorder->binary_tracker.binaries.keep_all = true;
	recorder__synthesize(recorder);
	if (!top->is_batch)
		tui__block_signals();
	if (run__start(&top->run, error))
		return error->code;
	err = pthread_create(&top->thread, NULL, record, top);
	return err ? error__set(error, -err, "cannot create a thread: %s",
				strerror(err)) :
		     0;
}

int ibstop__start_recording(struct ibstop *top, char **argv)
{
	struct error error = {};

	if (!start(top, argv, &error))
		return 0;
	error__print(&error);
	error__exit(&error);
	recorder__exit(&top->recorder);
	return run__exit(&top->run) ?: EXIT_FAILURE;
}

int ibstop__stop_recording(struct ibstop *top)
{
	top->should_stop = true;
	pthread_join(top->thread, NULL);
	evlist__warn(&top->evlist);
	recorder__exit(&top->recorder);
	return run__exit(&top->run);
}
