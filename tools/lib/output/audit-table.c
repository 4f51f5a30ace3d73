// SPDX-License-Identifier: GPL-2.0
#include "output/audit-table.h"

struct table *audit_table__add(struct document *doc, unsigned int flags)
{
	struct table *table =
		document__add_table(doc, "audits", "Hardware filters", flags);

	table__column(table, "pmu", "PMU", 0);
	table__column(table, "filter", "Filter", 0);
	table__column(table, "verdict", "Audit", 0);
	table__column(table, "filtered", "Filtered", COLUMN_LARGE);
	table__column(table, "filtered_samples", "Samples", 0);
	table__column(table, "unfiltered", "Unfiltered", COLUMN_LARGE);
	table__column(table, "unfiltered_samples", "Samples", 0);
	return table;
}

void audit_table__add_row(struct table *table, const struct meta_audit *audit)
{
	table__text(table, audit->pmu);
	table__text(table, audit->filter);
	table__text(table, audit->verdict);
	table__count(table, audit->filtered);
	table__count(table, audit->filtered_samples);
	table__count(table, audit->unfiltered);
	table__count(table, audit->unfiltered_samples);
}
