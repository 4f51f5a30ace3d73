// SPDX-License-Identifier: GPL-2.0
/* Exact totals of what ran in user mode, for tests to hold estimates against. */
#include "model.h"

static bool counting;
static uint64_t only_address_space; /* 0 for all */

static void update_watch(CPUState *cpu, run_on_cpu_data unused)
{
	pipeline_update_watch(core_of(cpu->env_ptr));
}

static void set_counting(bool on)
{
	qatomic_set(&counting, on);
	for (int i = 0; i < nr_cores; i++)
		async_run_on_cpu(env_cpu(cores[i].env), update_watch,
				 RUN_ON_CPU_NULL);
}

void truth_start(struct core *core, enum machine_scope scope)
{
	for (int i = 0; i < nr_cores; i++)
		cores[i].truth = (struct machine_truth){ 0 };
	only_address_space =
		scope == MACHINE_THIS_PROCESS ? address_space(core) : 0;
	set_counting(true);
}

void truth_stop(void)
{
	set_counting(false);
}

bool truth_is_on(void)
{
	return qatomic_read(&counting);
}

bool truth_covers(const struct core *core)
{
	return truth_is_on() && (!only_address_space ||
				 only_address_space == address_space(core));
}

static void add_access(struct machine_truth *truth, const struct access *access)
{
	truth->stores += !!(access->kind & IBS_STORE);
	truth->prefetches += !!(access->kind & IBS_PREFETCH);
	truth->l1_misses += missed_l1(access);
	truth->dtlb_l1_misses += access->page.outcome != TLB_L1_HIT;
	truth->dtlb_l2_misses += access->page.outcome == TLB_WALK;
	if (!(access->kind & IBS_LOAD))
		return;
	truth->loads++;
	truth->sources[access->source]++;
	truth->hitm += access->modified;
	if (missed_l1(access)) {
		truth->load_misses++;
		truth->miss_latency += access->latency;
	}
}

void truth_add_block(struct core *core, int ops, const struct branch *branch)
{
	const struct block *block = &core->block;
	struct machine_truth *truth = &core->truth;

	truth->ops += ops - is_fused(core, ops, branch);
	for (uint32_t left = block->accessed & (BIT(ops) - 1); left;
	     left &= left - 1) {
		add_access(truth, &block->accesses[ctz32(left)]);
		truth->locked += block_op_kind(block, ctz32(left)) ==
				 IBS_LOCKED;
	}
	if (!branch)
		return;
	truth->branches++;
	truth->taken += branch->taken;
	truth->returns += branch->kind == IBS_RETURN;
	truth->mispredicted += branch->mispredicted;
}

void truth_add_fetch(struct core *core, const struct fetch *fetch)
{
	struct machine_truth *truth = &core->truth;

	truth->fetches++;
	truth->icache_misses += fetch->source != MACHINE_L1;
	truth->op_cache_misses += fetch->op_cache_miss;
	truth->fetch_l3_misses += fetch->source > MACHINE_L3;
	truth->itlb_l1_misses += fetch->page.outcome != TLB_L1_HIT;
}
