// SPDX-License-Identifier: GPL-2.0
/* From raw counts to the figures that are shown. */
#include <math.h>
#include <sys/param.h>

#include "ibsstat.h"

/* Weighted by what each sample added. */
static double mean_period(const struct count_entry *entry)
{
	return entry->counts.squares ?
		       entry->variance / (double)entry->counts.squares :
		       NAN;
}

static struct estimate estimate_of(const struct reading *reading, size_t index)
{
	const struct evsel *evsel = &reading->evlist->evsels.at[index];
	const struct count_entry *entry = &reading->entries[index];
	ssize_t reference = selection__reference_evsel(reading->selection,
						       reading->evlist, index);
	struct estimate estimate = {
		.count = (double)entry->counts.count,
		.squares = (double)entry->counts.squares,
		.period = mean_period(entry),
	};

	/* Without a sample, nothing bounds the values that a sum may have missed. */
	if (!entry->counts.kept && !evsel->words.sum && reference >= 0)
		estimate.period = mean_period(&reading->entries[reference]);

	/* Turns make the number of interrupts vary too. */
	if (reference >= 0 && !evsel->mode)
		estimate.seen =
			(double)reading->entries[reference].counts.count /
			estimate.period;
	return estimate;
}

/* What we add up ourselves lacks the samples that were lost. */
static double missing_share(const struct reading *reading, size_t index)
{
	const struct counts *counts = &reading->entries[index].counts;
	double share = evlist__missing_share(reading->evlist);

	if (counts->lost &&
	    evsel__is_counted_by_us(&reading->evlist->evsels.at[index]))
		share += (double)counts->lost /
			 (double)MAX(counts->seen, counts->lost);
	return share;
}

static struct figure figure_of(const struct reading *reading, size_t index)
{
	const struct evsel *evsel = &reading->evlist->evsels.at[index];
	const struct counts *counts = &reading->entries[index].counts;
	size_t watcher = index;
	size_t leader = evsel->spec->leader;
	struct figure figure = {
		.value = (double)counts->count,
		.count = counts->count,
		.mode = evsel->mode,
		.samples = counts->kept,
		.running_percent = 100,
	};

	if (evsel->use == EVSEL_TOTAL)
		watcher = evsel->kind == EVSEL_TWIN ?
				  reading->evlist->evsels.at[leader].twin :
				  leader;
	figure.seen = reading->entries[watcher].counts.seen;
	if (counts->running_ns < counts->enabled_ns)
		figure.running_percent *=
			(double)counts->running_ns / (double)counts->enabled_ns;
	if (evsel->spec->ibs) {
		figure.estimate = estimate_of(reading, index);
		figure.interval =
			isnan(figure.estimate.period) ?
				(struct interval){ NAN, NAN } :
				interval__with_gap(
					estimate__interval(&figure.estimate),
					missing_share(reading, index));
	} else if (figure.running_percent > 0) {
		/* A counter that took turns is scaled up, as perf does. */
		figure.value *= 100 / figure.running_percent;
	}

	if (figure.running_percent == 0)
		figure.value = NAN;
	return figure;
}

struct figure reading__event(const struct reading *reading, size_t index)
{
	const struct evsel *evsel = &reading->evlist->evsels.at[index];
	struct figure figure = figure_of(reading, index), twin;

	if (!evsel->audit || evsel->audit->verdict == VERDICT_PASSED)
		return figure;

	twin = figure_of(reading, evsel->twin);
	if (evsel->audit->verdict == VERDICT_FAILED && evsel->equals_twin)
		return twin;
	if (evsel->audit->verdict == VERDICT_FAILED) {
		figure.value = NAN;
		figure.interval = (struct interval){ NAN, NAN };
	} else if (evsel->equals_twin) {
		figure.interval =
			interval__union(figure.interval, twin.interval);
	}
	return figure;
}

struct lookup {
	const struct reading *reading;
	struct figure figure;
	size_t nr_seen;
	bool mixes_modes;
};

static double count_of(const struct ibs_event *event, void *context)
{
	struct lookup *lookup = context;
	struct figure part = reading__event(
		lookup->reading,
		selection__counter_of(lookup->reading->selection, event));

	lookup->mixes_modes |= lookup->nr_seen++ &&
			       part.mode != lookup->figure.mode;
	if (part.samples >= lookup->figure.samples)
		lookup->figure = part;
	return part.value;
}

static struct estimate estimate_for_metric(const struct ibs_event *event,
					   void *context)
{
	const struct reading *reading = context;
	struct figure part = reading__event(
		reading, selection__counter_of(reading->selection, event));

	part.estimate.count = part.value;
	return part.estimate;
}

struct figure reading__metric(const struct reading *reading,
			      const struct metric *metric)
{
	struct lookup lookup = { .reading = reading };
	double value = metric__value(metric, count_of, &lookup);

	lookup.figure.value = value;
	lookup.figure.interval = metric__interval(metric, estimate_for_metric,
						  (void *)reading,
						  !lookup.mixes_modes);
	return lookup.figure;
}
