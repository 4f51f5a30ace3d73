// SPDX-License-Identifier: GPL-2.0
/* Tables as one page that needs no other file and no network. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "output/cell.h"
#include "util/escape.h"

#define EMBED(name, path)                        \
	asm(".pushsection .rodata\n" #name ":\n" \
	    ".incbin \"" path "\"\n.byte 0\n.popsection")

EMBED(page_css, "tools/lib/output/page.css");
EMBED(page_js, "tools/lib/output/page.js");
EMBED(charts_js, "tools/lib/output/charts.js");

/* @text has no control characters. */
static void print_text(const char *text, FILE *out)
{
	while (*text) {
		size_t plain = strcspn(text, "<>&");

		fwrite_unlocked(text, 1, plain, out);
		text += plain;
		if (*text)
			fprintf(out, "&#%d;", *text++);
	}
}

static void print_element(const char *tag, const char *attributes,
			  const char *raw, FILE *out)
{
	char *text = escape__printable(raw);

	fprintf(out, "<%s%s>", tag, attributes);
	print_text(text, out);
	fprintf(out, "</%s>", tag);
	free(text);
}

static const char *column_class(const struct table *table, size_t nth)
{
	unsigned int flags = table->columns.at[nth].flags;

	if (flags & COLUMN_BAR)
		return "number bar";
	if (flags & COLUMN_HEAT)
		return "number heat";
	if (flags & COLUMN_CODE)
		return "code";
	if (flags & COLUMN_GROUP)
		return "text group";
	return table__column_is_numeric(table, nth) ? "number" : "text";
}

static void print_cell(const struct table *table, size_t row, size_t column,
		       FILE *out)
{
	const struct cell *cell = table__cell(table, row, column);
	char *text = cell__for_people(cell, &table->columns.at[column]);

	if (cell->type == CELL_COUNT)
		fprintf(out, "<td data-value=\"%" PRIu64 "\">", cell->integer);
	else if (!isnan(cell__value(cell)))
		fprintf(out, "<td data-value=\"%.17g\">", cell__value(cell));
	else
		fputs_unlocked("<td>", out);
	print_text(text, out);
	fputs_unlocked("</td>", out);
	free(text);
}

static void print_grid(const struct table *table, FILE *out)
{
	bool *shown = zalloc(table->columns.nr * sizeof(*shown));

	fprintf(out, "<table class=\"grid\" data-left-out=\"%zu\"><thead><tr>",
		table->rows_left_out);
	for (size_t i = 0; i < table->columns.nr; i++) {
		char *class = strfmt(" class=\"%s\"", column_class(table, i));

		shown[i] = table__shows_column(table, i);
		if (shown[i])
			print_element("th", class, table->columns.at[i].heading,
				      out);
		free(class);
	}
	fputs("</tr></thead><tbody>\n", out);
	for (size_t row = 0; row < table__rows(table); row++) {
		fputs("<tr>", out);
		for (size_t i = 0; i < table->columns.nr; i++)
			if (shown[i])
				print_cell(table, row, i, out);
		fputs("</tr>\n", out);
	}
	fputs("</tbody></table>", out);
	free(shown);
}

static void print_record(const struct table *table, FILE *out)
{
	fputs("<table class=\"record\">", out);
	for (size_t i = 0; i < table->columns.nr; i++) {
		if (!table__shows_column(table, i))
			continue;
		fputs("<tr>", out);
		print_element("th", "", table->columns.at[i].heading, out);
		print_cell(table, 0, i, out);
		fputs("</tr>\n", out);
	}
	fputs("</table>", out);
}

static void print_prose(const struct table *table, FILE *out)
{
	fputs("<ul>", out);
	for (size_t row = 0; row < table__rows(table); row++)
		print_element(
			"li", "",
			table__cell(table, row, table->columns.nr - 1)->text,
			out);
	fputs("</ul>", out);
}

/* For charts.js, which draws from every column, by its key. */
static void print_chart(const struct table *table, FILE *out)
{
	fprintf(out,
		"<article class=\"chart\" data-chart=\"%s\" data-left-out=\"%zu\"><table hidden><thead><tr>",
		table->flags & TABLE_FLAME_GRAPH ? "flame" : "timeline",
		table->rows_left_out);
	array__for_each(column, &table->columns)
		if (!(column->flags & COLUMN_CODE))
			print_element("th", "", column->key, out);
	fputs("</tr></thead><tbody>\n", out);
	for (size_t row = 0; row < table__rows(table); row++) {
		fputs("<tr>", out);
		for (size_t i = 0; i < table->columns.nr; i++)
			if (!(table->columns.at[i].flags & COLUMN_CODE))
				print_cell(table, row, i, out);
		fputs("</tr>\n", out);
	}
	fputs("</tbody></table></article>\n", out);
}

static void print_table(const struct table *table, void *out)
{
	fputs("<article>", out);
	if (table->title)
		print_element("h3", "", table->title, out);
	if (table->flags & TABLE_RECORD)
		print_record(table, out);
	else if (table->flags & TABLE_PROSE)
		print_prose(table, out);
	else
		print_grid(table, out);
	fputs("</article>\n", out);
}

static void print_notes(const struct document *doc, bool warnings, FILE *out)
{
	array__for_each(note, &doc->notes)
		if (!strncmp(*note, WARNING_PREFIX, strlen(WARNING_PREFIX)) ==
		    warnings)
			print_element("p",
				      warnings ? " class=\"note warning\"" :
						 " class=\"note\"",
				      *note, out);
}

static void print_section(const struct document *doc, FILE *out)
{
	fprintf(out, "<section data-view=\"%s\">", doc->name ?: "");
	print_element("h2", "", doc->title, out);
	print_notes(doc, true, out);
	array__for_each(table, &doc->tables) {
		if ((*table)->flags & (TABLE_FLAME_GRAPH | TABLE_TIMELINE))
			print_chart(*table, out);
		else
			table__show(*table, print_table, out);
	}
	print_notes(doc, false, out);
	fputs("</section>\n", out);
}

void documents__print_html(const struct document *docs, size_t nr,
			   const char *title, FILE *out)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	      "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n",
	      out);
	print_element("title", "", title, out);
	fprintf(out, "\n<style>\n%s</style></head>\n<body><header>", page_css);
	print_element("h1", "", title, out);
	fputs("<nav></nav></header><main>\n", out);
	for (size_t i = 0; i < nr; i++)
		print_section(&docs[i], out);
	fprintf(out, "</main><script>\n%s%s</script></body></html>\n", page_js,
		charts_js);
}
