// SPDX-License-Identifier: GPL-2.0
/* What is remembered for a pattern holds for every sample that has it. */
#include "analysis/pattern.h"
#include "harness.h"
#include "subject.h"

/* Keeps the flags of @like, so that patterns repeat, and redraws the rest. */
static struct oracle_sample vary(struct oracle_sample like, bool fetch,
				 uint64_t *seed)
{
	struct oracle_sample other = oracle_random_sample(seed, fetch);

	for (size_t reg = 0; reg < ARRAY_SIZE(like.regs); reg++) {
		uint64_t redrawn = oracle_random(seed);

		for (int i = 0; i < 4; i++)
			redrawn &= oracle_random(seed);
		like.regs[reg] ^= (like.regs[reg] ^ other.regs[reg]) & redrawn;
	}
	return like;
}

static uint64_t matching_events(struct subject *subject,
				const struct oracle_sample *sample,
				const struct ibs_filter *filters, size_t nr)
{
	bool is_op = subject__show(subject, sample)->unit == IBS_UNIT_OP;
	uint64_t hash = 0;

	for (size_t i = 0; i < nr; i++)
		hash = pair_hash(hash, ibs_filter_match(&filters[i],
							&subject->image));
	/* Flags whole; of a number, whether it is 0. */
	for (unsigned int idx = IBS_FACTS_START;
	     idx < (is_op ? IBS_FACTS_OP_END : IBS_FACTS_FETCH_END); idx += 2) {
		u16 fact = ibs_image_fact(&subject->image, idx);

		hash = pair_hash(hash,
				 idx < (is_op ? IBS_FACT_OP_TAG_TO_RETIRE :
						IBS_FACT_FETCH_LATENCY) ?
					 fact :
					 !fact);
	}
	return hash;
}

static size_t compile_decided(const struct subject *subject, enum ibs_unit unit,
			      struct ibs_filter *filters)
{
	const struct ibs_event *event;
	size_t nr = 0;

	ibs_for_each_event(event)
		if (event->unit == unit &&
		    !subject__compile_event(subject, &filters[nr], event->id) &&
		    pattern__decides(&filters[nr], unit))
			nr++;
	return nr;
}

TEST(equal_patterns_match_the_same_events)
{
	static struct ibs_filter filters[256];
	const struct oracle_part *part;
	unsigned int repeats = 0;
	struct subject subject;
	uint64_t seed = 1;

	oracle_for_each_part(part) {
		subject__init(&subject, part);
		for (int round = 0; round < 4000; round++) {
			bool fetch = round >= 3000;
			struct oracle_sample a = oracle_random_sample(&seed,
								      fetch),
					     b = vary(a, fetch, &seed);
			uint64_t pattern =
				ibs_image_pattern(subject__show(&subject, &a));
			static size_t nr;

			if (round % 3000 == 0)
				nr = compile_decided(
					&subject, subject.image.unit, filters);
			if (pattern !=
			    ibs_image_pattern(subject__show(&subject, &b)))
				continue;
			repeats++;
			ASSERT_EQ(matching_events(&subject, &a, filters, nr),
				  matching_events(&subject, &b, filters, nr));
		}
	}
	EXPECT_GT(repeats, 10000);
}

TEST(a_threshold_or_an_address_is_not_decided)
{
	static const u32 terms[] = {
		IBS_TERM_AT_LEAST(IBS_FACT_OP_MISS_LATENCY, 2),
		IBS_TERM_BELOW(IBS_FACT_OP_MISS_LATENCY, 9),
		IBS_TERM_ANY(IBS_FACT_OP_MISS_LATENCY, 1),
		IBS_TERM_ANY(IBS_FACT_OP_WIDTH + 1, 0x100),
		IBS_TERM_ANY(IBS_REG_OP_LINEAR * 8, 1),
		IBS_TERM_ANY(20, 0x8000)
	};
	struct ibs_filter filter;
	struct ibs_cpu cpu;

	ibs_cpu_init(&cpu, 0x19, 0x11, 0xbff);
	for (size_t i = 0; i < ARRAY_SIZE(terms); i++) {
		ASSERT_EQ(0, ibs_filter_compile(&filter, &cpu, IBS_UNIT_OP, 0,
						terms[i], 0));
		EXPECT_FALSE(pattern__decides(&filter, IBS_UNIT_OP));
	}
}

TEST_HARNESS_MAIN
