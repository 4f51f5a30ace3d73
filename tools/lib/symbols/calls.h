/* SPDX-License-Identifier: GPL-2.0 */
/* What a binary's call instructions say about who can have called whom. */
#ifndef TOOLS_SYMBOLS_CALLS_H
#define TOOLS_SYMBOLS_CALLS_H

#include "symbols/references.h"

#define STACK_DEPTH_MAX 512

/* Innermost first. A frame that made a call is the last byte of that call. */
struct call_stack {
	size_t nr;
	struct insn *frames[STACK_DEPTH_MAX];
};

static inline void call_stack__push(struct call_stack *stack,
				    struct insn *frame)
{
	if (stack->nr < STACK_DEPTH_MAX)
		stack->frames[stack->nr++] = frame;
}

/* Stands for one or more frames that are not known. */
static inline struct insn *dsos__unknown_caller(struct dsos *dsos)
{
	return symbol__some_insn(&dsos->unknown_caller->unknown);
}

/* The step that holds @insn; NULL if its code is not at hand. */
const struct code_step *insn__step(const struct insn *insn);
/*
 * The first instruction of what @branch, a step of @insn's function, leads to;
 * NULL unless it is direct.
 */
struct insn *insn__branch_target(const struct insn *insn,
				 const struct code_step *branch);
/* The frame that the step @call of @insn's function makes. */
struct insn *insn__call_frame(const struct insn *insn,
			      const struct code_step *call);

static inline bool symbol__is_stub(const struct symbol *symbol)
{
	return symbol->callee;
}

/* False only if @frame is a direct call of a function that cannot have led to @callee's. */
bool insn__may_call(const struct insn *frame, const struct insn *callee);

/* What lies between two frames of a chain. */
struct skipped_frames {
	bool is_chain_valid;
	size_t nr;
	struct insn *frames[2];
};

/*
 * @callee left %rbp as it found it, so the chain skipped the function that owns
 * %rbp, and went on at @next. The dsos' pool owns the result.
 */
const struct skipped_frames *insn__skipped_frames(struct insn *callee,
						  struct insn *next);

/*
 * Appends to @callers those of @tagged, given the stack of the interrupt that
 * came a little later. False if its direct caller is not known.
 */
bool call_stack__join(struct call_stack *callers, struct insn *tagged,
		      struct insn *const *frames, size_t nr);

#endif
