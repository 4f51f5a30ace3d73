/* SPDX-License-Identifier: GPL-2.0 */
/* One kind of cost, added up by source line and by data object. */
#ifndef TOOLS_VIEWS_ATTRIBUTION_H
#define TOOLS_VIEWS_ATTRIBUTION_H

#include "views/view.h"

struct attribution {
	struct view *view;
	/* srcloc, then object; its own cost is the total */
	struct cost_node *code;
	struct cost_node *data; /* object, then srcloc */
	/* What is not yet in @code, nor below the objects of @data. */
	struct cost_buffer pending;
	/* all samples by symbol, if the view is findings_only */
	struct cost_node *functions;
	struct cost least_wanted; /* while a finding is sought */

	const char *heading; /* of the count: "Loads" */
	bool has_denominator; /* the recording covers all of this cost */
};

void attribution__init(struct attribution *attribution, struct view *view,
		       const char *heading, bool has_denominator);
/* The first to get @ctx counts it for the note on types, so start with one that is rendered. */
void attribution__add(struct attribution *attribution, struct sample_ctx *ctx,
		      uint64_t latency);
void attribution__exit(struct attribution *attribution);

/* A row of either table names the costliest object, or srcloc, that goes with it. */
void attribution__add_code_table(struct attribution *attribution,
				 struct document *doc, const char *key,
				 const char *title);
void attribution__add_data_table(struct attribution *attribution,
				 struct document *doc, const char *key,
				 const char *title);

/* Adds the costliest srcloc to @findings: "SRCLOC @does DATA". Returns that, or NULL. */
struct finding *attribution__add_finding(struct attribution *attribution,
					 struct findings *findings,
					 const char *does);

#endif
