// SPDX-License-Identifier: GPL-2.0
/* Tables as JSON. */
#include <json-c/json.h>
#include <string.h>

#include "output/cell.h"
#include "util/escape.h"

#define PRETTY (JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED)
#define INDENT 2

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

/* Prints @object as it would stand @depth levels down in a larger one. */
static void print_and_put(struct json_object *object, int style, int depth,
			  FILE *out)
{
	const char *text = must((char *)json_object_to_json_string_ext(
		object, style | JSON_C_TO_STRING_NOSLASHESCAPE));

	for (const char *end; (end = strchr(text, '\n')); text = end + 1)
		fprintf(out, "%.*s\n%*s", (int)(end - text), text,
			depth * INDENT, "");
	fputs(text, out);
	json_object_put(object);
}

/* Row by row: json-c takes kilobytes for each, and a table can have millions. */
static void print_rows(const struct table *table, FILE *out)
{
	fputc('[', out);
	for (size_t row = 0; row < table__rows(table); row++) {
		fputs(row ? ",\n    " : "\n    ", out);
		print_and_put(new_row(table, row), PRETTY, 2, out);
	}
	fputs("\n  ]", out);
}

static struct json_object *new_notes(const struct document *doc)
{
	struct json_object *notes = must(json_object_new_array());

	array__for_each(note, &doc->notes)
		json_object_array_add(notes, new_string(*note));
	return notes;
}

void document__print_json(const struct document *doc, FILE *out)
{
	fputs("{\n  ", out);
	array__for_each(table, &doc->tables) {
		print_and_put(new_string((*table)->key), PRETTY, 1, out);
		fputs(": ", out);
		if ((*table)->flags & TABLE_RECORD)
			print_and_put(new_row(*table, 0), PRETTY, 1, out);
		else
			print_rows(*table, out);
		fputs(",\n  ", out);
	}
	fputs("\"notes\": ", out);
	print_and_put(new_notes(doc), PRETTY, 1, out);
	fputs("\n}\n", out);
}

void table__print_json_lines(const struct table *table, FILE *out)
{
	for (size_t row = 0; row < table__rows(table); row++) {
		print_and_put(new_row(table, row), JSON_C_TO_STRING_PLAIN, 0,
			      out);
		fputc('\n', out);
	}
}

void document__print_json_line(const struct document *doc, FILE *out)
{
	struct json_object *object = must(json_object_new_object());

	array__for_each(table, &doc->tables) {
		struct json_object *value =
			(*table)->flags & TABLE_RECORD ?
				new_row(*table, 0) :
				must(json_object_new_array());

		for (size_t row = 0; !((*table)->flags & TABLE_RECORD) &&
				     row < table__rows(*table);
		     row++)
			json_object_array_add(value, new_row(*table, row));
		json_object_object_add(object, (*table)->key, value);
	}
	json_object_object_add(object, "notes", new_notes(doc));
	print_and_put(object, JSON_C_TO_STRING_PLAIN, 0, out);
	fputc('\n', out);
}
