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

static u64 advance(u64 *previous, u64 now)
{
	u64 gain = now > *previous ? now - *previous : 0;

	*previous += gain;
	return gain;
}

static struct counts take_gain(struct counts *previous,
			       const struct counts *now)
{
	return (struct counts){
		.count = advance(&previous->count, now->count),
		.squares = advance(&previous->squares, now->squares),
		.seen = advance(&previous->seen, now->seen),
		.kept = advance(&previous->kept, now->kept),
		.enabled_ns = advance(&previous->enabled_ns, now->enabled_ns),
		.running_ns = advance(&previous->running_ns, now->running_ns),
	};
}

static double mean_period(const struct counts *counts)
{
	return counts->kept ? (double)counts->count / (double)counts->kept :
			      NAN;
}

/* Of the samples that one event kept in a slice, whose @gains are given. */
static double slice_period(const struct ledger *ledger,
			   const struct counts *gains, size_t index)
{
	const struct evsel *evsels = ledger->evlist->evsels.at;
	const struct perf_event_attr *attr = &evsels[index].attr;
	ssize_t ruler =
		selection__ruler_of(ledger->selection, evsels[index].spec);
	double period = NAN;

	if (!evsels[index].words.sum)
		period = mean_period(&gains[index]);
	if (isnan(period) && ruler >= 0)
		period = mean_period(gains[ruler].kept ? &gains[ruler] :
							 &evsels[ruler].total);
	return isnan(period) && !attr->freq ? (double)attr->sample_period :
					      period;
}

static void enter(struct entry *entry, const struct counts *gain, double period)
{
	counts__add(&entry->counts, gain);
	if (gain->squares)
		entry->power += period * (double)gain->squares;
}

void ledger__init(struct ledger *ledger, const struct selection *selection,
		  const struct evlist *evlist)
{
	size_t nr_events = evlist->evsels.nr;

	ledger->selection = selection;
	ledger->evlist = evlist;
	ledger->nr_rows = evlist->per_cpu ? evlist->cpus.nr : 1;
	ledger->entries =
		zalloc(ledger->nr_rows * nr_events * sizeof(*ledger->entries));
	ledger->previous =
		zalloc(evlist->cpus.nr * nr_events * sizeof(*ledger->previous));
}

void ledger__update(struct ledger *ledger)
{
	const struct evlist *evlist = ledger->evlist;
	size_t nr_events = evlist->evsels.nr;
	struct counts *gains = zalloc(nr_events * sizeof(*gains));

	for (size_t cpu = 0; cpu < evlist->cpus.nr; cpu++) {
		struct entry *row =
			&ledger->entries[evlist->per_cpu ? cpu * nr_events : 0];

		for (size_t i = 0; i < nr_events; i++)
			gains[i] = take_gain(
				&ledger->previous[cpu * nr_events + i],
				&evlist->evsels.at[i].counts[cpu]);
		for (size_t i = 0; i < nr_events; i++)
			enter(&row[i], &gains[i],
			      slice_period(ledger, gains, i));
	}
	free(gains);
}

struct reading ledger__reading(const struct ledger *ledger, size_t row)
{
	const struct evlist *evlist = ledger->evlist;

	return (struct reading){
		.selection = ledger->selection,
		.evlist = evlist,
		.entries = &ledger->entries[row * evlist->evsels.nr],
		.cpu = evlist->per_cpu ? evlist->cpus.at[row].cpu : -1,
	};
}

void ledger__clear(struct ledger *ledger)
{
	memset(ledger->entries, 0,
	       ledger->nr_rows * ledger->evlist->evsels.nr *
		       sizeof(*ledger->entries));
}

void ledger__exit(struct ledger *ledger)
{
	free(ledger->entries);
	free(ledger->previous);
}
