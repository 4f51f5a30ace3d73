// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ibsstat.h"

#define INHERITED_FDS_MAX 256

static void prepare(struct ibsstat *stat)
{
	struct hardware_filter_limits limits;
	struct error error = {};

	host__probe(&stat->host);
	if (selection__close(&stat->selection) &&
	    evlist__choose_backend(&stat->evlist, &stat->host, &error))
		die("%s", error.message);
	limits = evlist__filter_limits(&stat->evlist, &stat->host.cpu,
				       &stat->host, &stat->target);
	selection__resolve(&stat->selection, &limits);
	selection__add_to(&stat->selection, &stat->evlist);
}

static int explain(struct ibsstat *stat)
{
	struct event_list shown = stat->selection.events;

	shown.nr = stat->selection.nr_shown;
	event_list__explain(&shown, stat->evlist.backend != BACKEND_KERNEL,
			    stdout);
	return finish_output(stdout, EXIT_SUCCESS);
}

/* Whether the shell opened that file for us too, as with -o /dev/stderr 2>>log. */
static bool is_inherited(FILE *out)
{
	struct stat ours, other;

	for (int fd = STDOUT_FILENO;
	     fd < INHERITED_FDS_MAX && !fstat(fileno(out), &ours); fd++)
		if (!(fcntl(fd, F_GETFD) & FD_CLOEXEC) && !fstat(fd, &other) &&
		    ours.st_dev == other.st_dev && ours.st_ino == other.st_ino)
			return true;
	return false;
}

/* Only now is an older result given up. A pipe or a device cannot be cut. */
static int started(struct run *run, struct error *error)
{
	const struct ibsstat *stat = (const struct ibsstat *)run;

	if (stat->output && !stat->append && !is_inherited(stat->display.out) &&
	    ftruncate(fileno(stat->display.out), 0) && errno != EINVAL)
		return error__set(error, -EIO, "cannot empty %s: %m",
				  stat->output);
	return 0;
}

/* Returns whether all that was wanted has been printed. */
static bool watch(struct ibsstat *stat, u64 interval_ns)
{
	struct display *display = &stat->display;
	u64 due = interval_ns;

	while (run__wait(&stat->run)) {
		evlist__read(&stat->evlist);
		interval_counts__update(&stat->totals);
		if (!display->periodic || stat->run.elapsed_ns < due)
			continue;

		display__print(display, &stat->totals, stat->run.elapsed_ns);
		interval_counts__clear(&stat->totals);
		due = roundup(stat->run.elapsed_ns + 1, interval_ns);
		if (display->nr_printed == stat->interval_count ||
		    display->error)
			return true;
	}
	return false;
}

static int measure(struct ibsstat *stat)
{
	u64 interval_ns = stat->interval_ns ?: COUNTS_SLICE_NS;
	u64 nr_slices = howmany(interval_ns, COUNTS_SLICE_NS);
	struct display *display = &stat->display;
	struct run *run = &stat->run;
	struct error error = {};
	bool printed;
	int status;

	if (stat->output && is_recording(stat->output))
		die("%s is a recording; give -o another name", stat->output);
	display->periodic = stat->interval_ns;
	display->out = stat->output ? fopen(stat->output, "ae") : stdout;
	if (!display->out)
		die("cannot write %s: %m", stat->output);

	run->tick_ns = interval_ns / nr_slices;
	run->started = started;
	if (run__open(run, &stat->evlist, &stat->host, &stat->target, &error) ||
	    run__start(run, &error)) {
		error__print(&error);
		error__exit(&error);
		return run__exit(run);
	}

	interval_counts__init(&stat->totals, &stat->selection, &stat->evlist);
	printed = watch(stat, run->tick_ns * nr_slices);
	run__stop(run);
	if (!printed) {
		interval_counts__update(&stat->totals);
		display__print(display, &stat->totals, run->elapsed_ns);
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

	interval_counts__exit(&stat.totals);
	evlist__exit(&stat.evlist);
	target__exit(&stat.target);
	selection__exit(&stat.selection);
	return status;
}
