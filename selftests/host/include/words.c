// SPDX-License-Identifier: GPL-2.0
/* Filter words, spelt in hex here so that the layout itself is under test. */
#include "harness.h"
#include "shared-data.h"
#include "subject.h"

#define TERM(type, idx, operand) ((u64)(operand) << 16 | (type) << 12 | (idx))
#define LOAD 0x01011020ULL
#define BRANCH 0x20201014ULL

/* Returns how many of @count samples matched, or -1 on a wrong verdict. */
static int try_words(struct subject *subject, bool fetch, u64 config1,
		     u64 config2, int count)
{
	struct ibs_filter filter;
	uint64_t seed = config1;
	int matches = 0;

	if (ibs_filter_compile(&filter, &subject->cpu,
			       fetch ? IBS_UNIT_FETCH : IBS_UNIT_OP, 0, config1,
			       config2))
		return -1;
	while (count--) {
		struct oracle_sample sample =
			oracle_random_sample(&seed, fetch);
		bool expected =
			oracle_words_hold(config1, config2, sample.regs);

		subject__show(subject, &sample);
		if (subject__value(subject, &filter) != expected)
			return -1;
		matches += expected;
	}
	return matches;
}

FIXTURE(words)
{
	struct subject subject;
	struct ibs_filter filter;
};

FIXTURE_SETUP(words)
{
	subject__init(&self->subject, oracle_part("zen4"));
}

FIXTURE_TEARDOWN(words)
{
}

#define compile(unit, config, config1, config2)                                \
	ibs_filter_compile(&self->filter, &self->subject.cpu, IBS_UNIT_##unit, \
			   config, config1, config2)
#define become(name) subject__init(&self->subject, oracle_part(name))

TEST_F(words, of_2012_select_what_their_bytes_say)
{
	struct shared_table table;
	int rows = 0, words = 0;

	if (!shared_table__open(&table, "events-2012.tsv"))
		SKIP(return, SHARED_DATA_ABSENT);
	while (shared_table__next(&table)) {
		unsigned int id =
			strtoul(shared_table__cell(&table, "id"), NULL, 16);
		const char *name = shared_table__cell(&table, "name");
		const char *hex = shared_table__cell(&table, "config1_2012");
		const struct ibs_event *event = ibs_event_by_id(id);

		rows++;
		ASSERT_NE(NULL, event);
		EXPECT_STREQ(strchr(name, ':') + 1, event->name);
		if (*hex == '-')
			continue;
		words++;
		for (int i = 0; i < ORACLE_GENERATIONS; i++) {
			subject__init(&self->subject, &oracle_parts[i]);
			EXPECT_GT(try_words(&self->subject, oracle_is_fetch(id),
					    strtoull(hex, NULL, 16), 0, 4000),
				  0)
			TH_LOG("%s on %s", name, oracle_parts[i].name);
		}
	}
	EXPECT_EQ(61, rows);
	EXPECT_EQ(53, words);
}

TEST_F(words, one_to_four_terms_of_any_type_are_anded)
{
	uint64_t seed = 1;
	long matches = 0;

	for (int i = 0; i < 4000; i++) {
		u64 config[2] = {};
		int result;

		for (int n = 0; n <= i % 4; n++)
			config[n / 2] |= oracle_random_term(&seed)
					 << n % 2 * 32;
		result = try_words(&self->subject, false, config[0], config[1],
				   100);
		ASSERT_GE(result, 0)
		TH_LOG("config1 %llx config2 %llx", config[0], config[1]);
		matches += result;
	}
	EXPECT_GT(matches, 40000);
	EXPECT_LT(matches, 360000);
}

TEST_F(words, orderings_are_exact_at_their_bounds)
{
	static const u16 values[] = { 0,      1,      2,      255,   256,
				      0x7fff, 0x8000, 0xfffe, 0xffff };

	for (size_t b = 1; b < ARRAY_SIZE(values); b++) {
		for (size_t v = 0; v < ARRAY_SIZE(values); v++) {
			struct oracle_sample sample = { .regs[OP_DATA] =
								values[v] };

			subject__show(&self->subject, &sample);
			ASSERT_EQ(0, compile(OP, 0, TERM(3, 16, values[b]), 0));
			EXPECT_EQ(v >= b, subject__value(&self->subject,
							 &self->filter));
			ASSERT_EQ(0, compile(OP, 0, TERM(4, 16, values[b]), 0));
			EXPECT_EQ(v < b, subject__value(&self->subject,
							&self->filter));
		}
	}
}

TEST_F(words, four_ids_are_anded)
{
	static const u16 ids[] = { 0xf246, 0xf205, 0xf20f, 0xf354 };
	const struct oracle_part *part = oracle_part("zen4");
	uint64_t seed = 2;
	int matches = 0;

	ASSERT_EQ(0, compile(OP, 0,
			     TERM(15, 0, ids[0]) | TERM(15, 0, ids[1]) << 32,
			     TERM(15, 0, ids[2]) | TERM(15, 0, ids[3]) << 32));
	for (int i = 0; i < 200000; i++) {
		struct oracle_sample sample =
			oracle_random_sample(&seed, false);
		unsigned int expected = 1;

		for (int n = 0; n < 4; n++)
			expected *= oracle_value(part, ids[n], &sample);
		subject__show(&self->subject, &sample);
		ASSERT_EQ(expected,
			  subject__value(&self->subject, &self->filter));
		matches += expected != 0;
	}
	EXPECT_GT(matches, 0);
}

TEST_F(words, unknown_types_and_reserved_bits_are_invalid)
{
	for (int type = 0; type < 15; type++)
		EXPECT_EQ(type >= 1 && type <= 4 ? 0 : -EINVAL,
			  compile(OP, 0, TERM(type, 32, 0x0101), 0));
	for (int bit = 8; bit < 12; bit++) {
		EXPECT_EQ(-EINVAL, compile(OP, 0, LOAD | 1 << bit, 0));
		EXPECT_EQ(-EINVAL, compile(OP, 0, 0xf104f000ULL | 1 << bit, 0));
		EXPECT_EQ(-EINVAL, compile(OP, 0, LOAD << 32 | LOAD,
					   (LOAD | 1 << bit) << 32 | LOAD));
	}
}

TEST_F(words, a_match_outside_its_mask_is_invalid)
{
	for (int mask = 1; mask < 256; mask++)
		for (int match = 0; match < 256; match++)
			ASSERT_EQ(match & ~mask ? -EINVAL : 0,
				  compile(OP, 0, TERM(1, 20, match << 8 | mask),
					  0));
}

TEST_F(words, a_term_after_an_empty_one_is_invalid)
{
	for (u64 used = 0; used < 16; used++)
		EXPECT_EQ(used & (used + 1) ? -EINVAL : 0,
			  compile(OP, 0,
				  (used & 1) * LOAD | (used >> 1 & 1) * BRANCH
							      << 32,
				  (used >> 2 & 1) * LOAD | (used >> 3) * BRANCH
								   << 32));
}

TEST_F(words, unknown_and_foreign_ids_are_invalid)
{
	for (unsigned int id = 0; id <= 0xffff; id++) {
		bool known = ibs_event_by_id(id);

		ASSERT_EQ(!known || oracle_is_fetch(id),
			  compile(OP, 0, TERM(15, 0, id), 0) == -EINVAL);
		ASSERT_EQ(!known || !oracle_is_fetch(id),
			  compile(FETCH, 0, TERM(15, 0, id), 0) == -EINVAL);
	}
	EXPECT_EQ(-EINVAL, compile(OP, 0, TERM(15, 1, 0xf104), 0));
}

static bool in_image(const struct oracle_part *part, bool fetch, int idx)
{
	return idx < 8 * oracle_nr_regs(part, fetch) ||
	       (idx >= 128 && idx < (fetch ? 136 : 150));
}

TEST_F(words, an_index_outside_the_image_is_invalid)
{
	const struct oracle_part *part;

	oracle_for_each_part(part) {
		subject__init(&self->subject, part);
		for (int n = 0; n < (bit_of(part->caps, 1) ? 512 : 256); n++) {
			int idx = n % 256, fetch = n / 256;
			bool byte = in_image(part, fetch, idx);
			bool word = byte && in_image(part, fetch, idx + 1);

			for (int type = 1; type <= 4; type++) {
				u64 term = TERM(type, idx,
						type == 1 ? 0xff : 0xffff);
				int err = fetch ? compile(FETCH, 0, term, 0) :
						  compile(OP, 0, term, 0);

				ASSERT_EQ(!(type == 1 ? byte : word),
					  err == -EINVAL)
				TH_LOG("%s fetch %d idx %d type %d", part->name,
				       fetch, idx, type);
			}
		}
	}
}

/* The module asks for privilege by this flag, so no address byte may evade it. */
TEST_F(words, terms_on_addresses_are_flagged)
{
	/* RIP, linear, physical and target; then a fetch's two. */
	static const unsigned int addresses[] = { 0xe2, 0x06 };

	become("carrizo");
	for (int fetch = 0; fetch < 2; fetch++) {
		for (int idx = 0; idx < (fetch ? 31 : 71); idx++) {
			bool first = addresses[fetch] >> idx / 8 & 1;
			bool second = addresses[fetch] >> (idx + 1) / 8 & 1;

			for (int type = 1; type <= 4; type++) {
				u64 term = TERM(type, idx, 0x8080);

				ASSERT_EQ(0,
					  fetch ? compile(FETCH, 0, term, 0) :
						  compile(OP, 0, term, 0));
				EXPECT_EQ(first || (type > 1 && second),
					  self->filter.reads_addresses);
			}
			if (idx && !(fetch ? compile(FETCH, idx, 0, 0) :
					     compile(OP, idx, 0, 0)))
				EXPECT_EQ(first || second,
					  self->filter.reads_addresses);
		}
	}
}

TEST_F(words, other_config_bits_are_invalid)
{
	EXPECT_EQ(-EINVAL, compile(OP, 3 << 14, 0, 0));
	for (int bit = 29; bit < 64; bit++) {
		EXPECT_EQ(-EINVAL, compile(OP, 1ULL << bit, 0, 0));
		EXPECT_EQ(-EINVAL, compile(FETCH, 1ULL << bit, 0, 0));
	}
	EXPECT_EQ(-EINVAL, compile(OP, 1 << 9, 0, 0));
	EXPECT_EQ(-EINVAL, compile(FETCH, 1 << 8, 0, 0));
	EXPECT_EQ(-EINVAL, compile(OP, 100, 0, 0));
	EXPECT_EQ(-EINVAL, compile(OP, 149, 0, 0));
	EXPECT_EQ(-EINVAL, compile(OP, 140, TERM(15, 0, 0xf219), 0));
}

TEST_F(words, hardware_filters_need_their_capability)
{
	become("zen3");
	EXPECT_EQ(-EOPNOTSUPP, compile(OP, 1 << 10, 0, 0));
	EXPECT_EQ(-EOPNOTSUPP, compile(FETCH, 1 << 10, 0, 0));
	become("zen4");
	EXPECT_EQ(0, compile(OP, 1 << 10, 0, 0));
	EXPECT_EQ(-EOPNOTSUPP, compile(OP, 128 << 16, 0, 0));
	become("zen5");
	EXPECT_EQ(-EOPNOTSUPP, compile(FETCH, 128 << 16, 0, 0));
	become("zen6");
	for (u64 cycles = 1; cycles < 4096; cycles++) {
		ASSERT_EQ(cycles >= 128 && cycles <= 2048 ? 0 : -EINVAL,
			  compile(OP, cycles << 16, 0, 0));
		ASSERT_EQ(cycles >= 128 && cycles <= 1920 ? 0 : -EINVAL,
			  compile(FETCH, cycles << 16, 0, 0));
	}
}

TEST_F(words, ldlat_keeps_above_and_fetchlat_at_or_above)
{
	become("zen6");
	for (u64 cycles = 298; cycles < 303; cycles++) {
		struct oracle_sample load = { .regs[OP_DATA3] = cycles << 32 |
								0x81 };
		struct oracle_sample store = { .regs[OP_DATA3] = cycles << 32 |
								 0x82 };
		struct oracle_sample fetch = { true,
					       { (0x170000 | cycles) << 32 } };

		ASSERT_EQ(0, compile(OP, 300 << 16, 0, 0));
		subject__show(&self->subject, &load);
		EXPECT_EQ(cycles > 300,
			  subject__value(&self->subject, &self->filter));
		subject__show(&self->subject, &store);
		EXPECT_EQ(0, subject__value(&self->subject, &self->filter));
		ASSERT_EQ(0, compile(FETCH, 300 << 16, 0, 0));
		subject__show(&self->subject, &fetch);
		EXPECT_EQ(cycles >= 300,
			  subject__value(&self->subject, &self->filter));
	}
}

TEST_HARNESS_MAIN
