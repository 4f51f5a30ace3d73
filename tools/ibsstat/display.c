// SPDX-License-Identifier: GPL-2.0
/* One printout: of the whole run, or of the time since the last one. */
#include <errno.h>
#include <math.h>

#include "tables.h"
#include "util/escape.h"

/* With fewer interrupts, a share of 1% is a handful of samples. */
#define FEW_INTERRUPTS 1000

static bool uses_ibs(const struct ledger *ledger)
{
	return event_list__has_ibs(&ledger->selection->events);
}

static void add_run(struct document *doc, const struct ledger *ledger,
		    double seconds)
{
	const struct evlist *evlist = ledger->evlist;
	struct table *table = document__add_table(
		doc, "run", NULL, TABLE_RECORD | TABLE_DATA_ONLY);

	table__column(table, "target", "", 0);
	table__column(table, "seconds", "", 0);
	table__column(table, "backend", "", 0);
	table__column(table, "interrupts", "", 0);
	table__text(table, evlist->target->description);
	table__number(table, seconds);
	table__text(table,
		    uses_ibs(ledger) ? backend__name(evlist->backend) : NULL);
	table__count(table, evlist->interrupts);
}

static void add_notes(struct document *doc, const struct ledger *ledger,
		      bool whole_run)
{
	const u64 biasing = UNIT_MODE & ~IBS_CONFIG_MASK(RAND_EN);
	const struct selection *selection = ledger->selection;

	for (size_t i = 0; i < selection->nr_asked; i++) {
		const struct event_spec *spec = &selection->events.at[i];

		if (spec->ibs && spec->attr.config & biasing)
			document__note(
				doc,
				"%s is biased: sampled by cycles or through a hardware filter, its count is no estimate of how often it happened.",
				spec->name);
	}
	if (uses_ibs(ledger) && whole_run &&
	    ledger->evlist->interrupts < FEW_INTERRUPTS)
		document__note(
			doc,
			"These figures rest on only %llu interrupts: run for longer, or sample faster with -F.",
			ledger->evlist->interrupts);
}

static void print_title(const struct ledger *ledger, double seconds, FILE *out)
{
	char *target = escape__printable(ledger->evlist->target->description);

	fprintf(out, "Counts for %s, over %.3f s", target, seconds);
	if (uses_ibs(ledger))
		fprintf(out, ", from %llu interrupts",
			ledger->evlist->interrupts);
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

void display__print(struct display *display, const struct ledger *ledger,
		    u64 elapsed_ns)
{
	double seconds = (double)elapsed_ns / NS_PER_SECOND;
	struct tables tables = {
		.for_people = display->format == FORMAT_TEXT,
		.time = display->periodic ? seconds : NAN,
	};
	struct document doc = {};

	add_run(&doc, ledger, seconds);
	tables__init(&tables, &doc,
		     tables.for_people && ledger->selection->overview &&
			     !ledger->evlist->per_cpu);
	for (size_t row = 0; row < ledger->nr_rows; row++) {
		struct reading reading = ledger__reading(ledger, row);

		tables__add(&tables, &reading);
	}
	if (!display->nr_printed)
		add_notes(&doc, ledger, !display->periodic);

	if (tables.for_people) {
		if (!display->periodic)
			print_title(ledger, seconds, display->out);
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
