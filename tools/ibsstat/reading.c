// SPDX-License-Identifier: GPL-2.0
/* From raw counts to the figures that are shown. */
#include <math.h>

#include "ibsstat.h"

/* Weighted by what each sample added. */
static double mean_period(const struct entry *entry)
{
	return entry->counts.squares ?
		       entry->power / (double)entry->counts.squares :
		       NAN;
}

static struct interval interval_of(const struct reading *reading, size_t index)
{
	const struct evsel *evsel = &reading->evlist->evsels.at[index];
	const struct entry *entry = &reading->entries[index];
	ssize_t ruler = selection__ruler_of(reading->selection, evsel->spec);
	struct estimate estimate = {
		.count = (double)entry->counts.count,
		.squares = (double)entry->counts.squares,
		.period = mean_period(entry),
	};

	/* Without a sample, nothing bounds the values that a sum may have missed. */
	if (!entry->counts.kept && !evsel->words.sum && ruler >= 0)
		estimate.period = mean_period(&reading->entries[ruler]);
	if (isnan(estimate.period))
		return (struct interval){ NAN, NAN };
	if (ruler >= 0)
		estimate.seen = (double)reading->entries[ruler].counts.count /
				estimate.period;
	return estimate__interval(&estimate);
}

struct figure reading__event(const struct reading *reading, size_t index)
{
	const struct evsel *evsel = &reading->evlist->evsels.at[index];
	const struct counts *counts = &reading->entries[index].counts;
	size_t watcher = evsel->use == EVSEL_TOTAL ? evsel->spec->leader :
						     index;
	struct figure figure = {
		.value = (double)counts->count,
		.samples = counts->kept,
		.seen = reading->entries[watcher].counts.seen,
		.running_percent = 100,
	};

	if (counts->running_ns < counts->enabled_ns)
		figure.running_percent *=
			(double)counts->running_ns / (double)counts->enabled_ns;
	if (evsel->spec->ibs)
		figure.interval = interval_of(reading, index);
	/* A counter that took turns is scaled up, as perf does. */
	else if (figure.running_percent > 0)
		figure.value *= 100 / figure.running_percent;

	if (figure.running_percent == 0)
		figure.value = NAN;
	return figure;
}

struct lookup {
	const struct reading *reading;
	struct figure figure;
};

static double count_of(const struct ibs_event *event, void *context)
{
	struct lookup *lookup = context;
	struct figure part = reading__event(
		lookup->reading,
		selection__counter_of(lookup->reading->selection, event));

	if (part.samples >= lookup->figure.samples)
		lookup->figure = part;
	return part.value;
}

struct figure reading__metric(const struct reading *reading,
			      const struct metric *metric)
{
	struct lookup lookup = { .reading = reading };
	double value = metric__value(metric, count_of, &lookup);

	lookup.figure.value = value;
	lookup.figure.interval = (struct interval){ NAN, NAN };
	return lookup.figure;
}
