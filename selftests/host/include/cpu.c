// SPDX-License-Identifier: GPL-2.0
/* Quirks and registers by family, model and capability bits. */
#include <ibs/facts.h>

#include "harness.h"
#include "subject.h"

TEST(quirks_belong_to_their_parts)
{
	static const unsigned int traits[] = {
		[IBS_ERRATUM_420] = TRAIT_420,
		[IBS_ERRATUM_484] = TRAIT_484,
		[IBS_ERRATUM_717] = TRAIT_717,
		[IBS_ERRATUM_718] = TRAIT_718,
		[IBS_ERRATUM_1197] = TRAIT_MILAN,
		[IBS_ERRATUM_1293] = TRAIT_MILAN,
		[IBS_ERRATUM_1347] = TRAIT_MILAN,
		[IBS_QUIRK_FETCH_RESET] = TRAIT_FETCH_RESET,
		[IBS_QUIRK_FETCH_NEEDS_PHYS] = TRAIT_ZEN6,
	};
	const struct oracle_part *part;
	struct subject subject;

	oracle_for_each_part(part) {
		subject__init(&subject, part);
		for (size_t quirk = 0; quirk < ARRAY_SIZE(traits); quirk++) {
			bool rome = part->family == 0x17 &&
				    part->model >> 4 == 3;

			EXPECT_EQ(quirk == IBS_ERRATUM_1215 ?
					  rome :
					  !!(part->traits & traits[quirk]),
				  ibs_cpu_quirk(&subject.cpu, quirk))
			TH_LOG("quirk %zu on %s", quirk, part->name);
		}
		if (bit_of(part->caps, 12))
			EXPECT_EQ(!(part->traits & TRAIT_ZEN6),
				  ibs_cpu_quirk(&subject.cpu,
						IBS_QUIRK_LDLAT_NEEDS_L3));
	}
}

TEST(zen6_is_three_ranges_of_models)
{
	for (u32 model = 0; model < 256; model++) {
		bool zen6 = model >> 4 == 0x5 || model >> 4 == 0xc ||
			    (model >= 0x80 && model <= 0xaf);
		struct ibs_cpu cpu;

		ibs_cpu_init(&cpu, 0x1a, model, 0x81bff);
		EXPECT_EQ(zen6,
			  ibs_cpu_quirk(&cpu, IBS_QUIRK_FETCH_NEEDS_PHYS));
	}
}

TEST(generations_are_real_parts)
{
	int count = 0;

	for (const struct ibs_generation *gen = ibs_generations; gen->name;
	     gen++, count++) {
		const struct oracle_part *part = oracle_part(gen->name);

		ASSERT_NE(NULL, part);
		EXPECT_EQ(part->family, gen->family);
		EXPECT_EQ(part->model, gen->model);
		EXPECT_EQ(part->caps, gen->caps);
	}
	EXPECT_EQ(ORACLE_GENERATIONS, count);
}

TEST(slots_name_their_msrs)
{
	static const u32 fetch[] = { 0x30, 0x31, 0x32, 0x3c };
	static const u32 op[] = { 0x33, 0x34, 0x35, 0x36, 0x37,
				  0x38, 0x39, 0x3b, 0x3d };
	const struct oracle_part *part;
	struct subject subject;
	struct ibs_cpu *cpu = &subject.cpu;

	oracle_for_each_part(part) {
		subject__init(&subject, part);
		ASSERT_EQ(oracle_nr_regs(part, true),
			  cpu->nr_regs[IBS_UNIT_FETCH]);
		ASSERT_EQ(oracle_nr_regs(part, false),
			  cpu->nr_regs[IBS_UNIT_OP]);
		for (int reg = 0; reg < cpu->nr_regs[IBS_UNIT_FETCH]; reg++)
			EXPECT_EQ(0xc0011000 + fetch[reg],
				  ibs_cpu_msr(cpu, IBS_UNIT_FETCH, reg));
		for (int reg = 0; reg < cpu->nr_regs[IBS_UNIT_OP]; reg++)
			EXPECT_EQ(0xc0011000 + op[reg],
				  ibs_cpu_msr(cpu, IBS_UNIT_OP, reg));
	}
	/* Without a branch target, OpData4 moves up. */
	ibs_cpu_init(cpu, 0x15, 0x60, 0x7df);
	EXPECT_EQ(0xc001103d, ibs_cpu_msr(cpu, IBS_UNIT_OP, 7));
}

/* Filters are refused by this claim, so it must be neither wide nor narrow. */
TEST(the_possible_bits_of_a_fact_are_those_that_occur)
{
	const struct oracle_part *part;
	struct subject subject;

	oracle_for_each_part(part) {
		subject__init(&subject, part);
		for (const struct ibs_fact *fact = ibs_facts; fact->name;
		     fact++) {
			bool fetch = fact->unit == IBS_UNIT_FETCH;
			u16 possible = ibs_fact_possible(fact, &subject.cpu),
			    seen = 0;
			uint64_t seed = 5;

			if (fetch && !bit_of(part->caps, 1))
				continue;
			for (int i = 0; i < 5000; i++) {
				struct oracle_sample sample =
					oracle_random_sample(&seed, fetch);

				seen |= ibs_image_fact(subject__show(&subject,
								     &sample),
						       fact->idx);
			}
			EXPECT_TRUE(fact->flags ? possible == seen :
						  !possible == !seen)
			TH_LOG("%s on %s: %04x possible, %04x seen", fact->name,
			       part->name, possible, seen);
		}
	}
}

TEST_HARNESS_MAIN
