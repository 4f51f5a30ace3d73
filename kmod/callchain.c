// SPDX-License-Identifier: GPL-2.0
/*
 * The call chain of a kernel-mode sample. The sampled IP does not match the
 * stack any more, so unwinding starts from the NMI's registers. The core would
 * use the sampled one, and does not export perf_callchain().
 */
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include <asm/unwind.h>

#include "ibs_pseudo.h"

#define MAX_FRAMES 512
#define NR_CONTEXTS 2

static struct perf_callchain_entry __percpu *buffers;

struct chain {
	struct perf_callchain_entry *entry;
	unsigned int room; /* for frames; context marks do not count */
};

static void push(struct chain *chain, u64 value)
{
	chain->entry->ip[chain->entry->nr++] = value;
}

static void push_frame(struct chain *chain, u64 ip)
{
	push(chain, ip);
	chain->room--;
}

static void walk_kernel(struct chain *chain, u64 ip, struct pt_regs *regs)
{
	struct unwind_state state;

	push(chain, PERF_CONTEXT_KERNEL);
	push_frame(chain, ip);
	if (user_mode(regs))
		return;

	for (unwind_start(&state, current, regs, NULL);
	     chain->room && !unwind_done(&state); unwind_next_frame(&state)) {
		ip = unwind_get_return_address(&state);
		if (!ip)
			return;
		push_frame(chain, ip);
	}
}

static bool read_user_word(u64 *word, u64 address, size_t size)
{
	*word = 0;
	return !copy_from_user_nmi(word, u64_to_user_ptr(address), size);
}

static void walk_user(struct chain *chain, struct pt_regs *regs)
{
	size_t size = user_64bit_mode(regs) ? sizeof(u64) : sizeof(u32);
	u64 frame = regs->bp, ip = regs->ip;

	push(chain, PERF_CONTEXT_USER);
	do {
		push_frame(chain, ip);
	} while (chain->room && read_user_word(&ip, frame + size, size) &&
		 read_user_word(&frame, frame, size));
}

/* The result holds until this CPU's next call. */
struct perf_callchain_entry *ibs_callchain(const struct perf_event *event,
					   u64 ip, struct pt_regs *regs)
{
	struct chain chain = {
		.entry = this_cpu_ptr(buffers),
		.room = min_t(u32, event->attr.sample_max_stack, MAX_FRAMES),
	};

	chain.entry->nr = 0;
	if (chain.room && !event->attr.exclude_callchain_kernel)
		walk_kernel(&chain, ip, regs);
	if (chain.room && !event->attr.exclude_callchain_user &&
	    ibs_current_has_user_mode())
		walk_user(&chain,
			  user_mode(regs) ? regs : task_pt_regs(current));
	return chain.entry;
}

int ibs_callchain_init(void)
{
	buffers =
		__alloc_percpu(sizeof(struct perf_callchain_entry) +
				       (MAX_FRAMES + NR_CONTEXTS) * sizeof(u64),
			       sizeof(u64));
	return buffers ? 0 : -ENOMEM;
}

void ibs_callchain_exit(void)
{
	free_percpu(buffers);
}
