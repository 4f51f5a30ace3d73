// SPDX-License-Identifier: GPL-2.0
#include "analysis/sample-ctx.h"
#include "memory/kernel.h"

const struct data_ref *sample_ctx__data_ref(struct sample_ctx *ctx)
{
	uint64_t address;

	if (ctx->ref.space)
		return &ctx->ref;
	if (!sample_ctx__op_fact(ctx, IBS_FACT_OP_ACCESS))
		return NULL;
	address = ibs_image_reg(&ctx->image, IBS_REG_OP_LINEAR);
	if (!address)
		return NULL;
	if (sample__is_of_guest(ctx->sample))
		ctx->ref = data_resolver__guest(ctx->thread->process, address);
	else if (ibs_is_kernel_address(address))
		ctx->ref = data_resolver__resolve_kernel(
			ctx->resolver, address,
			kernel_memory__name(
				ctx->recording, ctx->recorded_event->desc,
				ctx->sample, address,
				ibs_image_reg(&ctx->image,
					      IBS_REG_OP_PHYSICAL)));
	else
		ctx->ref = data_resolver__resolve(
			ctx->resolver, ctx->thread->process, address);
	return &ctx->ref;
}

const struct field_ref *sample_ctx__field_ref(struct sample_ctx *ctx)
{
	const struct data_ref *ref;
	u16 access;

	if (ctx->field_ref.field)
		return &ctx->field_ref;
	access = sample_ctx__op_fact(ctx, IBS_FACT_OP_ACCESS);
	if (!access)
		return &ctx->field_ref;

	ref = sample_ctx__data_ref(ctx);
	ctx->field_ref = field_ref__resolve(sample_ctx__insn(ctx),
					    access & IBS_ACCESS_LOAD,
					    ref ? ref->object : NULL,
					    ref ? ref->offset : 0,
					    ref ? ref->position : 0);
	field_counts__add(&ctx->resolver->fields, ctx->field_ref.field,
			  !ctx->is_field_counted);
	ctx->is_field_counted = true;
	return &ctx->field_ref;
}

const struct srcloc *insn__site(struct insn *insn,
				const struct data_field *field,
				const struct srcloc *caller)
{
	const struct srcloc *site = insn->srcloc ?: insn__srcloc(insn);

	if (field && field->name) {
		if (insn->last_field != field)
			insn->last_site = srcloc__with(site, field, NULL);
		insn->last_field = field;
		site = insn->last_site;
	}
	return caller ? srcloc__with(site, NULL, caller) : site;
}

const struct srcloc *insn__late_site(struct insn *insn, bool loads,
				     const struct data_object *object,
				     uint64_t position,
				     struct field_counts *counts, uint64_t nr)
{
	struct field_ref ref =
		field_ref__resolve(insn, loads, object, 0, position);

	field_counts__add(counts, ref.field, nr);
	return insn__site(insn, ref.field, NULL);
}

const struct srcloc *sample_ctx__site(struct sample_ctx *ctx)
{
	const struct srcloc *caller = sample_ctx__site_caller(ctx);

	return insn__site(sample_ctx__insn(ctx),
			  sample_ctx__field_ref(ctx)->field, caller);
}

struct insn *sample_ctx__target(struct sample_ctx *ctx)
{
	uint64_t target = ctx->is_exact && !sample__is_of_guest(ctx->sample) ?
				  ibs_image_target(&ctx->image) :
				  0;

	return target ? tasks__insn(ctx->resolver->tasks, ctx->thread->process,
				    target) :
			NULL;
}

/*
 * The hardware's local or remote overrules the memory map, whose blocks are coarse,
 * unless the CPU's node has no memory.
 */
int sample_ctx__memory_node(struct sample_ctx *ctx)
{
	u16 data_src = sample_ctx__op_fact(ctx, IBS_FACT_OP_SOURCE);
	const struct env *env = &ctx->recording->env;
	int cpu_node = env__node_of_cpu(env, sample_ctx__cpu(ctx)),
	    node = ENV_UNKNOWN;

	if (!(data_src & (IBS_SOURCE_LOCAL | IBS_SOURCE_REMOTE)))
		return ENV_UNKNOWN;
	if (!(data_src &
	      (IBS_SOURCE_REMOTE | IBS_SOURCE_CXL | IBS_SOURCE_PMEM)) &&
	    !(data_src & IBS_SOURCE_DRAM && env__is_memoryless(env, cpu_node)))
		return cpu_node;
	if (data_src & SOURCES_IN_MEMORY)
		node = env__node_of_memory(
			env, ibs_image_reg(&ctx->image, IBS_REG_OP_PHYSICAL));
	if (!(data_src & IBS_SOURCE_REMOTE))
		return node == ENV_UNKNOWN &&
				       !env__is_memoryless(env, cpu_node) ?
			       cpu_node :
			       node;
	if (node != ENV_UNKNOWN && node != cpu_node)
		return node;
	if (env->nodes.nr == 2 && cpu_node != ENV_UNKNOWN)
		return env->nodes.at[env->nodes.at[0].id == cpu_node].id;
	return ENV_UNKNOWN;
}
