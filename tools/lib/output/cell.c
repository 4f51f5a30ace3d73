// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "output/cell.h"
#include "util/escape.h"

char *cell__for_programs(const struct cell *cell)
{
	switch (cell->type) {
	case CELL_TEXT:
		return escape__printable(cell->text);
	case CELL_FLAG:
		return must(strdup(cell->integer ? "true" : "false"));
	case CELL_ADDRESS:
		return strfmt("0x%" PRIx64, cell->integer);
	case CELL_COUNT:
		return strfmt("%" PRIu64, cell->integer);
	case CELL_NUMBER:
		return strfmt("%.10g", cell->number);
	default:
		return zalloc(1);
	}
}

/* Rounding must not turn "few" into "none", or "most" into "all". */
static char *format_percent(double percent)
{
	if (percent > 0 && percent < 0.05)
		return must(strdup("<0.1%"));
	if (percent >= 99.95 && percent < 100)
		return must(strdup(">99.9%"));
	return strfmt("%.1f%%", percent);
}

static char *format_number(double number)
{
	if (number != 0 && fabs(number) < 1)
		return strfmt("%.2g", number);
	return strfmt("%.*f", fabs(number) < 10000, number);
}

/* A page has up to a million counts, and asprintf() would take most of its time. */
static char *format_count(uint64_t count, bool in_thousands)
{
	char text[sizeof("18,446,744,073,709,551,615")] = "";
	char *start = text + sizeof(text) - 1;

	for (int digits = 0; count || !digits; digits++, count /= 10) {
		if (in_thousands && digits && !(digits % 3))
			*--start = ',';
		*--start = (char)('0' + count % 10);
	}
	return must(strdup(start));
}

static char *format_signed(long long number)
{
	char *digits = format_count(llabs(number), true);
	char *text = strfmt("%s%s", number < 0 ? "-" : "", digits);

	free(digits);
	return text;
}

char *cell__for_people(const struct cell *cell, const struct column *column)
{
	switch (cell->type) {
	case CELL_UNKNOWN:
		return must(strdup("n/a"));
	case CELL_FLAG:
		return must(strdup(cell->integer ? "yes" : "no"));
	case CELL_COUNT:
		return format_count(cell->integer,
				    column->flags & COLUMN_LARGE);
	case CELL_NUMBER:
		if (column->flags & COLUMN_PERCENT)
			return format_percent(cell->number);
		if (column->flags & COLUMN_LARGE &&
		    fabs(cell->number) < (double)INT64_MAX)
			return format_signed(llround(cell->number));
		return format_number(cell->number);
	default:
		return cell__for_programs(cell);
	}
}

double cell__value(const struct cell *cell)
{
	if (cell->type == CELL_COUNT)
		return (double)cell->integer;
	return cell->type == CELL_NUMBER ? cell->number : NAN;
}

static bool column_holds(const struct table *table, size_t column,
			 unsigned int types)
{
	for (size_t row = 0; row < table__rows(table); row++)
		if (types & 1U << table__cell(table, row, column)->type)
			return true;
	return false;
}

static size_t end_of_run(const struct table *table, size_t row, size_t column)
{
	const char *text = table__cell(table, row, column)->text;

	while (row < table__rows(table) &&
	       !strcmp(table__cell(table, row, column)->text, text))
		row++;
	return row;
}

void table__show(const struct table *table,
		 void (*show)(const struct table *piece, void *context),
		 void *context)
{
	size_t title = 0, width = table->columns.nr;
	struct table piece = *table;

	if (table->flags & TABLE_DATA_ONLY)
		return;
	while (title < width &&
	       !(table->columns.at[title].flags & COLUMN_TITLE))
		title++;

	for (size_t row = 0, end = table__rows(table); row < table__rows(table);
	     row = end) {
		if (title < width) {
			end = end_of_run(table, row, title);
			piece.title = table__cell(table, row, title)->text;
		}
		piece.cells.at = table->cells.at + row * width;
		piece.cells.nr = (end - row) * width;
		piece.rows_left_out = end == table__rows(table) &&
						      title == width ?
					      table->rows_left_out :
					      0;
		show(&piece, context);
	}
}

bool table__shows_column(const struct table *table, size_t column)
{
	unsigned int flags = table->columns.at[column].flags;

	if (flags & (COLUMN_DATA_ONLY | COLUMN_TITLE))
		return false;
	return !(flags & COLUMN_OPTIONAL) ||
	       column_holds(table, column, ~(1U << CELL_BLANK));
}

bool table__column_is_numeric(const struct table *table, size_t column)
{
	return !column_holds(table, column, 1U << CELL_TEXT | 1U << CELL_FLAG);
}
