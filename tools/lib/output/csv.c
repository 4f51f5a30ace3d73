// SPDX-License-Identifier: GPL-2.0
/* Tables as RFC 4180 text, with Unix line ends. */
#include <inttypes.h>
#include <string.h>

#include "output/cell.h"

/* A spreadsheet runs text that starts like this, even in quotes. */
static bool looks_like_formula(const char *text)
{
	text += strspn(text, " ");
	return *text && strchr("=+-@", *text);
}

static void print_quoted(const char *text, FILE *out)
{
	fputs(looks_like_formula(text) ? "\"'" : "\"", out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	fputc('"', out);
}

static void print_field(const struct cell *cell, bool last, FILE *out)
{
	char *text = cell__for_programs(cell);

	/* DuckDB takes 0x401000 for a signed number, then fails on a kernel address. */
	if (cell->type == CELL_ADDRESS)
		fprintf(out, "\"%016" PRIx64 "\"", cell->integer);
	else if (cell->type == CELL_TEXT &&
		 (looks_like_formula(text) || strpbrk(text, "\",; ")))
		print_quoted(text, out);
	else
		fputs(text, out);
	fputc(last ? '\n' : ',', out);
	free(text);
}

void table__print_csv_header(const struct table *table, FILE *out)
{
	for (size_t i = 0; i < table->columns.nr; i++) {
		struct cell key = { .type = CELL_TEXT,
				    .text = table->columns.at[i].key };

		print_field(&key, i + 1 == table->columns.nr, out);
	}
}

void table__print_csv_rows(const struct table *table, FILE *out)
{
	for (size_t i = 0; i < table->cells.nr; i++)
		print_field(&table->cells.at[i], !((i + 1) % table->columns.nr),
			    out);
}
