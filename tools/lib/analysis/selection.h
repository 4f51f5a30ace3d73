/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which recorded event answers which question, and how well.
 *
 * One interrupt can be in a recording several times, once for each event that
 * it matched, and a filtered event says nothing of what it left out. So a view
 * never counts samples as they come. It asks questions, and each question takes
 * its samples from one recorded event: its source.
 */
#ifndef TOOLS_ANALYSIS_SELECTION_H
#define TOOLS_ANALYSIS_SELECTION_H

#include "analysis/probe-samples.h"
#include "events/events.h"
#include "perfdata/reader/recording.h"
#include "util/estimate.h"

struct hit;
struct options;

enum modes { MODE_USER = 1, MODE_KERNEL = 2, MODE_BOTH = 3 };
enum bias { BIAS_NONE, BIAS_CYCLES, BIAS_HARDWARE_FILTER };

/* A set of samples. */
struct condition {
	enum ibs_unit unit;
	unsigned int modes;
	struct ibs_filter words;
	struct filter *text; /* what --filter adds, or NULL */
	struct filter *whole; /* both together, to reason about */
	struct witness_set witnesses; /* that meet it */
};

/* A recorded event. An ordinary one has no condition. */
struct source {
	const struct stream *stream;
	struct condition holds;
	enum bias bias;
	double density; /* larger if sampled more often */
};

struct question {
	const char *name; /* interned */
	struct condition asks;
	bool is_event; /* of -e, or as recorded; no other -e narrows it */
	bool impossible; /* on this CPU */

	const struct source *source; /* NULL if none holds any such sample */
	bool covered; /* the source holds all of them, as far as selected */
	bool whole; /* and the selection cuts none: fit for a rate or a share */
};

struct selection {
	struct recording *recording;

	ARRAY_OF(struct source *) sources;

	/* What all sources are confined to. Figures hold within it. */
	unsigned int modes;
	const char *scope_text;
	const struct condition *scope[IBS_NR_UNITS];

	/* Of -e, or of a lone --filter. A sample must meet one, if any exist. */
	ARRAY_OF(struct condition) selectors;
	bool has_event_option;

	/* Those of -e, or else the recorded ones. */
	ARRAY_OF(struct question *) events;

	struct pairmap asked[IBS_NR_UNITS]; /* questions, by their words */

	ARRAY_OF(struct filter *) filters;
	struct witnesses *witnesses[IBS_NR_UNITS];
	struct source *totals; /* one for each of the recording's notes */
};

/* Exits with a message if -e or --filter is wrong, or cannot match. */
void selection__init(struct selection *selection, struct recording *recording,
		     const struct options *options);
void selection__exit(struct selection *selection);

/* Sets whether @hit is selected, and divides a sum's period by its value. */
void selection__judge(const struct selection *selection, struct hit *hit);

/* By the words of <ibs/abi.h>, or by a name such as "ibs_op:LOAD". */
struct question *selection__ask(struct selection *selection, enum ibs_unit unit,
				u64 config1, u64 config2);
struct question *selection__ask_event(struct selection *selection,
				      const char *name);

/* Every op of the recording, whatever -e and --filter select. */
struct question *selection__ask_all_ops(struct selection *selection);

/*
 * After the last sample: ibsrec's own total for @question over the whole run,
 * if it noted one that is better than what the samples give. Else NULL.
 */
const struct meta_event *selection__total(struct selection *selection,
					  const struct question *question);

/* What @hit adds to the count of @question: 0 if it is not one of its samples. */
uint64_t question__count(const struct question *question, struct hit *hit);

#endif
