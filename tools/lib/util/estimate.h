/* SPDX-License-Identifier: GPL-2.0 */
/* A count made from samples, and how far sampling error may have moved it. */
#ifndef TOOLS_UTIL_ESTIMATE_H
#define TOOLS_UTIL_ESTIMATE_H

struct estimate {
	double count; /* the sum of period x value; the value is 1 if no sum */
	double squares; /* the sum of period x value x value */
	double period; /* its mean; if it varies, weighted as in @squares */
	double seen; /* interrupts looked at, kept or not; 0 if not known */
};

struct interval {
	double low, high;
};

/* The 95% interval. With no sample, it is that of a value of 1. */
struct interval estimate__interval(const struct estimate *estimate);

/* The normal quantile at which so many intervals all hold, 95 times in 100. */
double estimate__z_for(double comparisons);

/* The interval of @after less @before, which come from different runs. */
struct interval estimate__change(const struct estimate *before,
				 const struct estimate *after, double z);

#endif
