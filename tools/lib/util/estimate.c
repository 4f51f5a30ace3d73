// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "util/estimate.h"

#define Z_95 1.959964
#define Z_MAX 10

/*
 * Wilson's score interval, which stays honest with few samples or none.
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

/* Bonferroni's: each of the comparisons gets its share of the 5%. */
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

/* Newcombe's method: the two errors that point the same way add as squares. */
struct interval estimate__change(const struct estimate *before,
				 const struct estimate *after, double z)
{
	struct interval a = wilson(before, z), b = wilson(after, z);
	double change = after->count - before->count;

	return (struct interval){
		change - hypot(after->count - b.low, a.high - before->count),
		change + hypot(b.high - after->count, before->count - a.low),
	};
}
