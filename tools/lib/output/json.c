// SPDX-License-Identifier: GPL-2.0
/* Tables as JSON. */
#include <json-c/json.h>

#include "escape.h"
#include "output/cell.h"

static struct json_object *new_string(const char *raw)
{
	char *text = escape__utf8(raw);
	struct json_object *string = must(json_object_new_string(text));

	free(text);
	return string;
}

/* An address is a string: many readers round a number above 2^53. */
static struct json_object *new_value(const struct cell *cell)
{
	struct json_object *value;
	char *text;

	switch (cell->type) {
	case CELL_TEXT:
		return new_string(cell->text);
	case CELL_FLAG:
		return must(json_object_new_boolean(cell->integer != 0));
	case CELL_COUNT:
		return must(json_object_new_uint64(cell->integer));
	case CELL_ADDRESS:
	case CELL_NUMBER:
		text = cell__for_programs(cell);
		value = cell->type == CELL_ADDRESS ?
				json_object_new_string(text) :
				json_object_new_double_s(cell->number, text);
		free(text);
		return must(value);
	default:
		return NULL;
	}
}

static struct json_object *new_row(const struct table *table, size_t row)
{
	struct json_object *object = must(json_object_new_object());

	for (size_t i = 0; i < table->columns.nr; i++) {
		char *key = escape__utf8(table->columns.at[i].key);

		json_object_object_add(object, key,
				       new_value(table__cell(table, row, i)));
		free(key);
	}
	return object;
}

static struct json_object *new_table(const struct table *table)
{
	struct json_object *rows;

	if (table->flags & TABLE_RECORD)
		return new_row(table, 0);
	rows = must(json_object_new_array());
	for (size_t row = 0; row < table__rows(table); row++)
		json_object_array_add(rows, new_row(table, row));
	return rows;
}

static void print_and_put(struct json_object *object, int style, FILE *out)
{
	fputs(must((char *)json_object_to_json_string_ext(
		      object, style | JSON_C_TO_STRING_NOSLASHESCAPE)),
	      out);
	fputc('\n', out);
	json_object_put(object);
}

void document__print_json(const struct document *doc, FILE *out)
{
	struct json_object *root = must(json_object_new_object());
	struct json_object *notes = must(json_object_new_array());

	array__for_each(table, &doc->tables)
		json_object_object_add(root, (*table)->key, new_table(*table));
	array__for_each(note, &doc->notes)
		json_object_array_add(notes, new_string(*note));
	json_object_object_add(root, "notes", notes);
	print_and_put(root, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED,
		      out);
}

void table__print_json_lines(const struct table *table, FILE *out)
{
	for (size_t row = 0; row < table__rows(table); row++)
		print_and_put(new_row(table, row), JSON_C_TO_STRING_PLAIN, out);
}
