/* SPDX-License-Identifier: GPL-2.0 */
/* One side of a diff: each event of a recording, added up by source line. */
#ifndef TOOLS_VIEWS_DIFF_SIDE_H
#define TOOLS_VIEWS_DIFF_SIDE_H

#include "analysis/engine.h"

struct diff_entry {
	size_t event; /* in query_set.events */
	const struct srcloc *srcloc;
	struct accumulator sum;
};

struct diff_side {
	struct sample_consumer consumer;
	struct engine *engine;
	struct pool *pool;

	ARRAY_OF(struct diff_entry *) entries;
	struct pairmap by_srcloc;

	const struct query *all_ops;
	uint64_t sampled_ops;

	/* By event: all samples of its recorded event, to show their period. */
	struct accumulator *periods;
};

/* @side must be zeroed. It allocates from @pool. The caller attaches its consumer. */
void diff_side__init(struct diff_side *side, struct engine *engine,
		     struct pool *pool);
void diff_side__exit(struct diff_side *side);

/* The ops of the whole recording; NAN if it does not tell. */
double diff_side__ops(const struct diff_side *side);

/* @sum of @event, in units of @unit. The period is NAN if nothing tells it. */
struct estimate diff_side__estimate(const struct diff_side *side, size_t event,
				    const struct accumulator *sum, double unit);

#endif
