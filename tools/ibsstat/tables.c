// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "tables.h"

#define HIT_RATE_SUFFIX "_hit_rate"

/* Less time lost than this is the skew of reading one event after another. */
#define ALWAYS_RUNNING 99.95

const struct aggregation_names aggregation_names[] = {
	[PER_CPU] = { .id = "cpu" },
	[PER_NODE] = { "node", "node", "cpus", "CPUs" },
	[PER_SOCKET] = { "socket", "socket", "cpus", "CPUs" },
	[PER_CACHE] = { "ccx", "CCX", "cpus", "CPUs" },
	[PER_THREAD] = { "tid", "tid", "comm", "command" },
	[PER_CGROUP] = { NULL, NULL, "cgroup", "cgroup" },
};

static struct table *add_table(const struct tables *tables,
			       struct document *doc, const char *key,
			       const char *kind)
{
	const struct aggregation_names *names =
		&aggregation_names[tables->totals->aggregation];
	struct table *table = document__add_table(doc, key, NULL, 0);

	table__column(table, "time", "time", COLUMN_OPTIONAL);
	table__column(table, "cpu", "CPU", COLUMN_OPTIONAL);
	if (names->id_heading)
		table__column(table, names->id, names->id_heading, 0);
	if (names->label)
		table__column(table, names->label, names->label_heading,
			      COLUMN_TRUNCATE);
	table__column(table, "kind", "", COLUMN_DATA_ONLY);
	table__column(table, "name", kind, 0);
	table__column(table, "count", "count", COLUMN_OPTIONAL);
	table__column(table, "low", "95% from", COLUMN_OPTIONAL);
	table__column(table, "high", "to", COLUMN_OPTIONAL);
	table__column(table, "value", "value", COLUMN_OPTIONAL);
	table__column(table, "unit", "", COLUMN_OPTIONAL);
	table__column(table, "samples", "samples", COLUMN_OPTIONAL);
	table__column(table, "seen", "", COLUMN_DATA_ONLY);
	table__column(table, "running_percent", "ran",
		      COLUMN_OPTIONAL | COLUMN_PERCENT);
	if (tables->totals->nr_runs > 1)
		table__column(table, "spread_percent", "+-", COLUMN_PERCENT);
	table__column(table, "filter", "filter",
		      COLUMN_OPTIONAL | COLUMN_TRUNCATE);
	table__column(table, "description", "",
		      COLUMN_OPTIONAL | COLUMN_TRUNCATE);
	return table;
}

void tables__init(struct tables *tables, struct document *doc, bool grid)
{
	tables->events = add_table(tables, doc, "events", "event");
	tables->metrics = add_table(tables, doc, "metrics", "metric");
	if (!grid)
		return;
	tables->sources = document__add_table(doc, "sources", NULL, 0);
	table__column(tables->sources, "source", "loads served by", 0);
	table__column(tables->sources, "share", "share", COLUMN_PERCENT);
	table__column(tables->sources, "latency", "mean cycles", 0);
	table__column(tables->sources, "cost", "share of miss latency",
		      COLUMN_PERCENT);
	table__column(tables->sources, "samples", "samples", 0);
}

static void add_whole(struct table *table, double number)
{
	if (!isfinite(number))
		table__number(table, NAN);
	else
		table__count(table,
			     number < 0x1p64 ? (u64)round(number) : UINT64_MAX);
}

static void start_row(const struct tables *tables, struct table *table,
		      const char *name)
{
	const struct aggregation_names *names =
		&aggregation_names[tables->totals->aggregation];

	if (isnan(tables->time))
		table__blank(table);
	else if (tables->for_people)
		table__textf(table, "%.3f", tables->time);
	else
		table__number(table, tables->time);
	if (tables->totals->aggregation != PER_CPU)
		table__blank(table);
	if (names->id)
		table__count(table, tables->row->id);
	if (names->label)
		table__text(table, tables->row->label);
	table__text(table, table == tables->events ? "event" : "metric");
	table__text(table, name);
}

static void add_basis(const struct tables *tables, struct table *table,
		      const struct figure *figure, bool sampled)
{
	if (sampled) {
		table__count(table, figure->samples);
		table__count(table, figure->seen);
	} else {
		table__blanks(table, 2);
	}
	if (tables->for_people && figure->running_percent >= ALWAYS_RUNNING)
		table__blank(table);
	else
		table__number(table, figure->running_percent);
	if (tables->totals->nr_runs > 1)
		table__number(table, figure->spread_percent);
}

static bool counts_time(const struct event_spec *spec)
{
	return !spec->ibs && spec->attr.type == PERF_TYPE_SOFTWARE &&
	       spec->attr.config <= PERF_COUNT_SW_TASK_CLOCK;
}

static void add_event(const struct tables *tables,
		      const struct reading *reading, size_t index)
{
	const struct event_spec *spec = &reading->selection->events.at[index];
	struct figure figure = reading__mean(reading, NULL, index);
	struct table *table = tables->events;

	start_row(tables, table, spec->name);
	/* A double would round a long run's count. */
	if (figure.value == (double)figure.count)
		table__count(table, figure.count);
	else
		add_whole(table, figure.value);
	if (spec->ibs) {
		add_whole(table, figure.interval.low);
		add_whole(table, figure.interval.high);
	} else {
		table__blanks(table, 2);
	}
	table__blank(table);
	table__text(table, counts_time(spec) ? "ns" : NULL);
	add_basis(tables, table, &figure, spec->ibs);
	table__text(table, spec->filter_text);
	table__blank(table);
}

static void add_metric(const struct tables *tables,
		       const struct reading *reading,
		       const struct metric *metric)
{
	struct figure figure = reading__mean(reading, metric, 0);
	struct table *table = tables->metrics;

	start_row(tables, table, metric->name);
	table__blank(table);
	table__number(table, figure.interval.low);
	table__number(table, figure.interval.high);
	table__number(table, figure.value);
	table__text(table, metric->unit);
	add_basis(tables, table, &figure, true);
	table__blank(table);
	table__text(table, metric->description);
}

/* The chosen metric whose name is @source's, with another suffix. */
static const struct metric *sibling(const struct selection *selection,
				    const struct metric *source,
				    const char *suffix)
{
	size_t len = strlen(source->name) - strlen(HIT_RATE_SUFFIX);

	array__for_each(chosen, &selection->metrics)
		if (!strncmp(chosen->metric.name, source->name, len) &&
		    !strcmp(chosen->metric.name + len, suffix))
			return &chosen->metric;
	return NULL;
}

static bool is_source(const struct metric *metric)
{
	return !strcmp(metric->group, "source");
}

static bool is_in_grid(const struct selection *selection,
		       const struct metric *metric)
{
	array__for_each(chosen, &selection->metrics) {
		const struct metric *source = &chosen->metric;

		if (is_source(source) &&
		    (metric == source ||
		     metric == sibling(selection, source, "_latency") ||
		     metric == sibling(selection, source, "_latency_share")))
			return true;
	}
	return false;
}

static void add_source(struct table *table, const struct reading *reading,
		       const struct metric *source)
{
	static const char *const suffixes[] = { "_latency", "_latency_share" };
	struct metric_events events;
	struct error error = {};
	u64 samples;

	metric__events(source, &events, &error);
	samples = reading__event(reading,
				 selection__counter_of(reading->selection,
						       events.at[0]))
			  .samples;
	if (!samples)
		return;

	table__textf(table, "%.*s",
		     (int)(strlen(source->name) - strlen(HIT_RATE_SUFFIX)),
		     source->name);
	table__number(table, reading__metric(reading, source).value);
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		const struct metric *metric =
			sibling(reading->selection, source, suffixes[i]);

		if (metric)
			table__number(table,
				      reading__metric(reading, metric).value);
		else
			table__blank(table);
	}
	table__count(table, samples);
}

void tables__add(struct tables *tables, const struct count_row *row)
{
	const struct reading whole = interval_counts__reading(tables->totals,
							      row),
			     *reading = &whole;
	const struct selection *selection = reading->selection;

	tables->row = row;
	if (!tables->for_people || !selection->overview)
		for (size_t i = 0; i < selection->nr_shown; i++)
			if (!selection__is_repeat(selection, i))
				add_event(tables, reading, i);

	array__for_each(chosen, &selection->metrics) {
		const struct metric *metric = &chosen->metric;

		if (!tables->sources || !is_in_grid(selection, metric))
			add_metric(tables, reading, metric);
		else if (is_source(metric))
			add_source(tables->sources, reading, metric);
	}
}
