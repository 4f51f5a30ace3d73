// SPDX-License-Identifier: GPL-2.0
/* PERF_SAMPLE_DATA_SRC against the in-tree driver's mapping, as of Linux 7.1. */
#include <linux/perf_event.h>

#include <ibs/memsrc.h>

#include "harness.h"
#include "subject.h"

#define LEVEL(flags, number)                  \
	((u64)(flags) << PERF_MEM_LVL_SHIFT | \
	 (u64)(number) << PERF_MEM_LVLNUM_SHIFT)
#define HIT(flags, number) \
	LEVEL(PERF_MEM_LVL_HIT | (flags), PERF_MEM_LVLNUM_##number)
#define HOPS(n) PERF_MEM_S(HOPS, n)
#define REMOTE PERF_MEM_S(REMOTE, REMOTE)
#define UNCACHED LEVEL(PERF_MEM_LVL_HIT | PERF_MEM_LVL_UNC, 8)
#define FAR_CACHE (HIT(PERF_MEM_LVL_REM_CCE2, ANY_CACHE) | REMOTE | HOPS(1))
#define OLD_CACHE \
	(HIT(PERF_MEM_LVL_L3 | PERF_MEM_LVL_REM_CCE1, ANY_CACHE) | HOPS(0))
#define FAR_DRAM (HIT(PERF_MEM_LVL_REM_RAM1, RAM) | REMOTE | HOPS(1))
#define LEVEL_FIELDS (LEVEL(0x3fff, 15) | REMOTE | 7ULL << PERF_MEM_HOPS_SHIFT)

static u64 beyond_l2(const struct oracle_part *part, int code, bool remote)
{
	bool zen4 = bit_of(part->caps, 11);
	bool zen3 = part->traits & TRAIT_ZEN3;
	u64 far = remote ? REMOTE | HOPS(1) : 0;

	/* The driver takes Zen 1's and 2's remote caches for local; we do not. */
	if (code == 2 && !zen4)
		return remote && !zen3 ? FAR_CACHE : OLD_CACHE;
	if (code == 1 && zen4)
		return HIT(PERF_MEM_LVL_L3, L3);
	if (code == 2)
		return HIT(PERF_MEM_LVL_REM_CCE1, ANY_CACHE) | REMOTE | HOPS(0);
	if ((code == 4 && zen3) || (code == 5 && zen4))
		return FAR_CACHE;
	if (code == 3)
		return remote ? FAR_DRAM : HIT(PERF_MEM_LVL_LOC_RAM, RAM);
	if (code == 6 && zen4)
		return LEVEL(0, PERF_MEM_LVLNUM_PMEM) | far;
	if (code == 8)
		return LEVEL(0, PERF_MEM_LVLNUM_CXL) | far;
	return code == 7 ? HIT(PERF_MEM_LVL_IO, IO) : 0;
}

static u64 level(const struct oracle_part *part, u64 data2, u64 data3)
{
	bool erratum = (part->traits & TRAIT_MILAN) &&
		       (bit_of(data3, 16) || bit_of(data3, 21));
	int code = bits_of(data2, 2, 0) +
		   bit_of(part->caps, 11) * 8 * bits_of(data2, 7, 6);
	u64 found = 0;

	if (bit_of(data3, 0) && !erratum && bit_of(data3, 7) &&
	    bit_of(data3, 20))
		found = beyond_l2(part, code, bit_of(data2, 4));
	/* Data2 counts only for a load that missed, uncached or not. */
	if (bit_of(data3, 14) && !(found && code == 7))
		return UNCACHED;
	if (!bit_of(data3, 7))
		return HIT(PERF_MEM_LVL_L1, L1);
	if (!bit_of(data3, 20) && !erratum)
		return HIT(PERF_MEM_LVL_L2, L2);
	if (found)
		return found;
	if (bit_of(data3, 16))
		return HIT(PERF_MEM_LVL_LFB, LFB);
	return LEVEL(PERF_MEM_LVL_NA, PERF_MEM_LVLNUM_NA);
}

static u64 dtlb(const struct oracle_part *part, u64 data3)
{
	if (!bit_of(data3, 17) ||
	    (bit_of(part->caps, 19) && !bit_of(data3, 18)))
		return PERF_MEM_S(TLB, NA);
	if (!bit_of(data3, 2))
		return PERF_MEM_S(TLB, L1) | PERF_MEM_S(TLB, HIT);
	return PERF_MEM_S(TLB, L2) | (bit_of(data3, 3) ? PERF_MEM_S(TLB, MISS) :
							 PERF_MEM_S(TLB, HIT));
}

static u64 expected(const struct oracle_part *part,
		    const struct oracle_sample *sample)
{
	u64 data3 = sample->regs[OP_DATA3];

	if (!(data3 & 3))
		return PERF_MEM_S(OP, NA) |
		       LEVEL(PERF_MEM_LVL_NA, PERF_MEM_LVLNUM_NA) |
		       PERF_MEM_S(SNOOP, NA) | PERF_MEM_S(LOCK, NA) |
		       PERF_MEM_S(TLB, NA);
	return (data3 & 1 ? PERF_MEM_S(OP, LOAD) : PERF_MEM_S(OP, STORE)) |
	       level(part, sample->regs[OP_DATA2], data3) | dtlb(part, data3) |
	       (oracle_value(part, 0xf249, sample) ? PERF_MEM_S(SNOOP, HITM) :
						     PERF_MEM_S(SNOOP, NA)) |
	       (bit_of(data3, 15) ? PERF_MEM_S(LOCK, LOCKED) :
				    PERF_MEM_S(LOCK, NA));
}

TEST(zen_parts_map_as_the_driver_does)
{
	const struct oracle_part *part;
	struct subject subject;

	oracle_for_each_part(part) {
		uint64_t seed = 6;

		subject__init(&subject, part);
		for (int i = 0; part->family >= 0x17 && i < 30000; i++) {
			struct oracle_sample sample =
				oracle_random_sample(&seed, false);
			u64 got = ibs_image_data_src(
				subject__show(&subject, &sample));

			ASSERT_EQ(expected(part, &sample), got)
			TH_LOG("%s: %llx, not %llx, for data2 %lx data3 %lx",
			       part->name, got, expected(part, &sample),
			       sample.regs[OP_DATA2], sample.regs[OP_DATA3]);
		}
	}
}

/* They have no L2Miss bit, so the driver calls each of these an L2 hit. */
TEST(old_parts_go_by_the_source_code)
{
	static const u64 cases[][2] = {
		{ 0x01, HIT(PERF_MEM_LVL_L3, L3) },
		{ 0x03, HIT(PERF_MEM_LVL_LOC_RAM, RAM) },
		{ 0x12, FAR_CACHE },
		{ 0x13, FAR_DRAM },
	};
	struct subject subject;

	subject__init(&subject, oracle_part("fam10h"));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct oracle_sample sample = { .regs[OP_DATA2] = cases[i][0],
						.regs[OP_DATA3] = 0x60081 };

		EXPECT_EQ(cases[i][1],
			  ibs_image_data_src(subject__show(&subject, &sample)) &
				  LEVEL_FIELDS);
	}
}

TEST_HARNESS_MAIN
