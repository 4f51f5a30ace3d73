// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <wchar.h>

#include "cli/tui/layout.h"
#include "output/cell.h"
#include "util/escape.h"
#include "util/text.h"

#define GAP "  "
#define NAME_WIDTH_MIN 14
#define CODE_WIDTH_MIN 36
#define NUMBERS_KEPT 2
#define ESCAPE_WIDTH 4

static const char *const subject_keys[NR_SUBJECTS] = { "type", "data", "symbol",
						       "pid", "cgroup" };

struct placed_column {
	size_t index, width;
	bool is_numeric;
};

struct table_layout {
	struct layout *layout;
	const struct layout_options *options;
	const struct table *table;

	ARRAY_OF(struct placed_column) columns;

	ARRAY_OF(size_t) rows;
	size_t sorted_by; /* an index in the table; SIZE_MAX for none */
};

/* Writes as much of @printable as @width cells hold, unless @out is NULL. Returns the cells. */
static size_t spell(const char **printable, size_t width, FILE *out)
{
	size_t used = 0;

	while (**printable) {
		wchar_t character;
		size_t len = mbrtowc(&character, *printable, MB_LEN_MAX,
				     &(mbstate_t){});
		int cells = len <= MB_LEN_MAX ? wcwidth(character) : -1;

		if (used + (cells < 0 ? ESCAPE_WIDTH : cells) > width)
			break;
		if (out && cells < 0)
			fprintf(out, "\\x%02x", (unsigned char)**printable);
		else if (out)
			fwrite(*printable, len, 1, out);
		used += cells < 0 ? ESCAPE_WIDTH : cells;
		*printable += cells < 0 ? 1 : len;
	}
	return used;
}

static size_t width_of(const char *printable)
{
	return spell(&printable, SIZE_MAX, NULL);
}

char *fit_text(const char *text, size_t width, bool to_right)
{
	char *printable = escape__printable(text), *result;
	size_t whole = width_of(printable), used = 0, size;
	FILE *out = must(open_memstream(&result, &size));
	const char *at = printable;

	if (to_right && whole < width)
		used = fprintf(out, "%*s", (int)(width - whole), "");
	used += spell(&at, width - (whole > width && width), out);
	fprintf(out, "%-*s", (int)(width - used),
		whole > width && width ? "~" : "");
	fclose(out);
	free(printable);
	return result;
}

/* Frees @text. */
static struct screen_line *add_line(struct layout *layout, enum line_kind kind,
				    char *text, size_t width)
{
	struct screen_line *line = array__push(&layout->lines);

	line->kind = kind;
	line->text = fit_text(text ?: "", width, false);
	free(text);
	return line;
}

void layout__add_text(struct layout *layout, const char *text, size_t width)
{
	char *printable = escape__printable(text);
	const char *at = printable;

	do {
		const char *end = at, *space;

		spell(&end, MAX(width, ESCAPE_WIDTH), NULL);
		space = *end ? memrchr(at, ' ', end - at + 1) : NULL;
		end = space && space > at ? space : end;
		add_line(layout, LINE_TEXT, must(strndup(at, end - at)), width);
		at = end + strspn(end, " ");
	} while (*at);
	free(printable);
}

static char *cell_text(const struct table *table, size_t row, size_t column)
{
	return cell__for_people(table__cell(table, row, column),
				&table->columns.at[column]);
}

static bool row_matches(const struct table_layout *t, size_t row)
{
	for (size_t i = 0; i < t->table->columns.nr; i++) {
		const struct cell *cell = table__cell(t->table, row, i);
		char *text = table__shows_column(t->table, i) ?
				     cell__for_programs(cell) :
				     NULL;
		bool matches = text && strcasestr(text, t->options->search);

		free(text);
		if (matches)
			return true;
	}
	return false;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct table_layout *t = context;
	size_t a = *(const size_t *)left, b = *(const size_t *)right;
	double x = fmax(cell__value(table__cell(t->table, a, t->sorted_by)),
			-INFINITY);
	double y = fmax(cell__value(table__cell(t->table, b, t->sorted_by)),
			-INFINITY);

	return x != y ? (x < y) - (x > y) : (a > b) - (a < b);
}

/* Source text and trees have an order of their own, and are always shown whole. */
static bool is_listing(const struct table *table)
{
	array__for_each(column, &table->columns)
		if (column->flags & COLUMN_CODE)
			return true;
	return false;
}

/* Returns how many more rows there are. */
static size_t choose_rows_and_columns(struct table_layout *t)
{
	size_t nr_shown = 0, nr_numbers = 0, nr_rows;

	t->sorted_by = SIZE_MAX;
	for (size_t i = 0; i < t->table->columns.nr; i++) {
		bool is_numeric = table__column_is_numeric(t->table, i);

		if (!table__shows_column(t->table, i))
			continue;
		if (is_numeric && ++nr_numbers == t->options->sort_column &&
		    !is_listing(t->table))
			t->sorted_by = i;
		if (nr_shown++ >= t->options->first_column)
			*array__push(&t->columns) =
				(struct placed_column){ i, 0, is_numeric };
	}
	t->layout->most_columns = MAX(t->layout->most_columns, nr_shown);
	t->layout->most_numbers = MAX(t->layout->most_numbers, nr_numbers);
	for (size_t row = 0; row < table__rows(t->table); row++)
		if (!*t->options->search || row_matches(t, row))
			*array__push(&t->rows) = row;
	if (t->sorted_by != SIZE_MAX && t->rows.nr)
		qsort_r(t->rows.at, t->rows.nr, sizeof(size_t), compare_rows,
			t);
	nr_rows = t->rows.nr;
	if (!is_listing(t->table))
		t->rows.nr = MIN(nr_rows, t->options->rows_per_table);
	return nr_rows - t->rows.nr + t->table->rows_left_out;
}

static char *heading_text(const struct table_layout *t, size_t column)
{
	return strfmt("%s%s", column == t->sorted_by ? "v " : "",
		      t->table->columns.at[column].heading);
}

/* Frees @text. */
static void widen(struct placed_column *column, char *text)
{
	column->width = MAX(column->width, width_of(text));
	free(text);
}

static size_t least_width(const struct table_layout *t,
			  const struct placed_column *column)
{
	if (column->is_numeric)
		return column->width;
	return MIN(column->width,
		   t->table->columns.at[column->index].flags & COLUMN_CODE ?
			   CODE_WIDTH_MIN :
			   NAME_WIDTH_MIN);
}

static size_t total_width(const struct table_layout *t, bool least)
{
	size_t total = 0;

	array__for_each(column, &t->columns)
		total += (total ? strlen(GAP) : 0) +
			 (least ? least_width(t, column) : column->width);
	return total;
}

/* Names say more than a third number does. Scrolling shows what is dropped. */
static void drop_column(struct table_layout *t)
{
	struct placed_column *number = NULL, *name = NULL, *victim,
			     *end = t->columns.at + t->columns.nr;
	size_t nr_numbers = 0;

	array__for_each(column, &t->columns) {
		if (column->is_numeric && ++nr_numbers > NUMBERS_KEPT &&
		    column->index != t->sorted_by)
			number = column;
		if (!column->is_numeric &&
		    !(t->table->columns.at[column->index].flags & COLUMN_CODE))
			name = column;
	}
	victim = number ?: name;
	if (victim)
		memmove(victim, victim + 1,
			(end - victim - 1) * sizeof(*victim));
	t->columns.nr--;
}

static void fit_columns(struct table_layout *t)
{
	array__for_each(column, &t->columns) {
		widen(column, heading_text(t, column->index));
		array__for_each(row, &t->rows)
			widen(column, cell_text(t->table, *row, column->index));
		column->width = MIN(column->width, t->options->width);
	}
	while (t->columns.nr > 1 && total_width(t, true) > t->options->width)
		drop_column(t);
	while (total_width(t, false) > t->options->width) {
		struct placed_column *widest = t->columns.at;

		array__for_each(column, &t->columns)
			if (column->width - least_width(t, column) >
			    widest->width - least_width(t, widest))
				widest = column;
		widest->width--;
	}
}

/* @row is SIZE_MAX for the headings. */
static void add_row(struct table_layout *t, size_t row)
{
	struct screen_line *line;
	char *text = NULL;

	array__for_each(column, &t->columns) {
		char *cell = row == SIZE_MAX ?
				     heading_text(t, column->index) :
				     cell_text(t->table, row, column->index);
		char *fitted =
			fit_text(cell, column->width, column->is_numeric);

		text__append(&text, GAP, "%s", fitted);
		free(fitted);
		free(cell);
	}
	line = add_line(t->layout, row == SIZE_MAX ? LINE_HEADINGS : LINE_ROW,
			text, t->options->width);
	for (size_t i = 0; row != SIZE_MAX && i < t->table->columns.nr; i++) {
		const struct cell *cell = table__cell(t->table, row, i);

		for (enum row_subject subject = 0; subject < NR_SUBJECTS;
		     subject++)
			if (cell->type > CELL_UNKNOWN &&
			    line->nr_subjects < NR_SUBJECTS &&
			    !strcmp(t->table->columns.at[i].key,
				    subject_keys[subject]))
				line->subjects[line->nr_subjects++] =
					(typeof(*line->subjects)){
						subject,
						cell->type == CELL_TEXT ?
							must(strdup(
								cell->text)) :
							cell__for_programs(cell)
					};
	}
}

static void add_sentences(struct layout *layout, const struct table *table,
			  size_t width)
{
	for (size_t row = 0; row < table__rows(table); row++) {
		for (size_t i = table->flags & TABLE_PROSE ?
					table->columns.nr - 1 :
					0;
		     i < table->columns.nr; i++) {
			char *cell = cell_text(table, row, i);
			char *text =
				table->flags & TABLE_PROSE ?
					strfmt("- %s", cell) :
					strfmt("%s: %s",
					       table->columns.at[i].heading,
					       cell);

			if (table->flags & TABLE_PROSE ||
			    table__shows_column(table, i))
				layout__add_text(layout, text, width);
			free(text);
			free(cell);
		}
	}
}

static void add_table(const struct table *table, void *context)
{
	struct table_layout t = *(struct table_layout *)context;
	bool is_grid = !(table->flags & (TABLE_RECORD | TABLE_PROSE));
	size_t more;

	t.table = table;
	more = is_grid ? choose_rows_and_columns(&t) : 0;
	if (table->title && (t.rows.nr || !is_grid))
		add_line(t.layout, LINE_TITLE,
			 more ? strfmt("%s (%zu of %zu)", table->title,
				       t.rows.nr, t.rows.nr + more) :
				strfmt("%s", table->title),
			 t.options->width);
	if (!is_grid)
		add_sentences(t.layout, table, t.options->width);
	if (t.rows.nr) {
		fit_columns(&t);
		add_row(&t, SIZE_MAX);
	}
	array__for_each(row, &t.rows)
		add_row(&t, *row);
	if (more && !table->title)
		add_line(t.layout, LINE_TEXT,
			 strfmt("(%zu of %zu rows)", t.rows.nr,
				t.rows.nr + more),
			 t.options->width);
	free(t.columns.at);
	free(t.rows.at);
}

void layout__add_document(struct layout *layout, const struct document *doc,
			  const struct layout_options *options)
{
	struct table_layout context = { .layout = layout, .options = options };

	array__for_each(table, &doc->tables)
		table__show(*table, add_table, &context);
	if (doc->notes.nr && layout->lines.nr)
		layout__add_text(layout, "", options->width);
	array__for_each(note, &doc->notes)
		layout__add_text(layout, *note, options->width);
}

void layout__exit(struct layout *layout)
{
	array__for_each(line, &layout->lines) {
		free(line->text);
		for (size_t i = 0; i < line->nr_subjects; i++)
			free(line->subjects[i].name);
	}
	free(layout->lines.at);
	*layout = (struct layout){};
}
