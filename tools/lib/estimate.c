// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "estimate.h"

#define Z_95 1.959964

/*
 * Wilson's score interval, which stays honest with few samples or none.
 * Samples of unequal value count as fewer of equal value (Kish's effective
 * size), which gives a sum its true variance.
 */
struct interval estimate__interval(const struct estimate *estimate)
{
	double per_trial = estimate->seen > 0 ? 1 / estimate->seen : 0;
	double samples = 0, weight = estimate->period;
	double centre, half, scale;

	if (estimate->count > 0 && estimate->squares > 0 && weight > 0) {
		weight *= estimate->squares / estimate->count;
		samples = estimate->count / weight;
	}
	centre = samples + Z_95 * Z_95 / 2;
	half = Z_95 * sqrt(samples * fmax(1 - samples * per_trial, 0) +
			   Z_95 * Z_95 / 4);
	scale = weight / (1 + Z_95 * Z_95 * per_trial);

	return (struct interval){
		.low = fmin(fmax((centre - half) * scale, 0), estimate->count),
		.high = fmax((centre + half) * scale, estimate->count),
	};
}
