// SPDX-License-Identifier: GPL-2.0
/*
 * config, config1 and config2, as the module takes them.
 *
 * check: zen4@6.1,6.12
 * check-all: zen4@all zen3 fam10h
 */
#include "module/fixture.h"
#include "oracle.h"
#include "shared-data.h"

#define NR_IMAGES 400

static struct perf_event_attr raw(unsigned int id, uint64_t config,
				  uint64_t config1, uint64_t config2)
{
	struct perf_event_attr attr = probe__attr(id);

	attr.config = config;
	attr.config1 = config1;
	attr.config2 = config2;
	return attr;
}

struct word_case {
	uint64_t config1, config2, matches;
	bool fetch;
	struct probe probe;
};

static void play_random_image(struct word_case *cases, int nr, bool fetch)
{
	static uint64_t seed = 1;
	uint64_t data[3] = { oracle_random(&seed), oracle_random(&seed),
			     oracle_random(&seed) };
	struct machine_image image =
		fetch ? fetch_image(data[0] & 0x01fcffff00000000) :
			op_image(data[0], data[1], data[2]);

	play(image);
	for (struct word_case *c = cases; c < cases + nr; c++)
		c->matches +=
			c->fetch == fetch &&
			oracle_words_hold(c->config1, c->config2, image.regs);
}

static void check_words(struct __test_metadata *_metadata,
			struct word_case *cases, int nr)
{
	struct probe keep_fetch_on = probe__open(probe__attr(FETCH_ALL));
	uint64_t matches = 0;

	ASSERT_GE(keep_fetch_on.fd, 0);
	for (struct word_case *c = cases; c < cases + nr; c++) {
		c->probe = probe__open(raw(c->fetch ? FETCH_ALL : OP_ALL, 0,
					   c->config1, c->config2));
		ASSERT_GE(c->probe.fd, 0);
	}
	for (int i = 0; i < 2 * NR_IMAGES; i++)
		play_random_image(cases, nr, i % 2);

	for (struct word_case *c = cases; c < cases + nr; c++) {
		EXPECT_EQ(c->matches * PROBE_PERIOD, probe__count(&c->probe))
		TH_LOG("config1 %#lx config2 %#lx", c->config1, c->config2);
		matches += c->matches;
	}
	EXPECT_GT(matches, (uint64_t)nr);
}

TEST_F(replay, words_of_2012_select_what_their_bytes_say)
{
	struct word_case cases[64] = {};
	struct shared_table table;
	int nr = 0;

	if (!shared_table__open(&table, "events-2012.tsv"))
		SKIP(return, SHARED_DATA_ABSENT);
	while (shared_table__next(&table)) {
		const char *hex = shared_table__cell(&table, "config1_2012");

		cases[nr].config1 = strtoull(hex, NULL, 16);
		cases[nr].fetch =
			strstr(shared_table__cell(&table, "name"), "ibs_fetch");
		nr += *hex != '-';
	}
	ASSERT_EQ(53, nr);
	check_words(_metadata, cases, nr);
}

TEST_F(replay, four_random_terms_of_every_type)
{
	struct word_case cases[60] = {};
	uint64_t seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		cases[i].config1 = oracle_random_term(&seed) << 32 |
				   oracle_random_term(&seed);
		cases[i].config2 = oracle_random_term(&seed) << 32 |
				   oracle_random_term(&seed);
	}
	check_words(_metadata, cases, ARRAY_SIZE(cases));
}

TEST_F(anywhere, malformed_words_are_refused)
{
	static const uint64_t bad[][3] = {
		{ 0, 0x01015020 }, /* type 5 */
		{ 0, 0x01010020 }, /* type 0 */
		{ 0, 0x01011120 }, /* reserved bit */
		{ 0, 0x03011020 }, /* match outside the mask */
		{ 0, 0x01011050 }, /* between registers and facts */
		{ 0, 0x010110fe }, /* after the facts */
		{ 0, 0x0101207f }, /* half outside */
		{ 0, 0x0101102000000000 }, /* after an empty term */
		{ 0, 0x01011020, 0x01011020 },
		{ 0, 0, 0x01011020 },
		{ 0, 0xf214f000 }, /* reserved id */
		{ 0, 0xf003f000 }, /* the other unit's id */
		{ 0, 0xf104f001 }, /* an id with an idx */
		{ 0, 0xf101f000f219f000 }, /* two sums */
		{ 100 }, /* a sum outside the image */
		{ 1 << 9 }, /* rand_en */
		{ 3 << 14 }, /* useronly and kernelonly */
		{ 1 << 29 },
		{ 1ULL << 63 },
		{ 127 << 16 }, /* thresholds */
		{ 2049 << 16 },
	};

	EXPECT_OPEN(0, raw(OP_ALL, 0, 0x01011020, 0));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_OPEN(EINVAL,
			    raw(OP_ALL, bad[i][0], bad[i][1], bad[i][2]))
		TH_LOG("row %zu", i);
	}
	EXPECT_OPEN(EINVAL, raw(FETCH_ALL, 1 << 8, 0, 0));
	EXPECT_OPEN(EINVAL, raw(FETCH_ALL, 0, 0x01011020, 0));
}

TEST_F(replay, periods_have_a_floor_and_a_default)
{
	struct probe probe = probe__open(at_period(OP_ALL, 0));
	uint64_t period = 4095;

	play(plain_op());
	EXPECT_EQ(262144, probe__count(&probe));

	EXPECT_OPEN(EINVAL, at_period(OP_ALL, 4095));
	probe = probe__open(at_period(OP_ALL, 4096));
	ASSERT_GE(probe.fd, 0);
	EXPECT_EQ(-1, ioctl(probe.fd, PERF_EVENT_IOC_PERIOD, &period));
}

TEST_F(anywhere, a_sampled_sum_needs_its_period)
{
	EXPECT_OPEN(EINVAL, sampling(LOAD_LATENCY, PERF_SAMPLE_IP));
	EXPECT_OPEN(0, sampling(LOAD_LATENCY, PERF_SAMPLE_PERIOD));
	EXPECT_OPEN(0, sampling(LOADS, PERF_SAMPLE_IP));
}

TEST_F(anywhere, what_cannot_be_honoured_is_refused)
{
	struct perf_event_attr attr = probe__attr(OP_ALL);

	attr.exclude_guest = attr.exclude_hv = attr.exclude_idle = 1;
	attr.precise_ip = 3;
	EXPECT_OPEN(0, attr);

	attr = probe__attr(OP_ALL);
	attr.sigtrap = attr.remove_on_exec = 1;
	EXPECT_OPEN(EOPNOTSUPP, attr);

	attr = probe__attr(OP_ALL);
	attr.exclude_host = 1;
	EXPECT_OPEN(EOPNOTSUPP, attr);

	attr = sampling(OP_ALL, PERF_SAMPLE_BRANCH_STACK);
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	EXPECT_OPEN(EOPNOTSUPP, attr);
}

TEST_HARNESS_MAIN
