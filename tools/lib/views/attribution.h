/* SPDX-License-Identifier: GPL-2.0 */
/* One kind of cost, laid at the door of both the code and the data. */
#ifndef TOOLS_VIEWS_ATTRIBUTION_H
#define TOOLS_VIEWS_ATTRIBUTION_H

#include "analysis/engine.h"

struct blame {
	struct report *report;
	struct node *code; /* site, then object; its own cost is the total */
	struct node *data; /* object, then site */
	const char *heading; /* of the count: "Loads" */
	bool whole; /* the recording covers all of this cost */
};

void blame__init(struct blame *blame, struct report *report,
		 const char *heading, bool whole);
void blame__add(struct blame *blame, struct hit *hit, uint64_t latency);

/* Each row of the one names its largest partner in the other. */
void blame__add_code_table(const struct blame *blame, struct document *doc,
			   const char *key, const char *title);
void blame__add_data_table(const struct blame *blame, struct document *doc,
			   const char *key, const char *title);

/* Offers the dearest site to the summary: "SITE @does DATA". */
void blame__add_finding(const struct blame *blame, const char *view,
			const char *does);

/* Says so if data has no names because the recording has no data mappings. */
void note_missing_data_maps(const struct report *report, struct document *doc);

#endif
