// SPDX-License-Identifier: GPL-2.0
#include "analysis/sample-ctx.h"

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
	else
		ctx->ref = data_resolver__resolve(
			ctx->resolver, ctx->thread->process, address);
	return &ctx->ref;
}

/*
 * A chain starts where the interrupt arrived, a little after the sampled op and
 * perhaps in the kernel by then. The sampled op takes the place of all that.
 */
size_t sample_ctx__callers(struct sample_ctx *ctx, struct insn **callers,
			   size_t max)
{
	const struct sample *sample = ctx->sample;
	bool in_kernel = ibs_is_kernel_address(sample->ip);
	bool after_marker = false, started = false;
	size_t nr = 0;

	if (sample__is_of_guest(sample))
		return 0;
	for (size_t i = 0; i < sample->callchain_len && nr < max; i++) {
		uint64_t ip = sample->callchain[i];

		if (ip >= PERF_CONTEXT_MAX) {
			after_marker = true;
			continue;
		}
		/* A return address lies one past its call. */
		if (ip &&
		    (started || (in_kernel && !ibs_is_kernel_address(ip))))
			callers[nr++] = tasks__insn(ctx->resolver->tasks,
						    ctx->thread->process,
						    ip - !after_marker);
		started |= in_kernel || !ibs_is_kernel_address(ip);
		after_marker = false;
	}
	return nr;
}
