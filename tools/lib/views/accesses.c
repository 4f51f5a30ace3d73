// SPDX-License-Identifier: GPL-2.0
#include "views/accesses.h"

#define TERMS(first, second) ((u64)(second) << 32 | (first))

static struct question *ask_class(struct selection *selection, u16 source)
{
	u64 config1 = TERMS(IBS_TERM_ANY(IBS_FACT_OP_SOURCE,
					 source & IBS_SOURCE_KINDS),
			    IBS_TERM_ANY(IBS_FACT_OP_ACCESS, IBS_ACCESS_LOAD));
	u32 node = IBS_TERM_MATCH(IBS_FACT_OP_SOURCE, IBS_SOURCE_REMOTE,
				  source & IBS_SOURCE_REMOTE);
	u32 slow = IBS_TERM_AT_LEAST(IBS_FACT_OP_MISS_LATENCY, 1);
	struct question *all, *timed;

	all = selection__ask(selection, IBS_UNIT_OP, config1, node);
	if (all->covered || !all->source)
		return all;

	/* A latency event holds every miss that took any time, which will do. */
	timed = selection__ask(selection, IBS_UNIT_OP, config1,
			       TERMS(node, slow));
	return timed->covered ? timed : all;
}

void accesses__init(struct accesses *accesses, struct selection *selection)
{
	for (unsigned int nth = 0; nth < LOAD_CLASSES; nth++)
		if (source_of_class(nth) & IBS_SOURCE_KINDS)
			accesses->classes[nth] =
				ask_class(selection, source_of_class(nth));
	accesses->stores = selection__ask_event(selection, "ibs_op:STORE");
	accesses->loads = selection__ask_event(selection, "ibs_op:LOAD");
	accesses->miss_latency =
		selection__ask_event(selection, "ibs_op:DC_LOAD_LAT");
}

bool accesses__take_load(const struct accesses *accesses, struct hit *hit)
{
	u16 source = hit__op_fact(hit, IBS_FACT_OP_SOURCE);

	return source &&
	       question__count(accesses->classes[class_of_source(source)], hit);
}

bool accesses__take(const struct accesses *accesses, struct hit *hit)
{
	if (hit__op_fact(hit, IBS_FACT_OP_ACCESS) & IBS_ACCESS_LOAD)
		return accesses__take_load(accesses, hit);
	return question__count(accesses->stores, hit);
}
