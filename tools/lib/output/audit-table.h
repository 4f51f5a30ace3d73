/* SPDX-License-Identifier: GPL-2.0 */
/* The table "audits" of ibsstat and ibsreport: a row for each hardware filter. */
#ifndef TOOLS_OUTPUT_AUDIT_TABLE_H
#define TOOLS_OUTPUT_AUDIT_TABLE_H

#include "output/table.h"
#include "perfdata/metadata.h"

struct table *audit_table__add(struct document *doc, unsigned int flags);
void audit_table__add_row(struct table *table, const struct meta_audit *audit);

#endif
