/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the same event, function and line in recordings of different builds. */
#ifndef TOOLS_VIEWS_DIFF_MATCH_H
#define TOOLS_VIEWS_DIFF_MATCH_H

#include "views/tally.h"

enum side { BEFORE, AFTER, NR_SIDES };
enum level { BY_EVENT, BY_FUNCTION, BY_LINE, NR_LEVELS };

struct pair {
	size_t events[NR_SIDES]; /* in each side's selection.events */
	const char *function, *dso; /* NULL for an event's total */
	const struct source_line *lines[NR_SIDES]; /* where there were samples */
	struct amount amounts[NR_SIDES];
};

/* Set @sides; zero the rest. */
struct pairing {
	struct tally *sides[NR_SIDES];

	ARRAY_OF(struct pair *) pairs[NR_LEVELS];

	struct pairmap known, binaries;
};

/* What cannot be paired is left out, with a note in @doc. */
void pairing__match(struct pairing *pairing, struct document *doc);
void pairing__exit(struct pairing *pairing);

static inline struct report *pairing__report(const struct pairing *pairing,
					     enum side side)
{
	return pairing->sides[side]->report;
}

static inline const struct question *
pairing__event(const struct pairing *pairing, enum side side, size_t nth)
{
	return pairing__report(pairing, side)->selection.events.at[nth];
}

#define for_each_side(it) for (enum side it = 0; (it) < NR_SIDES; (it)++)

#endif
