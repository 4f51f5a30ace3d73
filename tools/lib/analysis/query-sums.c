// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "analysis/query-sums.h"

/* Queries add up 1, or one of the facts. */
#define VALUES_MAX (1 + (IBS_FACTS_OP_END - IBS_FACTS_START) / 2)

/* The samples of one pattern. */
struct pattern_sums {
	unsigned int nr_values;
	u32 cells; /* of the image, for all @values */
	struct {
		unsigned int idx; /* of the fact that is added up, or 0 */
		struct accumulator sum;
	} values[VALUES_MAX];
	uint8_t value_of_query[]; /* 1 + an index in @values; 0: no match */
};

size_t query_sums__add_query(struct query_sums *sums, const struct query *query)
{
	if (query->recorded_event && !query__is_decided_by_pattern(query))
		*array__push(&sums->undecided) = sums->sums.nr;
	array__push(&sums->sums)->query = *query;
	return sums->sums.nr - 1;
}

static struct pattern_sums *new_pattern_sums(struct query_sums *sums,
					     struct sample_ctx *ctx)
{
	struct pattern_sums *own =
		pool__alloc(sums->pool, sizeof(*own) + sums->sums.nr);

	for (size_t i = 0; i < sums->sums.nr; i++) {
		const struct query *query = &sums->sums.at[i].query;
		unsigned int value = 0;

		if (!query__is_decided_by_pattern(query) ||
		    !query__matches(query, ctx))
			continue;
		while (value < own->nr_values &&
		       own->values[value].idx != query->wanted.words.sum)
			value++;
		if (value == own->nr_values)
			own->values[own->nr_values++].idx =
				query->wanted.words.sum;
		if (query->wanted.words.sum)
			own->cells |= IBS_FACT_CELL(query->wanted.words.sum);
		own->value_of_query[i] = 1 + value;
	}
	return own;
}

void query_sums__add_sample(struct query_sums *sums, struct sample_ctx *ctx)
{
	struct pattern_sums *own;
	uint64_t ops = ctx->ops;
	void **known;

	array__for_each(index, &sums->undecided) {
		struct query_sum *sum = &sums->sums.at[*index];
		uint64_t count = query__count(&sum->query, ctx);

		if (count)
			sample_ctx__accumulate(ctx, count, &sum->direct);
	}
	known = memo__at(&sums->by_pattern, ctx->pattern->index);
	if (!*known)
		*known = new_pattern_sums(sums, ctx);
	own = *known;
	ibs_image_need(&ctx->image, own->cells);
	for (unsigned int i = 0; i < own->nr_values; i++) {
		unsigned int idx = own->values[i].idx;

		accumulator__add(&own->values[i].sum, ops,
				 idx ? ibs_image_u16(&ctx->image, idx) : 1);
	}
}

void query_sums__read(const struct query_sums *sums, struct accumulator *totals)
{
	for (size_t i = 0; i < sums->sums.nr; i++)
		totals[i] = sums->sums.at[i].direct;
	array__for_each(it, &sums->by_pattern) {
		const struct pattern_sums *own = *it;

		for (size_t i = 0; own && i < sums->sums.nr; i++)
			if (own->value_of_query[i])
				accumulator__merge(
					&totals[i],
					&own->values[own->value_of_query[i] - 1]
						 .sum);
	}
}

void query_sums__exit(struct query_sums *sums)
{
	free(sums->sums.at);
	free(sums->undecided.at);
	free(sums->by_pattern.at);
}
