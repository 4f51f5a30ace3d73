/* SPDX-License-Identifier: GPL-2.0 */
/* Metrics: arithmetic on the counts of events, and on other metrics. */
#ifndef TOOLS_EVENTS_METRICS_H
#define TOOLS_EVENTS_METRICS_H

#include <ibs/events.h>

#include "util/error.h"
#include "util/estimate.h"

#define METRIC_TEXT_MAX 4096
#define METRIC_NESTING_MAX 16
#define METRIC_EVENTS_MAX 32

struct metric {
	const char *name;
	const char *group;
	const char *unit; /* "%" (0 to 100), "cycles", ... */
	const char *expression;
	const char *description;

	/* Sums of events, if the value is @scale x @part / @whole; else NULL. */
	const char *part, *whole;
	double scale; /* 0 for a mean: @part then adds up a value of each of @whole */
};

/* Group by group. The table ends with a NULL name. */
extern const struct metric metrics[];

#define for_each_metric(item) \
	for (const struct metric *item = metrics; item->name; item++)

/* The events that a metric resolves to, each once. */
struct metric_events {
	const struct ibs_event *at[METRIC_EVENTS_MAX];
	size_t nr;
};

/* Returns 0 or -EINVAL, which no metric of the table does. */
int metric__events(const struct metric *metric, struct metric_events *events,
		   struct error *error);

/* An event that it needs and that @cpu does not support, or NULL. */
const struct ibs_event *metric__missing(const struct metric *metric,
					const struct ibs_cpu *cpu);

/* Names that event and gives the reason, or NULL. The caller frees it. */
char *metric__why_unsupported(const struct metric *metric,
			      const struct ibs_cpu *cpu);

/* Returns NAN for a count that is not known. */
typedef double (*metric_count_fn)(const struct ibs_event *event, void *context);

/* NAN if a count is, or after a division by zero. */
double metric__value(const struct metric *metric, metric_count_fn count,
		     void *context);

/* Its count is NAN if that is not known, and its period if that is not. */
typedef struct estimate (*metric_estimate_fn)(const struct ibs_event *event,
					      void *context);

/* The 95% interval. With @same_samples, all its events looked at the same interrupts. */
struct interval metric__interval(const struct metric *metric,
				 metric_estimate_fn estimate, void *context,
				 bool same_samples);

#endif
