// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "analysis/sample-ctx.h"
#include "symbols/unwind.h"

/* The addresses of one mode in a call chain. The first is not a return address. */
struct chain_part {
	const uint64_t *at;
	size_t nr;
};

static void split_chain(const struct sample *sample, struct chain_part *kernel,
			struct chain_part *user)
{
	const uint64_t *end = sample->callchain + sample->callchain_len;
	struct chain_part *part = ibs_is_kernel_address(sample->ip) ? kernel :
								      user;

	*kernel = (struct chain_part){};
	*user = (struct chain_part){};
	for (const uint64_t *at = sample->callchain; at < end; at++) {
		if (*at == PERF_CONTEXT_KERNEL || *at == PERF_CONTEXT_USER)
			part = *at == PERF_CONTEXT_KERNEL ? kernel : user;
		else if (*at >= PERF_CONTEXT_MAX)
			return;
		else if (!part->nr++)
			part->at = at;
	}
}

static struct insn *insn_at(struct sample_ctx *ctx, uint64_t address)
{
	return tasks__insn(ctx->resolver->tasks, ctx->thread->process, address);
}

static struct insn *outermost(const struct call_stack *stack)
{
	return stack->frames[stack->nr - 1];
}

static bool is_libc(const struct insn *insn)
{
	return !strncmp(insn->dso->name, "libc.so", strlen("libc.so")) ||
	       !strncmp(insn->dso->name, "libpthread", strlen("libpthread"));
}

/*
 * The C library has no frame pointers, and nothing of interest lies beyond its
 * call of a thread's function.
 */
static bool has_reached_start(const struct call_stack *stack)
{
	const struct insn *last = outermost(stack),
			  *callee = stack->nr > 1 ?
					    stack->frames[stack->nr - 2] :
					    last;

	if (!strcmp(callee->symbol->linkage_name ?: "", "main") ||
	    !strcmp(last->symbol->linkage_name ?: "", "main"))
		return true;
	return is_libc(last) && !is_libc(callee) &&
	       (last->is_unnamed ||
		strstr(last->symbol->linkage_name ?: "", "start"));
}

/* Each link of the chain is believed only if the frame's own rule says that %rbp was one. */
static enum stack_flaw follow_frame_pointers(struct sample_ctx *ctx,
					     struct chain_part chain,
					     struct call_stack *stack)
{
	enum stack_flaw flaw = STACK_WHOLE;

	call_stack__push(stack, insn_at(ctx, chain.at[0]));
	for (size_t i = 1;; i++) {
		struct insn *top = outermost(stack), *next;
		enum bp_use use = insn__bp_use(top);
		const struct skipped_frames *skipped;

		if (i == chain.nr || !chain.at[i])
			return use == BP_IS_FRAME_POINTER ||
					       has_reached_start(stack) ?
				       flaw :
				       STACK_NO_FRAME_POINTER;
		next = insn_at(ctx, chain.at[i] - 1);
		if (use == BP_IS_FRAME_POINTER &&
		    (next->dso->kind != DSO_UNKNOWN || !top->frame_rule)) {
			call_stack__push(stack, next);
			continue;
		}
		skipped = use == BP_IS_CALLERS ?
				  insn__skipped_frames(top, next) :
				  NULL;
		if (!skipped || !skipped->is_chain_valid)
			return has_reached_start(stack) ?
				       flaw :
				       STACK_NO_FRAME_POINTER;
		for (size_t nth = 0; nth < skipped->nr; nth++)
			call_stack__push(stack, skipped->frames[nth]);
		if (skipped->nr && skipped->frames[0]->dso->kind == DSO_UNKNOWN)
			flaw = STACK_NO_FRAME_POINTER;
		call_stack__push(stack, next);
	}
}

static enum stack_flaw unwind_copy(struct sample_ctx *ctx,
				   struct unwinder *unwinder,
				   struct call_stack *stack)
{
	call_stack__push(stack, insn_at(ctx, unwinder->registers[DWARF_IP]));
	while (stack->nr < STACK_DEPTH_MAX) {
		const struct frame_rule *rule =
			insn__frame_rule(outermost(stack));
		struct insn *next;

		if (!rule)
			return STACK_NO_FRAME_RULE;
		if (rule->is_outermost)
			return STACK_WHOLE;
		if (!unwinder__step(unwinder, rule))
			return unwinder->is_past_copy ? STACK_COPY_TOO_SHORT :
							STACK_NO_FRAME_RULE;
		next = insn_at(ctx, unwinder->registers[DWARF_IP] -
					    !rule->is_signal);
		if (next->dso->kind == DSO_UNKNOWN)
			return unwinder->registers[DWARF_IP] ?
				       STACK_NO_FRAME_RULE :
				       STACK_WHOLE;
		call_stack__push(stack, next);
	}
	return STACK_COPY_TOO_SHORT;
}

/* The user-mode stack at the interrupt. It stays empty if the sample has none. */
static enum stack_flaw read_user_stack(struct sample_ctx *ctx,
				       struct chain_part chain,
				       struct call_stack *stack)
{
	enum stack_flaw flaw = STACK_WHOLE;
	struct unwinder unwinder;

	stack->nr = 0;
	if (unwinder__init(&unwinder, ctx->sample,
			   ctx->recorded_event->desc->attr.sample_regs_user) &&
	    unwinder.stack)
		flaw = unwind_copy(ctx, &unwinder, stack);
	else if (chain.nr && chain.at[0])
		flaw = follow_frame_pointers(ctx, chain, stack);

	/* Older drivers put the tagged op's IP on top of a later stack. */
	if (stack->nr > 1 && stack->frames[0] == sample_ctx__insn(ctx) &&
	    !insn__may_call(stack->frames[1], stack->frames[0])) {
		stack->nr = 1;
		flaw = STACK_SKID;
	}
	if (flaw &&
	    (flaw != STACK_NO_FRAME_POINTER || !has_reached_start(stack)) &&
	    outermost(stack)->dso->kind != DSO_UNKNOWN)
		call_stack__push(stack, dsos__unknown_caller(
						ctx->resolver->tasks->dsos));
	return flaw;
}

static enum stack_flaw find_callers(struct sample_ctx *ctx,
				    struct stack_walker *walker)
{
	struct call_stack *stack = &walker->interrupted,
			  *callers = &walker->callers;
	struct insn *tagged = sample_ctx__insn(ctx);
	struct chain_part kernel, user;
	enum stack_flaw flaw;
	bool is_joined;

	split_chain(ctx->sample, &kernel, &user);
	if (!ibs_is_kernel_address(ctx->sample->ip)) {
		flaw = read_user_stack(ctx, user, stack);
		return call_stack__join(callers, tagged, stack->frames,
					stack->nr) ||
				       flaw ?
			       flaw :
			       STACK_SKID;
	}

	stack->nr = 0;
	for (size_t i = 0; i < kernel.nr; i++)
		call_stack__push(stack, insn_at(ctx, kernel.at[i] - !!i));
	is_joined = call_stack__join(callers, tagged, stack->frames, stack->nr);
	flaw = read_user_stack(ctx, user, stack);
	for (size_t i = 0; i < stack->nr; i++)
		call_stack__push(callers, stack->frames[i]);
	return is_joined ? flaw : STACK_SKID;
}

const struct call_stack *sample_ctx__callers(struct sample_ctx *ctx)
{
	struct stack_walker *walker = ctx->walker;

	if (!ctx->knows_callers) {
		ctx->knows_callers = true;
		walker->callers.nr = 0;
		/* An interrupt early in a system call finds no user state, and so copies nothing. */
		if ((sample__has_stack(ctx->sample) ||
		     ctx->recorded_event->desc->attr.sample_type &
			     PERF_SAMPLE_STACK_USER) &&
		    !sample__is_of_guest(ctx->sample))
			walker->nr_stacks[find_callers(ctx, walker)]++;
	}
	return &walker->callers;
}

/* The program itself, its generated code, and its libraries outside the system's folders. */
static bool is_users(const struct dso *dso, const struct process *process)
{
	return dso == process->space.program || dso->kind == DSO_JIT ||
	       (dso->kind == DSO_FILE && *dso->path == '/' &&
		strncmp(dso->path, "/usr/lib", strlen("/usr/lib")) &&
		strncmp(dso->path, "/lib", strlen("/lib")));
}

const struct srcloc *sample_ctx__program_caller(struct sample_ctx *ctx)
{
	const struct process *process = ctx->thread->process;
	const struct call_stack *callers;

	if (is_users(sample_ctx__insn(ctx)->dso, process))
		return NULL;
	callers = sample_ctx__callers(ctx);
	for (size_t i = 0; i < callers->nr; i++)
		if (is_users(callers->frames[i]->dso, process))
			return insn__srcloc(callers->frames[i]);
	return NULL;
}
