// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include <ibs/facts.h>

#include "filter/outcomes.h"

/* The bits of one register that an aspect varies, and those of Data2. */
struct varied {
	unsigned int reg;
	u64 bits;
	u64 data2;
};

static const struct varied op_aspects[ASPECTS_MAX] = {
	{ IBS_REG_OP_DATA3,
	  IBS_DATA3_DC_MISS | IBS_DATA3_L2_MISS | IBS_DATA3_MAB |
		  IBS_DATA3_PREFETCH | IBS_DATA3_UC | IBS_DATA3_WC,
	  IBS_DATA2_SOURCE_LOW | IBS_DATA2_SOURCE_HIGH | IBS_DATA2_REMOTE |
		  IBS_DATA2_OWNED | IBS_DATA2_OTHER_SOCKET },
	{ IBS_REG_OP_DATA3,
	  IBS_DATA3_LINEAR_VALID | IBS_DATA3_PHYS_VALID |
		  IBS_DATA3_L1_TLB_MISS | IBS_DATA3_L2_TLB_MISS |
		  IBS_DATA3_PAGE_SIZE | IBS_DATA3_L2_TLB_2M |
		  IBS_DATA3_L2_TLB_1G,
	  0 },
	{ IBS_REG_OP_DATA3,
	  IBS_DATA3_MISALIGNED | IBS_DATA3_LOCKED |
		  IBS_DATA3_LOAD_BANK_CONFLICT | IBS_DATA3_STORE_BANK_CONFLICT |
		  IBS_DATA3_FORWARDED | IBS_DATA3_FORWARD_CANCELLED,
	  IBS_DATA2_STREAMING },
	{ IBS_REG_OP_DATA3, IBS_DATA3_WIDTH, 0 },
	{ IBS_REG_OP_DATA,
	  BRANCH_BITS | IBS_DATA_FUSED | IBS_DATA_MICROCODE | IBS_DATA_RESYNC,
	  0 },
};

static const struct varied fetch_aspect = {
	IBS_REG_CTL,
	IBS_FETCHCTL_COMP | IBS_FETCHCTL_IC_MISS | IBS_FETCHCTL_PHYS_VALID |
		IBS_FETCHCTL_PAGE_SIZE | IBS_FETCHCTL_L1_TLB_MISS |
		IBS_FETCHCTL_L2_TLB_MISS | IBS_FETCHCTL_L2_MISS |
		IBS_FETCHCTL_OC_MISS | IBS_FETCHCTL_L3_MISS,
	0
};

/* No flag is set, and every number and address is as large as it can be. */
static const u64 base_regs[IBS_NR_UNITS][IBS_REGS_MAX] = {
	[IBS_UNIT_FETCH] = { IBS_FETCHCTL_LATENCY, UINT64_MAX, UINT64_MAX,
			     IBS_FETCHEXTD_TLB_LATENCY },
	[IBS_UNIT_OP] = {
		[IBS_REG_OP_RIP] = UINT64_MAX,
		[IBS_REG_OP_DATA] = IBS_DATA_TAG_TO_RETIRE |
				    IBS_DATA_COMP_TO_RETIRE,
		[IBS_REG_OP_DATA3] = IBS_DATA3_MISS_LATENCY |
				     IBS_DATA3_TLB_LATENCY |
				     IBS_DATA3_OPEN_REQUESTS,
		[IBS_REG_OP_LINEAR] = UINT64_MAX,
		[IBS_REG_OP_PHYSICAL] = UINT64_MAX,
		[IBS_REG_OP_TARGET] = UINT64_MAX,
	},
};

struct bench {
	const struct ibs_cpu *cpu;
	enum ibs_unit unit;
	u64 regs[IBS_REGS_MAX];
};

bool slot__is_number(enum slot slot, enum ibs_unit unit)
{
	const struct ibs_fact *fact;

	if (slot >= NR_FACT_SLOTS)
		return slot >= SLOT_IP;
	fact = ibs_fact_at(unit, SLOT_FACT(slot));
	/* A width has a single bit, so that its few values work as flags. */
	return fact && !fact->flags && fact->idx != IBS_FACT_OP_WIDTH;
}

static bool unit_has(enum ibs_unit unit, enum slot slot)
{
	return unit == IBS_UNIT_OP || slot < FACT_SLOT(IBS_FACTS_FETCH_END) ||
	       slot__register(slot, unit);
}

static u64 read_bench(const struct ibs_image *image, unsigned int reg)
{
	return ((const struct bench *)image->source)->regs[reg];
}

/* Returns whether the decoder looked at Data2. */
static bool decode(const struct bench *bench, struct outcome *outcome)
{
	struct ibs_image image;

	ibs_image_init(&image, bench->cpu, bench->unit, read_bench);
	image.source = bench;
	for (enum slot slot = 0; slot < NR_SLOTS; slot++) {
		if (slot >= SLOT_PID)
			outcome->slots[slot] = slot__max(slot);
		else if (unit_has(bench->unit, slot))
			outcome->slots[slot] = slot__read(slot, NULL, &image);
	}
	return image.filled & IBS_REG_CELL(IBS_REG_OP_DATA2);
}

static int compare_outcomes(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct outcome));
}

static void keep_distinct(struct aspect *aspect, const struct outcome *base)
{
	struct outcome *kept = aspect->outcomes.at;
	size_t nr = 0;

	array__sort(&aspect->outcomes, compare_outcomes);
	array__for_each(outcome, &aspect->outcomes) {
		if (nr && !compare_outcomes(outcome, &kept[nr - 1]))
			continue;
		kept[nr++] = *outcome;
		for (enum slot slot = 0; slot < NR_SLOTS; slot++)
			aspect->owned.slots[slot] |= outcome->slots[slot] ^
						     base->slots[slot];
	}
	aspect->outcomes.nr = nr;
}

/* Steps through the subsets of @mask, from 0 and back to it. */
static u64 next_subset(u64 subset, u64 mask)
{
	return (subset - mask) & mask;
}

static void explore(struct aspect *aspect, const struct bench *start,
		    const struct varied *varied)
{
	struct bench bench = *start;
	u64 *data2 = &bench.regs[IBS_REG_OP_DATA2];
	u64 bits = 0;

	do {
		bench.regs[varied->reg] = start->regs[varied->reg] | bits;
		while (decode(&bench, array__push(&aspect->outcomes)) &&
		       varied->data2) {
			*data2 = next_subset(*data2, varied->data2);
			if (!*data2)
				break;
		}
		bits = next_subset(bits, varied->bits);
	} while (bits);
}

static void build(struct outcomes *all, enum ibs_unit unit)
{
	struct bench bench = { .cpu = &all->cpu, .unit = unit };
	bool op = unit == IBS_UNIT_OP;

	all->nr_kinds = op ? KINDS_MAX : 1;
	all->nr_aspects = op ? ASPECTS_MAX : 1;
	for (size_t i = 0; i < all->nr_kinds; i++) {
		struct kind *kind = &all->kinds[i];

		memcpy(bench.regs, base_regs[unit], sizeof(bench.regs));
		bench.regs[IBS_REG_OP_DATA3] |= IBS_FIELD(IBS_DATA3_MEMORY, i);
		decode(&bench, &kind->base);
		for (size_t j = 0; j < all->nr_aspects; j++) {
			explore(&kind->aspects[j], &bench,
				op ? &op_aspects[j] : &fetch_aspect);
			keep_distinct(&kind->aspects[j], &kind->base);
		}
	}
}

const struct outcomes *outcomes__of(const struct ibs_cpu *cpu,
				    enum ibs_unit unit)
{
	static struct outcomes cache[IBS_NR_UNITS];
	struct outcomes *all = &cache[unit];

	if (all->nr_kinds && all->cpu.family == cpu->family &&
	    all->cpu.model == cpu->model && all->cpu.caps == cpu->caps)
		return all;

	for (size_t i = 0; i < all->nr_kinds; i++)
		for (size_t j = 0; j < all->nr_aspects; j++)
			free(all->kinds[i].aspects[j].outcomes.at);
	*all = (struct outcomes){ .cpu = *cpu };
	build(all, unit);
	return all;
}
