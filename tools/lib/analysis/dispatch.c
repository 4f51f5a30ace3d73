// SPDX-License-Identifier: GPL-2.0
/* Each step goes over all samples of a batch, so that their cache misses overlap. */
#include <sys/param.h>

#include "analysis/dispatch.h"

static inline void find_code(struct engine *engine, struct sample_ctx *ctx)
{
	const struct sample *sample = ctx->sample;

	ctx->thread = tasks__thread(&engine->tasks, sample->pid, sample->tid);
	ctx->dso_offset =
		sample__is_of_guest(sample) ?
			(struct dso_offset){ engine->dsos.guest, sample->ip } :
			tasks__dso_offset(&engine->tasks, ctx->thread->process,
					  sample->ip);
}

static bool is_recorders_own(struct engine *engine, struct sample_ctx *ctx)
{
	const struct meta_run *run = &engine->recording.meta.run;
	uint32_t pid = ctx->sample->pid;

	if (engine->dsos.has_recorders) {
		find_code(engine, ctx);
		if (ctx->dso_offset.dso->is_recorders) {
			engine->queries.has_preload_samples = true;
			return true;
		}
	}
	return pid && (pid == run->recorder_pid || pid == run->broker_pid);
}

/* Without a valid RIP, a sample has the IP at which its interrupt arrived. */
static bool has_exact_ip(struct event_desc *desc, const struct sample_ctx *ctx)
{
	bool marked = ctx->sample->misc & PERF_RECORD_MISC_EXACT_IP;

	if (desc->unit != IBS_UNIT_OP)
		return true;
	if (ctx->sample->raw)
		return !(ctx->image.regs[IBS_REG_OP_DATA] &
			 IBS_DATA_RIP_INVALID);
	desc->marks_exact |= marked;
	return marked || !desc->marks_exact;
}

/* Returns false for a sample that no consumer is to see. */
static bool decode(struct engine *engine, const struct record *record,
		   struct sample_ctx *ctx)
{
	const struct sample *sample = &record->sample;

	ctx->sample = sample;
	ctx->recorded_event = record->desc->owner;
	ctx->ops = sample->period ?: 1;
	ctx->is_exact = true;
	if (!ctx->recorded_event)
		return false;
	if (is_recorders_own(engine, ctx)) {
		record->desc->own_samples++;
		record->desc->own_count += sample->period;
		return false;
	}

	if (record->desc->ibs) {
		if (!recording__decode(&engine->recording, record, &ctx->image))
			return false;
		ctx->is_exact = has_exact_ip(record->desc, ctx);
		if (!engine->nr_ibs_samples++ ||
		    sample->time < engine->first_time)
			engine->first_time = sample->time;
		engine->last_time = MAX(engine->last_time, sample->time);
	}
	query_set__classify(&engine->queries, ctx);
	return true;
}

static void look_up(struct engine *engine, struct sample_ctx *ctx)
{
	find_code(engine, ctx);
	ctx->resolver = &engine->resolver;
	ctx->recording = &engine->recording;
	ctx->walker = &engine->walker;
	ctx->known_insn = NULL;
	ctx->insn = NULL;
	ctx->ref.space = 0;
	ctx->field_ref.field = NULL;
	ctx->knows_callers = false;
	if (engine->needs_insns)
		dso_offset__prefetch(ctx->dso_offset);
}

/* Each loop follows one more pointer, to what the loop before has prefetched. */
static void prefetch_insns(struct sample_ctx *ctxs,
			   const struct sample_ctx *end, bool with_fields)
{
	for (struct sample_ctx *ctx = ctxs; ctx < end; ctx++) {
		ctx->known_insn = dso_offset__known_insn(ctx->dso_offset);
		if (!ctx->known_insn)
			continue;
		__builtin_prefetch(&ctx->known_insn->symbol);
		__builtin_prefetch(&ctx->known_insn->last_site);
	}
	for (struct sample_ctx *ctx = ctxs; with_fields && ctx < end; ctx++) {
		if (!ctx->known_insn)
			continue;
		__builtin_prefetch(ctx->known_insn->types);
		__builtin_prefetch(ctx->known_insn->last_site);
	}
	for (struct sample_ctx *ctx = ctxs; with_fields && ctx < end; ctx++)
		if (ctx->known_insn && ctx->known_insn->types)
			__builtin_prefetch(ctx->known_insn->types->load.field);
}

/* A time range is measured from the first sample that the narrowing sees. */
static bool needs_every_sample(const struct engine *engine)
{
	return engine->nr_general_consumers || engine->narrowing.text;
}

static bool is_access(struct sample_ctx *ctx)
{
	return sample_ctx__op_fact(ctx, IBS_FACT_OP_ACCESS);
}

void engine__dispatch(struct engine *engine, const struct record *records,
		      size_t nr)
{
	bool is_mixed = engine->nr_general_consumers < engine->consumers.nr;
	bool takes_all = needs_every_sample(engine);
	struct sample_consumer **consumers = engine->consumers.at;
	struct sample_ctx ctxs[DISPATCH_MAX], *end = ctxs;

	for (size_t i = 0; i < nr; i++) {
		record__prefetch_later(&records[i]);
		if (decode(engine, &records[i], end))
			end += takes_all || is_access(end);
	}
	for (struct sample_ctx *ctx = ctxs; ctx < end; ctx++)
		look_up(engine, ctx);
	if (engine->needs_insns)
		prefetch_insns(ctxs, end, engine->dsos.fields.nr);
	for (struct sample_ctx *ctx = ctxs; ctx < end; ctx++) {
		size_t nr_consumers = is_mixed && is_access(ctx) ?
					      engine->consumers.nr :
					      engine->nr_general_consumers;

		if (engine->narrowing.text &&
		    !narrowing__holds(&engine->narrowing, ctx))
			continue;
		for (size_t i = 0; i < nr_consumers; i++)
			consumers[i]->add(consumers[i], ctx);
	}
}
