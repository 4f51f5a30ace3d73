// SPDX-License-Identifier: GPL-2.0
/* Tables for a terminal. */
#include <libsmartcols.h>
#include <string.h>
#include <unistd.h>

#include "output/cell.h"
#include "util/escape.h"

#define PROSE_WIDTH 100
#define NAME_WIDTH 80
#define FULL_BAR "##############################"

/* Breaks at spaces, but never inside a `command`, which people will paste. */
static size_t line_length(const char *text, size_t width)
{
	bool quoted = false;
	size_t end = 0;

	for (size_t i = 0;; i++) {
		if (text[i] == '`')
			quoted = !quoted;
		if (text[i] && (text[i] != ' ' || quoted))
			continue;
		if (i > width && end)
			return end;
		if (!text[i])
			return i;
		end = i;
	}
}

static void print_paragraph(const char *lead, const char *raw, FILE *out)
{
	char *text = escape__printable(raw);
	int indent = (int)strlen(lead);

	for (const char *at = text; *at; at += strspn(at, " ")) {
		size_t len = line_length(at, PROSE_WIDTH - indent);

		fprintf(out, "%-*s%.*s\n", indent, at == text ? lead : "",
			(int)len, at);
		at += len;
	}
	free(text);
}

static void print_prose(const struct table *table, FILE *out)
{
	for (size_t row = 0; row < table__rows(table); row++)
		print_paragraph(
			"- ",
			table__cell(table, row, table->columns.nr - 1)->text,
			out);
}

static void print_record(const struct table *table, FILE *out)
{
	size_t width = 0;

	for (size_t i = 0; i < table->columns.nr; i++)
		if (table__shows_column(table, i) &&
		    strlen(table->columns.at[i].heading) > width)
			width = strlen(table->columns.at[i].heading);

	for (size_t i = 0; i < table->columns.nr; i++) {
		const struct column *column = &table->columns.at[i];
		char *text;

		if (!table__shows_column(table, i))
			continue;
		text = cell__for_people(table__cell(table, 0, i), column);
		fprintf(out, "%-*s  %s\n", (int)width, column->heading, text);
		free(text);
	}
}

static void add_column(struct libscols_table *grid, const struct table *table,
		       size_t nth)
{
	const struct column *column = &table->columns.at[nth];
	char *heading = escape__printable(column->heading);
	int flags = 0;

	if (!table__shows_column(table, nth))
		flags |= SCOLS_FL_HIDDEN;
	if (table__column_is_numeric(table, nth) &&
	    !(column->flags & COLUMN_TEXT_BAR))
		flags |= SCOLS_FL_RIGHT;
	must(scols_table_new_column(grid, heading, 0, flags));
	free(heading);
}

/* A line that wraps is better than a short name cut shorter; a huge one is not. */
static void shorten(char *text)
{
	size_t end = NAME_WIDTH - strlen("...");

	if (strlen(text) <= NAME_WIDTH)
		return;
	while ((text[end] & 0xc0) == 0x80)
		end--;
	memcpy(text + end, "...", sizeof("..."));
}

static char *cell_text(const struct cell *cell, const struct column *column,
		       bool terminal)
{
	char *text = cell__for_people(cell, column), *drawn;

	if (terminal && column->flags & COLUMN_TRUNCATE)
		shorten(text);
	if (!(column->flags & COLUMN_TEXT_BAR) || cell->type != CELL_NUMBER)
		return text;
	drawn = strfmt("%6s %.*s", text,
		       (int)(cell->number / 100 * strlen(FULL_BAR) + 0.5),
		       FULL_BAR);
	free(text);
	return drawn;
}

static void print_grid(const struct table *table, FILE *out)
{
	struct libscols_table *grid = must(scols_new_table());
	bool terminal = isatty(fileno(out));

	scols_table_set_stream(grid, out);
	scols_table_set_column_separator(grid, "  ");
	scols_table_enable_noencoding(grid, true);
	scols_table_set_termforce(grid, SCOLS_TERMFORCE_NEVER);

	for (size_t i = 0; i < table->columns.nr; i++)
		add_column(grid, table, i);
	for (size_t row = 0; row < table__rows(table); row++) {
		struct libscols_line *line =
			must(scols_table_new_line(grid, NULL));

		for (size_t i = 0; i < table->columns.nr; i++)
			scols_line_refer_data(
				line, i,
				cell_text(table__cell(table, row, i),
					  &table->columns.at[i], terminal));
	}
	scols_print_table(grid);
	scols_unref_table(grid);
}

struct text_output {
	FILE *out;
	const char *gap; /* before whatever comes next */
};

static void print_table(const struct table *table, void *context)
{
	struct text_output *output = context;
	FILE *out = output->out;

	fputs(output->gap, out);
	output->gap = "\n";
	if (table->title) {
		char *title = escape__printable(table->title);

		fprintf(out, wants_colour(out) ? "\033[1m%s\033[0m\n" : "%s\n",
			title);
		free(title);
	}
	if (table->flags & TABLE_RECORD)
		print_record(table, out);
	else if (table->flags & TABLE_PROSE)
		print_prose(table, out);
	else
		print_grid(table, out);
	if (table->rows_left_out)
		fprintf(out, "(%zu of %zu rows; --limit 0 shows all)\n",
			table__rows(table),
			table__rows(table) + table->rows_left_out);
}

void document__print_text(const struct document *doc, FILE *out)
{
	struct text_output output = { out, "" };

	array__for_each(table, &doc->tables)
		table__show(*table, print_table, &output);
	if (doc->notes.nr)
		fputs(output.gap, out);
	array__for_each(note, &doc->notes)
		print_paragraph("Note: ", *note, out);
}

/* A name must not be able to end its value, and pose as further fields. */
static void print_value(const struct cell *cell, FILE *out)
{
	char *text = cell__for_programs(cell);
	const char *quote = strchr(text, ' ') ? "\"" : "";

	fputs(quote, out);
	for (const char *c = text; *c; c++) {
		if (*c == '"')
			fputs("\\x22", out);
		else
			fputc(*c, out);
	}
	fputs(quote, out);
	free(text);
}

void table__print_pairs(const struct table *table, FILE *out)
{
	for (size_t row = 0; row < table__rows(table); row++) {
		const char *gap = "";

		for (size_t i = 0; i < table->columns.nr; i++) {
			const struct cell *cell = table__cell(table, row, i);

			if (cell->type == CELL_BLANK ||
			    (cell->type == CELL_FLAG && !cell->integer))
				continue;
			fprintf(out, "%s%s=", gap, table->columns.at[i].key);
			print_value(cell, out);
			gap = " ";
		}
		fputc('\n', out);
	}
}
