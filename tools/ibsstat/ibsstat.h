/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBSSTAT_H
#define IBSSTAT_H

#include "cli/message.h"
#include "events/metrics.h"
#include "evlist/audit.h"
#include "evlist/run.h"
#include "perfdata/reader/order.h"
#include "util/estimate.h"

struct chosen_metric {
	struct metric metric;
	char *definition; /* holds the strings of a user's own metric */
	bool named; /* so it must not be left out */
};

/* What is counted. Starts zeroed. */
struct selection {
	/* The events of -e, then of the metrics, then the period references. */
	struct event_list events;
	size_t nr_asked, nr_shown;

	ARRAY_OF(struct chosen_metric) metrics;
	bool overview;
	bool only_user,
		only_kernel; /* for events with no modifier of their own */
};

/* Each of these exits with a message if something is wrong. */
void selection__add_metrics(struct selection *selection, const char *text);
/* Whether it needs IBS. Chooses the overview if nothing else was asked for. */
bool selection__close(struct selection *selection);
void selection__resolve(struct selection *selection,
			const struct hardware_filter_limits *limits);

/* The evsels come out in the order of selection.events. */
void selection__add_to(const struct selection *selection,
		       struct evlist *evlist);
/* Whether it is a metric's event that -e has put on show already. */
bool selection__is_repeat(const struct selection *selection, size_t index);
/* The index of the event that a metric's @event is counted by. */
size_t selection__counter_of(const struct selection *selection,
			     const struct ibs_event *event);
/* The index of the evsel that keeps every sample that evsel @index sees, or -1. */
ssize_t selection__reference_evsel(const struct selection *selection,
				   const struct evlist *evlist, size_t index);
void selection__exit(struct selection *selection);

struct count_entry {
	struct counts counts;
	double variance; /* the sum of (period x value) squared; NAN if not known */
};

enum aggregation {
	PER_RUN,
	PER_CPU,
	PER_NODE,
	PER_SOCKET,
	PER_CACHE,
	PER_THREAD,
	PER_CGROUP
};

/* The keys of a row's columns, and their headings. NULL where it has no such column. */
extern const struct aggregation_names {
	const char *id, *id_heading, *label, *label_heading;
} aggregation_names[];

/* The kernel counts by CPU. For these two we add up samples. */
static inline bool aggregation__needs_samples(enum aggregation aggregation)
{
	return aggregation == PER_THREAD || aggregation == PER_CGROUP;
}

/* One part of the target, such as a node or a thread. */
struct count_row {
	u64 id;
	char *label; /* its CPUs, its command or its path; or NULL */
	/* by run, then by evsel; this run's come first */
	struct count_entry *entries;
};

struct interval_counts {
	struct evlist_sink sink; /* first, for its callbacks */
	const struct selection *selection;
	const struct evlist *evlist;
	enum aggregation aggregation;
	size_t nr_runs;

	ARRAY_OF(struct count_row *) rows;
	struct pairmap rows_by_id;
	struct count_row **row_of_cpu; /* by index in evlist.cpus */
	struct counts *previous; /* by CPU, then by evsel */

	/* With aggregation__needs_samples(): */
	struct count_row whole; /* what the CPUs' rows would add up to */
	struct pairmap labels; /* that records have told, by id */
	/*
	 * task_records holds COMM, FORK and EXIT until they are in order of time,
	 * as a thread that moves leaves its records in several rings.
	 */
	struct order task_records;
	struct order_batch task_batch;
};

/* One row over some time. */
struct reading {
	const struct selection *selection;
	const struct evlist *evlist;
	const struct count_entry *entries;
	size_t nr_runs;
};

/* Call interval_counts__update() about this often, each time after evlist__read(). */
#define COUNTS_SLICE_NS (200 * NS_PER_MS)

/* Set totals.aggregation first. Becomes the sink of @evlist, if it needs samples. */
void interval_counts__init(struct interval_counts *totals,
			   const struct selection *selection,
			   struct evlist *evlist);
/* Once @evlist is open. */
void interval_counts__start(struct interval_counts *totals);
/* Makes the row if it is new. */
struct count_row *interval_counts__row(struct interval_counts *totals, u64 id);
void interval_counts__update(struct interval_counts *totals);
/* Puts the rows in the order of a printout. */
void interval_counts__settle(struct interval_counts *totals);
struct reading interval_counts__reading(const struct interval_counts *totals,
					const struct count_row *row);
void interval_counts__clear(struct interval_counts *totals);
void interval_counts__exit(struct interval_counts *totals);

/* task-rows.c */
void task_rows__init(struct interval_counts *totals);
void task_rows__settle(struct interval_counts *totals);

/*
 * repeat.c. Each earlier run saves its counts to one file, which the last
 * loads. False on failure.
 */
bool interval_counts__save(const struct interval_counts *totals, FILE *file);
bool interval_counts__load(struct interval_counts *totals, FILE *file,
			   size_t nr_runs);

/* NAN wherever a figure cannot be told. */
struct figure {
	double value;
	u64 count; /* exactly, if that is what @value is */
	struct interval interval;
	struct estimate estimate; /* of an IBS event */
	u64 mode; /* as in the evsel that it comes from */
	u64 samples, seen;
	double running_percent;
	double spread_percent; /* of several runs: the standard error of their mean, as perf shows it */
};

struct figure reading__event(const struct reading *reading, size_t index);
/*
 * figure.samples is that of the metric's commonest event, which bounds the
 * ratio's precision.
 */
struct figure reading__metric(const struct reading *reading,
			      const struct metric *metric);

/* The mean over the reading's runs: of @metric, or if that is NULL of event @index. */
struct figure reading__mean(const struct reading *reading,
			    const struct metric *metric, size_t index);

struct series {
	char *labels;
	double *counts; /* by event, since the start */
	const struct count_row *row; /* in the last interval, or NULL */
	u64 seen_ns;
};

/* Starts zeroed. */
struct prometheus {
	const char *path; /* NULL for none */

	ARRAY_OF(struct series) series; /* by labels */
};

/* Replaces the file. Returns 0 or an errno. */
int prometheus__write(struct prometheus *prometheus,
		      const struct interval_counts *totals, u64 elapsed_ns);
void prometheus__exit(struct prometheus *prometheus);

enum display_format { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON };

struct display {
	FILE *out;
	enum display_format format;
	bool periodic; /* -I */
	u64 nr_printed;
	int error; /* the errno of a failed write */
};

void display__print(struct display *display,
		    const struct interval_counts *totals, u64 elapsed_ns);

struct ibsstat {
	struct run run; /* first, for its callback */
	struct selection selection;
	struct host host;
	struct target target;
	struct evlist evlist;
	struct interval_counts totals;
	struct display display;
	const char *output;
	struct prometheus prometheus;
	u64 interval_ns, interval_count, repeat, log_fd;
	FILE *earlier_runs;
	bool is_earlier_run;
	bool explain, append;
};

/* Exits after --help, or with a message if the options are wrong. */
void ibsstat__parse_options(struct ibsstat *stat, int argc, char **argv);

#endif
