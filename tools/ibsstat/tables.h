/* SPDX-License-Identifier: GPL-2.0 */
/* The tables of one printout. Their keys are a promise: add, but never rename. */
#ifndef IBSSTAT_TABLES_H
#define IBSSTAT_TABLES_H

#include "ibsstat.h"
#include "output/table.h"

struct tables {
	/* These two have the same columns, so that CSV can run them together. */
	struct table *events, *metrics;
	struct table *sources; /* the overview's grid, for people; or NULL */
	bool for_people;
	double time; /* NAN without -I */
	const struct interval_counts *totals;
	const struct count_row *row; /* that is being added */
};

void tables__init(struct tables *tables, struct document *doc, bool grid);
void tables__add(struct tables *tables, const struct count_row *row);

#endif
