// SPDX-License-Identifier: GPL-2.0
/* One printout: of the whole run, or of the time since the last one. */
#include <errno.h>
#include <math.h>

#include "output/audit-table.h"
#include "tables.h"
#include "util/escape.h"

/* With fewer interrupts, a share of 1% is a handful of samples. */
#define FEW_INTERRUPTS 1000
#define GAPS_NOTED 8

static bool uses_ibs(const struct interval_counts *totals)
{
	return event_list__has_ibs(&totals->selection->events);
}

static void add_run(struct document *doc, const struct interval_counts *totals,
		    double seconds)
{
	const struct evlist *evlist = totals->evlist;
	struct table *table = document__add_table(
		doc, "run", NULL, TABLE_RECORD | TABLE_DATA_ONLY);

	table__column(table, "target", "", 0);
	table__column(table, "seconds", "", 0);
	table__column(table, "backend", "", 0);
	table__column(table, "interrupts", "", 0);
	table__text(table, evlist->target->description);
	table__number(table, seconds);
	table__text(table,
		    uses_ibs(totals) ? backend__name(evlist->backend) : NULL);
	table__count(table, evlist->interrupts);
}

static void add_audits(struct document *doc, const struct evlist *evlist)
{
	struct table *table = audit_table__add(doc, TABLE_DATA_ONLY);

	array__for_each(it, &evlist->audits) {
		struct meta_audit note = filter_audit__to_note(*it);

		audit_table__add_row(table, &note);
		free(note.filter);
	}
}

static void note_mode(struct document *doc, const struct evsel *evsel)
{
	if (!evsel->spec->ibs)
		return;
	if (IBS_CONFIG_GET(CYCLES, evsel->attr.config))
		document__note(
			doc,
			"%s is biased: sampled by cycles, its count is no estimate of how often it happened.",
			evsel->name);
	else if (evsel->mode && !evsel->audit)
		document__note(
			doc,
			"%s counts only what passed its hardware filter, which was not audited.",
			evsel->name);
	else if (evsel->mode && !evsel->equals_twin)
		document__note(
			doc, "%s counts only what passed its hardware filter.",
			evsel->name);
}

static void add_notes(struct document *doc,
		      const struct interval_counts *totals, bool whole_run)
{
	const struct selection *selection = totals->selection;

	for (size_t i = 0; i < selection->nr_asked; i++)
		note_mode(doc, &totals->evlist->evsels.at[i]);
	array__for_each(audit, &totals->evlist->audits) {
		char *plan = event_list__explain_filter(&selection->events,
							(*audit)->unit);
		char *verdict = filter_audit__describe(*audit);

		if (plan)
			document__note(doc, "%s.", plan);
		if (whole_run)
			document__note(doc, "%s.", verdict);
		free(verdict);
		free(plan);
	}
	for (size_t i = 0;
	     whole_run && i < totals->evlist->gaps.nr && i < GAPS_NOTED; i++) {
		char *text = meta_gap__describe(&totals->evlist->gaps.at[i]);

		document__note(doc, "Counts are too low by a gap: %s.", text);
		free(text);
	}
	if (uses_ibs(totals) && whole_run && !totals->evlist->audits.nr &&
	    totals->evlist->interrupts < FEW_INTERRUPTS)
		document__note(
			doc,
			"These figures rest on only %llu interrupts: run for longer, or sample faster with -F.",
			totals->evlist->interrupts);
}

static void print_title(const struct interval_counts *totals, double seconds,
			FILE *out)
{
	char *target = escape__printable(totals->evlist->target->description);

	fprintf(out, "Counts for %s, over %.3f s", target, seconds);
	if (uses_ibs(totals))
		fprintf(out, ", from %llu interrupts",
			totals->evlist->interrupts);
	if (totals->nr_runs > 1)
		fprintf(out, " in the last of %zu runs; figures are means",
			totals->nr_runs);
	fputs("\n\n", out);
	free(target);
}

static void print_rows(const struct display *display,
		       const struct document *doc, const struct tables *tables)
{
	void (*print)(const struct table *table, FILE *out) =
		display->format == FORMAT_CSV ? table__print_csv_rows :
						table__print_json_lines;

	array__for_each(note, &doc->notes)
		message("%s", *note);
	if (display->format == FORMAT_CSV && !display->nr_printed)
		table__print_csv_header(tables->events, display->out);
	print(tables->events, display->out);
	print(tables->metrics, display->out);
}

void display__print(struct display *display,
		    const struct interval_counts *totals, u64 elapsed_ns)
{
	double seconds = (double)elapsed_ns / NS_PER_SECOND;
	struct tables tables = {
		.for_people = display->format == FORMAT_TEXT,
		.time = display->periodic ? seconds : NAN,
		.totals = totals,
	};
	struct document doc = {};

	add_run(&doc, totals, seconds);
	if (totals->evlist->audits.nr)
		add_audits(&doc, totals->evlist);
	tables__init(&tables, &doc,
		     tables.for_people && totals->selection->overview &&
			     totals->aggregation == PER_RUN &&
			     totals->nr_runs == 1);
	array__for_each(row, &totals->rows)
		tables__add(&tables, *row);
	if (!display->nr_printed)
		add_notes(&doc, totals, !display->periodic);

	if (tables.for_people) {
		if (!display->periodic)
			print_title(totals, seconds, display->out);
		else if (display->nr_printed)
			fputc('\n', display->out);
		document__print_text(&doc, display->out);
	} else if (display->format == FORMAT_JSON && !display->periodic) {
		document__print_json(&doc, display->out);
	} else {
		print_rows(display, &doc, &tables);
	}
	if (fflush(display->out) || ferror(display->out))
		display->error = errno;
	display->nr_printed++;
	document__exit(&doc);
}
