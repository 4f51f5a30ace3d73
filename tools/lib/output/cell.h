/* SPDX-License-Identifier: GPL-2.0 */
/* What the renderers share. */
#ifndef TOOLS_OUTPUT_CELL_H
#define TOOLS_OUTPUT_CELL_H

#include "output/table.h"

/* The files beside html.c, which embeds them. */
extern const char page_css[] __attribute__((visibility("hidden")));
extern const char charts_js[] __attribute__((visibility("hidden")));
extern const char page_js[] __attribute__((visibility("hidden")));

/* Both return printable text, which the caller frees. */
char *cell__for_people(const struct cell *cell, const struct column *column);
char *cell__for_programs(const struct cell *cell);

/* NAN unless the cell is a count or a number. */
double cell__value(const struct cell *cell);

/* Calls @show for the table as people see it: in no, one or several pieces. */
void table__show(const struct table *table,
		 void (*show)(const struct table *piece, void *context),
		 void *context);
bool table__shows_column(const struct table *table, size_t column);
bool table__column_is_numeric(const struct table *table, size_t column);

#endif
