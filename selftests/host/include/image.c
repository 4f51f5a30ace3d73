// SPDX-License-Identifier: GPL-2.0
/* The image: what it reads, what it hides, and the errata one by one. */
#include "harness.h"
#include "subject.h"

#define REG(n) (1U << (n))
#define REMOTE_LOAD .regs[OP_DATA2] = 0x13, .regs[OP_DATA3] = 0x12c00160081

static struct subject subject;

static struct ibs_image *show(const char *part, struct oracle_sample sample)
{
	subject__init(&subject, oracle_part(part));
	return subject__show(&subject, &sample);
}

#define show_op(part, ...) show(part, (struct oracle_sample){ __VA_ARGS__ })
#define show_fetch(part, ...) \
	show(part, (struct oracle_sample){ true, { __VA_ARGS__ } })

#define value(id) subject__event_value(&subject, id)

TEST(rejecting_for_remote_dram_reads_data3_alone)
{
	/* No access, a load that hit, a store that missed, an L2 hit. */
	static const u64 data3[] = { 0, 0x60001, 0x160082, 0x60081 };

	for (int part = 2; part < ORACLE_GENERATIONS; part++) {
		for (size_t i = 0; i < ARRAY_SIZE(data3); i++) {
			show_op(oracle_parts[part].name, .regs[OP_DATA2] = 0x13,
				.regs[OP_DATA3] = data3[i]);
			EXPECT_EQ(0, value(0xf246));
			EXPECT_EQ(REG(OP_DATA3), subject.regs_read);
		}
	}
}

TEST(an_event_reads_only_the_registers_of_its_derivation)
{
	show_op("zen4", REMOTE_LOAD);
	EXPECT_EQ(1, value(0xf100));
	EXPECT_EQ(0, subject.regs_read);
	EXPECT_EQ(1, value(0xf246));
	EXPECT_EQ(REG(OP_DATA2) | REG(OP_DATA3), subject.regs_read);

	show_op("zen4", REMOTE_LOAD);
	EXPECT_EQ(0, value(0xf104));
	EXPECT_EQ(REG(OP_DATA), subject.regs_read);

	show_op("zen4", REMOTE_LOAD);
	EXPECT_EQ(300, value(0xf219));
	EXPECT_EQ(REG(OP_DATA3), subject.regs_read);
}

/* All events share one image, as they do in an interrupt. */
TEST(no_register_is_read_twice_or_where_it_does_not_exist)
{
	static struct ibs_filter filters[256];
	const struct oracle_part *part;
	uint64_t seed = 3;

	oracle_for_each_part(part) {
		const struct ibs_event *event;
		u16 ids[ARRAY_SIZE(filters)];
		int count = 0;

		subject__init(&subject, part);
		ibs_for_each_event(event) {
			if (ibs_event_lacks(event, &subject.cpu))
				continue;
			ASSERT_EQ(0, subject__compile_event(&subject,
							    &filters[count],
							    event->id));
			ids[count++] = event->id;
		}
		for (int i = 0; i < 600; i++) {
			struct oracle_sample sample =
				oracle_random_sample(&seed, i & 1);
			struct ibs_image *image =
				subject__show(&subject, &sample);

			for (int n = 0; n < count; n++) {
				int at = (n + i) % count;

				if (oracle_is_fetch(ids[at]) == sample.fetch)
					ASSERT_EQ(oracle_value(part, ids[at],
							       &sample),
						  subject__value(&subject,
								 &filters[at]));
			}
			for (int reg = 0; reg < IBS_REGS_MAX; reg++)
				ibs_image_reg(image, reg);
			ASSERT_EQ(__builtin_popcount(subject.regs_read),
				  subject.nr_reads);
			ASSERT_EQ(0,
				  subject.regs_read >>
					  oracle_nr_regs(part, sample.fetch));
		}
	}
}

static bool address_is_valid(const struct oracle_part *part,
			     const struct oracle_sample *sample, int reg)
{
	const uint64_t *regs = sample->regs;

	if (sample->fetch)
		return reg != FETCH_PHYSICAL || bit_of(regs[FETCH_CTL], 52);
	if (reg == OP_RIP)
		return !(bit_of(part->caps, 7) && bit_of(regs[OP_DATA], 38));
	if (reg == OP_TARGET)
		return bit_of(part->caps, 5) && bit_of(regs[OP_DATA], 37) &&
		       !(part->traits & TRAIT_717);
	if (bit_of(part->caps, 11) && !bit_of(regs[OP_DATA3], 17))
		return false;
	return (regs[OP_DATA3] & 3) &&
	       bit_of(regs[OP_DATA3], reg == OP_LINEAR ? 17 : 18);
}

TEST(a_stale_address_is_zero_and_is_never_read)
{
	static const int regs[] = { FETCH_LINEAR, FETCH_PHYSICAL, OP_RIP,
				    OP_LINEAR,	  OP_PHYSICAL,	  OP_TARGET };
	const struct oracle_part *part;
	uint64_t seed = 4;

	oracle_for_each_part(part) {
		subject__init(&subject, part);
		for (int i = 0; i < 1200; i++) {
			struct oracle_sample sample =
				oracle_random_sample(&seed, i % 6 < 2);
			int reg = regs[i % 6];
			bool valid = address_is_valid(part, &sample, reg);

			ASSERT_EQ(
				valid ? sample.regs[reg] : 0,
				ibs_image_reg(subject__show(&subject, &sample),
					      reg))
			TH_LOG("%s register %d data3 %lx", part->name, reg,
			       sample.regs[OP_DATA3]);
			ASSERT_EQ(valid, bit_of(subject.regs_read, reg));
		}
	}
}

/* Each payload is allocated at its exact size, for ASan to watch its end. */
TEST(a_raw_payload_is_read_within_its_size)
{
	const struct oracle_sample sample = { .regs[OP_RIP] = 0x401000,
					      REMOTE_LOAD };
	const u32 caps = 0x7ff;

	subject__init(&subject, oracle_part("carrizo"));
	for (size_t size = 0; size <= 100; size++) {
		char whole[100] = {}, *raw = malloc(size ?: 1);
		struct ibs_image image;
		int err;

		memcpy(whole, &caps, 4);
		memcpy(whole + 4, sample.regs, sizeof(sample.regs));
		memcpy(raw, whole, size);
		err = ibs_image_from_raw(&image, &subject.cpu, IBS_UNIT_OP, raw,
					 size);
		EXPECT_EQ(size < 60 ? -EINVAL : 0, err);
		for (int reg = 0; !err && reg < IBS_REGS_MAX; reg++)
			EXPECT_EQ(sample.regs[reg], ibs_image_reg(&image, reg));
		free(raw);
	}
}

TEST(erratum_484_voids_the_source_of_write_combining_loads)
{
	show_op("bobcat", .regs[OP_DATA2] = 3, .regs[OP_DATA3] = 0x2081);
	EXPECT_EQ(0, value(0xf245));
	show_op("llano", .regs[OP_DATA2] = 3, .regs[OP_DATA3] = 0x2081);
	EXPECT_EQ(1, value(0xf245));
}

TEST(erratum_717_voids_a_mab_hit_without_a_miss)
{
	show_op("fam15h", .regs[OP_DATA3] = 0x10001);
	EXPECT_EQ(0, value(0xf210));
	show_op("trinity", .regs[OP_DATA3] = 0x10001);
	EXPECT_EQ(1, value(0xf210));
}

TEST(erratum_1197_drops_fetches_at_address_zero)
{
	EXPECT_TRUE(ibs_image_bogus(show_fetch("zen3", 7ULL << 48, 0)));
	EXPECT_FALSE(ibs_image_bogus(show_fetch("zen3", 7ULL << 48, 0x1000)));
	EXPECT_FALSE(ibs_image_bogus(show_fetch("vermeer", 7ULL << 48, 0)));
	EXPECT_FALSE(ibs_image_bogus(show_op("zen3", .regs[OP_RIP] = 0)));
}

TEST(erratum_1238_ignores_the_icache_miss_bit)
{
	show_fetch("zen3", 0xbULL << 48, 0x1000);
	EXPECT_EQ(1, value(0xf001));
	EXPECT_EQ(-EOPNOTSUPP, value(0xf008));
	show_fetch("vermeer", 0xbULL << 48, 0x1000);
	EXPECT_EQ(0, value(0xf001));
	EXPECT_EQ(1, value(0xf008));
}

TEST(erratum_1293_voids_what_lies_beyond_l1)
{
	for (int bit = 16; bit <= 21; bit += 5) {
		u64 data3 = 5 << 26 | 0x160081 | 1 << bit;

		show_op("zen3", .regs[OP_DATA2] = 0x13,
			.regs[OP_DATA3] = data3);
		EXPECT_EQ(1, value(0xf301));
		EXPECT_EQ(0, value(0xf246) | value(0xf304) | value(0xf305) |
				     value(0xf354));
		show_op("vermeer", .regs[OP_DATA2] = 0x13,
			.regs[OP_DATA3] = data3);
		EXPECT_EQ(1, value(0xf246));
		EXPECT_EQ(5, value(0xf354));
	}
}

TEST(erratum_1347_reorders_fetch_page_sizes)
{
	show_fetch("zen3", 0x57ULL << 48, 0x1000);
	EXPECT_EQ(1, value(0xf00b));
	show_fetch("vermeer", 0x57ULL << 48, 0x1000);
	EXPECT_EQ(1, value(0xf00c));
}

TEST_HARNESS_MAIN
