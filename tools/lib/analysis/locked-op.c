// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "analysis/lock-names.h"
#include "analysis/locked-op.h"

/* Beyond the first caller, how many more may only have passed the lock on. */
#define WRAPPERS_MAX 2

static bool is_part_of_something(const struct data_field *lock)
{
	return lock &&
	       (lock->root.is_variable || !data_type__is_lock(lock->type));
}

/* pthread_spinlock_t is a mere int, so only the function says that @passed is a lock. */
static const struct data_field *plain_lock(const struct data_field *passed,
					   struct symbol *function)
{
	return !passed->is_weak && passed->size == sizeof(int) &&
			       strstr(symbol__name(function), "spin") ?
		       passed :
		       NULL;
}

/* A mutex that sleeps leads to the kernel's own locks, which no program passed in. */
static bool may_pass_lock(const struct insn *frame, struct sample_ctx *ctx)
{
	return !ibs_is_kernel_address(sample_ctx__data_ref(ctx)->position) ||
	       dso__is_kernel(frame->dso);
}

/* A lock function knows only the lock's own type. Its caller's argument tells which it is. */
static const struct data_field *field_of_lock(struct sample_ctx *ctx,
					      const struct call_stack *callers,
					      size_t taker)
{
	const struct data_field *own = sample_ctx__field(ctx);
	const struct data_field *lock = own ? data_field__enclosing(
						      own, data_type__is_lock) :
					      NULL,
				*passed;
	struct symbol *symbol = sample_ctx__insn(ctx)->symbol;

	if (is_part_of_something(lock) || !symbol__is_lock_function(symbol) ||
	    sample_ctx__data_ref(ctx)->object->variable)
		return lock ?: own;
	for (size_t i = 0; i < taker; i++)
		symbol = strstr(symbol__name(symbol), "cond") ?
				 symbol :
				 callers->frames[i]->symbol;
	/* A condition variable's functions take a mutex that is not their first argument. */
	if (strstr(symbol__name(symbol), "cond"))
		return NULL;
	for (size_t i = taker; i < callers->nr && i <= taker + WRAPPERS_MAX;
	     i++) {
		if (!may_pass_lock(callers->frames[i], ctx))
			break;
		passed = insn__types(callers->frames[i])->argument;
		passed =
			passed && passed->type ?
				data_field__enclosing(passed, data_type__is_lock) ?:
				plain_lock(passed, symbol) :
				NULL;
		if (!passed || is_part_of_something(passed) ||
		    !strcasestr(symbol__name(callers->frames[i]->symbol),
				"lock"))
			return passed ?: lock;
		lock = passed;
	}
	return lock;
}

static bool is_whole_variable(const struct data_ref *ref,
			      const struct data_field *lock)
{
	return ref->object->variable && ref->object->size == lock->size;
}

/* An unknown frame is a lock's own if the frame beyond it is, or calls one that is. */
static bool is_inside_lock(struct insn *frame, struct insn *outer)
{
	const struct code_step *call;
	struct insn *callee;

	if (frame != dsos__unknown_caller(frame->dso->dsos))
		return symbol__is_lock_function(frame->symbol);
	call = insn__step(outer);
	callee = call ? insn__branch_target(outer, call) : NULL;
	return symbol__is_lock_function(outer->symbol) ||
	       (callee && symbol__is_lock_function(callee->symbol));
}

bool locked_op__init(struct locked_op *op, struct sample_ctx *ctx)
{
	const struct call_stack *callers;
	const struct data_field *field;
	size_t depth = 0;

	op->ref = sample_ctx__data_ref(ctx);
	if (!op->ref)
		return false;

	callers = sample_ctx__callers(ctx);
	op->taker = sample_ctx__insn(ctx);
	if (symbol__is_lock_function(op->taker->symbol) && callers->nr) {
		while (depth + 1 < callers->nr &&
		       is_inside_lock(callers->frames[depth],
				      callers->frames[depth + 1]))
			depth++;
		op->taker = callers->frames[depth];
	}

	field = field_of_lock(ctx, callers, depth);
	if (field && field->type &&
	    (!is_part_of_something(field) || is_whole_variable(op->ref, field)))
		field = NULL;
	op->field = field;
	return true;
}
