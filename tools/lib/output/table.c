// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "output/table.h"

struct table *document__add_table(struct document *doc, const char *key,
				  const char *title, unsigned int flags)
{
	struct table *table = zalloc(sizeof(*table));

	table->key = must(strdup(key));
	table->title = title ? must(strdup(title)) : NULL;
	table->flags = flags;
	*array__push(&doc->tables) = table;
	return table;
}

void document__note(struct document *doc, const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = vstrfmt(fmt, args);
	va_end(args);

	array__for_each(note, &doc->notes) {
		if (!strcmp(*note, text)) {
			free(text);
			return;
		}
	}
	*array__push(&doc->notes) = text;
}

void document__note_rows_left_out(struct document *doc)
{
	array__for_each(it, &doc->tables)
		if ((*it)->rows_left_out)
			document__note(
				doc,
				"The table %s has %zu of %zu rows. --limit 0 gives all.",
				(*it)->key, table__rows(*it),
				table__rows(*it) + (*it)->rows_left_out);
}

void table__clear_rows(struct table *table)
{
	pool__exit(&table->texts);
	table->cells.nr = 0;
}

static void table__delete(struct table *table)
{
	table__clear_rows(table);
	array__for_each(column, &table->columns) {
		free(column->key);
		free(column->heading);
	}
	free(table->columns.at);
	free(table->cells.at);
	free(table->title);
	free(table->key);
	free(table);
}

void document__exit(struct document *doc)
{
	array__for_each(table, &doc->tables)
		table__delete(*table);
	array__for_each(note, &doc->notes)
		free(*note);
	free(doc->tables.at);
	free(doc->notes.at);
}

void table__column(struct table *table, const char *key, const char *heading,
		   unsigned int flags)
{
	struct column *column = array__push(&table->columns);

	column->key = must(strdup(key));
	column->heading = must(strdup(heading));
	column->flags = flags;
}

static struct cell *add_cell(struct table *table, enum cell_type type)
{
	struct cell *cell = array__push(&table->cells);

	cell->type = type;
	return cell;
}

void table__blank(struct table *table)
{
	add_cell(table, CELL_BLANK);
}

void table__blanks(struct table *table, size_t nr)
{
	while (nr--)
		table__blank(table);
}

void table__text(struct table *table, const char *text)
{
	if (text)
		add_cell(table, CELL_TEXT)->text =
			pool__copy(&table->texts, text);
	else
		table__blank(table);
}

void table__textf(struct table *table, const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = vstrfmt(fmt, args);
	va_end(args);
	table__text(table, text);
	free(text);
}

void table__flag(struct table *table, bool value)
{
	add_cell(table, CELL_FLAG)->integer = value;
}

void table__address(struct table *table, uint64_t address)
{
	add_cell(table, CELL_ADDRESS)->integer = address;
}

void table__count(struct table *table, uint64_t count)
{
	add_cell(table, CELL_COUNT)->integer = count;
}

void table__number(struct table *table, double number)
{
	add_cell(table, isfinite(number) ? CELL_NUMBER : CELL_UNKNOWN)->number =
		number;
}
