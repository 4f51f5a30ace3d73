/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBSSTAT_H
#define IBSSTAT_H

#include "cli/message.h"
#include "events/metrics.h"
#include "evlist/audit.h"
#include "evlist/run.h"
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
/* The index of the event that a metric's @event is counted by. */
size_t selection__counter_of(const struct selection *selection,
			     const struct ibs_event *event);
/* The index of the evsel that keeps every sample that evsel @index sees, or -1. */
ssize_t selection__reference_evsel(const struct selection *selection,
				   const struct evlist *evlist, size_t index);
void selection__exit(struct selection *selection);

struct entry {
	struct counts counts;
	double variance; /* the sum of (period x value) squared; NAN if not known */
};

/* One CPU, or all, over some time: an entry for each event. */
struct reading {
	const struct selection *selection;
	const struct evlist *evlist;
	const struct entry *entries;
	int cpu; /* -1 for the sum over CPUs */
};

struct interval_counts {
	const struct selection *selection;
	const struct evlist *evlist;
	size_t nr_rows;
	struct entry *entries; /* by row, then by event */
	struct counts *previous; /* by CPU, then by event */
};

/* Call interval_counts__update() about this often, each time after evlist__read(). */
#define COUNTS_SLICE_NS (200 * NS_PER_MS)

/* @evlist must be open. */
void interval_counts__init(struct interval_counts *totals,
			   const struct selection *selection,
			   const struct evlist *evlist);
void interval_counts__update(struct interval_counts *totals);
struct reading interval_counts__reading(const struct interval_counts *totals,
					size_t row);
void interval_counts__clear(struct interval_counts *totals);
void interval_counts__exit(struct interval_counts *totals);

/* NAN wherever a figure cannot be told. */
struct figure {
	double value;
	u64 count; /* exactly, if that is what @value is */
	struct interval interval;
	struct estimate estimate; /* of an IBS event */
	u64 mode; /* as in the evsel that it comes from */
	u64 samples, seen;
	double running_percent;
};

struct figure reading__event(const struct reading *reading, size_t index);
/*
 * figure.samples is that of the metric's commonest event, which bounds the
 * ratio's precision.
 */
struct figure reading__metric(const struct reading *reading,
			      const struct metric *metric);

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
	u64 interval_ns, interval_count;
	bool explain, append;
};

/* Exits after --help, or with a message if the options are wrong. */
void ibsstat__parse_options(struct ibsstat *stat, int argc, char **argv);

#endif
