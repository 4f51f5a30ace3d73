// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ibsstat.h"
#include "recorder/synth.h"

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
	interval_counts__init(&stat->totals, &stat->selection, &stat->evlist);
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

	if (stat->output && !stat->append && !stat->is_earlier_run &&
	    !is_inherited(stat->display.out) &&
	    ftruncate(fileno(stat->display.out), 0) && errno != EINVAL)
		return error__set(error, -EIO, "cannot empty %s: %m",
				  stat->output);
	return 0;
}

static void print(struct ibsstat *stat)
{
	struct display *display = &stat->display;

	interval_counts__settle(&stat->totals);
	if (stat->is_earlier_run) {
		display->error = interval_counts__save(&stat->totals,
						       stat->earlier_runs) ?
					 0 :
					 errno;
	} else if (stat->prometheus.path) {
		display->error = prometheus__write(
			&stat->prometheus, &stat->totals, stat->run.elapsed_ns);
		display->nr_printed++;
	} else {
		if (stat->earlier_runs &&
		    !interval_counts__load(&stat->totals, stat->earlier_runs,
					   stat->repeat))
			message("the runs had different CPUs or events, so these are the counts of the last alone");
		display__print(display, &stat->totals, stat->run.elapsed_ns);
	}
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

		print(stat);
		interval_counts__clear(&stat->totals);
		due = roundup(stat->run.elapsed_ns + 1, interval_ns);
		if (display->nr_printed == stat->interval_count ||
		    display->error)
			return true;
	}
	return false;
}

static void open_output(struct ibsstat *stat)
{
	const char *path = stat->output ?: stat->prometheus.path;
	struct display *display = &stat->display;
	struct stat st;

	if (path && is_recording(path))
		die("%s is a recording; name another file to write", path);
	if (stat->prometheus.path && !lstat(path, &st) && !S_ISREG(st.st_mode))
		die("%s is no plain file, and --prometheus would replace it; name one such as DIR/ibs.prom",
		    path);
	display->periodic = stat->interval_ns;
	display->out = stat->output ? fopen(stat->output, "ae") :
		       stat->log_fd ? fdopen((int)stat->log_fd, "w") :
				      stdout;
	if (!display->out && stat->log_fd)
		die("--log-fd %llu: %m; have the shell open it, as with %llu>FILE",
		    stat->log_fd, stat->log_fd);
	if (!display->out)
		die("cannot write %s: %m", stat->output);
	/* A program reads CSV and JSON, and would choke on the workload's words. */
	stat->run.workload.stdout_to_stderr = display->out == stdout &&
					      display->format != FORMAT_TEXT;
}

static int start(struct ibsstat *stat, struct error *error)
{
	if (run__open(&stat->run, &stat->evlist, &stat->host, &stat->target,
		      error))
		return error->code;
	interval_counts__start(&stat->totals);
	if (stat->totals.aggregation == PER_CGROUP &&
	    !stat->evlist.tracker.cgroup)
		return error__set(
			error, -EOPNOTSUPP,
			"--per-cgroup needs Linux 5.7, and a mounted cgroup file system");
	if (stat->totals.aggregation == PER_CGROUP)
		synth__cgroups(&stat->evlist);
	return run__start(&stat->run, error);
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

	run->tick_ns = interval_ns / nr_slices;
	run->started = started;
	if (start(stat, &error)) {
		error__print(&error);
		error__exit(&error);
		return run__exit(run);
	}

	printed = watch(stat, run->tick_ns * nr_slices);
	run__stop(run);
	if (!printed) {
		interval_counts__update(&stat->totals);
		print(stat);
	}
	evlist__warn(&stat->evlist);
	status = run__exit(run);

	/* A reader such as head(1) may leave when it has had enough. */
	if (!display->error || display->error == EPIPE)
		return status;
	message("cannot write %s: %s", stat->prometheus.path ?: "the output",
		strerror(display->error));
	return EXIT_FAILURE;
}

/* Returns in a child for each earlier run, and then for the last one. */
static void fork_earlier_runs(struct ibsstat *stat)
{
	stat->earlier_runs = fdopen(memfd_create("runs", MFD_CLOEXEC), "w+");
	if (!stat->earlier_runs)
		die("cannot keep the counts of the runs: %m");
	for (u64 run = 1; run < stat->repeat; run++) {
		off_t saved = lseek(fileno(stat->earlier_runs), 0, SEEK_END);
		pid_t child = fork();
		int status;

		stat->is_earlier_run = !child;
		if (!child)
			return;
		if (child < 0 || waitpid(child, &status, 0) < 0)
			die("cannot start run %llu: %m", run);
		if (lseek(fileno(stat->earlier_runs), 0, SEEK_END) == saved)
			exit(WIFEXITED(status) && WEXITSTATUS(status) ?
				     WEXITSTATUS(status) :
				     EXIT_FAILURE);
	}
}

int main(int argc, char **argv)
{
	static struct ibsstat stat;
	int status;

	print_library_messages();
	ibsstat__parse_options(&stat, argc, argv);
	prepare(&stat);
	if (!stat.explain)
		open_output(&stat);
	if (!stat.explain && stat.repeat > 1)
		fork_earlier_runs(&stat);
	status = stat.explain ? explain(&stat) : measure(&stat);

	interval_counts__exit(&stat.totals);
	prometheus__exit(&stat.prometheus);
	evlist__exit(&stat.evlist);
	target__exit(&stat.target);
	selection__exit(&stat.selection);
	return status;
}
