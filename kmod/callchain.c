// SPDX-License-Identifier: GPL-2.0
/*
 * The call chain of the interrupted registers. The tagged op ran earlier, so
 * its IP does not match the stack any more; a reader joins the two. The core
 * would mix them, and does not export perf_callchain().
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

static void walk_kernel(struct chain *chain, struct pt_regs *regs)
{
	struct unwind_state state;

	push(chain, PERF_CONTEXT_KERNEL);
	push_frame(chain, regs->ip); /* the unwinder starts at its caller */
	for (unwind_start(&state, current, regs, NULL);
	     chain->room && !unwind_done(&state); unwind_next_frame(&state)) {
		u64 ip = unwind_get_return_address(&state);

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

/*
 * The user-mode state behind @regs. While the entry code is still saving it,
 * task_pt_regs() holds that of an earlier entry, so all registers read as 0.
 */
struct pt_regs *ibs_user_regs(struct pt_regs *regs)
{
	static struct pt_regs unknown = { .cs = __USER_CS };
	struct pt_regs *saved = task_pt_regs(current);

	if (user_mode(regs))
		return regs;
	if (regs->sp < TASK_SIZE_MAX ||
	    regs->sp - (unsigned long)saved - 1 < sizeof(*saved))
		return &unknown;
	return saved;
}

/* The result holds until this CPU's next call. */
struct perf_callchain_entry *ibs_callchain(const struct perf_event *event,
					   struct pt_regs *regs)
{
	struct chain chain = {
		.entry = this_cpu_ptr(buffers),
		.room = min_t(u32, event->attr.sample_max_stack, MAX_FRAMES),
	};

	chain.entry->nr = 0;
	/* The op may be a guest's, and the stack is the host's. */
	if (current->flags & PF_VCPU)
		return chain.entry;
	if (chain.room && !event->attr.exclude_callchain_kernel &&
	    !user_mode(regs))
		walk_kernel(&chain, regs);
	if (chain.room && !event->attr.exclude_callchain_user &&
	    ibs_current_has_user_mode())
		walk_user(&chain, ibs_user_regs(regs));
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
