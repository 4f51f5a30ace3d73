// SPDX-License-Identifier: GPL-2.0
/* A sample's image: from its registers, or else from what perf made of them. */
#include <sys/param.h>

#include "perfdata/reader/recording.h"

#define FACT(image, name) ((image)->words[IBS_FACT_OP_##name / 2])
#define LEVEL(src, level) ((src).mem_lvl & PERF_MEM_LVL_##level)

/* Linux 6.1 fills in mem_lvl_num only where mem_lvl has no bit to offer. */
static u16 data_src_fact_of(union perf_mem_data_src src,
			    const struct ibs_cpu *cpu)
{
	u16 node = src.mem_remote ? IBS_SOURCE_REMOTE : IBS_SOURCE_LOCAL;

	if (LEVEL(src, L1))
		return IBS_SOURCE_L1;
	if (LEVEL(src, L2))
		return IBS_SOURCE_L2;
	if (LEVEL(src, REM_CCE2))
		return IBS_SOURCE_FAR_CACHE | IBS_SOURCE_REMOTE;
	if (LEVEL(src, REM_CCE1) ||
	    (LEVEL(src, L3) && !ibs_cpu_has(cpu, IBS_HAS_L3_SOURCE)))
		return IBS_SOURCE_NEAR_CACHE | IBS_SOURCE_LOCAL;
	if (LEVEL(src, L3))
		return IBS_SOURCE_L3 | IBS_SOURCE_LOCAL;
	if (LEVEL(src, LOC_RAM))
		return IBS_SOURCE_DRAM | IBS_SOURCE_LOCAL;
	if (LEVEL(src, REM_RAM1))
		return IBS_SOURCE_DRAM | IBS_SOURCE_REMOTE;
	if (LEVEL(src, IO))
		return IBS_SOURCE_IO | node;
	if (src.mem_lvl_num == PERF_MEM_LVLNUM_PMEM)
		return IBS_SOURCE_PMEM | node;
	if (src.mem_lvl_num == PERF_MEM_LVLNUM_CXL)
		return IBS_SOURCE_CXL | node;
	if (LEVEL(src, UNC))
		return IBS_SOURCE_UNCACHED;
	return LEVEL(src, LFB) ? IBS_SOURCE_MAB : IBS_SOURCE_UNKNOWN;
}

static u16 tlb_of(union perf_mem_data_src src)
{
	if (src.mem_dtlb & PERF_MEM_TLB_MISS)
		return IBS_TLB_MISS;
	if (src.mem_dtlb & PERF_MEM_TLB_L2)
		return IBS_TLB_L2_HIT;
	return src.mem_dtlb & PERF_MEM_TLB_L1 ? IBS_TLB_L1_HIT : 0;
}

static void fill_memory_facts(struct ibs_image *image,
			      const struct sample *sample)
{
	union perf_mem_data_src src = { .val = sample->data_src };
	bool load = src.mem_op & PERF_MEM_OP_LOAD;
	u16 source = data_src_fact_of(src, image->cpu);

	if (!load && !(src.mem_op & PERF_MEM_OP_STORE))
		return;

	FACT(image, TYPE) = IBS_TYPE_MEMORY |
			    (load ? IBS_TYPE_LOAD : IBS_TYPE_STORE);
	FACT(image, ACCESS) = load ? IBS_ACCESS_LOAD : IBS_ACCESS_STORE;
	if (source != IBS_SOURCE_UNCACHED)
		FACT(image, ACCESS) |= source == IBS_SOURCE_L1 ?
					       IBS_ACCESS_L1_HIT :
					       IBS_ACCESS_L1_MISS;
	if (src.mem_lock & PERF_MEM_LOCK_LOCKED)
		FACT(image, ACCESS) |= IBS_ACCESS_LOCKED;
	if (src.mem_snoop & PERF_MEM_SNOOP_HITM)
		FACT(image, SNOOP) = IBS_SNOOP_MODIFIED;
	FACT(image, SOURCE) = source;
	FACT(image, TLB) = tlb_of(src);
	FACT(image, MISS_LATENCY) = MIN(sample->weight, UINT16_MAX);
	image->regs[IBS_REG_OP_LINEAR] = sample->addr;
	image->regs[IBS_REG_OP_PHYSICAL] = sample->phys_addr;
}

bool recording__decode(struct recording *recording, const struct record *record,
		       struct ibs_image *image)
{
	const struct sample *sample = &record->sample;
	const struct event_desc *desc = record->desc;

	if (!(desc->attr.sample_type & PERF_SAMPLE_RAW)) {
		*image = (struct ibs_image){ .cpu = &recording->cpu,
					     .unit = desc->unit,
					     .filled = UINT32_MAX };
		if (desc->unit == IBS_UNIT_OP) {
			FACT(image, TAG_TO_RETIRE) = sample->weight2;
			fill_memory_facts(image, sample);
		}
		return true;
	}

	if (ibs_image_from_raw(image, &recording->cpu, desc->unit, sample->raw,
			       sample->raw_size)) {
		recording__damaged(recording, record->offset);
		return false;
	}
	return !ibs_image_bogus(image);
}

/* The bits of a fact that fill_memory_facts() gets right. */
static u16 bits_in_data_src(unsigned int idx)
{
	switch (idx) {
	case IBS_FACT_OP_ACCESS:
		return IBS_ACCESS_LOAD | IBS_ACCESS_STORE | IBS_ACCESS_L1_HIT |
		       IBS_ACCESS_L1_MISS | IBS_ACCESS_LOCKED;
	case IBS_FACT_OP_SOURCE:
		return (u16) ~(IBS_SOURCE_PEER_AGENT | IBS_SOURCE_OTHER_SOCKET);
	case IBS_FACT_OP_SNOOP:
		return IBS_SNOOP_MODIFIED;
	case IBS_FACT_OP_TLB:
		return IBS_TLB_OUTCOMES;
	default:
		return 0;
	}
}

uint64_t event_desc__lacks(const struct event_desc *desc,
			   const struct ibs_filter *words)
{
	uint64_t needs = 0;

	if (desc->attr.sample_type & PERF_SAMPLE_RAW)
		return 0;
	for (unsigned int i = 0; i < words->nr_tests; i++) {
		const struct ibs_test *test = &words->tests[i];

		if (test->idx == IBS_FACT_OP_MISS_LATENCY)
			needs |= desc->attr.sample_type & PERF_SAMPLE_WEIGHT ?:
					 PERF_SAMPLE_WEIGHT_STRUCT;
		else if (desc->unit != IBS_UNIT_OP ||
			 test->mask & ~bits_in_data_src(test->idx))
			needs |= PERF_SAMPLE_RAW;
		else
			needs |= PERF_SAMPLE_DATA_SRC;
	}
	return needs & ~desc->attr.sample_type;
}
