// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "views/diff-side.h"

/* Conflicts are found in pairs, and so vary more than single samples do. */
#define CONFLICT_VARIANCE 3

static const struct {
	const char *event, *view;
} costs[] = {
	{ "ibs_op:MISPREDICTED_BRANCH", "branches" },
	{ "ibs_op:LD_L1_DC_MISS", "memory" },
	{ "ibs_op:DC_LOAD_LAT", "memory" },
	{ "ibs_op:NB_LOCAL_DRAM", "memory" },
	{ "ibs_op:NB_REMOTE_DRAM", "numa" },
	{ "ibs_op:NB_REMOTE_CACHE", "numa" },
	{ "ibs_op:L1_L2_DTLB_MISS", "tlb" },
	{ "ibs_op:L1_DTLB_MISS_L2_DTLB_HIT", "tlb" },
	{ "ibs_fetch:L1_ITLB_MISSES_L2_ITLB_MISSES", "tlb" },
	{ "ibs_fetch:ICACHE_MISSES", "top" },
	{ "ibs_op:LOCKED", "sharing" },
	{ "ibs_op:LD_PEER_CACHE_HITM", "sharing" },
	{ "ibs_op:LD_RMT_CACHE_HITM", "sharing" },
};

static struct diff_entry *find_entry(struct diff_side *side, size_t event,
				     const struct srcloc *srcloc)
{
	struct diff_entry *entry =
		pairmap__get(&side->by_srcloc, (uintptr_t)srcloc, event);

	if (entry)
		return entry;
	entry = pool__new(&side->view.pool, struct diff_entry);
	*entry = (struct diff_entry){ .event = event, .srcloc = srcloc };
	*array__push(&side->entries) = entry;
	return pairmap__set(&side->by_srcloc, (uintptr_t)srcloc, event, entry);
}

static void take_conflict(struct view *view, const struct conflict *conflict)
{
	struct line_access *const accesses[] = { conflict->earlier,
						 conflict->later };
	struct diff_side *side = (struct diff_side *)view;

	for (size_t i = 0; conflict->is_close && i < ARRAY_SIZE(accesses);
	     i++) {
		double ops = (double)accesses[i]->ops;
		struct accumulator *sum;

		if (!line_access__count_once(accesses[i]))
			continue;
		sum = &find_entry(side, side->measures.nr - 1,
				  line_access__site(accesses[i], conflict))
			       ->sum;
		accumulator__add(sum, accesses[i]->ops, 1);
		sum->variance += (CONFLICT_VARIANCE - 1) * ops * ops;
	}
}

static void diff_side__add(struct sample_consumer *consumer,
			   struct sample_ctx *ctx)
{
	struct diff_side *side = (struct diff_side *)consumer;

	side->sampled_ops += query__count(side->all_ops, ctx);
	array__for_each(measure, &side->measures) {
		uint64_t count = measure->is_contention ?
					 0 :
					 query__count(measure->query, ctx);

		if (ctx->recorded_event == measure->query->recorded_event)
			accumulator__add(&measure->periods, ctx->ops ?: 1, 1);
		if (count)
			sample_ctx__accumulate(
				ctx, count,
				&find_entry(side, measure - side->measures.at,
					    sample_ctx__site(ctx))
					 ->sum);
		if (measure->is_contention &&
		    sample_ctx__op_fact(ctx, IBS_FACT_OP_ACCESS) &&
		    accesses__take(&side->accesses, ctx))
			contention__add(&side->contention, ctx);
	}
}

static void diff_side__init(struct view *view)
{
	struct diff_side *side = (struct diff_side *)view;
	struct query_set *queries = view->queries;

	side->all_ops = query_set__get_all_ops(queries);
	array__for_each(event, &queries->events)
		*array__push(&side->measures) =
			(struct diff_measure){ .query = *event,
					       .name = (*event)->name };
	if (queries->has_event_option)
		return;

	for (size_t i = 0; i < ARRAY_SIZE(costs); i++)
		*array__push(&side->measures) = (struct diff_measure){
			.query = query_set__get_event(queries, costs[i].event),
			.name = costs[i].event,
			.view = costs[i].view
		};
	accesses__init(&side->accesses, queries);
	contention__init(&side->contention, view, take_conflict);
	*array__push(&side->measures) = (struct diff_measure){
		.query = query_set__get_event(queries, "ibs_op:ALL_LOAD_STORE"),
		.name = "contended accesses",
		.view = "sharing",
		.is_contention = true
	};
}

static void diff_side__exit(struct view *view)
{
	struct diff_side *side = (struct diff_side *)view;

	contention__exit(&side->contention);
	pairmap__exit(&side->by_srcloc);
	free(side->measures.at);
	free(side->entries.at);
}

const struct view_type diff_side_view = {
	.name = "diff",
	.size = sizeof(struct diff_side),
	.init = diff_side__init,
	.add = diff_side__add,
	.exit = diff_side__exit,
};

/* Sampling by cycles counts no ops. A part of a run has other rates than all of it. */
double diff_side__ops(const struct diff_side *side)
{
	const struct query *all = side->all_ops;
	const struct meta_event *total =
		query_set__total(&side->view.engine->queries, all);
	uint64_t ops = side->sampled_ops;

	if (recording__missing_share(&side->view.engine->recording, false) >=
	    GAP_SHARE_SMALL)
		return NAN;
	if (total && !total->cycles)
		ops = total->count;
	else if (!all->is_complete || all->recorded_event->bias)
		ops = 0;
	return ops ? (double)ops : NAN;
}

/* A fix may leave no sample at all, and still the bound must be known. */
static double usual_period(const struct diff_side *side, size_t event)
{
	const struct query_set *queries = &side->view.engine->queries;
	const struct accumulator *periods = &side->measures.at[event].periods;

	if (periods->samples)
		return (double)periods->count / (double)periods->samples;
	return query_set__usual_period(
		queries, side->measures.at[event].query->recorded_event);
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
