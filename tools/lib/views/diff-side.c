// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "views/diff-side.h"

static struct diff_entry *find_entry(struct diff_side *side, size_t event,
				     const struct srcloc *srcloc)
{
	struct diff_entry *entry =
		pairmap__get(&side->by_srcloc, (uintptr_t)srcloc, event);

	if (entry)
		return entry;
	entry = pool__new(side->pool, struct diff_entry);
	*entry = (struct diff_entry){ .event = event, .srcloc = srcloc };
	*array__push(&side->entries) = entry;
	return pairmap__set(&side->by_srcloc, (uintptr_t)srcloc, event, entry);
}

static void add_sample(struct sample_consumer *consumer, struct sample_ctx *ctx)
{
	struct diff_side *side = (struct diff_side *)consumer;
	const struct query_set *queries = &side->engine->queries;

	side->sampled_ops += query__count(side->all_ops, ctx);
	for (size_t i = 0; i < queries->events.nr; i++) {
		const struct query *event = queries->events.at[i];
		uint64_t count = query__count(event, ctx);

		if (ctx->recorded_event == event->recorded_event)
			accumulator__add(&side->periods[i], ctx->ops ?: 1, 1);
		if (count)
			sample_ctx__accumulate(
				ctx, count,
				&find_entry(side, i, sample_ctx__srcloc(ctx))
					 ->sum);
	}
}

void diff_side__init(struct diff_side *side, struct engine *engine,
		     struct pool *pool)
{
	side->consumer.add = add_sample;
	side->engine = engine;
	side->pool = pool;
	side->all_ops = query_set__get_all_ops(&engine->queries);
	side->periods = pool__alloc(pool, engine->queries.events.nr *
						  sizeof(*side->periods));
}

void diff_side__exit(struct diff_side *side)
{
	pairmap__exit(&side->by_srcloc);
	free(side->entries.at);
}

/* Sampling by cycles counts no ops. */
double diff_side__ops(const struct diff_side *side)
{
	const struct query *all = side->all_ops;
	const struct meta_event *total =
		query_set__total(&side->engine->queries, all);
	uint64_t ops = side->sampled_ops;

	if (total && !total->cycles)
		ops = total->count;
	else if (!all->is_complete || all->recorded_event->bias)
		ops = 0;
	return ops ? (double)ops : NAN;
}

/* A fix may leave no sample at all, and still the bound must be known. */
static double usual_period(const struct diff_side *side, size_t event)
{
	const struct query_set *queries = &side->engine->queries;
	const struct accumulator *periods = &side->periods[event];

	if (periods->samples)
		return (double)periods->count / (double)periods->samples;
	return query_set__usual_period(
		queries, queries->events.at[event]->recorded_event);
}

struct estimate diff_side__estimate(const struct diff_side *side, size_t event,
				    const struct accumulator *sum, double unit)
{
	struct estimate estimate = accumulator__estimate(
		sum, sum->samples ? NAN : usual_period(side, event));

	estimate.count /= unit;
	estimate.squares /= unit;
	estimate.period /= unit;
	return estimate;
}
