// SPDX-License-Identifier: GPL-2.0
/* What changed from one recording to another, and whether that is only noise. */
#include <math.h>
#include <string.h>

#include "views/columns.h"
#include "views/diff-match.h"
#include "views/views.h"

#define MILLION 1e6

enum measure { COUNT, RATE, NR_MEASURES };

struct change {
	struct estimate sides[NR_SIDES];
	struct interval interval;
	double by;
	int sign; /* 0: within noise */
	bool known;
};

struct row {
	const struct pair *pair;
	struct change changes[NR_MEASURES];
	size_t serial;
};

static const char *const side_keys[NR_SIDES] = { "before", "after" };

static struct change measure(const struct pairing *pairing,
			     const struct pair *pair, enum measure what,
			     double z)
{
	struct change change = { .known = true, .interval = { NAN, NAN } };

	for_each_side(side) {
		const struct tally *tally = pairing->sides[side];

		change.sides[side] = tally__estimate(
			tally, pair->events[side], &pair->amounts[side],
			what == RATE ? tally->ops / MILLION : 1);
		change.known &= !isnan(change.sides[side].period);
	}
	change.by = change.sides[AFTER].count - change.sides[BEFORE].count;
	if (change.known)
		change.interval = estimate__change(&change.sides[BEFORE],
						   &change.sides[AFTER], z);
	change.sign = (change.interval.low > 0) - (change.interval.high < 0);
	return change;
}

static bool is_real(const struct row *row)
{
	return row->changes[COUNT].sign || row->changes[RATE].sign;
}

/* Event by event; real changes first, the largest at the top. */
static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	double x = fabs(a->changes[COUNT].by), y = fabs(b->changes[COUNT].by);

	if (a->pair->events[AFTER] != b->pair->events[AFTER])
		return a->pair->events[AFTER] < b->pair->events[AFTER] ? -1 : 1;
	if (is_real(a) != is_real(b))
		return is_real(a) ? -1 : 1;
	if (x != y)
		return x > y ? -1 : 1;
	return a->serial < b->serial ? -1 : 1;
}

static void add_change_columns(struct table *table, struct pool *pool,
			       enum measure what)
{
	const char *key = what == RATE ? "rate" : "count";
	unsigned int flags = what == RATE ? 0 : COLUMN_LARGE;
	const char *headings[][NR_SIDES] = { { "Before", "After" },
					     { "Per M ops", "After" } };
	static const char *const ends[] = { "_low", "_high" };

	for_each_side(side) {
		const char *name =
			pool__format(pool, "%s_%s", key, side_keys[side]);

		table__column(table, name, headings[what][side], flags);
		for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
			table__column(table,
				      pool__format(pool, "%s%s", name, ends[i]),
				      "", COLUMN_DATA_ONLY);
	}
	key = pool__format(pool, "%s_change", key);
	table__column(table, key, "Change", flags);
	table__column(table, pool__format(pool, "%s_noise", key), "Noise",
		      flags);
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		table__column(table, pool__format(pool, "%s%s", key, ends[i]),
			      "", COLUMN_DATA_ONLY);
}

static void add_change_cells(struct table *table, const struct change *change)
{
	for_each_side(side) {
		const struct estimate *estimate = &change->sides[side];
		struct interval interval = { NAN, NAN };

		if (!isnan(estimate->period))
			interval = estimate__interval(estimate);
		table__number(table, estimate->count);
		table__number(table, interval.low);
		table__number(table, interval.high);
	}
	table__number(table, change->by);
	/* The half of the interval that reaches towards no change. */
	table__number(table, change->by > 0 ?
				     change->by - change->interval.low :
				     change->interval.high - change->by);
	table__number(table, change->interval.low);
	table__number(table, change->interval.high);
}

static const char *verdict_of(const struct row *row)
{
	static const char *const by_count_and_rate[3][3] = {
		{ "fewer", "fewer, same rate", "fewer, higher rate" },
		{ "lower rate", "within noise", "higher rate" },
		{ "more, lower rate", "more, same rate", "more" },
	};
	const struct change *count = &row->changes[COUNT];
	const struct change *rate =
		row->changes[RATE].known ? &row->changes[RATE] : count;

	return count->known ?
		       by_count_and_rate[count->sign + 1][rate->sign + 1] :
		       "n/a";
}

static struct table *add_table(const struct pairing *pairing,
			       struct document *doc, enum level level)
{
	static const char *const keys[] = { "events", "functions", "lines" };
	static const char *const titles[] = { "Events", "Functions", "Lines" };
	struct table *table =
		document__add_table(doc, keys[level], titles[level], 0);
	bool plain = level != BY_EVENT && pairing->pairs[BY_EVENT].nr == 1;

	table__column(table, "verdict", "Verdict", 0);
	for (enum measure what = 0; what < NR_MEASURES; what++)
		add_change_columns(
			table, &pairing__report(pairing, AFTER)->pool, what);
	table__column(table, "samples_before", "Samples", 0);
	table__column(table, "samples_after", "After", 0);
	table__column(table, "event", "Event", plain ? COLUMN_DATA_ONLY : 0);
	if (level == BY_EVENT)
		return table;

	table__column(table, "symbol", "Function", COLUMN_TRUNCATE);
	table__column(table, "dso", "Binary", COLUMN_DATA_ONLY);
	if (level == BY_LINE) {
		add_line_columns(table);
		table__column(table, "line_before", "Was", COLUMN_OPTIONAL);
	}
	return table;
}

static void add_row(const struct pairing *pairing, struct table *table,
		    enum level level, const struct row *row)
{
	const struct pair *pair = row->pair;
	const struct source_line *was = pair->lines[BEFORE];
	const struct source_line *line = pair->lines[AFTER] ?: was;

	table__text(table, verdict_of(row));
	for (enum measure what = 0; what < NR_MEASURES; what++)
		add_change_cells(table, &row->changes[what]);
	for_each_side(side)
		table__count(table, pair->amounts[side].samples);
	table__text(table,
		    pairing__event(pairing, AFTER, pair->events[AFTER])->name);
	if (level == BY_EVENT)
		return;

	table__text(table, pair->function);
	table__text(table, pair->dso);
	if (level != BY_LINE)
		return;
	add_line_cells(table, line);
	if (was && was->number != line->number)
		table__count(table, was->number);
	else
		table__blank(table);
}

static void add_level(const struct pairing *pairing, struct document *doc,
		      enum level level, double z)
{
	ARRAY_OF(struct row) rows = {};
	size_t limit = pairing__report(pairing, AFTER)->options->limit;
	struct table *table = add_table(pairing, doc, level);
	size_t event = SIZE_MAX, shown = 0;

	array__for_each(pair, &pairing->pairs[level]) {
		struct row *row = array__push(&rows);

		*row = (struct row){ .pair = *pair, .serial = rows.nr };
		for (enum measure what = 0; what < NR_MEASURES; what++)
			row->changes[what] = measure(pairing, *pair, what, z);
	}
	array__sort(&rows, compare_rows);
	array__for_each(row, &rows) {
		shown = row->pair->events[AFTER] == event ? shown + 1 : 1;
		event = row->pair->events[AFTER];
		if (shown <= limit)
			add_row(pairing, table, level, row);
	}
	free(rows.at);
}

static void add_recordings(const struct pairing *pairing, struct document *doc)
{
	struct table *table = document__add_table(doc, "recordings", NULL, 0);

	table__column(table, "side", "", 0);
	table__column(table, "path", "Recording", 0);
	table__column(table, "ops", "Ops", COLUMN_LARGE);
	for_each_side(side) {
		double ops = pairing->sides[side]->ops;

		table__text(table, side_keys[side]);
		table__text(table, pairing__report(pairing, side)->path);
		add_count_cell(table,
			       ops < (double)UINT64_MAX ? (uint64_t)ops : 0,
			       !isnan(ops));
	}
}

static void add_caveats(const struct tally *tally, struct document *doc)
{
	struct report *report = tally->report;
	struct document own = {};

	report__add_caveats(report, &own);
	array__for_each(note, &own.notes)
		document__note(doc, "%s: %s", report->path, *note);
	document__exit(&own);
	if (isnan(tally->ops))
		document__note(
			doc,
			"%s does not tell how many ops ran, so rates are n/a. Record an op event with `ibsrec`.",
			report->path);
}

/* As in perf diff, the default is what the latest recording replaced. */
static struct report *open_baseline(struct report *after)
{
	const char *path =
		after->options->baseline ?:
			pool__format(&after->pool, "%s.old", after->path);

	return report__open(path, after->options);
}

static void *diff__start(struct report *report)
{
	struct pairing *pairing = pool__new(&report->pool, struct pairing);

	pairing->sides[BEFORE] = tally__read(open_baseline(report));
	pairing->sides[AFTER] = tally__start(report);
	return pairing;
}

static void diff__add(void *state, struct hit *hit)
{
	tally__add(((struct pairing *)state)->sides[AFTER], hit);
}

static void diff__finish(void *state, struct document *doc)
{
	struct pairing *pairing = state;
	struct report *before = pairing__report(pairing, BEFORE);
	size_t nr_rows = 0;
	double z;

	tally__finish(pairing->sides[AFTER]);
	pairing__match(pairing, doc);
	for (enum level level = 0; level < NR_LEVELS; level++)
		nr_rows += pairing->pairs[level].nr;
	z = estimate__z_for((double)nr_rows * NR_MEASURES);

	/* The first table is the one that --csv prints. */
	add_level(pairing, doc, BY_FUNCTION, z);
	add_level(pairing, doc, BY_LINE, z);
	add_level(pairing, doc, BY_EVENT, z);
	add_recordings(pairing, doc);

	document__note(
		doc,
		"Noise is how far sampling error alone may move a figure, at 95%% for all rows together. Runs also differ for other reasons.");
	for_each_side(side) {
		add_caveats(pairing->sides[side], doc);
		tally__exit(pairing->sides[side]);
	}
	if (before->options->format != FORMAT_TEXT)
		array__for_each(text, &before->warnings.texts)
			document__note(doc, "Warning: %s: %s.", before->path,
				       *text);
	pairing__exit(pairing);
	report__close(before);
}

const struct view diff_view = {
	.name = "diff",
	.title = "Before and after",
	.help = "what changed between two recordings, by function and line",
	.tells_caveats = true,
	.start = diff__start,
	.add = diff__add,
	.finish = diff__finish,
};
