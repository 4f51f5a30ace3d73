// SPDX-License-Identifier: GPL-2.0
/* Every event and metric that the recording can answer. */
#include <math.h>

#include "analysis/query-sums.h"
#include "events/metrics.h"
#include "util/number.h"
#include "views/columns.h"
#include "views/view.h"

struct counter {
	const struct query *query;
	const struct ibs_event *event; /* NULL for one of -e, or as recorded */

	/* Indexes in counts_view.sums of the same query, on three recorded events. */
	size_t own;
	size_t beside_all; /* on the one that has all of the unit's samples */
	size_t on_twin; /* on the unfiltered twin of its own */

	/* Set for each rendering. */
	struct accumulator sum;
	const struct meta_event *total; /* replaces the samples' figures */
};

struct counts_view {
	struct view view;
	struct counter *at;
	size_t nr;
	const struct query *all[IBS_NR_UNITS];
	struct query_sums sums;

	/* While it is rendered. */
	const struct accumulator *totals; /* by index in @sums */
	const struct counter *numerator; /* of the metric in hand */
};

/* The index of a query that has no recorded event, and so stays 0. */
#define NO_SUM 0

static size_t add_sum(struct counts_view *counts, const struct query *query,
		      const struct recorded_event *recorded_event)
{
	struct query copy = *query;

	if (!recorded_event)
		return NO_SUM;
	copy.recorded_event = recorded_event;
	return query_sums__add_query(&counts->sums, &copy);
}

static struct counter *add_counter(struct counts_view *counts,
				   const struct query *query)
{
	const struct recorded_event *recorded_event = query->recorded_event;
	struct counter *counter = &counts->at[counts->nr++];

	counter->query = query;
	counter->own = add_sum(counts, query, recorded_event);
	counter->on_twin = add_sum(
		counts, query, recorded_event ? recorded_event->twin : NULL);
	return counter;
}

static void add_table_event(struct counts_view *counts,
			    const struct ibs_event *event)
{
	const struct query *all = counts->all[event->unit];
	char *name = event__name(event);
	struct counter *counter = add_counter(
		counts, query_set__get_event(counts->view.queries, name));

	free(name);
	counter->event = event;
	if (counter->query->has_denominator && all->has_denominator &&
	    all->recorded_event->desc->attr.sample_type & PERF_SAMPLE_RAW)
		counter->beside_all =
			add_sum(counts, counter->query, all->recorded_event);
}

static void counts__init(struct view *view)
{
	struct counts_view *counts = (struct counts_view *)view;
	struct query_set *queries = view->queries;
	size_t nr = queries->events.nr;
	const struct ibs_event *event;

	ibs_for_each_event(event)
		nr++;
	counts->at = pool__alloc(&view->pool, nr * sizeof(*counts->at));
	counts->sums.pool = &view->pool;
	view->consumer.needs_no_insns = true;
	query_sums__add_query(&counts->sums, &(struct query){});
	array__for_each(query, &queries->events)
		add_counter(counts, *query);
	if (queries->has_event_option)
		return;

	counts->all[IBS_UNIT_OP] = query_set__get_event(queries, "ibs_op:ALL");
	counts->all[IBS_UNIT_FETCH] =
		query_set__get_event(queries, "ibs_fetch:ALL");
	ibs_for_each_event(event)
		add_table_event(counts, event);
}

static void counts__add(struct sample_consumer *consumer,
			struct sample_ctx *ctx)
{
	query_sums__add_sample(&((struct counts_view *)consumer)->sums, ctx);
}

static void counts__exit(struct view *view)
{
	query_sums__exit(&((struct counts_view *)view)->sums);
}

/* The mean period of a recorded event, for a query that has no sample to show it. */
static double period_of(const struct counts_view *counts,
			const struct recorded_event *recorded_event)
{
	if (!recorded_event)
		return NAN;
	for (size_t i = 0; i < counts->sums.sums.nr; i++)
		if (counts->sums.sums.at[i].query.recorded_event ==
			    recorded_event &&
		    counts->totals[i].samples)
			return accumulator__period(&counts->totals[i]);
	return query_set__usual_period(counts->view.queries, recorded_event);
}

static struct interval
interval_from(const struct counts_view *counts, const struct accumulator *sum,
	      const struct recorded_event *recorded_event)
{
	struct estimate estimate =
		accumulator__estimate(sum, period_of(counts, recorded_event));

	if (!(estimate.period > 0))
		return (struct interval){ NAN, NAN };
	return estimate__interval(&estimate);
}

static struct interval interval_of(const struct counts_view *counts,
				   const struct counter *counter)
{
	const struct recorded_event *recorded_event =
		counter->query->recorded_event;
	const struct meta *meta = &counts->view.engine->recording.meta;
	struct interval interval =
		interval_from(counts, &counter->sum, recorded_event);

	if (counter->on_twin == NO_SUM || !counter->query->is_complete ||
	    (counter->total && !counter->total->audit) ||
	    meta__verdict(meta, recorded_event->desc->audit) == VERDICT_PASSED)
		return interval;
	return interval__union(interval,
			       interval_from(counts,
					     &counts->totals[counter->on_twin],
					     recorded_event->twin));
}

/* The total of a sum at a frequency tells no period, and so no interval. */
static void settle_counter(struct counts_view *counts, struct counter *counter)
{
	const struct meta_event *total =
		query_set__total(counts->view.queries, counter->query);

	counter->total = total;
	counter->sum = total ? (struct accumulator){} :
			       counts->totals[counter->own];
	if (total)
		accumulator__add_totals(
			&counter->sum, total->kept, total->count,
			total->sum ? total->squares : total->count,
			total->sum || !total->kept ?
				(double)total->period :
				(double)total->count / (double)total->kept);
}

static bool is_known(const struct counter *counter)
{
	return counter->total || counter->query->is_complete;
}

static void add_bound(struct table *table, double bound)
{
	if (bound >= 0 && bound < (double)UINT64_MAX)
		table__count(table, (uint64_t)(bound + 0.5));
	else
		table__number(table, NAN);
}

static void add_event_row(struct counts_view *counts, struct table *table,
			  const struct counter *counter)
{
	const struct recorded_event *recorded_event =
		counter->query->recorded_event;
	struct interval interval = { NAN, NAN };

	table__text(table, counter->query->name);
	if (is_known(counter)) {
		table__count(table, counter->sum.samples);
		table__count(table, counter->sum.count);
		interval = interval__with_gap(
			interval_of(counts, counter),
			recording__missing_share(&counts->view.engine->recording,
						 counter->total));
	} else {
		table__number(table, NAN);
		table__number(table, NAN);
	}
	add_bound(table, interval.low);
	add_bound(table, interval.high);
	if (counter->total) {
		table__text(table, "totals");
		table__flag(table, counter->total->cycles);
	} else {
		table__text(table, is_known(counter) ?
					   recorded_event->desc->name :
					   NULL);
		table__flag(table, recorded_event && recorded_event->bias);
	}
	/* A recorded event's name does not show its --filter. */
	table__text(table,
		    !query__is_as_recorded(counter->query) || !recorded_event ?
			    NULL :
			    recorded_event->desc->filter);
}

/* A recorded event that is in the event table too gets that row alone. */
static bool is_listed_later(struct counts_view *counts,
			    const struct counter *recorded)
{
	array__for_each(counter, counts)
		if (counter->event && is_known(counter) &&
		    counter->query->name == recorded->query->name)
			return true;
	return false;
}

static void add_events(struct counts_view *counts, struct document *doc)
{
	struct table *table = document__add_table(doc, "events", "Events", 0);

	table__column(table, "name", "Event", 0);
	table__column(table, "samples", "Samples", 0);
	table__column(table, "count", "Count", COLUMN_LARGE);
	table__column(table, "low", "95% from", COLUMN_LARGE);
	table__column(table, "high", "to", COLUMN_LARGE);
	table__column(table, "from", "Taken from", COLUMN_TRUNCATE);
	table__column(table, "biased", "Biased", COLUMN_DATA_ONLY);
	table__column(table, "filter", "Recorded with filter", COLUMN_OPTIONAL);

	array__for_each(counter, counts) {
		const char *name = counter->query->name;

		if (counter->event ? is_known(counter) :
				     !is_listed_later(counts, counter))
			add_event_row(counts, table, counter);
		if (!counter->event && !is_known(counter))
			note_coverage(doc, counter->query, name,
				      pool__format(&counts->view.scratch,
						   "-e %s", name));
	}
}

static const struct counter *find_counter(struct counts_view *counts,
					  const struct ibs_event *event)
{
	const struct counter *counter = counts->at;

	while (counter->event != event)
		counter++;
	return counter;
}

static bool is_by_cycles(const struct counter *counter)
{
	return counter->total ?
		       counter->total->cycles :
		       counter->query->recorded_event->bias != BIAS_NONE;
}

/* A part from thin samples could exceed a whole from dense ones. */
static bool is_taken_beside_all(const struct counts_view *counts,
				const struct counter *counter)
{
	const struct counter *numerator = counts->numerator;

	return !numerator->total && counter->beside_all != NO_SUM &&
	       numerator->query->recorded_event ==
		       counts->all[counter->event->unit]->recorded_event;
}

static struct estimate estimate_for_metric(const struct ibs_event *event,
					   void *state)
{
	struct counts_view *counts = state;
	const struct counter *counter = find_counter(counts, event);
	struct estimate estimate;

	if (is_taken_beside_all(counts, counter))
		return accumulator__estimate(
			&counts->totals[counter->beside_all], NAN);
	estimate = accumulator__estimate(
		&counter->sum,
		period_of(counts, counter->query->recorded_event));
	if (is_by_cycles(counter) != is_by_cycles(counts->numerator))
		estimate.count = NAN;
	return estimate;
}

static double count_for_metric(const struct ibs_event *event, void *state)
{
	return estimate_for_metric(event, state).count;
}

/* Totals are taken at the full rate, unless in short turns beside a filter. */
static double density_of(const struct counter *counter)
{
	if (counter->total && counter->total->short_turns)
		return 0;
	if (counter->total || !counter->query->recorded_event)
		return INFINITY;
	return counter->query->recorded_event->density;
}

/* What the events of a metric have in common. */
struct metric_inputs {
	bool known, one_rate, same_samples;
	uint64_t fewest_samples; /* of the events that have any */
	const char *command; /* that records them all */
};

static struct metric_inputs find_inputs(struct counts_view *counts,
					const struct metric *metric)
{
	struct metric_inputs inputs = { true, true, true, 0, "ibsrec -e " };
	struct metric_events events = {};
	struct error error = {};

	metric__events(metric, &events, &error);
	counts->numerator = find_counter(counts, events.at[0]);
	for (size_t i = 0; i < events.nr; i++) {
		const struct counter *it = find_counter(counts, events.at[i]);

		inputs.known &= it->total || it->query->has_denominator;
		inputs.one_rate &= density_of(it) ==
				   density_of(counts->numerator);
		inputs.same_samples &= is_taken_beside_all(counts, it) ||
				       density_of(it) ==
					       density_of(counts->numerator);
		if (it->sum.samples &&
		    (!inputs.fewest_samples ||
		     it->sum.samples < inputs.fewest_samples))
			inputs.fewest_samples = it->sum.samples;
		inputs.command = pool__format(&counts->view.scratch, "%s%s%s",
					      inputs.command, i ? "," : "",
					      it->query->name);
	}
	return inputs;
}

static void add_metric_row(struct counts_view *counts, struct table *table,
			   const struct metric *metric, struct document *doc)
{
	struct metric_inputs inputs = find_inputs(counts, metric);
	struct interval interval = { NAN, NAN };
	double value = NAN;

	if (!is_known(counts->numerator))
		return;
	if (inputs.known)
		value = metric__value(metric, count_for_metric, counts);
	else
		document__note(
			doc,
			"A metric is n/a where the recording, or --filter, leaves out part of what it divides by.");
	/* A thin denominator can, by chance, be no larger than a dense part of it. */
	if (*metric->unit == '%' &&
	    (value > 100 || (value == 100 && !inputs.one_rate)))
		value = NAN;

	if (!isnan(value))
		interval = metric__interval(metric, estimate_for_metric, counts,
					    inputs.same_samples);

	table__text(table, metric->name);
	table__number(table, value);
	table__text(table, metric->unit);
	table__count(table, value != 0 ? inputs.fewest_samples : 0);
	table__text(table, inputs.known ? NULL : inputs.command);
	table__number(table, interval.low);
	table__number(table, interval.high);
}

static void add_metrics(struct counts_view *counts, struct document *doc)
{
	struct table *table = document__add_table(doc, "metrics", "Metrics", 0);

	table__column(table, "name", "Metric", 0);
	table__column(table, "value", "Value", 0);
	table__column(table, "unit", "Unit", 0);
	table__column(table, "samples", "Samples", 0);
	table__column(table, "record_with", "Record with", COLUMN_OPTIONAL);
	table__column(table, "low", "95% from", 0);
	table__column(table, "high", "to", 0);
	if (counts->view.queries->has_event_option)
		return;
	for_each_metric(metric)
		if (!metric__missing(metric,
				     &counts->view.engine->recording.cpu))
			add_metric_row(counts, table, metric, doc);
}

static void add_cpus(const struct meta *meta, struct document *doc)
{
	struct table *table = document__add_table(
		doc, "cpus", "CPUs that lost records, or waited for the unit",
		0);

	table__column(table, "cpu", "CPU", 0);
	table__column(table, "lost_records", "Lost records", 0);
	table__column(table, "waiting_ms", "Waited, ms", 0);
	table__column(table, "waiting_share", "Of the time", COLUMN_PERCENT);
	for (size_t i = 0; i < meta->nr_cpus; i++) {
		const struct meta_cpu *cpu = &meta->cpus[i];

		if (!cpu->lost_records && !cpu->waiting_ns)
			continue;
		table__count(table, cpu->cpu);
		table__count(table, cpu->lost_records);
		table__number(table, (double)cpu->waiting_ns / NS_PER_MS);
		add_share_cell(table, cpu->waiting_ns, cpu->enabled_ns, true);
	}
}

static void counts__render(struct view *view, struct document *doc)
{
	struct counts_view *counts = (struct counts_view *)view;
	struct accumulator *totals = pool__alloc(
		&view->scratch, counts->sums.sums.nr * sizeof(*totals));

	query_sums__read(&counts->sums, totals);
	counts->totals = totals;
	array__for_each(counter, counts)
		settle_counter(counts, counter);
	add_events(counts, doc);
	add_metrics(counts, doc);
	add_cpus(&counts->view.engine->recording.meta, doc);
	document__note(doc, "Intervals cover sampling error only.");
}

const struct view_type counts_view = {
	.name = "counts",
	.title = "Counts",
	.help = "every event and metric that the recording can answer",
	.size = sizeof(struct counts_view),
	.init = counts__init,
	.exit = counts__exit,
	.add = counts__add,
	.render = counts__render,
};
