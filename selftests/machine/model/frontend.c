// SPDX-License-Identifier: GPL-2.0
/* Instruction fetch, 32 bytes at a time, through an ITLB, an op cache and 32 KiB of i-cache. */
#include "model.h"

#define WINDOW_SHIFT 5
#define NO_WINDOW UINT64_MAX

static struct translation translate(struct core *core, uint64_t linear)
{
	return tlb_translate(core, &core->frontend.tlb, linear, MMU_INST_FETCH,
			     cpu_mmu_index(core->env, true));
}

static void read_window(struct core *core, struct fetch *fetch)
{
	struct frontend *frontend = &core->frontend;
	uint64_t line = fetch->page.physical >> LINE_SHIFT;

	fetch->latency = 3 + random_below(core, 4) + fetch->page.latency;
	fetch->op_cache_miss = !tags_touch(
		frontend->op_cache, fetch->page.physical >> WINDOW_SHIFT);
	if (!fetch->op_cache_miss || tags_touch(frontend->icache, line))
		return;
	fetch->source = memory_read_code(core, line);
	fetch->latency += memory_latency(core, fetch->source);
}

static void fetch_window(struct core *core, uint64_t linear)
{
	struct fetch fetch = { linear, translate(core, linear),
			       FETCH_COMPLETED };

	if (!fetch.page.mapped)
		return;
	read_window(core, &fetch);
	if (core->block.in_truth)
		truth_add_fetch(core, &fetch);
	fetch_count(core, &fetch);
}

void frontend_fetch_block(struct core *core)
{
	const struct block *block = &core->block;
	uint64_t last = (block->pc + block->shape.bytes - 1) >> WINDOW_SHIFT;

	for (uint64_t window = block->pc >> WINDOW_SHIFT; window <= last;
	     window++) {
		if (window != core->frontend.window)
			fetch_window(core,
				     MAX(window << WINDOW_SHIFT, block->pc));
		core->frontend.window = window;
	}
}

/* A fetch down the wrong path is killed before its translation, or aborted after it. */
static void fetch_wrong_path(struct core *core, uint64_t linear)
{
	struct fetch fetch = { .linear = linear,
			       .latency = 1 + random_below(core, 4) };

	if (one_in(core, 2))
		fetch.page = translate(core, linear);
	fetch.fate = fetch.page.mapped ? FETCH_ABORTED : FETCH_KILLED;
	fetch_count(core, &fetch);
}

void frontend_redirect(struct core *core, const struct branch *branch,
		       uint64_t fall_through)
{
	if (branch->mispredicted && is_counting(core, MACHINE_FETCH))
		fetch_wrong_path(core, fall_through);
	if (branch->taken || branch->mispredicted)
		core->frontend.window = NO_WINDOW;
}
