// SPDX-License-Identifier: GPL-2.0
/* The facts that filters can test and no event does. */
#include "harness.h"
#include "subject.h"

static const struct {
	u16 bit, event;
} types[] = {
	{ IBS_TYPE_MEMORY, 0xf200 }, { IBS_TYPE_BRANCH, 0xf103 },
	{ IBS_TYPE_LOAD, 0xf201 },   { IBS_TYPE_STORE, 0xf202 },
	{ IBS_TYPE_LOCKED, 0xf20f }, { IBS_TYPE_RETURN, 0xf107 },
	{ IBS_TYPE_TAKEN, 0xf105 },  { IBS_TYPE_MISPREDICTED, 0xf104 },
	{ IBS_TYPE_FUSED, 0xf355 },  { IBS_TYPE_MICROCODE, 0xf356 },
	{ IBS_TYPE_RESYNC, 0xf109 },
};

static u16 expected_type(const struct oracle_part *part,
			 const struct oracle_sample *sample)
{
	u16 type = 0;

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (oracle_value(part, types[i].event, sample))
			type |= types[i].bit;
	if (!(type & (IBS_TYPE_MEMORY | IBS_TYPE_BRANCH)))
		type |= IBS_TYPE_OTHER;
	if ((type & IBS_TYPE_MEMORY) && (part->traits & TRAIT_DATA3_HIGH) &&
	    bit_of(sample->regs[OP_DATA3], 21))
		type |= IBS_TYPE_PREFETCH;
	if ((type & IBS_TYPE_STORE) && bit_of(part->caps, 16) &&
	    bit_of(sample->regs[OP_DATA2], 8))
		type |= IBS_TYPE_STREAMING;
	return type;
}

static void check_sample(struct __test_metadata *_metadata,
			 const struct oracle_part *part,
			 const struct oracle_sample *sample,
			 struct ibs_image *image)
{
	u16 source = ibs_image_fact(image, IBS_FACT_OP_SOURCE);
	u16 tlb = ibs_image_fact(image, IBS_FACT_OP_TLB);
	bool memory = oracle_value(part, 0xf200, sample);
	bool beyond_l2 = oracle_value(part, 0xf240, sample) ||
			 oracle_value(part, 0xf241, sample);
	bool has_width = memory && (part->traits & TRAIT_DATA3_HIGH);

	ASSERT_EQ(expected_type(part, sample),
		  ibs_image_fact(image, IBS_FACT_OP_TYPE));
	ASSERT_EQ(has_width *
			  (1 << bits_of(sample->regs[OP_DATA3], 25, 22) >> 1),
		  ibs_image_fact(image, IBS_FACT_OP_WIDTH));
	ASSERT_EQ(beyond_l2 && bit_of(part->caps, 16) &&
			  bit_of(sample->regs[OP_DATA2], 9),
		  !!(source & IBS_SOURCE_OTHER_SOCKET));

	/* Enumerations are one-hot, or any-set terms would not be set tests. */
	ASSERT_EQ(memory, __builtin_popcount(source & IBS_SOURCE_KINDS));
	ASSERT_LE(__builtin_popcount(tlb & IBS_TLB_OUTCOMES), 1);
	ASSERT_LE(__builtin_popcount(tlb & IBS_TLB_PAGES), 1);
}

TEST(op_facts_follow_the_registers)
{
	const struct oracle_part *part;
	struct subject subject;
	uint64_t seed = 7;

	oracle_for_each_part(part) {
		subject__init(&subject, part);
		for (int i = 0; i < 10000; i++) {
			struct oracle_sample sample =
				oracle_random_sample(&seed, false);

			check_sample(_metadata, part, &sample,
				     subject__show(&subject, &sample));
		}
	}
}

TEST_HARNESS_MAIN
