/* SPDX-License-Identifier: GPL-2.0 */
/* A count made from samples, and how far sampling error may have moved it. */
#ifndef TOOLS_UTIL_ESTIMATE_H
#define TOOLS_UTIL_ESTIMATE_H

#include <stdint.h>

/**
 * struct accumulator - a count made from samples, with its variance
 * @samples: how many samples were added
 * @count: the sum of period x value; the value is 1 unless the event has a sum
 * @squares: the sum of period x value x value
 * @variance: the sum of (period x value)^2; NAN if some period was not known
 *
 * Starts zeroed, and owns no memory.
 */
struct accumulator {
	uint64_t samples;
	uint64_t count;
	double squares;
	double variance;
};

static inline void accumulator__add(struct accumulator *sum, uint64_t period,
				    uint64_t value)
{
	double added = (double)period * (double)value;

	sum->samples++;
	sum->count += period * value;
	sum->squares += added * (double)value;
	sum->variance += added * added;
}

/*
 * For samples that the module added up: it has no tally of the variance, so
 * each sample is taken to have had @period, which may be NAN.
 */
void accumulator__add_totals(struct accumulator *sum, uint64_t samples,
			     uint64_t count, uint64_t squares, double period);
void accumulator__merge(struct accumulator *sum,
			const struct accumulator *more);

/* The mean period, weighted as in @squares. NAN without a sample. */
double accumulator__period(const struct accumulator *sum);

struct estimate {
	double count; /* the sum of period x value; the value is 1 if no sum */
	double squares; /* the sum of period x value x value */
	double period; /* its mean; if it varies, weighted as in @squares */
	double seen; /* interrupts looked at, kept or not; 0 if not known */
};

/* With no sample, the period is @period_if_empty: it bounds what was missed. */
struct estimate accumulator__estimate(const struct accumulator *sum,
				      double period_if_empty);

struct interval {
	double low, high;
};

#define Z_95 1.959964

/* The 95% interval. With no sample, every missed value is taken to be 1. */
struct interval estimate__interval(const struct estimate *estimate);

/* The least interval that covers both. It is unknown if either is. */
struct interval interval__union(struct interval a, struct interval b);

/*
 * @interval, if @missing_share of the run was not measured. A small gap is taken
 * to be like the rest. A large one may have held anything, and leaves no bound.
 */
struct interval interval__with_gap(struct interval interval,
				   double missing_share);
#define GAP_SHARE_SMALL 0.05

/* The normal quantile at which @comparisons intervals all hold, 95 times in 100. */
double estimate__z_for(double comparisons);

/* The interval of @after less @before, which come from different runs. */
struct interval estimate__change(const struct estimate *before,
				 const struct estimate *after, double z);

#endif
