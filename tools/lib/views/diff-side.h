/* SPDX-License-Identifier: GPL-2.0 */
/* One side of a diff: each event of a recording, added up by source line. */
#ifndef TOOLS_VIEWS_DIFF_SIDE_H
#define TOOLS_VIEWS_DIFF_SIDE_H

#include "views/accesses.h"
#include "views/contention.h"

/* What is compared: an event of the recording or of -e, or a cost. */
struct diff_measure {
	const struct query *query;
	const char *name;
	const char *view; /* for a cost, the view that shows it; else NULL */
	bool is_contention; /* its samples are those that sharing finds in conflict */
	struct accumulator periods; /* of all samples of its recorded event */
};

struct diff_entry {
	size_t event; /* in diff_side.measures */
	const struct srcloc *srcloc;
	struct accumulator sum;
};

struct diff_side {
	struct view view;

	ARRAY_OF(struct diff_measure) measures; /* the costs come last */
	ARRAY_OF(struct diff_entry *) entries;
	struct pairmap by_srcloc;
	struct accesses accesses;
	struct contention contention;

	const struct query *all_ops;
	uint64_t sampled_ops;
};

/* Makes a struct diff_side. It cannot be rendered. */
extern const struct view_type diff_side_view;

/* The ops of the whole recording; NAN if it does not tell. */
double diff_side__ops(const struct diff_side *side);

/* @sum of @event, in units of @unit. The period is NAN if nothing tells it. */
struct estimate diff_side__estimate(const struct diff_side *side, size_t event,
				    const struct accumulator *sum, double unit);

#endif
