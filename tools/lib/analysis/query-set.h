/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which recorded event answers which query, and how well.
 *
 * One interrupt can be in a recording several times, once for each event that
 * it matched, and a filtered event says nothing of what it left out. So a view
 * never counts samples as they come. It makes queries, and each query takes its
 * samples from one recorded event. See Documentation/internals/queries.md.
 */
#ifndef TOOLS_ANALYSIS_QUERY_SET_H
#define TOOLS_ANALYSIS_QUERY_SET_H

#include "analysis/pattern.h"
#include "analysis/probe-samples.h"
#include "events/events.h"
#include "perfdata/reader/recording.h"
#include "util/estimate.h"

struct sample_ctx;

/* An -e or a --filter. They can be judged only once the CPU is known. */
struct selector_argument {
	bool is_filter;
	const char *text;
};

struct selector_arguments {
	struct selector_argument *at;
	size_t nr, max;
};

enum modes { MODE_USER = 1, MODE_KERNEL = 2, MODE_BOTH = 3 };

enum bias {
	BIAS_NONE,
	BIAS_CYCLES,
	BIAS_STEERED_FILTER, /* the in-tree driver at a frequency, under a filter */
};

/* A set of samples. */
struct sample_set {
	enum ibs_unit unit;
	unsigned int modes;
	struct ibs_filter words;
	struct filter *user_filter; /* what --filter adds, or NULL */
	struct filter *combined; /* both together, to reason about */
	struct probe_set probes; /* that meet it */
};

/* @recorded is for IBS events only. */
struct recorded_event {
	const struct event_desc *desc;
	struct sample_set recorded;
	enum bias bias;
	double density; /* larger if sampled more often */
	bool is_partial; /* a hardware filter dropped some samples of its event */
	/* unfiltered, of the same samples; or NULL */
	const struct recorded_event *twin;
	struct pattern *blank_patterns[2]; /* by ctx.selected */
};

struct query {
	const char *name; /* interned */
	struct sample_set wanted;
	bool ignores_selectors; /* of -e, or as recorded; no other -e narrows it */
	bool is_unsupported; /* on this CPU */

	/* NULL if none holds any such sample */
	const struct recorded_event *recorded_event;
	bool is_complete; /* it holds all of them, as far as selected */
	bool has_denominator; /* and the selectors cut none: fit for a rate */
	unsigned int cache_slot; /* in pattern.matches */
};

struct query_set {
	struct recording *recording;

	ARRAY_OF(struct recorded_event *) recorded_events;

	/* What all recorded events are confined to. Figures hold within it. */
	unsigned int modes;
	const char *scope_text;
	const struct sample_set *scope[IBS_NR_UNITS];

	/* Of -e, or of a lone --filter. A sample must meet one, if any exist. */
	ARRAY_OF(struct sample_set) selectors;
	bool has_event_option;
	const char *filter_text; /* for people; NULL without --filter */
	bool is_narrowed; /* only some samples reach the queries, so no total applies */

	/* The queries of -e, or else one for each recorded event. */
	ARRAY_OF(const struct query *) events;

	struct pairmap by_words[IBS_NR_UNITS]; /* queries, by their words */
	unsigned int nr_cache_slots;
	struct patterns patterns;

	ARRAY_OF(struct filter *) filters;
	struct probe_samples *probes[IBS_NR_UNITS];
	bool has_preload_samples; /* which totals cannot tell from the program's */
	struct recorded_event *totals; /* one for each of the recording's notes */
};

/*
 * Fails if -e or --filter is wrong, or cannot match. Release @queries either way.
 * Every query lives in the recording's pool.
 */
int query_set__init(struct query_set *queries, struct recording *recording,
		    const struct selector_arguments *arguments,
		    struct error *error);
void query_set__exit(struct query_set *queries);

/* Sets ctx.selected if a selector matches, and divides a sum's ctx.ops by its value. */
void query_set__select(const struct query_set *queries, struct sample_ctx *ctx);

/* By the words of <ibs/abi.h>, or by a name such as "ibs_op:LOAD". */
struct query *query_set__get(struct query_set *queries, enum ibs_unit unit,
			     u64 config1, u64 config2);
struct query *query_set__get_event(struct query_set *queries, const char *name);

/* Every op of the recording, whatever -e and --filter select. */
struct query *query_set__get_all_ops(struct query_set *queries);

/*
 * After the last sample: ibsrec's own total for @query over the whole run,
 * if it noted one that is better than what the samples give. Else NULL.
 */
const struct meta_event *query_set__total(struct query_set *queries,
					  const struct query *query);

/* What a sample of @event weighs, by its set-up or ibsrec's totals; or NAN. */
double query_set__usual_period(const struct query_set *queries,
			       const struct recorded_event *event);

/* Whether it stands for a recorded event itself, whatever that holds. */
static inline bool query__is_as_recorded(const struct query *query)
{
	return !query->wanted.combined;
}

/* Whether all samples of one pattern count for @query alike: not at all, or as their ops times its sum. */
static inline bool query__is_decided_by_pattern(const struct query *query)
{
	if (query__is_as_recorded(query))
		return query->recorded_event &&
		       !query->recorded_event->recorded.words.sum;
	return query->cache_slot;
}

#endif
