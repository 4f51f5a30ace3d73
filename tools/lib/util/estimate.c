// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "util/estimate.h"

#define Z_MAX 10

void accumulator__add_totals(struct accumulator *sum, uint64_t samples,
			     uint64_t count, uint64_t squares, double period)
{
	sum->samples += samples;
	sum->count += count;
	sum->squares += (double)squares;
	if (squares)
		sum->variance += period * (double)squares;
}

void accumulator__merge(struct accumulator *sum, const struct accumulator *more)
{
	sum->samples += more->samples;
	sum->count += more->count;
	sum->squares += more->squares;
	sum->variance += more->variance;
}

double accumulator__period(const struct accumulator *sum)
{
	return sum->squares > 0 ? sum->variance / sum->squares : NAN;
}

struct estimate accumulator__estimate(const struct accumulator *sum,
				      double period_if_empty)
{
	return (struct estimate){
		.count = (double)sum->count,
		.squares = sum->squares,
		.period = sum->squares > 0 ? accumulator__period(sum) :
					     period_if_empty,
	};
}

/*
 * Wilson's score interval, which holds with few samples or none.
 * Samples of unequal value count as fewer of equal value (Kish's effective
 * size), which gives a sum its true variance.
 */
static struct interval wilson(const struct estimate *estimate, double z)
{
	double per_trial = estimate->seen > 0 ? 1 / estimate->seen : 0;
	double samples = 0, weight = estimate->period;
	double centre, half, scale;

	if (estimate->count > 0 && estimate->squares > 0 && weight > 0) {
		weight *= estimate->squares / estimate->count;
		samples = estimate->count / weight;
	}
	centre = samples + z * z / 2;
	half = z * sqrt(samples * fmax(1 - samples * per_trial, 0) + z * z / 4);
	scale = weight / (1 + z * z * per_trial);

	return (struct interval){
		.low = fmin(fmax((centre - half) * scale, 0), estimate->count),
		.high = fmax((centre + half) * scale, estimate->count),
	};
}

struct interval estimate__interval(const struct estimate *estimate)
{
	return wilson(estimate, Z_95);
}

struct interval interval__union(struct interval a, struct interval b)
{
	if (isnan(a.high) || isnan(b.high))
		return (struct interval){ NAN, NAN };
	return (struct interval){ fmin(a.low, b.low), fmax(a.high, b.high) };
}

struct interval interval__with_gap(struct interval interval,
				   double missing_share)
{
	interval.high = missing_share < GAP_SHARE_SMALL ?
				interval.high / (1 - missing_share) :
				INFINITY;
	return interval;
}

/* Bonferroni's correction: each of the comparisons gets its share of the 5%. */
double estimate__z_for(double comparisons)
{
	double low = 0, high = Z_MAX;

	while (high - low > 1e-6) {
		double z = (low + high) / 2;

		if (erfc(z / M_SQRT2) * comparisons > 0.05)
			low = z;
		else
			high = z;
	}
	return high;
}

/* The mean of the values, weighted by value; 1 unless it is a sum. */
static double typical_value(double count, double squares)
{
	return count > 0 ? squares / count : 1;
}

/*
 * A side with few samples has not seen the long tail of a sum's values, and one
 * with none has no value at all. If nothing changed, both sides have the values
 * that they show together, so neither is taken to have smaller ones.
 */
static struct estimate with_values_of(struct estimate side, double value)
{
	side.period *= fmax(1, value / typical_value(side.count, side.squares));
	return side;
}

/* Newcombe's method: the two errors that point the same way add as squares. */
struct interval estimate__change(const struct estimate *before,
				 const struct estimate *after, double z)
{
	double value = typical_value(before->count / before->period +
					     after->count / after->period,
				     before->squares / before->period +
					     after->squares / after->period);
	struct estimate sides[] = { with_values_of(*before, value),
				    with_values_of(*after, value) };
	struct interval a = wilson(&sides[0], z), b = wilson(&sides[1], z);
	double change = after->count - before->count;

	return (struct interval){
		change - hypot(after->count - b.low, a.high - before->count),
		change + hypot(b.high - after->count, before->count - a.low),
	};
}
