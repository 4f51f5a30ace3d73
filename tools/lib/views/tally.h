/* SPDX-License-Identifier: GPL-2.0 */
/* One side of a diff: each event of a recording, added up by source line. */
#ifndef TOOLS_VIEWS_TALLY_H
#define TOOLS_VIEWS_TALLY_H

#include "analysis/engine.h"

struct amount {
	uint64_t samples, count;
	double ops; /* that the samples stand for; the count, unless it is a sum */
	double squares; /* of what each sample added: the variance of the count */
};

struct tally_entry {
	size_t event; /* in selection.events */
	const struct site *site;
	struct amount amount;
};

struct tally {
	struct report *report;

	ARRAY_OF(struct tally_entry *) entries;
	struct pairmap by_site;

	const struct question *all_ops;
	double ops; /* of the whole recording; NAN if it does not tell */

	/* By event: the samples of its source, to tell how long a period was. */
	struct amount *offered;
};

/* The steps of a view. */
struct tally *tally__start(struct report *report);
void tally__add(void *state, struct hit *hit);
void tally__finish(struct tally *tally);

/* All three, on a report that has not run yet. */
struct tally *tally__read(struct report *report);
void tally__exit(struct tally *tally);

void amount__merge(struct amount *amount, const struct amount *more);

/* @amount of @event, in units of @unit. The period is NAN if nothing tells it. */
struct estimate tally__estimate(const struct tally *tally, size_t event,
				const struct amount *amount, double unit);

#endif
