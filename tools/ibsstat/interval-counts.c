// SPDX-License-Identifier: GPL-2.0
/*
 * Adds up what was counted since the last printout. At a fixed frequency the
 * period differs between CPUs and over time, and long periods bring most of the
 * error. The kernel does not add up squared periods, so we take each CPU and
 * each short slice of time at its own mean period.
 */
#include <math.h>
#include <string.h>

#include "host/sysfs.h"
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

static void enter(struct count_entry *entry, const struct counts *gain,
		  double period)
{
	counts__add(&entry->counts, gain);
	if (gain->squares)
		entry->variance += period * (double)gain->squares;
}

void interval_counts__init(struct interval_counts *totals,
			   const struct selection *selection,
			   struct evlist *evlist)
{
	totals->selection = selection;
	totals->evlist = evlist;
	totals->nr_runs = 1;
	if (aggregation__needs_samples(totals->aggregation)) {
		task_rows__init(totals);
		evlist->sink = &totals->sink;
		evlist->shared = true;
	} else {
		evlist->per_cpu = totals->aggregation != PER_RUN;
	}
}

struct count_row *interval_counts__row(struct interval_counts *totals, u64 id)
{
	struct count_row *row = pairmap__get(&totals->rows_by_id, id, 0);

	if (row)
		return row;
	row = zalloc(sizeof(*row));
	row->id = id;
	row->entries =
		zalloc(totals->evlist->evsels.nr * sizeof(*row->entries));
	*array__push(&totals->rows) = row;
	return pairmap__set(&totals->rows_by_id, id, 0, row);
}

static struct count_row *row_of_group(struct interval_counts *totals, long id,
				      char *cpus)
{
	struct count_row *row = interval_counts__row(totals, id);

	free(row->label);
	row->label = cpus;
	return row;
}

static struct count_row *row_of_node(struct interval_counts *totals, int cpu)
{
	struct idlist nodes = {};
	long found = 0;

	sysfs__read_list(&nodes, SYSFS_NODES "/online");
	array__for_each(node, &nodes)
		if (sysfs__read_long(
			    -1, SYSFS_NODES "/node%d/cpu%d/topology/core_id",
			    *node, cpu) >= 0)
			found = *node;
	idlist__exit(&nodes);
	return row_of_group(totals, found,
			    sysfs__read(SYSFS_NODES "/node%ld/cpulist", found));
}

/* CCXs are numbered by their first CPU's place, as in a recording. */
static struct count_row *row_of_ccx(struct interval_counts *totals, int cpu)
{
	long first = sysfs__read_long(0, SYSFS_CCX_CACHE "/shared_cpu_list",
				      cpu),
	     id = 0;

	for (int other = 0; other < first; other++)
		id += sysfs__read_long(-1, SYSFS_CCX_CACHE "/shared_cpu_list",
				       other) == other;
	return row_of_group(totals, id,
			    sysfs__read(SYSFS_CCX_CACHE "/shared_cpu_list",
					cpu));
}

/* An offline CPU has no topology, so this is asked once the CPU has counted. */
static struct count_row *find_row(struct interval_counts *totals, int cpu)
{
	switch (totals->aggregation) {
	case PER_RUN:
		return interval_counts__row(totals, 0);
	case PER_CPU:
		return interval_counts__row(totals, cpu);
	case PER_NODE:
		return row_of_node(totals, cpu);
	case PER_SOCKET:
		return row_of_group(
			totals,
			sysfs__read_long(0,
					 SYSFS_CPUS
					 "/cpu%d/topology/physical_package_id",
					 cpu),
			sysfs__read(SYSFS_CPUS
				    "/cpu%d/topology/package_cpus_list",
				    cpu));
	case PER_CACHE:
		return row_of_ccx(totals, cpu);
	default:
		return &totals->whole;
	}
}

void interval_counts__start(struct interval_counts *totals)
{
	const struct evlist *evlist = totals->evlist;

	totals->whole.entries =
		zalloc(evlist->evsels.nr * sizeof(struct count_entry));
	totals->row_of_cpu = zalloc(evlist->cpus.nr * sizeof(void *));
	totals->previous = zalloc(evlist->cpus.nr * evlist->evsels.nr *
				  sizeof(*totals->previous));
}

void interval_counts__update(struct interval_counts *totals)
{
	const struct evlist *evlist = totals->evlist;
	size_t nr_events = evlist->evsels.nr;
	struct counts *gains = zalloc(nr_events * sizeof(*gains));

	for (size_t cpu = 0; cpu < evlist->cpus.nr; cpu++) {
		const struct evlist_cpu *state = &evlist->cpus.at[cpu];
		struct count_row **row = &totals->row_of_cpu[cpu];

		if (evlist->per_cpu && !state->was_online && !state->enabled_ns)
			continue;
		*row = *row ?: find_row(totals, state->cpu);
		for (size_t i = 0; i < nr_events; i++)
			gains[i] = counts__take_gain(
				&totals->previous[cpu * nr_events + i],
				&evlist->evsels.at[i].counts[cpu]);
		for (size_t i = 0; i < nr_events; i++)
			enter(&(*row)->entries[i], &gains[i],
			      slice_period(totals, gains, i));
	}
	free(gains);
}

static int compare_ids(const void *left, const void *right)
{
	const struct count_row *a = *(struct count_row *const *)left,
			       *b = *(struct count_row *const *)right;

	return (a->id > b->id) - (a->id < b->id);
}

void interval_counts__settle(struct interval_counts *totals)
{
	array__sort(&totals->rows, compare_ids);
	if (aggregation__needs_samples(totals->aggregation))
		task_rows__settle(totals);
}

struct reading interval_counts__reading(const struct interval_counts *totals,
					const struct count_row *row)
{
	return (struct reading){ totals->selection, totals->evlist,
				 row->entries, totals->nr_runs };
}

static void free_rows(struct interval_counts *totals)
{
	array__for_each(row, &totals->rows) {
		free((*row)->label);
		free((*row)->entries);
		free(*row);
	}
	totals->rows.nr = 0;
	pairmap__exit(&totals->rows_by_id);
}

void interval_counts__clear(struct interval_counts *totals)
{
	size_t size = totals->evlist->evsels.nr * sizeof(struct count_entry);

	if (aggregation__needs_samples(totals->aggregation))
		free_rows(totals);
	array__for_each(row, &totals->rows)
		memset((*row)->entries, 0, size);
	memset(totals->whole.entries, 0, size);
}

void interval_counts__exit(struct interval_counts *totals)
{
	free_rows(totals);
	pairmap__for_each(slot, &totals->labels)
		free(slot->value);
	pairmap__exit(&totals->labels);
	order__exit(&totals->task_records);
	free(totals->rows.at);
	free(totals->whole.entries);
	free(totals->row_of_cpu);
	free(totals->previous);
}
