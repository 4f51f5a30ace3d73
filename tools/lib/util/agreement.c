// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "util/agreement.h"

/*
 * Honest counts differ by up to this factor: dead time lowers a filtered count,
 * and an interrupt's own ops raise an unfiltered one.
 */
#define TOLERATED_RATIO 1.25

/* The log-likelihood ratio that chance reaches in under 1 run of 1000. */
#define EVIDENCE_TO_FAIL 8.0

/* About as many samples of L3 misses as one short turn can hold. */
#define SAMPLES_PER_TURN 4

/* Evidence of a fault counts in full from this many busy slices on. */
#define SLICES_FOR_SCATTER 10

/* A pass excludes this factor, either way, at a one-sided level of 1%. */
#define EXCLUDED_RATIO 1.5
#define EVIDENCE_TO_PASS 2.7

static const char *const verdict_names[] = {
	[VERDICT_UNDECIDED] = "undecided",
	[VERDICT_PASSED] = "passed",
	[VERDICT_FAILED] = "failed",
};

const char *verdict__name(enum verdict verdict)
{
	return verdict_names[verdict];
}

enum verdict verdict__from_name(const char *name)
{
	enum verdict verdict = name ? VERDICT_FAILED : VERDICT_UNDECIDED;

	while (verdict && strcmp(name, verdict_names[verdict]) != 0)
		verdict--;
	return verdict;
}

static void add_times(struct agreement *sums,
		      const struct agreement_slice *slice, double times)
{
	double f = slice->filtered, u = slice->unfiltered;

	sums->filtered += times * f;
	sums->unfiltered += times * u;
	sums->ff += times * f * f;
	sums->fu += times * f * u;
	sums->uu += times * u * u;
	sums->f_fp += times * f * slice->filtered_period;
	sums->u_fp += times * u * slice->filtered_period;
	sums->f_up += times * f * slice->unfiltered_period;
	sums->u_up += times * u * slice->unfiltered_period;
}

void agreement__add(struct agreement *agreement,
		    const struct agreement_slice *slice)
{
	double excess = fabs(slice->unfiltered - slice->filtered);

	add_times(agreement, slice, 1);
	if (excess > agreement->excess) {
		agreement->excess = excess;
		agreement->worst = *slice;
	}
}

/*
 * How much more the slices scatter about their common ratio than independent
 * samples would. A program that misses in bursts makes it more than 1.
 */
static double dispersion(const struct agreement *sums, double filtered_period,
			 double unfiltered_period)
{
	double f = sums->filtered, u = sums->unfiltered;
	double scatter =
		f * f * sums->uu - 2 * f * u * sums->fu + u * u * sums->ff;
	double expected = f * u * (f * unfiltered_period + u * filtered_period);

	return expected > 0 ? fmax(scatter / expected, 1) : 1;
}

static double x_log_ratio(double x, double y)
{
	return x > 0 ? x * log(x / y) : 0;
}

/*
 * The log-likelihood ratio against "the unfiltered count's mean is @ratio times
 * the filtered one's". It is negative if the counts' ratio is the lower one.
 * Given all samples, those on the unfiltered side are binomial.
 */
static double evidence(const struct agreement *sums, double ratio)
{
	double total = sums->filtered + sums->unfiltered;
	double f_period, u_period, f, u, odds, expected, llr;

	if (total < 1)
		return 0;

	f_period = (sums->f_fp + sums->u_fp) / total;
	u_period = (sums->f_up + sums->u_up) / total;
	f = sums->filtered / f_period;
	u = sums->unfiltered / u_period;
	odds = ratio * f_period / u_period;
	expected = (f + u) * odds / (1 + odds);
	llr = x_log_ratio(u, expected) + x_log_ratio(f, f + u - expected);
	return copysign(llr, u - expected) /
	       dispersion(sums, f_period, u_period);
}

/* How many equal slices would hold the same counts as evenly. */
static double busy_slices(const struct agreement *sums)
{
	double total = sums->filtered + sums->unfiltered;

	return fmax(sums->ff ? sums->filtered * sums->filtered / sums->ff : 0,
		    total ? total * total /
				    (sums->ff + 2 * sums->fu + sums->uu) :
			    0);
}

static double evidence_of_fault(const struct agreement *sums)
{
	double too_few = -evidence(sums, 1 / TOLERATED_RATIO);

	/*
	 * Bursts that all missed the short turns leave no scatter to measure. So
	 * count the samples that one slice was due as falling together.
	 */
	if (too_few > 0 && sums->f_up > 0)
		too_few /= 1 + fmin(sums->ff / sums->f_up, SAMPLES_PER_TURN);
	/* A few slices tell little of how they scatter. */
	return fmax(evidence(sums, TOLERATED_RATIO), too_few) *
	       fmin(busy_slices(sums) / SLICES_FOR_SCATTER, 1);
}

enum verdict agreement__verdict(const struct agreement *agreement)
{
	struct agreement rest = *agreement;

	/* One burst can fall wholly within, or between, the unfiltered turns. */
	add_times(&rest, &agreement->worst, -1);
	if (evidence_of_fault(agreement) >= EVIDENCE_TO_FAIL &&
	    evidence_of_fault(&rest) >= EVIDENCE_TO_FAIL)
		return VERDICT_FAILED;
	if (evidence(agreement, EXCLUDED_RATIO) <= -EVIDENCE_TO_PASS &&
	    evidence(agreement, 1 / EXCLUDED_RATIO) >= EVIDENCE_TO_PASS)
		return VERDICT_PASSED;
	return VERDICT_UNDECIDED;
}
