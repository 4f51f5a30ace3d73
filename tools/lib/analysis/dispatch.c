// SPDX-License-Identifier: GPL-2.0
/* Each step goes over all samples of a batch, so that their cache misses overlap. */
#include <sys/param.h>

#include "analysis/dispatch.h"

/* Who takes the samples of one pattern. */
struct dispatch_plan {
	struct insn_sum_group *groups;
	bool is_wanted; /* by anyone */
	bool needs_insn; /* for one of @consumers, or for the narrowing */
	struct sample_consumer *consumers[]; /* then NULL */
};

void engine__start_dispatch(struct engine *engine)
{
	insn_sums__init(&engine->insn_sums);
	engine->needs_patterns = engine->queries.nr_cache_slots;
	array__for_each(consumer, &engine->consumers) {
		if ((*consumer)->wants)
			engine->needs_patterns = true;
		array__for_each(sum, &(*consumer)->insn_sums) {
			if (sum->cycles)
				engine->needs_patterns = true;
			if (sum->by_comm)
				engine->insn_sums.comm_mask = UINTPTR_MAX;
		}
	}
}

void engine__finish_dispatch(struct engine *engine)
{
	insn_sums__finish(&engine->insn_sums);
	pairmap__for_each(slot, &engine->queries.patterns.known)
		((struct pattern *)slot->value)->plan = NULL;
}

static __attribute__((noinline)) struct dispatch_plan *
new_plan(struct engine *engine, struct sample_ctx *ctx)
{
	struct insn_sums *sums = &engine->insn_sums;
	struct dispatch_plan *plan =
		pool__alloc(&sums->pool, sizeof(*plan) + (engine->consumers.nr +
							  1) * sizeof(void *));
	size_t nr = 0;

	array__for_each(it, &engine->consumers) {
		struct sample_consumer *consumer = *it;

		array__for_each(sum, &consumer->insn_sums)
			insn_sums__join(sums, &plan->groups, consumer, sum,
					ctx);
		if (!consumer->add ||
		    (consumer->wants && !consumer->wants(consumer, ctx)))
			continue;
		plan->consumers[nr++] = consumer;
		plan->needs_insn |= !consumer->needs_no_insns;
	}
	/* A time range is measured from the first sample that the narrowing sees. */
	plan->is_wanted = nr || plan->groups || engine->narrowing.text;
	plan->needs_insn |= !!engine->narrowing.text;
	return plan;
}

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

static struct pattern *find_pattern(struct engine *engine,
				    struct sample_ctx *ctx)
{
	const struct recorded_event *event = ctx->recorded_event;

	ctx->selected = !engine->queries.selectors.nr;
	if (!ctx->selected || event->recorded.words.sum)
		query_set__select(&engine->queries, ctx);
	if (!engine->needs_patterns || !event->desc->ibs)
		return event->blank_patterns[ctx->selected];
	/* The low bits of the event's address are 0, and free for the two flags. */
	return patterns__find(&engine->queries.patterns, &ctx->image,
			      (uintptr_t)event | ctx->selected << 1 |
				      ibs_is_kernel_address(ctx->sample->ip));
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
	} else {
		ctx->image = (struct ibs_image){ .unit = IBS_NR_UNITS };
	}
	ctx->pattern = find_pattern(engine, ctx);
	if (!ctx->pattern->plan)
		ctx->pattern->plan = new_plan(engine, ctx);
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
	ctx->is_insn_counted = false;
	ctx->is_field_counted = false;
}

/* Each loop follows one more pointer, to what the loop before has prefetched. */
static void prefetch_insns(struct sample_ctx **ctxs, size_t nr,
			   bool with_fields)
{
	for (size_t i = 0; i < nr; i++)
		dso_offset__prefetch(ctxs[i]->dso_offset);
	for (size_t i = 0; i < nr; i++) {
		struct insn *insn = dso_offset__known_insn(ctxs[i]->dso_offset);

		ctxs[i]->known_insn = insn;
		if (!insn)
			continue;
		__builtin_prefetch(&insn->symbol);
		__builtin_prefetch(&insn->last_site);
	}
	for (size_t i = 0; with_fields && i < nr; i++) {
		const struct insn *insn = ctxs[i]->known_insn;

		if (!insn || !insn->types)
			continue;
		__builtin_prefetch(&insn->types->load);
		__builtin_prefetch(&insn->types->store.width);
		__builtin_prefetch(insn->last_field);
	}
}

void engine__dispatch(struct engine *engine, const struct record *records,
		      size_t nr)
{
	/* Lists, so that no sample's place waits for the plan of the one before. */
	struct sample_ctx *wanted[DISPATCH_MAX], *with_insn[DISPATCH_MAX];
	size_t nr_wanted = 0, nr_with_insn = 0;
	struct sample_ctx ctxs[DISPATCH_MAX];

	for (size_t i = 0; i < nr; i++) {
		record__prefetch_later(&records[i]);
		if (!decode(engine, &records[i], &ctxs[i]))
			continue;
		wanted[nr_wanted] = &ctxs[i];
		nr_wanted += ctxs[i].pattern->plan->is_wanted;
	}
	for (size_t i = 0; i < nr_wanted; i++) {
		look_up(engine, wanted[i]);
		with_insn[nr_with_insn] = wanted[i];
		nr_with_insn += wanted[i]->pattern->plan->needs_insn;
	}
	prefetch_insns(with_insn, nr_with_insn, engine->dsos.fields.nr);
	for (size_t i = 0; i < nr_wanted; i++) {
		struct sample_ctx *ctx = wanted[i];
		struct dispatch_plan *plan = ctx->pattern->plan;

		if (engine->narrowing.text &&
		    !narrowing__holds(&engine->narrowing, ctx))
			continue;
		insn_sums__add_sample(&engine->insn_sums, plan->groups, ctx);
		for (struct sample_consumer **it = plan->consumers; *it; it++)
			(*it)->add(*it, ctx);
	}
}
