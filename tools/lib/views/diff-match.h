/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the same event, function and line in recordings of different builds. */
#ifndef TOOLS_VIEWS_DIFF_MATCH_H
#define TOOLS_VIEWS_DIFF_MATCH_H

#include "output/table.h"
#include "views/diff-side.h"

enum diff_side_index { BEFORE, AFTER, NR_SIDES };
enum diff_level { BY_EVENT, BY_FUNCTION, BY_LINE, BY_FIELD, NR_LEVELS };

struct diff_pair {
	size_t events[NR_SIDES]; /* in each side's measures */
	const char *function, *dso; /* NULL for an event's total */
	const char *field, *type; /* for BY_FIELD */
	const struct srcline *lines[NR_SIDES]; /* where there were samples */
	struct accumulator sums[NR_SIDES];
};

/* Set the fields up to @pool; zero the rest. */
struct diff_match {
	const struct diff_side *sides[NR_SIDES];
	double ops[NR_SIDES]; /* from diff_side__ops() */
	size_t limit; /* rows for each event */
	struct pool *pool; /* interns the names of both sides, to serve as keys */

	ARRAY_OF(struct diff_pair *) pairs[NR_LEVELS];

	struct pairmap known, binaries;
};

/* What cannot be paired is left out, with a note in @doc. */
void diff_match__run(struct diff_match *diff_match, struct document *doc);
void diff_match__exit(struct diff_match *diff_match);

static inline struct engine *
diff_match__engine(const struct diff_match *diff_match,
		   enum diff_side_index side)
{
	return diff_match->sides[side]->view.engine;
}

static inline const struct diff_measure *
diff_match__event(const struct diff_match *diff_match,
		  enum diff_side_index side, size_t nth)
{
	return &diff_match->sides[side]->measures.at[nth];
}

#define for_each_side(it) \
	for (enum diff_side_index it = 0; (it) < NR_SIDES; (it)++)

#endif
