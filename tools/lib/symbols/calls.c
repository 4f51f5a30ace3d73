// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "symbols/calls.h"
#include "symbols/frame-rule.h"

/* How many functions without a frame pointer are looked for, one within another. */
#define FRAMELESS_DEPTH_MAX 2

const struct code_step *insn__step(const struct insn *insn)
{
	const struct function_code *code =
		insn->is_inexact ? NULL : insn__function_code(insn);

	return code ? function_code__find(code, insn->address + code->shift) :
		      NULL;
}

struct insn *insn__branch_target(const struct insn *insn,
				 const struct code_step *branch)
{
	return branch->target ?
		       insn__at(insn,
				branch->target -
					insn__function_code(insn)->shift) :
		       NULL;
}

struct insn *insn__call_frame(const struct insn *insn,
			      const struct code_step *call)
{
	return insn__at(insn, call->address + call->length - 1 -
				      insn__function_code(insn)->shift);
}

static bool jumps_out(const struct insn *function)
{
	const struct function_code *code = insn__function_code(function);

	for (size_t i = 0; code && i < code->nr_steps; i++)
		if ((code->steps[i].flow == FLOW_JUMP ||
		     code->steps[i].flow == FLOW_CONDITIONAL) &&
		    !function_code__find(code, code->steps[i].target))
			return true;
	return !code;
}

bool insn__may_call(const struct insn *frame, const struct insn *callee)
{
	const struct code_step *call = insn__step(frame);
	const struct insn *target = call && call->flow == FLOW_CALL ?
					    insn__branch_target(frame, call) :
					    NULL;

	return !target || target->symbol == callee->symbol || jumps_out(target);
}

static const struct call_site *sites_of(const struct insn *callee)
{
	const struct function_code *code = insn__function_code(callee);

	return code ? elf_file__calls_of(code->file, code->steps->address) :
		      NULL;
}

/* NULL if those bytes only look like a call. */
static struct insn *frame_of_site(const struct insn *callee,
				  const struct call_site *site)
{
	struct insn *insn = insn__at(
		callee, site->address - insn__function_code(callee)->shift);
	const struct code_step *step = insn__step(insn);

	return step && step->address == site->address ?
		       insn__call_frame(insn, step) :
		       NULL;
}

/*
 * Whether @owner, or anyone if it is NULL, can reach @callee through a function
 * that leaves %rbp alone.
 */
static bool has_frameless_way(const struct symbol *owner,
			      const struct insn *callee, int depth)
{
	for (const struct call_site *site = sites_of(callee); site;
	     site = site->next) {
		struct insn *frame = frame_of_site(callee, site);

		if (!frame)
			continue;
		if (depth && (!owner || frame->symbol == owner))
			return true;
		if (depth < FRAMELESS_DEPTH_MAX &&
		    insn__bp_use(frame) == BP_IS_CALLERS &&
		    has_frameless_way(owner, frame, depth + 1))
			return true;
	}
	return false;
}

/*
 * The call of @callee in @owner; or, with no @owner, in the one function that
 * is only called through pointers.
 */
static struct insn *find_direct_caller(const struct symbol *owner,
				       const struct insn *callee)
{
	struct insn *found = NULL;

	for (const struct call_site *site = sites_of(callee); site;
	     site = site->next) {
		struct insn *frame = frame_of_site(callee, site);

		if (!frame ||
		    (owner ? frame->symbol != owner : !!sites_of(frame)) ||
		    insn__bp_use(frame) != BP_IS_FRAME_POINTER)
			continue;
		if (found && found->symbol != frame->symbol)
			return NULL;
		found = found ? symbol__some_insn(frame->symbol) : frame;
	}
	return found && !has_frameless_way(found->symbol, callee, 0) ? found :
								       NULL;
}

static bool has_frame_pointer(const struct insn *function)
{
	const struct function_code *code = insn__function_code(function);

	for (size_t i = 0; code && i < code->nr_steps; i++)
		if (code->steps[i].flow == FLOW_CALL &&
		    insn__bp_use(insn__call_frame(function, &code->steps[i])) ==
			    BP_IS_FRAME_POINTER)
			return true;
	return false;
}

static struct skipped_frames find_skipped(struct insn *callee,
					  struct insn *next)
{
	struct insn *unknown = dsos__unknown_caller(callee->dso->dsos), *owner,
		    *caller;
	const struct code_step *call = insn__step(next);

	if (!call || call->flow != FLOW_CALL ||
	    insn__call_frame(next, call) != next)
		return (struct skipped_frames){};
	owner = insn__branch_target(next, call);
	if (owner && symbol__is_stub(owner->symbol))
		owner = NULL;
	/* Some kernels can find a return address without the frame pointer. */
	if (owner && owner->symbol == callee->symbol &&
	    !has_frame_pointer(owner))
		return (struct skipped_frames){ .is_chain_valid = true };

	/* Only a program with frame pointers vouches for what %rbp points to. */
	caller = find_direct_caller(owner ? owner->symbol : NULL, callee);
	if (caller && (owner || !call->target))
		return (struct skipped_frames){ true, 1, { caller } };
	if (owner && has_frame_pointer(owner))
		return (struct skipped_frames){
			true, 2, { unknown, symbol__some_insn(owner->symbol) }
		};
	return (struct skipped_frames){
		insn__bp_use(next) == BP_IS_FRAME_POINTER, 1, { unknown }
	};
}

const struct skipped_frames *insn__skipped_frames(struct insn *callee,
						  struct insn *next)
{
	struct dsos *dsos = callee->dso->dsos;
	struct skipped_frames *skipped = pairmap__get(&dsos->skipped_frames,
						      (uintptr_t)callee->symbol,
						      (uintptr_t)next);

	if (skipped)
		return skipped;
	skipped = pool__new(dsos->pool, struct skipped_frames);
	*skipped = find_skipped(callee, next);
	return pairmap__set(&dsos->skipped_frames, (uintptr_t)callee->symbol,
			    (uintptr_t)next, skipped);
}
