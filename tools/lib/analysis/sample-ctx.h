/* SPDX-License-Identifier: GPL-2.0 */
/* A sample with all that can be looked up about it, as consumers see it. */
#ifndef TOOLS_ANALYSIS_SAMPLE_CTX_H
#define TOOLS_ANALYSIS_SAMPLE_CTX_H

#include "analysis/callers.h"
#include "analysis/pattern.h"
#include "analysis/query-set.h"
#include "memory/resolver.h"

#define SOURCES_IN_MEMORY (IBS_SOURCE_DRAM | IBS_SOURCE_PMEM | IBS_SOURCE_CXL)
#define SOURCES_IN_CACHES \
	(IBS_SOURCE_L3 | IBS_SOURCE_NEAR_CACHE | IBS_SOURCE_FAR_CACHE)

struct sample_ctx {
	const struct sample *sample;
	const struct recorded_event *recorded_event;
	struct data_resolver *resolver;
	const struct recording *recording;
	struct thread *thread;
	struct dso_offset dso_offset;
	uint64_t ops; /* or fetches: how many this sample stands for */
	bool selected; /* by -e and --filter */
	bool is_exact; /* its IP is that of the tagged op */
	struct pattern *pattern;
	/* If the event is not of IBS, its unit is IBS_NR_UNITS. */
	struct ibs_image image;

	/* Private: use the functions below. */
	struct insn *known_insn; /* if an earlier sample looked it up */
	struct insn *insn;
	struct data_ref ref;
	struct field_ref field_ref;
	struct stack_walker *walker;
	bool knows_callers;
	/* It is, or will be, among the samples of the note on unnamed code, or on types. */
	bool is_insn_counted, is_field_counted;
};

/* What samples at @insn are shown as. It adds @nr of them to those that were looked up. */
static inline struct insn *insn__take_samples(struct insn *insn, bool is_exact,
					      uint64_t nr)
{
	if (!is_exact)
		insn = symbol__some_insn(insn->symbol);
	if (!nr)
		return insn;
	insn->dso->dsos->nr_samples_looked_up += nr;
	if (insn->is_unnamed)
		insn->dso->unnamed_samples += nr;
	return insn;
}

static inline struct insn *sample_ctx__insn(struct sample_ctx *ctx)
{
	if (ctx->insn)
		return ctx->insn;
	ctx->insn = insn__take_samples(
		ctx->known_insn ?: dso_offset__insn(ctx->dso_offset),
		ctx->is_exact, !ctx->is_insn_counted);
	ctx->is_insn_counted = true;
	return ctx->insn;
}

static inline const struct srcloc *sample_ctx__srcloc(struct sample_ctx *ctx)
{
	struct insn *insn = sample_ctx__insn(ctx);

	return insn->srcloc ?: insn__srcloc(insn);
}

/* 0 unless the sample is an op's. */
static inline u16 sample_ctx__op_fact(struct sample_ctx *ctx, unsigned int idx)
{
	if (ctx->image.unit != IBS_UNIT_OP)
		return 0;
	return ibs_image_fact(&ctx->image, idx);
}

/* What the TLB did, for either unit. */
static inline u16 sample_ctx__tlb(struct sample_ctx *ctx)
{
	if (ctx->image.unit == IBS_UNIT_FETCH)
		return ibs_image_fact(&ctx->image, IBS_FACT_FETCH_TLB);
	return sample_ctx__op_fact(ctx, IBS_FACT_OP_TLB);
}

/* What a load or store touched; NULL if the hardware did not say. */
const struct data_ref *sample_ctx__data_ref(struct sample_ctx *ctx);

/* Its field is NULL unless the sample is a load or a store. */
const struct field_ref *sample_ctx__field_ref(struct sample_ctx *ctx);

/* NULL unless that field is known. */
static inline const struct data_field *sample_ctx__field(struct sample_ctx *ctx)
{
	const struct data_field *field = sample_ctx__field_ref(ctx)->field;

	return field && field->name ? field : NULL;
}

/* A site is a srcloc with the field, and the caller in the user's program. Either may be NULL. */
const struct srcloc *insn__site(struct insn *insn,
				const struct data_field *field,
				const struct srcloc *caller);

/*
 * Whether insn__late_site() can find the site of an access to @object. The field
 * then depends only on the position modulo TYPE_ALIGNMENT_MAX.
 */
static inline bool site__can_wait(const struct data_object *object,
				  const struct srcloc *caller)
{
	return !caller && !object->variable && !object->allocation;
}

/* The site of @nr such accesses, which it adds to @counts. */
const struct srcloc *insn__late_site(struct insn *insn, bool loads,
				     const struct data_object *object,
				     uint64_t position,
				     struct field_counts *counts, uint64_t nr);

static inline const struct srcloc *
sample_ctx__site_caller(struct sample_ctx *ctx)
{
	return sample__has_stack(ctx->sample) ?
		       sample_ctx__program_caller(ctx) :
		       NULL;
}

const struct srcloc *sample_ctx__site(struct sample_ctx *ctx);

/* Where a taken branch went; NULL if that, or the branch's own address, is not known. */
struct insn *sample_ctx__target(struct sample_ctx *ctx);

/* These return ENV_UNKNOWN where the recording does not tell. */
static inline int sample_ctx__cpu(const struct sample_ctx *ctx)
{
	return ctx->recorded_event->desc->attr.sample_type & PERF_SAMPLE_CPU ?
		       (int)ctx->sample->cpu :
		       ENV_UNKNOWN;
}

/* The node whose memory, or whose cache, served a load. */
int sample_ctx__memory_node(struct sample_ctx *ctx);

bool sample_set__match(const struct sample_set *set, struct sample_ctx *ctx);

/* For query__matches(). */
bool query__match_and_remember(const struct query *query,
			       struct sample_ctx *ctx);

/* Whether @ctx is one of the samples of @query. */
static inline bool query__matches(const struct query *query,
				  struct sample_ctx *ctx)
{
	enum pattern_match match;

	if (ctx->recorded_event != query->recorded_event ||
	    !(ctx->selected || query->ignores_selectors))
		return false;
	if (query__is_as_recorded(query))
		return true;

	match = ctx->pattern->matches[query->cache_slot];
	if (match == PATTERN_UNTESTED)
		return query__match_and_remember(query, ctx);
	return match == PATTERN_MATCHES;
}

/* False if no sample that has the pattern of @ctx is one of @query. */
static inline bool query__may_match(const struct query *query,
				    struct sample_ctx *ctx)
{
	if (query__is_as_recorded(query) || query->cache_slot)
		return query__matches(query, ctx);
	return query->recorded_event == ctx->recorded_event;
}

/* What @ctx adds to the count of @query: 0 if it is not one of its samples. */
static inline uint64_t query__count(const struct query *query,
				    struct sample_ctx *ctx)
{
	unsigned int sum = query->wanted.words.sum;

	if (!query__matches(query, ctx))
		return 0;
	if (query__is_as_recorded(query))
		return ctx->sample->period ?: 1;
	if (sum && query->cache_slot)
		ibs_image_need(&ctx->image, IBS_FACT_CELL(sum));
	return ctx->ops * ibs_filter_value(&query->wanted.words, &ctx->image);
}

/* Adds the sample to @sum. @count is what query__count() gave for it. */
static inline void sample_ctx__accumulate(const struct sample_ctx *ctx,
					  uint64_t count,
					  struct accumulator *sum)
{
	if (count != ctx->ops && ctx->ops && !(count % ctx->ops))
		accumulator__add(sum, ctx->ops, count / ctx->ops);
	else
		accumulator__add(sum, count, 1);
}

#endif
