/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Costs by instruction for any number of consumers and queries, at the cost of
 * one: a sample is added up by its address and its pattern. An instruction is
 * then looked up for many samples at once.
 */
#ifndef TOOLS_ANALYSIS_INSN_SUMS_H
#define TOOLS_ANALYSIS_INSN_SUMS_H

#include "analysis/cost-buffer.h"
#include "analysis/sample-ctx.h"

struct sample_consumer;

/* Samples of one query that agree in all but their cost. */
struct insn_samples {
	struct insn *insn; /* as sample_ctx__insn() gives it */
	const struct pattern *pattern;
	const char *comm; /* NULL unless some insn_sum is by_comm */
	bool is_exact, has_stack;
	struct cost cost;
};

/* May be called many times for one instruction; last before engine__run() returns. */
typedef void (*insn_sum_fn)(struct sample_consumer *consumer, size_t index,
			    const struct insn_samples *samples);

/* What a consumer asks for. */
struct insn_sum {
	const struct query *query;
	insn_sum_fn add;
	size_t index; /* for @add */
	/* the IBS_FACT_* of the query's unit that cost.cycles adds up, or 0 */
	unsigned int cycles;
	bool by_comm;
};

/* The insn_sums that take one entry of the buffer for a sample of one pattern. */
struct insn_sum_group {
	struct insn_sum_group *next;
	const struct pattern *pattern;
	/* NULL if every sample of the pattern counts, with its ctx.ops */
	const struct query *query;
	unsigned int cycles;
	struct insn_sum_member *members;
};

struct insn_sums {
	struct cost_buffer buffer;
	struct pool pool;
	uintptr_t comm_mask; /* 0 unless some insn_sum is by_comm */
};

void insn_sums__init(struct insn_sums *sums);
/* Hands the consumers what was added up for them, and frees every group. */
void insn_sums__finish(struct insn_sums *sums);

/* Puts @sum, which must outlive @sums, in one of @groups if it can count the pattern of @ctx. */
void insn_sums__join(struct insn_sums *sums, struct insn_sum_group **groups,
		     struct sample_consumer *consumer,
		     const struct insn_sum *sum, struct sample_ctx *ctx);

/* The words of a cost_key, and the flags in the low bits of its group. */
enum { INSN_KEY_DSO, INSN_KEY_OFFSET, INSN_KEY_COMM, INSN_KEY_GROUP };
enum { INSN_IS_EXACT = 1, INSN_HAS_STACK = 2, INSN_IS_COUNTED = 4 };

static inline void insn_sums__add_sample(struct insn_sums *sums,
					 const struct insn_sum_group *group,
					 struct sample_ctx *ctx)
{
	for (; group; group = group->next) {
		uint64_t count = group->query ?
					 query__count(group->query, ctx) :
					 ctx->ops;

		if (!count)
			continue;
		cost_buffer__add(&sums->buffer, (struct cost_key){ .words = {
			[INSN_KEY_DSO] = (uintptr_t)ctx->dso_offset.dso,
			[INSN_KEY_OFFSET] = ctx->dso_offset.offset,
			[INSN_KEY_COMM] = (uintptr_t)ctx->thread->comm & sums->comm_mask,
			[INSN_KEY_GROUP] = (uintptr_t)group |
				ctx->is_exact * INSN_IS_EXACT |
				sample__has_stack(ctx->sample) * INSN_HAS_STACK |
				ctx->is_insn_counted * INSN_IS_COUNTED,
		} }, count, group->cycles ? ibs_image_fact(&ctx->image, group->cycles) : 0);
		ctx->is_insn_counted = true;
	}
}

#endif
