// SPDX-License-Identifier: GPL-2.0
/* A row for each thread or cgroup, from the samples of every event. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "host/sysfs.h"
#include "ibsstat.h"
#include "perfdata/format.h"

static void set_label(struct interval_counts *totals, u64 id, const char *label)
{
	char *old = pairmap__get(&totals->labels, id, 0);
	struct count_row *row = pairmap__get(&totals->rows_by_id, id, 0);

	if (label)
		pairmap__set(&totals->labels, id, 0, must(strdup(label)));
	else if (old)
		pairmap__remove(&totals->labels, id, 0);
	if (row && (label || old)) {
		free(row->label);
		row->label = must(strdup(label ?: old));
	}
	free(old);
}

static void take_sample(struct evlist_sink *sink, const struct evsel *evsel,
			const struct perf_event_header *record)
{
	struct interval_counts *totals = (struct interval_counts *)sink;
	const struct perf_event_attr attr = evsel__attr(evsel);
	struct count_row *row;
	struct count_entry *entry;
	struct sample sample;
	const char *label;

	if (sample__parse(&sample, &attr, record) ||
	    sample.pid == (u32)totals->evlist->own_pid)
		return;
	row = interval_counts__row(totals, totals->aggregation == PER_THREAD ?
						   sample.tid :
						   sample.cgroup);
	label = row->label ? NULL : pairmap__get(&totals->labels, row->id, 0);
	if (label)
		row->label = must(strdup(label));
	else if (!row->label && totals->aggregation == PER_THREAD)
		row->label =
			(sample.tid ? sysfs__read("/proc/%u/comm", sample.tid) : NULL) ?:
				strfmt("%s",
				       sample.tid ? "[unknown]" : "swapper");

	entry = &row->entries[evsel - totals->evlist->evsels.at];
	entry->counts.kept++;
	entry->counts.count += sample.period;
	entry->counts.squares +=
		sample.period * evsel__value(evsel, totals->evlist, &sample);
	entry->variance += (double)sample.period * (double)sample.period;
}

static void take_other(struct evlist_sink *sink, u64 id __attribute__((unused)),
		       const struct perf_event_header *record)
{
	struct interval_counts *totals = (struct interval_counts *)sink;
	const struct perf_record_cgroup *cgroup = (const void *)record;

	if (totals->aggregation == PER_CGROUP &&
	    record->type == PERF_RECORD_CGROUP)
		set_label(totals, cgroup->id, cgroup->path);
	if (totals->aggregation == PER_THREAD &&
	    (record->type == PERF_RECORD_COMM ||
	     record->type == PERF_RECORD_FORK ||
	     record->type == PERF_RECORD_EXIT))
		order__push(&totals->task_records, record,
			    record__tail(record)->time, 0, NULL);
}

static void apply_oldest_task_record(struct interval_counts *totals)
{
	struct order_batch *batch = &totals->task_batch;
	const struct perf_event_header *record =
		&order__pop(&totals->task_records, batch)->record;
	const struct perf_record_task *task = (const void *)record;
	const struct perf_record_comm *comm = (const void *)record;

	if (record->type == PERF_RECORD_COMM)
		set_label(totals, comm->tid, comm->comm);
	else if (record->type == PERF_RECORD_FORK)
		set_label(totals, task->tid,
			  pairmap__get(&totals->labels, task->ptid, 0));
	else
		set_label(totals, task->tid, NULL);
	order__reuse(&totals->task_records, batch);
}

static bool end_round(struct evlist_sink *sink)
{
	struct interval_counts *totals = (struct interval_counts *)sink;

	order__end_round(&totals->task_records);
	while (order__is_ready(&totals->task_records))
		apply_oldest_task_record(totals);
	return true;
}

void task_rows__init(struct interval_counts *totals)
{
	totals->sink = (struct evlist_sink){ .sample = take_sample,
					     .other = take_other,
					     .round = end_round };
}

/* The kernel tells times and losses only for the whole, so each row gets its share. */
static void complete_entry(const struct interval_counts *totals,
			   struct count_row *row, size_t index)
{
	ssize_t reference = selection__reference_evsel(totals->selection,
						       totals->evlist, index);
	const struct counts *whole = &totals->whole.entries[index].counts;
	struct counts *counts = &row->entries[index].counts;

	counts->seen = row->entries[reference >= 0 ? (size_t)reference : index]
			       .counts.kept;
	counts->lost = (u64)ceil((double)whole->lost * (double)counts->seen /
				 (double)MAX(whole->seen - whole->lost, 1));
	counts->seen += counts->lost;
	counts->enabled_ns = whole->enabled_ns;
	counts->running_ns = whole->running_ns;
}

static int compare_samples(const void *left, const void *right)
{
	const struct count_row *a = *(struct count_row *const *)left,
			       *b = *(struct count_row *const *)right;
	u64 first = a->entries->counts.seen, second = b->entries->counts.seen;

	return first != second ? (first < second) - (first > second) :
				 (a->id > b->id) - (a->id < b->id);
}

void task_rows__settle(struct interval_counts *totals)
{
	while (totals->task_records.runs.nr)
		apply_oldest_task_record(totals);
	array__for_each(row, &totals->rows) {
		(*row)->label = (*row)->label ?:
					strfmt("[cgroup %llu]", (*row)->id);
		for (size_t i = 0; i < totals->evlist->evsels.nr; i++)
			if (totals->evlist->evsels.at[i].kind != EVSEL_AUDIT)
				complete_entry(totals, *row, i);
	}
	array__sort(&totals->rows, compare_samples);
}
