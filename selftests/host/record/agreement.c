// SPDX-License-Identifier: GPL-2.0
/* The audit's test, on simulated runs that are judged after every slice. */
#include <math.h>

#include "harness.h"
#include "oracle.h"
#include "util/agreement.h"

#define FILTERED_PERIOD 8192.0
#define SLICES 100

struct program {
	double expected; /* unfiltered samples in a slice, on average */
	double busy_share; /* of the slices; they get all the samples */
	double turn_noise; /* how unevenly a burst falls into the short turns */
	double filter_yield; /* 1 if the filter is sound */
};

static uint64_t seed = 1;

static double uniform(void)
{
	return ((oracle_random(&seed) >> 11) + 0.5) / 0x1p53;
}

static double poisson(double mean)
{
	double count = 0;

	if (mean > 30)
		return fmax(round(mean + sqrt(-2 * mean * log(uniform())) *
						 cos(2 * M_PI * uniform())),
			    0);
	for (double time = -log(uniform()); time < mean; time -= log(uniform()))
		count++;
	return count;
}

/* Returns the last verdict, and in @expected how many samples were due by then. */
static enum verdict simulate(const struct program *program, double *expected)
{
	enum verdict verdict = VERDICT_UNDECIDED;
	struct agreement agreement = {};

	*expected = 0;
	for (int i = 0; i < SLICES && verdict != VERDICT_FAILED; i++) {
		double period = 16 * 65536 * (1 + 3 * uniform());
		double mean = uniform() < program->busy_share ?
				      program->expected / program->busy_share :
				      0;
		double luck = 1 + program->turn_noise * (-log(uniform()) - 1);

		agreement__add(
			&agreement,
			&(struct agreement_slice){
				.filtered = FILTERED_PERIOD *
					    poisson(mean * period /
						    FILTERED_PERIOD *
						    program->filter_yield),
				.unfiltered = period * poisson(mean * luck),
				.filtered_period = FILTERED_PERIOD,
				.unfiltered_period = period,
			});
		*expected += mean;
		verdict = agreement__verdict(&agreement);
	}
	return verdict;
}

static int runs_with(enum verdict verdict, struct program program, int runs)
{
	double expected;
	int found = 0;

	while (runs--)
		found += simulate(&program, &expected) == verdict;
	return found;
}

TEST(false_alarms_are_under_1_in_1000)
{
	static const struct program sound[] = {
		{ 0.02, 1, 0, 1 },   { 0.3, 1, 0, 1 },	 { 5, 1, 0, 1 },
		{ 200, 1, 0, 1 },    { 200, 1, 0, 0.9 }, /* dead time, and the interrupt's own ops */
		{ 0.3, 0.05, 1, 1 }, { 3, 0.3, 0.5, 1 }, /* bursts */
	};

	for (size_t i = 0; i < sizeof(sound) / sizeof(*sound); i++) {
		int alarms = runs_with(VERDICT_FAILED, sound[i], 10000);

		TH_LOG("program %zu: %d false alarms in 10000 runs", i, alarms);
		EXPECT_LT(alarms, 10);
	}
}

TEST(a_filter_that_passes_1_in_13_is_caught_within_20_samples)
{
	double expected, sum = 0;
	int in_time = 0;

	for (int run = 0; run < 1000; run++) {
		ASSERT_EQ(VERDICT_FAILED,
			  simulate(&(struct program){ 0.5, 1, 0, 1 / 13.0 },
				   &expected));
		in_time += expected <= 20;
		sum += expected;
	}
	TH_LOG("%d of 1000 in time; after %.1f samples on average", in_time,
	       sum / 1000);
	EXPECT_GE(in_time, 950);
}

TEST(a_filter_that_counts_too_much_or_nothing_is_caught)
{
	EXPECT_EQ(100, runs_with(VERDICT_FAILED,
				 (struct program){ 2, 1, 0, 3.3 }, 100));
	EXPECT_EQ(100, runs_with(VERDICT_FAILED, (struct program){ 1, 1, 0, 0 },
				 100));
}

TEST(only_a_sound_filter_with_enough_samples_passes)
{
	EXPECT_GE(runs_with(VERDICT_PASSED, (struct program){ 5, 1, 0, 1 },
			    1000),
		  990);
	EXPECT_EQ(0, runs_with(VERDICT_PASSED, (struct program){ 0.1, 1, 0, 1 },
			       1000));
	EXPECT_LE(runs_with(VERDICT_PASSED, (struct program){ 1, 1, 0, 0.5 },
			    1000),
		  1);
}

TEST_HARNESS_MAIN
