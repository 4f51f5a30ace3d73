// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "ibsstat.h"

static void prepare(struct ibsstat *stat)
{
	struct error error = {};

	host__probe(&stat->host);
	if (selection__close(&stat->selection) &&
	    host__check_ibs(&stat->host, &error))
		error__die(&error);
	selection__resolve(&stat->selection, &stat->host);
	selection__add_to(&stat->selection, &stat->evlist);
}

static int explain(struct ibsstat *stat)
{
	struct event_list shown = stat->selection.events;

	if (evlist__choose_backend(&stat->evlist, &stat->host))
		return EXIT_FAILURE;
	shown.nr = stat->selection.nr_shown;
	event_list__explain(&shown, stat->evlist.backend != BACKEND_KERNEL,
			    stdout);
	return finish_output(stdout, EXIT_SUCCESS);
}

/* Only now is an older result given up. A pipe or a device cannot be cut. */
static int started(struct run *run)
{
	const struct ibsstat *stat = (const struct ibsstat *)run;

	if (stat->output && ftruncate(fileno(stat->display.out), 0) &&
	    errno != EINVAL)
		message("cannot empty %s: %m", stat->output);
	return 0;
}

/* Returns whether all that was wanted has been printed. */
static bool watch(struct ibsstat *stat, u64 interval_ns)
{
	struct display *display = &stat->display;
	u64 due = interval_ns;

	while (run__wait(&stat->run)) {
		evlist__read(&stat->evlist);
		ledger__update(&stat->ledger);
		if (!display->periodic || stat->run.elapsed_ns < due)
			continue;

		display__print(display, &stat->ledger, stat->run.elapsed_ns);
		ledger__clear(&stat->ledger);
		due = roundup(stat->run.elapsed_ns + 1, interval_ns);
		if (display->nr_printed == stat->interval_count ||
		    display->error)
			return true;
	}
	return false;
}

static int measure(struct ibsstat *stat)
{
	u64 interval_ns = stat->interval_ns ?: LEDGER_SLICE_NS;
	u64 nr_slices = howmany(interval_ns, LEDGER_SLICE_NS);
	struct display *display = &stat->display;
	struct run *run = &stat->run;
	bool printed;
	int status;

	display->periodic = stat->interval_ns;
	display->out = stat->output ? fopen(stat->output, "ae") : stdout;
	if (!display->out)
		die("cannot write %s: %m", stat->output);

	run->tick_ns = interval_ns / nr_slices;
	run->started = started;
	if (run__open(run, &stat->evlist, &stat->host, &stat->target) ||
	    run__start(run))
		return run__exit(run);

	ledger__init(&stat->ledger, &stat->selection, &stat->evlist);
	printed = watch(stat, run->tick_ns * nr_slices);
	run__stop(run);
	if (!printed) {
		ledger__update(&stat->ledger);
		display__print(display, &stat->ledger, run->elapsed_ns);
	}
	evlist__warn(&stat->evlist);
	status = run__exit(run);

	/* A reader such as head(1) may leave when it has had enough. */
	if (!display->error || display->error == EPIPE)
		return status;
	message("cannot write the output: %s", strerror(display->error));
	return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	static struct ibsstat stat;
	int status;

	print_library_messages();
	ibsstat__parse_options(&stat, argc, argv);
	prepare(&stat);
	status = stat.explain ? explain(&stat) : measure(&stat);

	ledger__exit(&stat.ledger);
	evlist__exit(&stat.evlist);
	target__exit(&stat.target);
	selection__exit(&stat.selection);
	return status;
}
