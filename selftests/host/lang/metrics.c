// SPDX-License-Identifier: GPL-2.0
/* Metrics, and the intervals of estimates. */
#include "harness.h"

#include <math.h>

#include "events/metrics.h"
#include "subject.h"
#include "util/estimate.h"

#define EXPECT_4_DECIMALS(wanted, got) \
	EXPECT_EQ(lround((wanted)*1e4), lround((got)*1e4))

static double count_of(const struct ibs_event *event, void *context)
{
	switch (event->id) {
	case 0xf100: /* ALL */
		return 2000;
	case 0xf103: /* BRANCH_RETIRED */
		return 400;
	case 0xf104: /* MISPREDICTED_BRANCH */
		return 10;
	case 0xf107: /* RETURNS */
	case 0xf108:
		return 0;
	default:
		return NAN;
	}
}

static double value_of(const char *expression)
{
	const struct metric metric = { .expression = expression };

	return metric__value(&metric, count_of, NULL);
}

TEST(arithmetic)
{
	EXPECT_4_DECIMALS(2.5, value_of("branch_mispredict_rate"));
	EXPECT_4_DECIMALS(5, value_of("Mispredicts_Per_Kop"));
	EXPECT_4_DECIMALS(1590, value_of("ibs_op:all - 0xf103 - F104"));
	EXPECT_4_DECIMALS(1, value_of("ibs_op:ALL / BRANCH_RETIRED / 5"));
	EXPECT_4_DECIMALS(16, value_of("1 + F104*1.5"));
	EXPECT_4_DECIMALS(5.5, value_of("((1 + F104)) * .5"));
}

TEST(what_is_not_known_stays_so)
{
	EXPECT_TRUE(isnan(value_of("return_mispredict_rate")));
	EXPECT_TRUE(isnan(value_of("F104 / RETURNS")));
	EXPECT_TRUE(isnan(value_of("0 * LOAD")));
}

TEST(errors)
{
	static const struct {
		const char *expression, *message;
		size_t offset;
	} cases[] = {
		{ "LOAD /", "expected an event", 6 },
		{ "(LOAD", "')'", 5 },
		{ "LOAD STORE", "an operator", 5 },
		{ "2 * remote_shar", "remote_share", 4 },
		{ "LOAD / ALL", "ibs_op:ALL or ibs_fetch:ALL", 7 },
		{ "(((((((((((((((((LOAD", "at most 16 deep", 16 },
		{ "1 + 2", "1 to 32 events", 0 },
	};
	struct metric_events events;
	struct error error = {};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct metric metric = { .expression = cases[i].expression };

		ASSERT_EQ(-EINVAL, metric__events(&metric, &events, &error));
		EXPECT_CONTAINS(error.message, cases[i].message);
		EXPECT_EQ(cases[i].offset, error.offset);
	}
	error__exit(&error);
}

/* A metric is offered exactly where each of its events can happen. */
TEST(support_follows_the_events)
{
	const struct oracle_part *part;
	struct oracle_sample sample;
	struct metric_events events;
	struct subject subject;
	struct error error = {};

	for_each_metric(metric) {
		ASSERT_EQ(0, metric__events(metric, &events, &error));
		for (const struct metric *it = metrics; it < metric; it++)
			EXPECT_STRNE(it->name, metric->name);
		oracle_for_each_generation(part) {
			bool possible = true;

			subject__init(&subject, part);
			for (size_t i = 0; possible && i < events.nr; i++)
				possible = oracle_witness(
					part, events.at[i]->id, &sample);
			EXPECT_EQ(possible,
				  !metric__missing(metric, &subject.cpu))
			TH_LOG("%s on %s", metric->name, part->name);
		}
	}
}

/* Wilson's interval for 81 in 263, and for 0 in 20. */
TEST(known_intervals)
{
	struct interval some =
		estimate__interval(&(struct estimate){ 81, 81, 1, 263 });
	struct interval none =
		estimate__interval(&(struct estimate){ 0, 0, 1, 20 });

	EXPECT_4_DECIMALS(0.2553, some.low / 263);
	EXPECT_4_DECIMALS(0.3662, some.high / 263);
	EXPECT_4_DECIMALS(0, none.low);
	EXPECT_4_DECIMALS(0.1611, none.high / 20);
}

/* One op in @rarity matches; with @spread, its value is 1 to that. */
static int runs_covered_of_1000(unsigned int rarity, unsigned int spread)
{
	const double period = 4096, seen = 2000;
	double truth = period * seen / rarity * (1 + spread) / 2;
	uint64_t seed = rarity;
	int covered = 0;

	for (int run = 0; run < 1000; run++) {
		struct estimate estimate = { .period = period, .seen = seen };
		struct interval interval;

		for (int i = 0; i < (int)seen; i++) {
			double value = 1 + oracle_random(&seed) % spread;

			if (oracle_random(&seed) % rarity)
				continue;
			estimate.count += period * value;
			estimate.squares += period * value * value;
		}
		interval = estimate__interval(&estimate);
		covered += interval.low <= truth && truth <= interval.high;
	}
	return covered;
}

TEST(intervals_hold_the_truth_19_times_in_20)
{
	static const unsigned int cases[][2] = {
		{ 2, 1 }, { 20, 1 }, { 200, 1 }, { 1, 500 }, { 50, 500 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int covered = runs_covered_of_1000(cases[i][0], cases[i][1]);

		EXPECT_LE(925, covered);
		EXPECT_GE(975, covered);
	}
}

TEST_HARNESS_MAIN
