// SPDX-License-Identifier: GPL-2.0
/* What changed from one recording to another, and whether that is only noise. */
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "views/columns.h"
#include "views/diff-match.h"
#include "views/view.h"

#define MILLION 1e6
#define COST_ROWS_PER_LIMIT 5

enum measure { COUNT, RATE, NR_MEASURES };

struct diff_change {
	struct estimate sides[NR_SIDES];
	struct interval interval;
	double by;
	int sign; /* 0: within noise */
	bool known;
	bool is_open; /* a gap hides how far one side went */
};

struct diff_row {
	const struct diff_pair *pair;
	struct diff_change changes[NR_MEASURES];
	size_t serial;
};

static const char *const side_keys[NR_SIDES] = { "before", "after" };

static void allow_for_gaps(const struct diff_match *diff_match,
			   struct diff_change *change)
{
	double more[NR_SIDES];

	for_each_side(side) {
		double count = change->sides[side].count;

		more[side] =
			interval__with_gap(
				(struct interval){ count, count },
				recording__missing_share(
					&diff_match__engine(diff_match, side)
						 ->recording,
					false))
				.high -
			count;
		change->is_open |= isinf(more[side]);
	}
	change->interval.low -= more[BEFORE];
	change->interval.high += more[AFTER];
}

static struct diff_change measure(const struct diff_match *diff_match,
				  const struct diff_pair *pair,
				  enum measure what, double z)
{
	struct diff_change change = { .known = true, .interval = { NAN, NAN } };

	for_each_side(side) {
		const struct diff_side *diff_side = diff_match->sides[side];

		change.sides[side] = diff_side__estimate(
			diff_side, pair->events[side], &pair->sums[side],
			what == RATE ? diff_match->ops[side] / MILLION : 1);
		change.known &= !isnan(change.sides[side].period);
	}
	change.by = change.sides[AFTER].count - change.sides[BEFORE].count;
	if (change.known)
		change.interval = estimate__change(&change.sides[BEFORE],
						   &change.sides[AFTER], z);
	if (what == COUNT)
		allow_for_gaps(diff_match, &change);
	change.sign = (change.interval.low > 0) - (change.interval.high < 0);
	return change;
}

static bool is_real(const struct diff_row *row)
{
	return row->changes[COUNT].sign || row->changes[RATE].sign;
}

/* Event by event; real changes first, the largest at the top. */
static int compare_rows(const void *left, const void *right)
{
	const struct diff_row *a = left, *b = right;
	double x = fabs(a->changes[COUNT].by), y = fabs(b->changes[COUNT].by);

	if (a->pair->events[AFTER] != b->pair->events[AFTER])
		return a->pair->events[AFTER] < b->pair->events[AFTER] ? -1 : 1;
	if (!a->pair->function != !b->pair->function)
		return a->pair->function ? 1 : -1;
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

static void add_change_cells(struct table *table,
			     const struct diff_change *change)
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

static const char *verdict_of(const struct diff_row *row)
{
	static const char *const by_count_and_rate[3][3] = {
		{ "fewer", "fewer, same rate", "fewer, higher rate" },
		{ "lower rate", "within noise", "higher rate" },
		{ "more, lower rate", "more, same rate", "more" },
	};
	const struct diff_change *count = &row->changes[COUNT];
	const struct diff_change *rate =
		row->changes[RATE].known ? &row->changes[RATE] : count;

	return count->known && (count->sign || !count->is_open) ?
		       by_count_and_rate[count->sign + 1][rate->sign + 1] :
		       "n/a";
}

static const struct diff_measure *
measure_of(const struct diff_match *diff_match, const struct diff_pair *pair)
{
	return diff_match__event(diff_match, AFTER, pair->events[AFTER]);
}

static size_t count_pairs(const struct diff_match *diff_match,
			  enum diff_level level, bool of_costs)
{
	size_t nr = 0;

	array__for_each(pair, &diff_match->pairs[level])
		nr += !!measure_of(diff_match, *pair)->view == of_costs;
	return nr;
}

static void add_figure_columns(const struct diff_match *diff_match,
			       struct table *table)
{
	table__column(table, "verdict", "Verdict", 0);
	for (enum measure what = 0; what < NR_MEASURES; what++)
		add_change_columns(table, diff_match->pool, what);
	table__column(table, "samples_before", "Samples", 0);
	table__column(table, "samples_after", "After", 0);
}

static struct table *add_table(const struct diff_match *diff_match,
			       struct document *doc, enum diff_level level)
{
	static const char *const keys[] = { "events", "functions", "lines",
					    "fields" };
	static const char *const titles[] = { "Events", "Functions", "Lines",
					      "Fields" };
	struct table *table =
		document__add_table(doc, keys[level], titles[level], 0);
	bool plain = level != BY_EVENT && level != BY_FIELD &&
		     count_pairs(diff_match, BY_EVENT, false) == 1;

	add_figure_columns(diff_match, table);

	table__column(table, "event", "Event",
		      plain		? COLUMN_DATA_ONLY :
		      level == BY_EVENT ? 0 :
					  COLUMN_GROUP);
	if (level == BY_EVENT)
		return table;

	if (level == BY_FIELD) {
		table__column(table, "field", "Field", COLUMN_TRUNCATE);
		table__column(table, "type", "Type", COLUMN_DATA_ONLY);
		return table;
	}
	table__column(table, "symbol", "Function", COLUMN_TRUNCATE);
	table__column(table, "dso", "Binary", COLUMN_DATA_ONLY);
	if (level == BY_LINE) {
		add_srcline_columns(table);
		table__column(table, "line_before", "Was", COLUMN_OPTIONAL);
	}
	return table;
}

static void add_row(const struct diff_match *diff_match, struct table *table,
		    enum diff_level level, const struct diff_row *row)
{
	const struct diff_pair *pair = row->pair;
	const struct srcline *was = pair->lines[BEFORE];
	const struct srcline *line = pair->lines[AFTER] ?: was;

	table__text(table, verdict_of(row));
	for (enum measure what = 0; what < NR_MEASURES; what++)
		add_change_cells(table, &row->changes[what]);
	for_each_side(side)
		table__count(table, pair->sums[side].samples);
	table__text(table, measure_of(diff_match, pair)->name);
	if (level == BY_EVENT)
		return;

	table__text(table, level == BY_FIELD ? pair->field : pair->function);
	table__text(table, level == BY_FIELD ? pair->type : pair->dso);
	if (level != BY_LINE)
		return;
	add_srcline_cells(table, line);
	if (was && was->number != line->number)
		table__count(table, was->number);
	else
		table__blank(table);
}

struct diff_rows {
	struct diff_row *at;
	size_t nr, max;
};

static void add_rows(struct diff_rows *rows,
		     const struct diff_match *diff_match, enum diff_level level,
		     bool of_costs, double z)
{
	array__for_each(pair, &diff_match->pairs[level]) {
		struct diff_row *row;

		if (!!measure_of(diff_match, *pair)->view != of_costs)
			continue;
		row = array__push(rows);
		*row = (struct diff_row){ .pair = *pair, .serial = rows->nr };
		for (enum measure what = 0; what < NR_MEASURES; what++)
			row->changes[what] =
				measure(diff_match, *pair, what, z);
	}
}

/* Whether @cost is also an event of the recording, which has rows of its own. */
static bool is_recorded(const struct diff_match *diff_match,
			const struct diff_measure *cost)
{
	array__for_each(pair, &diff_match->pairs[BY_EVENT]) {
		const struct diff_measure *event =
			measure_of(diff_match, *pair);

		if (!event->view && !strcmp(event->name, cost->name))
			return true;
	}
	return false;
}

static void add_level(const struct diff_match *diff_match, struct document *doc,
		      enum diff_level level, double z)
{
	struct table *table = add_table(diff_match, doc, level);
	size_t event = SIZE_MAX, shown = 0;
	struct diff_rows rows = {};

	add_rows(&rows, diff_match, level, false, z);
	if (level == BY_FIELD)
		add_rows(&rows, diff_match, level, true, z);
	array__sort(&rows, compare_rows);
	array__for_each(row, &rows) {
		const struct diff_measure *cost =
			measure_of(diff_match, row->pair);

		if (cost->view &&
		    (!is_real(row) || is_recorded(diff_match, cost)))
			continue;
		shown = row->pair->events[AFTER] == event ? shown + 1 : 1;
		event = row->pair->events[AFTER];
		if (shown <= diff_match->limit)
			add_row(diff_match, table, level, row);
		else
			table->rows_left_out++;
	}
	free(rows.at);
}

/* Each cost that changed: in all, and then in the functions where it did. */
static void add_costs(const struct diff_match *diff_match, struct document *doc,
		      double z_total, double z)
{
	struct table *table = document__add_table(
		doc, "costs", "Costs that changed", TABLE_NOT_DEFAULT);
	size_t limit = MAX(diff_match->limit / COST_ROWS_PER_LIMIT, 1),
	       event = SIZE_MAX, shown = 0;
	struct diff_rows rows = {};

	add_figure_columns(diff_match, table);
	table__column(table, "event", "Cost", COLUMN_GROUP);
	table__column(table, "view", "View", 0);
	table__column(table, "symbol", "Function", COLUMN_TRUNCATE);
	table__column(table, "dso", "Binary", COLUMN_DATA_ONLY);
	add_rows(&rows, diff_match, BY_EVENT, true, z_total);
	add_rows(&rows, diff_match, BY_FUNCTION, true, z);
	array__sort(&rows, compare_rows);
	array__for_each(row, &rows) {
		if (!is_real(row))
			continue;
		shown = (row->pair->events[AFTER] == event ? shown : 0) +
			!!row->pair->function;
		event = row->pair->events[AFTER];
		if (shown > limit) {
			table->rows_left_out++;
			continue;
		}
		add_row(diff_match, table, BY_EVENT, row);
		table__text(table, measure_of(diff_match, row->pair)->view);
		table__text(table, row->pair->function);
		table__text(table, row->pair->dso);
	}
	if (!table__rows(table))
		document__note(
			doc,
			"Of the %zu costs that both recordings cover, none was seen to change.",
			count_pairs(diff_match, BY_EVENT, true));
	free(rows.at);
}

static void add_recordings(const struct diff_match *diff_match,
			   struct document *doc)
{
	struct table *table = document__add_table(doc, "recordings", NULL, 0);

	table__column(table, "side", "", 0);
	table__column(table, "path", "Recording", 0);
	table__column(table, "ops", "Ops", COLUMN_LARGE);
	for_each_side(side) {
		double ops = diff_match->ops[side];

		table__text(table, side_keys[side]);
		table__text(table, diff_match__engine(diff_match, side)->path);
		add_count_cell(table,
			       ops < (double)UINT64_MAX ? (uint64_t)ops : 0,
			       !isnan(ops));
	}
}

static void add_notes(const struct diff_match *diff_match,
		      enum diff_side_index side, struct document *doc)
{
	const struct engine *engine = diff_match__engine(diff_match, side);
	struct document own = {};

	add_recording_notes(engine, &own);
	array__for_each(note, &own.notes)
		if (strncmp(*note, WARNING_PREFIX, strlen(WARNING_PREFIX)))
			document__note(doc, "%s: %s", engine->path, *note);
		else
			document__note(doc, WARNING_PREFIX "%s: %s",
				       engine->path,
				       *note + strlen(WARNING_PREFIX));
	document__exit(&own);
	if (recording__missing_share(&engine->recording, false) >=
	    GAP_SHARE_SMALL)
		document__note(
			doc,
			"%s lacks a part of its run, so rates are n/a, and so is any verdict that the missing part could overturn.",
			engine->path);
	else if (isnan(diff_match->ops[side]))
		document__note(
			doc,
			"%s does not tell how many ops ran, so rates are n/a. Record an op event with `ibsrec`.",
			engine->path);
}

struct diff {
	struct view view;
	struct engine *baseline;
	struct view *sides[NR_SIDES];
};

/* As in perf diff, the default baseline is what the latest recording replaced. */
static int diff__open(struct view *view, struct error *error)
{
	const char *path =
		view->options->baseline ?:
			pool__format(&view->pool, "%s.old", view->engine->path);
	struct diff *diff = (struct diff *)view;
	struct recording *after = &view->engine->recording;
	int err;

	diff->baseline = engine__new(path, view->engine->options);
	err = engine__open(diff->baseline, error);
	if (err)
		return err;

	/* What is made of both is as private as either. */
	after->mode &= diff->baseline->recording.mode &
		       (after->group == diff->baseline->recording.group ?
				~0U :
				~(mode_t)S_IRWXG);
	diff->sides[BEFORE] = view__new(&diff_side_view, diff->baseline,
					view->options, error);
	diff->sides[AFTER] =
		view__new(&diff_side_view, view->engine, view->options, error);
	engine__run(diff->baseline);
	return 0;
}

static void diff__render(struct view *view, struct document *doc)
{
	struct diff_match match = { .limit = view->options->limit,
				    .pool = &view->scratch };
	struct diff *diff = (struct diff *)view;
	size_t nr_rows = 0, nr_costs;
	double z, families;

	for_each_side(side) {
		match.sides[side] = (struct diff_side *)diff->sides[side];
		match.ops[side] = diff_side__ops(match.sides[side]);
	}
	diff_match__run(&match, doc);
	for (enum diff_level level = 0; level < NR_LEVELS; level++)
		nr_rows += match.pairs[level].nr;
	/* The few totals of costs get half of the 5%, and all other rows the rest. */
	nr_costs = count_pairs(&match, BY_EVENT, true);
	families = nr_costs ? 2 : 1;
	z = estimate__z_for(families * (double)(nr_rows - nr_costs) *
			    NR_MEASURES);
	if (nr_costs)
		add_costs(&match, doc,
			  estimate__z_for(families * (double)nr_costs *
					  NR_MEASURES),
			  z);
	add_level(&match, doc, BY_FUNCTION, z);
	add_level(&match, doc, BY_LINE, z);
	add_level(&match, doc, BY_FIELD, z);
	add_level(&match, doc, BY_EVENT, z);
	add_recordings(&match, doc);

	document__note(
		doc,
		"Noise is how far sampling error alone may move a figure, at 95%% for all rows together. Runs also differ for other reasons.");
	for_each_side(side)
		add_notes(&match, side, doc);
	if (view->options->notes_warnings)
		array__for_each(text, &diff->baseline->warnings.texts)
			document__note(doc, WARNING_PREFIX "%s: %s.",
				       diff->baseline->path, *text);
	diff_match__exit(&match);
}

static void diff__exit(struct view *view)
{
	struct diff *diff = (struct diff *)view;

	for_each_side(side)
		view__delete(diff->sides[side]);
	if (diff->baseline)
		engine__log_warnings(diff->baseline);
	engine__delete(diff->baseline);
}

const struct view_type diff_view = {
	.name = "diff",
	.title = "Before and after",
	.help = "what changed between two recordings, by function and line",
	.size = sizeof(struct diff),
	.adds_own_notes = true,
	.only_on_request = true,

	.open = diff__open,

	.render = diff__render,
	.exit = diff__exit,
};
