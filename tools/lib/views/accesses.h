/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Loads and stores, split so that each is in exactly one class. A class is a
 * query of its own, so that a dense event of misses and a thin one of all
 * ops can each give what they know best, and no access counts twice.
 */
#ifndef TOOLS_VIEWS_ACCESSES_H
#define TOOLS_VIEWS_ACCESSES_H

#include "views/view.h"

/* A class of loads for each source bit, local and remote. */
#define LOAD_CLASSES 32

struct accesses {
	const struct query *classes[LOAD_CLASSES]; /* NULL where there is none */
	struct query *stores;

	/*
	 * @loads and @miss_latency count nothing: they tell which
	 * denominators are covered.
	 */
	struct query *loads, *miss_latency;
};

void accesses__init(struct accesses *accesses, struct query_set *queries);

/* Has the loads added up by instruction for @add, whose index is their class. Cycles are of misses. */
void accesses__sum_loads(const struct accesses *accesses, struct view *view,
			 insn_sum_fn add);

/* Whether @ctx counts as a load, or as a load or store. Its pattern decides. */
bool accesses__take_load(const struct accesses *accesses,
			 struct sample_ctx *ctx);
bool accesses__take(const struct accesses *accesses, struct sample_ctx *ctx);

/* Between IBS_FACT_OP_SOURCE and an index into @classes. */
static inline unsigned int class_of_data_src(u16 data_src)
{
	return 2 * __builtin_ctz((data_src & IBS_SOURCE_KINDS) ?:
					 IBS_SOURCE_UNKNOWN) +
	       !!(data_src & IBS_SOURCE_REMOTE);
}

static inline u16 data_src_of_class(unsigned int nth)
{
	return 1U << nth / 2 | (nth % 2 ? IBS_SOURCE_REMOTE : 0);
}

#endif
