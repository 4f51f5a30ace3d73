// SPDX-License-Identifier: GPL-2.0
/*
 * Adds up what was counted since the last printout. At a fixed frequency the
 * period differs between CPUs and over time, and long periods bring most of the
 * error. The kernel does not add up squared periods, so we take each CPU and
 * each short slice of time at its own mean period.
 */
#include <math.h>
#include <string.h>

#include "ibsstat.h"

static double mean_period(const struct counts *counts)
{
	return counts->kept ? (double)counts->count / (double)counts->kept :
			      NAN;
}

/* Of the samples that one event kept in a slice, whose @gains are given. */
static double slice_period(const struct interval_counts *totals,
			   const struct counts *gains, size_t index)
{
	const struct evsel *evsels = totals->evlist->evsels.at;
	const struct perf_event_attr *attr = &evsels[index].attr;
	ssize_t reference = selection__reference_evsel(totals->selection,
						       totals->evlist, index);
	double period = NAN;

	if (!evsels[index].words.sum)
		period = mean_period(&gains[index]);
	if (isnan(period) && reference >= 0)
		period = mean_period(gains[reference].kept ?
					     &gains[reference] :
					     &evsels[reference].total);
	return isnan(period) && !attr->freq ? (double)attr->sample_period :
					      period;
}

static void enter(struct entry *entry, const struct counts *gain, double period)
{
	counts__add(&entry->counts, gain);
	if (gain->squares)
		entry->variance += period * (double)gain->squares;
}

void interval_counts__init(struct interval_counts *totals,
			   const struct selection *selection,
			   const struct evlist *evlist)
{
	size_t nr_events = evlist->evsels.nr;

	totals->selection = selection;
	totals->evlist = evlist;
	totals->nr_rows = evlist->per_cpu ? evlist->cpus.nr : 1;
	totals->entries =
		zalloc(totals->nr_rows * nr_events * sizeof(*totals->entries));
	totals->previous =
		zalloc(evlist->cpus.nr * nr_events * sizeof(*totals->previous));
}

void interval_counts__update(struct interval_counts *totals)
{
	const struct evlist *evlist = totals->evlist;
	size_t nr_events = evlist->evsels.nr;
	struct counts *gains = zalloc(nr_events * sizeof(*gains));

	for (size_t cpu = 0; cpu < evlist->cpus.nr; cpu++) {
		struct entry *row =
			&totals->entries[evlist->per_cpu ? cpu * nr_events : 0];

		for (size_t i = 0; i < nr_events; i++)
			gains[i] = counts__take_gain(
				&totals->previous[cpu * nr_events + i],
				&evlist->evsels.at[i].counts[cpu]);
		for (size_t i = 0; i < nr_events; i++)
			enter(&row[i], &gains[i],
			      slice_period(totals, gains, i));
	}
	free(gains);
}

struct reading interval_counts__reading(const struct interval_counts *totals,
					size_t row)
{
	const struct evlist *evlist = totals->evlist;

	return (struct reading){
		.selection = totals->selection,
		.evlist = evlist,
		.entries = &totals->entries[row * evlist->evsels.nr],
		.cpu = evlist->per_cpu ? evlist->cpus.at[row].cpu : -1,
	};
}

void interval_counts__clear(struct interval_counts *totals)
{
	memset(totals->entries, 0,
	       totals->nr_rows * totals->evlist->evsels.nr *
		       sizeof(*totals->entries));
}

void interval_counts__exit(struct interval_counts *totals)
{
	free(totals->entries);
	free(totals->previous);
}
