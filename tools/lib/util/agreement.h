/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sequential test of whether two independent samplings count the same thing:
 * one through a hardware filter, and one without. It may be asked after every
 * slice. Documentation/internals/audit.md has the method.
 */
#ifndef TOOLS_UTIL_AGREEMENT_H
#define TOOLS_UTIL_AGREEMENT_H

enum verdict { VERDICT_UNDECIDED, VERDICT_PASSED, VERDICT_FAILED };

/* What both samplings found on one CPU in one slice of time. */
struct agreement_slice {
	double filtered, unfiltered; /* the counts */
	double filtered_period,
		unfiltered_period; /* the mean weight of a sample */
};

/* Starts zeroed, and owns no memory. */
struct agreement {
	double filtered, unfiltered;

	/* Sums over slices, private. f and u are the counts, fp and up the periods. */
	double ff, fu, uu;
	double f_fp, u_fp, f_up, u_up;
	double excess; /* the largest u - f of a slice... */
	struct agreement_slice worst; /* ...and that slice */
};

void agreement__add(struct agreement *agreement,
		    const struct agreement_slice *slice);
enum verdict agreement__verdict(const struct agreement *agreement);

/* "undecided", "passed" or "failed". */
const char *verdict__name(enum verdict verdict);
/* VERDICT_UNDECIDED unless @name, which may be NULL, is one of the others. */
enum verdict verdict__from_name(const char *name);

#endif
