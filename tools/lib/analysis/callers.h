/* SPDX-License-Identifier: GPL-2.0 */
/* A sample's callers, as far as they are certain. Documentation/callers.md has the method. */
#ifndef TOOLS_ANALYSIS_CALLERS_H
#define TOOLS_ANALYSIS_CALLERS_H

#include "symbols/calls.h"

struct sample_ctx;

enum stack_flaw {
	STACK_WHOLE,
	STACK_NO_FRAME_POINTER,
	STACK_COPY_TOO_SHORT,
	STACK_NO_FRAME_RULE,
	STACK_SKID,
	NR_STACK_FLAWS
};

/* Starts zeroed, and owns no memory. */
struct stack_walker {
	uint64_t nr_stacks[NR_STACK_FLAWS]; /* so far, by their innermost flaw */

	struct call_stack interrupted, callers; /* of the sample in hand */
};

/* Innermost first; empty if the sample has no chain. Valid as long as @ctx. */
const struct call_stack *sample_ctx__callers(struct sample_ctx *ctx);

/* For code of a library or of the kernel, the nearest caller in the user's program; else NULL. */
const struct srcloc *sample_ctx__program_caller(struct sample_ctx *ctx);

#endif
