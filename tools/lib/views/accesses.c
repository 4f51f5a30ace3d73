// SPDX-License-Identifier: GPL-2.0
#include "views/accesses.h"

#define TERMS(first, second) ((u64)(second) << 32 | (first))

static struct query *query_for_class(struct query_set *queries, u16 data_src)
{
	u64 config1 = TERMS(IBS_TERM_ANY(IBS_FACT_OP_SOURCE,
					 data_src & IBS_SOURCE_KINDS),
			    IBS_TERM_ANY(IBS_FACT_OP_ACCESS, IBS_ACCESS_LOAD));
	u32 node = IBS_TERM_MATCH(IBS_FACT_OP_SOURCE, IBS_SOURCE_REMOTE,
				  data_src & IBS_SOURCE_REMOTE);
	u32 slow = IBS_TERM_AT_LEAST(IBS_FACT_OP_MISS_LATENCY, 1);
	struct query *all, *timed;

	all = query_set__get(queries, IBS_UNIT_OP, config1, node);
	if (all->is_complete || !all->recorded_event)
		return all;

	/* A latency event holds every miss that took any time, which will do. */
	timed = query_set__get(queries, IBS_UNIT_OP, config1,
			       TERMS(node, slow));
	return timed->is_complete ? timed : all;
}

void accesses__init(struct accesses *accesses, struct query_set *queries)
{
	for (unsigned int nth = 0; nth < LOAD_CLASSES; nth++)
		if (data_src_of_class(nth) & IBS_SOURCE_KINDS)
			accesses->classes[nth] = query_for_class(
				queries, data_src_of_class(nth));
	accesses->stores = query_set__get_event(queries, "ibs_op:STORE");
	accesses->loads = query_set__get_event(queries, "ibs_op:LOAD");
	accesses->miss_latency =
		query_set__get_event(queries, "ibs_op:DC_LOAD_LAT");
}

void accesses__sum_loads(const struct accesses *accesses, struct view *view,
			 insn_sum_fn add)
{
	view__sum_each_by_insn(
		view, accesses->classes, LOAD_CLASSES,
		(struct insn_sum){ .add = add,
				   .cycles = IBS_FACT_OP_MISS_LATENCY });
}

bool accesses__take_load(const struct accesses *accesses,
			 struct sample_ctx *ctx)
{
	u16 data_src = sample_ctx__op_fact(ctx, IBS_FACT_OP_SOURCE);

	return data_src &&
	       query__matches(accesses->classes[class_of_data_src(data_src)],
			      ctx);
}

bool accesses__take(const struct accesses *accesses, struct sample_ctx *ctx)
{
	u16 access = sample_ctx__op_fact(ctx, IBS_FACT_OP_ACCESS);

	if (access & IBS_ACCESS_LOAD)
		return accesses__take_load(accesses, ctx);
	return access && query__matches(accesses->stores, ctx);
}
