// SPDX-License-Identifier: GPL-2.0
/* Every event and metric that the recording can answer. */
#include <math.h>

#include "events/metrics.h"
#include "util/number.h"
#include "views/columns.h"
#include "views/views.h"

struct counter {
	const struct question *question;
	const struct ibs_event *event; /* NULL for one of -e, or as recorded */
	uint64_t samples, count;
	double squares; /* the sum of period x value x value */
	double variance; /* the sum of (period x value) squared */

	/* The same event, as the unfiltered source has it. */
	struct question unfiltered;
	uint64_t unfiltered_count;

	const struct meta_event *total; /* replaces the samples' figures */
};

struct counts {
	struct report *report;
	struct counter *at;
	size_t nr;
	const struct question *all[IBS_NR_UNITS];

	/* While a metric is worked out. */
	const struct counter *numerator;
};

static void add_table_event(struct counts *counts,
			    const struct ibs_event *event)
{
	struct counter *counter = &counts->at[counts->nr++];
	const struct question *all = counts->all[event->unit];
	char *name = event__name(event);

	counter->event = event;
	counter->question =
		selection__ask_event(&counts->report->selection, name);
	free(name);
	if (counter->question->whole && all->whole &&
	    all->source->stream->attr.sample_type & PERF_SAMPLE_RAW) {
		counter->unfiltered = *counter->question;
		counter->unfiltered.source = all->source;
	}
}

static void *counts__start(struct report *report)
{
	struct counts *counts = pool__new(&report->pool, struct counts);
	struct selection *selection = &report->selection;
	size_t nr = selection->events.nr;
	const struct ibs_event *event;

	for (event = ibs_events; event->name; event++)
		nr++;
	counts->report = report;
	counts->at = pool__alloc(&report->pool, nr * sizeof(*counts->at));
	array__for_each(question, &selection->events)
		counts->at[counts->nr++].question = *question;
	if (selection->has_event_option)
		return counts;

	counts->all[IBS_UNIT_OP] =
		selection__ask_event(selection, "ibs_op:ALL");
	counts->all[IBS_UNIT_FETCH] =
		selection__ask_event(selection, "ibs_fetch:ALL");
	for (event = ibs_events; event->name; event++)
		add_table_event(counts, event);
	return counts;
}

static void counts__add(void *state, struct hit *hit)
{
	struct counts *counts = state;

	array__for_each(counter, counts) {
		uint64_t count = question__count(counter->question, hit);

		counter->unfiltered_count +=
			question__count(&counter->unfiltered, hit);
		if (!count)
			continue;
		counter->samples++;
		counter->count += count;
		counter->variance += (double)count * (double)count;
		counter->squares +=
			(double)count * (double)count / (double)(hit->ops ?: 1);
	}
}

/* The mean period of a source, for an event that has no sample to show it. */
static double period_of(const struct counts *counts,
			const struct source *source)
{
	array__for_each(counter, counts)
		if (counter->question->source == source && counter->samples)
			return counter->variance / counter->squares;
	return source && source->stream->period ?
		       (double)source->stream->period :
		       NAN;
}

static struct interval interval_of(const struct counts *counts,
				   const struct counter *counter)
{
	struct estimate estimate = {
		.count = (double)counter->count,
		.squares = counter->squares,
		.period = counter->samples ?
				  counter->variance / counter->squares :
				  period_of(counts, counter->question->source),
	};

	if (isnan(estimate.period))
		return (struct interval){ NAN, NAN };
	return estimate__interval(&estimate);
}

/* The total of a sum at a frequency tells no period, and so no interval. */
static void take_total(struct counts *counts, struct counter *counter)
{
	const struct meta_event *total =
		selection__total(&counts->report->selection, counter->question);

	if (!total)
		return;
	counter->total = total;
	counter->samples = total->kept;
	counter->count = total->count;
	counter->squares = (double)(total->sum ? total->squares : total->count);
	counter->variance =
		counter->squares *
		(total->sum || !total->kept ?
			 (double)total->period :
			 (double)total->count / (double)total->kept);
}

static bool is_known(const struct counter *counter)
{
	return counter->total || counter->question->covered;
}

static void add_bound(struct table *table, double bound)
{
	if (bound >= 0 && bound < (double)UINT64_MAX)
		table__count(table, (uint64_t)(bound + 0.5));
	else
		table__number(table, NAN);
}

static void add_event_row(const struct counts *counts, struct table *table,
			  const struct counter *counter)
{
	const struct source *source = counter->question->source;
	struct interval interval = { NAN, NAN };

	table__text(table, counter->question->name);
	if (is_known(counter)) {
		table__count(table, counter->samples);
		table__count(table, counter->count);
		if (counter->variance > 0 || !counter->samples)
			interval = interval_of(counts, counter);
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
		table__text(table,
			    is_known(counter) ? source->stream->name : NULL);
		table__flag(table, source && source->bias);
	}
	/* A recorded event's name does not show its --filter. */
	table__text(table, counter->question->asks.whole || !source ?
				   NULL :
				   source->stream->filter);
}

/* A recorded event that is in the event table too gets that row alone. */
static bool is_listed_later(const struct counts *counts,
			    const struct counter *recorded)
{
	array__for_each(counter, counts)
		if (counter->event && is_known(counter) &&
		    counter->question->name == recorded->question->name)
			return true;
	return false;
}

static void add_events(const struct counts *counts, struct document *doc)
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
		const char *name = counter->question->name;

		if (counter->event ? is_known(counter) :
				     !is_listed_later(counts, counter))
			add_event_row(counts, table, counter);
		if (!counter->event && !is_known(counter))
			note_coverage(doc, counter->question, name,
				      pool__format(&counts->report->pool,
						   "-e %s", name));
	}
}

static const struct counter *find_counter(const struct counts *counts,
					  const struct ibs_event *event)
{
	const struct counter *counter = counts->at;

	while (counter->event != event)
		counter++;
	return counter;
}

static bool is_by_cycles(const struct counter *counter)
{
	return counter->total ? counter->total->cycles :
				counter->question->source->bias != BIAS_NONE;
}

static double count_for_metric(const struct ibs_event *event, void *state)
{
	const struct counts *counts = state;
	const struct counter *counter = find_counter(counts, event);
	const struct counter *numerator = counts->numerator;

	/* A part from thin samples could exceed a whole from dense ones. */
	if (!numerator->total && counter->unfiltered.source &&
	    numerator->question->source == counter->unfiltered.source)
		return (double)counter->unfiltered_count;
	return is_by_cycles(counter) == is_by_cycles(numerator) ?
		       (double)counter->count :
		       NAN;
}

/* All totals are taken at the full rate. */
static double density_of(const struct counter *counter)
{
	if (counter->total || !counter->question->source)
		return INFINITY;
	return counter->question->source->density;
}

/* What the events of a metric have in common. */
struct basis {
	bool known, one_rate;
	uint64_t fewest_samples; /* of the events that have any */
	const char *command; /* that records them all */
};

static struct basis find_basis(struct counts *counts,
			       const struct metric *metric)
{
	struct basis basis = { true, true, 0, "ibsrec -e " };
	struct metric_events events = {};
	struct error error = {};

	metric__events(metric, &events, &error);
	counts->numerator = find_counter(counts, events.at[0]);
	for (size_t i = 0; i < events.nr; i++) {
		const struct counter *it = find_counter(counts, events.at[i]);

		basis.known &= it->total || it->question->whole;
		basis.one_rate &= density_of(it) ==
				  density_of(counts->numerator);
		if (it->samples && (!basis.fewest_samples ||
				    it->samples < basis.fewest_samples))
			basis.fewest_samples = it->samples;
		basis.command = pool__format(&counts->report->pool, "%s%s%s",
					     basis.command, i ? "," : "",
					     it->question->name);
	}
	return basis;
}

static void add_metric_row(struct counts *counts, struct table *table,
			   const struct metric *metric, struct document *doc)
{
	struct basis basis = find_basis(counts, metric);
	double value = NAN;

	if (!is_known(counts->numerator))
		return;
	if (basis.known)
		value = metric__value(metric, count_for_metric, counts);
	else
		document__note(
			doc,
			"A metric is n/a where the recording, or --filter, leaves out part of what it divides by.");
	/* A thin denominator can, by chance, be no larger than a dense part of it. */
	if (*metric->unit == '%' &&
	    (value > 100 || (value == 100 && !basis.one_rate)))
		value = NAN;

	table__text(table, metric->name);
	table__number(table, value);
	table__text(table, metric->unit);
	table__count(table, value != 0 ? basis.fewest_samples : 0);
	table__text(table, basis.known ? NULL : basis.command);
}

static void add_metrics(struct counts *counts, struct document *doc)
{
	struct table *table = document__add_table(doc, "metrics", "Metrics", 0);

	table__column(table, "name", "Metric", 0);
	table__column(table, "value", "Value", 0);
	table__column(table, "unit", "Unit", 0);
	table__column(table, "samples", "Samples", 0);
	table__column(table, "record_with", "Record with", COLUMN_OPTIONAL);
	if (counts->report->selection.has_event_option)
		return;
	for_each_metric(metric)
		if (!metric__missing(metric, &counts->report->recording.cpu))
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

static void counts__finish(void *state, struct document *doc)
{
	struct counts *counts = state;

	array__for_each(counter, counts)
		take_total(counts, counter);
	add_events(counts, doc);
	add_metrics(counts, doc);
	add_cpus(&counts->report->recording.meta, doc);
	document__note(doc, "Intervals cover sampling error only.");
}

const struct view counts_view = {
	.name = "counts",
	.title = "Counts",
	.help = "every event and metric that the recording can answer",
	.start = counts__start,
	.add = counts__add,
	.finish = counts__finish,
};
