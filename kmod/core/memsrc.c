// SPDX-License-Identifier: GPL-2.0
/*
 * The values are those of the in-tree driver of Linux 7.1, except before Zen 3.
 * There it takes every miss for an L2 hit, and a remote cache for a local one.
 */
#include <linux/perf_event.h>

#include <ibs/memsrc.h>

#define HIT(level) (PERF_MEM_S(LVL, level) | PERF_MEM_S(LVL, HIT))
#define LEVEL(number) PERF_MEM_S(LVLNUM, number)
#define AWAY(hops) (PERF_MEM_S(REMOTE, REMOTE) | PERF_MEM_S(HOPS, hops))
#define NO_LEVEL (PERF_MEM_S(LVL, NA) | LEVEL(NA))
#define NOT_MEMORY                                             \
	(PERF_MEM_S(OP, NA) | NO_LEVEL | PERF_MEM_S(TLB, NA) | \
	 PERF_MEM_S(SNOOP, NA) | PERF_MEM_S(LOCK, NA))

static u64 mem_level(const struct ibs_cpu *cpu, u16 access, u16 source)
{
	u64 hops = source & IBS_SOURCE_REMOTE ? AWAY(1) : 0;

	switch (source & IBS_SOURCE_KINDS) {
	case IBS_SOURCE_L1:
		return HIT(L1) | LEVEL(L1);
	case IBS_SOURCE_L2:
		return HIT(L2) | LEVEL(L2);
	case IBS_SOURCE_L3:
		return HIT(L3) | LEVEL(L3);
	case IBS_SOURCE_NEAR_CACHE:
		if (ibs_cpu_has(cpu, IBS_HAS_ZEN4))
			return HIT(REM_CCE1) | LEVEL(ANY_CACHE) | AWAY(0);
		return HIT(REM_CCE1) | PERF_MEM_S(LVL, L3) | LEVEL(ANY_CACHE) |
		       PERF_MEM_S(HOPS, 0);
	case IBS_SOURCE_FAR_CACHE:
		return HIT(REM_CCE2) | LEVEL(ANY_CACHE) | AWAY(1);
	case IBS_SOURCE_DRAM:
		return (hops ? HIT(REM_RAM1) : HIT(LOC_RAM)) | LEVEL(RAM) |
		       hops;
	case IBS_SOURCE_PMEM:
		return LEVEL(PMEM) | hops;
	case IBS_SOURCE_CXL:
		return LEVEL(CXL) | hops;
	case IBS_SOURCE_IO:
		return HIT(IO) | LEVEL(IO);
	case IBS_SOURCE_UNCACHED:
		return HIT(UNC) | (u64)IBS_MEM_LVLNUM_UNCACHED
					  << PERF_MEM_LVLNUM_SHIFT;
	default:
		return access & IBS_ACCESS_MAB ? HIT(LFB) | LEVEL(LFB) :
						 NO_LEVEL;
	}
}

static u64 mem_tlb(u16 tlb)
{
	if (tlb & IBS_TLB_L1_HIT)
		return PERF_MEM_S(TLB, L1) | PERF_MEM_S(TLB, HIT);
	if (tlb & IBS_TLB_L2_HIT)
		return PERF_MEM_S(TLB, L2) | PERF_MEM_S(TLB, HIT);
	if (tlb & IBS_TLB_MISS)
		return PERF_MEM_S(TLB, L2) | PERF_MEM_S(TLB, MISS);
	return PERF_MEM_S(TLB, NA);
}

static u64 ibs_data_src(const struct ibs_cpu *cpu, u16 access, u16 source,
			u16 snoop, u16 tlb)
{
	if (!access)
		return NOT_MEMORY;

	return (access & IBS_ACCESS_LOAD ? PERF_MEM_S(OP, LOAD) :
					   PERF_MEM_S(OP, STORE)) |
	       mem_level(cpu, access, source) | mem_tlb(tlb) |
	       (snoop & IBS_SNOOP_MODIFIED ? PERF_MEM_S(SNOOP, HITM) :
					     PERF_MEM_S(SNOOP, NA)) |
	       (access & IBS_ACCESS_LOCKED ? PERF_MEM_S(LOCK, LOCKED) :
					     PERF_MEM_S(LOCK, NA));
}

u64 ibs_image_data_src(struct ibs_image *image)
{
	if (image->unit != IBS_UNIT_OP)
		return NOT_MEMORY;

	ibs_image_need(image, IBS_DATA_SRC_CELLS);
	return ibs_data_src(image->cpu,
			    ibs_image_u16(image, IBS_FACT_OP_ACCESS),
			    ibs_image_u16(image, IBS_FACT_OP_SOURCE),
			    ibs_image_u16(image, IBS_FACT_OP_SNOOP),
			    ibs_image_u16(image, IBS_FACT_OP_TLB));
}
