/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The counts of many queries, at the cost of one: samples are added up by
 * pattern, and the patterns by query only when the counts are asked for.
 */
#ifndef TOOLS_ANALYSIS_QUERY_SUMS_H
#define TOOLS_ANALYSIS_QUERY_SUMS_H

#include "analysis/sample-ctx.h"

struct query_sum {
	struct query query;
	struct accumulator direct; /* if a pattern does not decide the query */
};

/* Set @pool, and zero the rest. */
struct query_sums {
	struct pool *pool;

	ARRAY_OF(struct query_sum) sums;
	ARRAY_OF(size_t) undecided; /* indexes in @sums */
	struct memo by_pattern;
};

/* Call it before the first sample. Copies @query, and returns its index. */
size_t query_sums__add_query(struct query_sums *sums,
			     const struct query *query);
void query_sums__add_sample(struct query_sums *sums, struct sample_ctx *ctx);

/* Fills the zeroed @totals, which has room for each query. */
void query_sums__read(const struct query_sums *sums,
		      struct accumulator *totals);
void query_sums__exit(struct query_sums *sums);

#endif
