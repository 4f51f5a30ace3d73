// SPDX-License-Identifier: GPL-2.0
/* One screen: what was recorded, where it fell, and what cost the most. */
#include <inttypes.h>
#include <sys/param.h>

#include "util/number.h"
#include "views/columns.h"
#include "views/views.h"

#define FUNCTION_ROWS 10 /* shared among the events */
#define FUNCTIONS_MIN 2
#define FINDINGS_MAX 5
#define FINDING_SAMPLES_MIN 5
#define FINDING_PART_MIN 100 /* a hundredth of the largest */

struct summary {
	struct report *report;
	struct node *functions; /* a cost for each event */
};

static void *summary__start(struct report *report)
{
	struct summary *summary = pool__new(&report->pool, struct summary);

	summary->report = report;
	summary->functions =
		forest__plant(&report->forest, report->selection.events.nr);
	return summary;
}

static void summary__add(void *state, struct hit *hit)
{
	struct summary *summary = state;
	struct report *report = summary->report;

	for (size_t i = 0; i < report->selection.events.nr; i++) {
		uint64_t count =
			question__count(report->selection.events.at[i], hit);

		if (!count)
			continue;
		cost__add(&summary->functions->costs[i], count, 0);
		forest__add(&report->forest, summary->functions,
			    (uintptr_t)hit__location(hit)->symbol, i, count, 0);
	}
}

static void add_fact(struct table *table, const char *key, const char *heading,
		     const char *text)
{
	table__column(table, key, heading, COLUMN_OPTIONAL);
	table__text(table, text);
}

static void add_recording(struct report *report, struct document *doc)
{
	struct table *table =
		document__add_table(doc, "recording", NULL, TABLE_RECORD);
	const struct recording *recording = &report->recording;
	const struct origin *origin = &recording->origin;
	uint64_t duration = recording->meta.run.duration_ns ?:
				    report->last_time - MIN(report->first_time,
							    report->last_time);

	add_fact(table, "command", "Command", origin->command);
	add_fact(table, "host", "Host",
		 origin->name ?
			 pool__format(&report->pool, "%s, Linux %s",
				      origin->name,
				      origin->release ?: "of unknown version") :
			 NULL);
	add_fact(table, "cpu", "CPU",
		 pool__format(
			 &report->pool,
			 "%s (family %xh, model %02xh), %u CPUs in %zu node%s",
			 origin->cpu_name ?: "Unnamed", recording->cpu.family,
			 recording->cpu.model, origin->nr_cpus,
			 origin->nodes.nr, origin->nodes.nr == 1 ? "" : "s"));
	table__column(table, "seconds", "Seconds", 0);
	table__number(table, (double)duration / NS_PER_SECOND);
	table__column(table, "samples", "Samples", COLUMN_DATA_ONLY);
	table__count(table, report->nr_ibs_samples);
}

static void add_functions(const struct summary *summary, struct document *doc)
{
	struct table *table =
		document__add_table(doc, "functions", "Top functions", 0);
	struct report *report = summary->report;
	size_t nr_events = report->selection.events.nr;

	table__column(table, "event", "Event", COLUMN_TRUNCATE);
	table__column(table, "share", "Share", COLUMN_PERCENT | COLUMN_BAR);
	table__column(table, "samples", "Samples", 0);
	table__column(table, "symbol", "Function", COLUMN_TRUNCATE);
	table__column(table, "dso", "Binary", COLUMN_TRUNCATE);
	for (size_t i = 0; i < nr_events; i++) {
		const struct question *event = report->selection.events.at[i];
		struct ranking top = forest__rank(
			&report->forest, summary->functions, 1, i,
			MAX(FUNCTION_ROWS / nr_events, FUNCTIONS_MIN));

		array__for_each(node, &top) {
			const struct cost *cost = &(*node)->costs[i];
			struct symbol *symbol = (*node)->key.pointer;

			if (!cost->samples)
				break;
			table__text(table, event->name);
			add_share_cell(table, cost->count,
				       summary->functions->costs[i].count,
				       event->covered);
			table__count(table, cost->samples);
			table__text(table, symbol__name(symbol));
			table__text(table, symbol->dso->name);
		}
	}
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return cost__compare(&a->cost, &b->cost);
}

static const char *rounded(struct pool *pool, uint64_t number)
{
	static const char *const scales[] = { "", " thousand", " million",
					      " billion", " trillion" };
	double value = (double)number;
	size_t scale = 0;

	for (; value >= 999.5 && scale + 1 < ARRAY_SIZE(scales); scale++)
		value /= 1000;
	return pool__format(pool, "%.*f%s", scale && value < 10, value,
			    scales[scale]);
}

static void add_finding(struct report *report, struct table *table,
			const struct finding *finding)
{
	const struct cost *cost = &finding->cost;

	table__text(table, finding->view);
	table__count(table, cost->samples);
	table__count(table, cost->cycles);
	add_site_cells(table, finding->site);
	add_object_cells(table, finding->object);
	table__textf(table,
		     "%s: about %s %s (%" PRIu64
		     " samples). See `ibsreport %s`.",
		     finding->text,
		     rounded(&report->pool, cost->cycles ?: cost->count),
		     cost->cycles ? "cycles" : "times", cost->samples,
		     finding->view);
}

static void add_findings(struct report *report, struct document *doc)
{
	struct table *table = document__add_table(doc, "findings",
						  "Largest costs", TABLE_PROSE);
	uint64_t largest = 0;

	table__column(table, "view", "View", 0);
	table__column(table, "samples", "Samples", 0);
	table__column(table, "cycles", "Cycles", COLUMN_LARGE);
	add_site_columns(table);
	add_object_columns(table);
	table__column(table, "text", "Finding", 0);

	array__sort(&report->findings, compare_findings);
	array__for_each(finding, &report->findings) {
		uint64_t cycles = finding->cost.cycles;

		if (finding->cost.samples < FINDING_SAMPLES_MIN ||
		    (cycles && cycles < largest / FINDING_PART_MIN) ||
		    table__rows(table) == FINDINGS_MAX)
			continue;
		largest = MAX(largest, cycles);
		add_finding(report, table, finding);
	}
	if (table__rows(table) > 1)
		document__note(
			doc,
			"Ops wait side by side, so cycles rank the costs but do not add up to the run time.");
}

static void summary__finish(void *state, struct document *doc)
{
	struct summary *summary = state;

	add_recording(summary->report, doc);
	add_events_table(summary->report, doc, summary->functions->costs, 0);
	add_functions(summary, doc);
	add_findings(summary->report, doc);
}

const struct view summary_view = {
	.name = "summary",
	.title = "Summary",
	.help = "what was recorded, top functions and largest costs (the default)",
	.start = summary__start,
	.add = summary__add,
	.finish = summary__finish,
};
