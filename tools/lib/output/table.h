/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Results as typed tables. A command fills a document with tables, and never
 * learns whether it goes to a terminal, JSON, CSV or a page. All escaping is
 * done on the way out.
 */
#ifndef TOOLS_OUTPUT_TABLE_H
#define TOOLS_OUTPUT_TABLE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "util/pool.h"

enum column_flags {
	COLUMN_PERCENT = 1 << 0, /* its numbers run from 0 to 100 */
	COLUMN_DATA_ONLY = 1 << 1, /* JSON and CSV have it, people do not */
	COLUMN_OPTIONAL = 1 << 2, /* people see it only if a cell is filled */
	COLUMN_TRUNCATE = 1 << 3, /* a terminal cuts a huge one short */
	COLUMN_BAR = 1 << 4, /* a page draws it as a bar chart */
	COLUMN_HEAT = 1 << 5, /* a page draws these together as a heat map */
	COLUMN_CODE = 1 << 6, /* a page keeps its white space */
	COLUMN_TEXT_BAR = 1 << 7, /* a percentage that a terminal draws too */
	COLUMN_LARGE = 1 << 8, /* people get its digits in groups of three */
	COLUMN_TITLE = 1 << 9, /* people get a table for each run of its text */
	COLUMN_GROUP =
		1
		<< 10, /* a page sorts rows only within each run of its value */
};

struct column {
	char *key; /* names it in JSON and CSV */
	char *heading;
	unsigned int flags;
};

enum cell_type {
	CELL_BLANK, /* does not apply */
	CELL_UNKNOWN, /* applies, but cannot be told: "n/a" */
	CELL_TEXT,
	CELL_FLAG,
	CELL_ADDRESS,
	CELL_COUNT,
	CELL_NUMBER,
};

struct cell {
	enum cell_type type;
	union {
		char *text;
		uint64_t integer;
		double number;
	};
};

enum table_flags {
	TABLE_RECORD = 1 << 0, /* one row: "heading: value", a JSON object */
	TABLE_DATA_ONLY = 1 << 1,
	TABLE_PROSE = 1 << 2, /* people read only its last column, as a list */
	TABLE_NOT_DEFAULT = 1 << 3, /* --csv passes it over */
	TABLE_FLAME_GRAPH =
		1 << 4, /* a page draws it; charts.js reads its columns */
	TABLE_TIMELINE = 1 << 5, /* likewise */
};

struct table {
	char *key;
	char *title;
	unsigned int flags;
	size_t rows_left_out; /* by a limit */

	ARRAY_OF(struct column) columns;
	ARRAY_OF(struct cell) cells; /* row after row */
	struct pool texts; /* of @cells */
};

struct document {
	const char *name, *title; /* of the view */

	ARRAY_OF(struct table *) tables;
	ARRAY_OF(char *) notes;
};

/* Starts a note that a page shows before its tables. */
#define WARNING_PREFIX "Warning: "

#define __format(n) __attribute__((format(printf, n, n + 1)))

struct table *document__add_table(struct document *doc, const char *key,
				  const char *title, unsigned int flags);
/* A sentence under the tables. Repeats are dropped. */
void document__note(struct document *doc, const char *fmt, ...) __format(2);
/* For formats that cannot say it under each table. */
void document__note_rows_left_out(struct document *doc);
void document__exit(struct document *doc);

/* Add every column first, then the cells from left to right, row by row. */
void table__column(struct table *table, const char *key, const char *heading,
		   unsigned int flags);
void table__blank(struct table *table);
void table__blanks(struct table *table, size_t nr);
void table__text(struct table *table, const char *text); /* NULL is blank */
void table__textf(struct table *table, const char *fmt, ...) __format(2);
void table__flag(struct table *table, bool value);
void table__address(struct table *table, uint64_t address);
void table__count(struct table *table, uint64_t count);
void table__number(struct table *table, double number); /* NAN is "n/a" */
void table__clear_rows(struct table *table);

static inline size_t table__rows(const struct table *table)
{
	return table->columns.nr ? table->cells.nr / table->columns.nr : 0;
}

static inline const struct cell *table__cell(const struct table *table,
					     size_t row, size_t column)
{
	return &table->cells.at[row * table->columns.nr + column];
}

void document__print_text(const struct document *doc, FILE *out);
/* One object: each table under its key, and "notes". */
void document__print_json(const struct document *doc, FILE *out);
/* The same on one line. */
void document__print_json_line(const struct document *doc, FILE *out);
/* A self-contained page, with a section for each document. */
void documents__print_html(const struct document *docs, size_t nr,
			   const char *title, FILE *out);

/* With table__clear_rows(), these stream a table of any length. */
void table__print_csv_header(const struct table *table, FILE *out);
void table__print_csv_rows(const struct table *table, FILE *out);
void table__print_json_lines(const struct table *table, FILE *out);
void table__print_pairs(const struct table *table, FILE *out);

#endif
