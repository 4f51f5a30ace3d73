// SPDX-License-Identifier: GPL-2.0
/*
 * Call stacks from unwind tables, so that no frame pointer is needed. Unwinding
 * takes microseconds, and programs allocate from the same few places. So each
 * thread remembers where on its stack it found the return addresses: while they
 * are all still there, the call stack is the same.
 */
#include <string.h>
#include <unwind.h>

#include "preload.h"

#define REMEMBERED_BITS 4

/* Any other model may call malloc() at a thread's first access. */
#define INITIAL_EXEC __attribute__((tls_model("initial-exec")))

struct stack {
	uintptr_t sp;
	unsigned int nr_frames;
	uint32_t depths[HEAP_FRAMES_MAX]; /* of each frame's sp, above @sp */
	uint64_t frames[HEAP_FRAMES_MAX];
};

static __thread struct stack remembered[1 << REMEMBERED_BITS] INITIAL_EXEC;
static __thread bool is_capturing INITIAL_EXEC;

/* A call pushes its return address just below the caller's stack pointer. */
static bool is_in_place(const struct stack *stack, unsigned int nth)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const uint64_t *sp = (const uint64_t *)(stack->sp + stack->depths[nth]);

	return sp[-1] == stack->frames[nth];
}

static bool is_current(const struct stack *stack, struct caller caller)
{
	if (stack->sp != caller.sp)
		return false;
	for (unsigned int i = 0; i < stack->nr_frames; i++)
		if (!is_in_place(stack, i))
			return false;
	return true;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *arg)
{
	uintptr_t sp = _Unwind_GetCFA(context);
	struct stack *stack = arg;
	int interrupted;
	uintptr_t ip = _Unwind_GetIPInfo(context, &interrupted);

	if (stack->nr_frames == 1 && sp <= stack->sp)
		return _URC_NO_REASON; /* our own frames, and the caller's */
	/* Beyond a signal handler there may be another stack. */
	if (!ip || interrupted || sp - stack->sp > UINT32_MAX)
		return _URC_END_OF_STACK;

	stack->depths[stack->nr_frames] = sp - stack->sp;
	stack->frames[stack->nr_frames++] = ip;
	return stack->nr_frames < HEAP_FRAMES_MAX ? _URC_NO_REASON :
						    _URC_END_OF_STACK;
}

void stack__capture(struct heap_event *event, struct caller caller)
{
	uint64_t hash = (caller.ip ^ caller.sp << 16) * 0x9e3779b97f4a7c15;
	struct stack *stack = &remembered[hash >> (64 - REMEMBERED_BITS)];

	event->frames[0] = caller.ip;
	event->nr_frames = 1;
	if (is_capturing) /* a signal handler that maps memory */
		return;

	is_capturing = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (!is_current(stack, caller)) {
		*stack = (struct stack){ .sp = caller.sp,
					 .nr_frames = 1,
					 .frames = { caller.ip } };
		_Unwind_Backtrace(add_frame, stack);
	}
	event->nr_frames = stack->nr_frames;
	memcpy(event->frames, stack->frames, sizeof(event->frames));
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	is_capturing = false;
}
