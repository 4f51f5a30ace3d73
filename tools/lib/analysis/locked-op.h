/* SPDX-License-Identifier: GPL-2.0 */
/* Which lock or atomic a locked instruction works on, and which code asked for it. */
#ifndef TOOLS_ANALYSIS_LOCKED_OP_H
#define TOOLS_ANALYSIS_LOCKED_OP_H

#include "analysis/sample-ctx.h"

struct locked_op {
	const struct data_ref *ref;
	/* The innermost frame that is not a lock function's, if there is one. */
	struct insn *taker;
	/* NULL if not known, or if it says no more than the object of @ref. */
	const struct data_field *field;
};

static inline bool sample_ctx__is_locked(struct sample_ctx *ctx)
{
	return sample_ctx__op_fact(ctx, IBS_FACT_OP_ACCESS) & IBS_ACCESS_LOCKED;
}

/* @ctx must be locked, and owns what @op points to. False if it has no data address. */
bool locked_op__init(struct locked_op *op, struct sample_ctx *ctx);

#endif
