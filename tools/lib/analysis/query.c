// SPDX-License-Identifier: GPL-2.0
/* Finds the one recorded event that best answers a query. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/implication.h"
#include "analysis/sample-ctx.h"
#include "analysis/sample-set.h"

/* The samples that a query wants: a part for each selector that narrows it. */
struct wanted_samples {
	const struct query_set *queries;
	const struct sample_set *wanted;

	/* a lone NULL: all of it */
	ARRAY_OF(const struct sample_set *) selectors;
};

static bool is_narrowed(const struct query *query,
			const struct query_set *queries)
{
	return !query->ignores_selectors && queries->selectors.nr;
}

static unsigned int modes_of(const struct wanted_samples *request,
			     const struct sample_set *selector)
{
	return request->wanted->modes & request->queries->modes &
	       (selector ? selector->modes : MODE_BOTH);
}

/* Whether @event's samples have the fields to tell which ones are meant. */
static bool has_fields(const struct wanted_samples *request,
		       const struct recorded_event *event)
{
	const struct event_desc *desc = event->desc;

	if (!desc->ibs || event->recorded.unit != request->wanted->unit ||
	    (event->recorded.words.sum &&
	     !sample_set__is_testable(&event->recorded, desc)))
		return false;
	array__for_each(selector, &request->selectors)
		if (*selector && !sample_set__is_testable(*selector, desc))
			return false;
	return sample_set__is_testable(request->wanted, desc);
}

static bool covers(const struct wanted_samples *request,
		   const struct recorded_event *event, bool evident_only)
{
	const struct sample_set *recorded = &event->recorded;
	unsigned int modes = 0;

	if (event->bias == BIAS_STEERED_FILTER)
		return false;
	array__for_each(selector, &request->selectors) {
		modes |= modes_of(request, *selector);
		if (evident_only ?
			    !implication__is_evident(request->wanted, *selector,
						     recorded) :
			    !implication__holds(request->queries,
						request->wanted, *selector,
						recorded))
			return false;
	}
	return modes && !(modes & ~recorded->modes);
}

/* In a tie the one found first stays. Equally dense events see the same interrupts. */
static bool is_better(const struct recorded_event *event,
		      const struct recorded_event *best)
{
	if (!best || event->bias != best->bias)
		return !best || event->bias < best->bias;
	return event->density > best->density;
}

static const struct recorded_event *
find_complete_event(const struct wanted_samples *request,
		    const struct recorded_event *best, bool evident_only)
{
	array__for_each(event, &request->queries->recorded_events)
		if (is_better(*event, best) && has_fields(request, *event) &&
		    covers(request, *event, evident_only))
			best = *event;
	return best;
}

static const struct recorded_event *
find_largest_part(const struct wanted_samples *request)
{
	const struct recorded_event *best = NULL;
	unsigned int largest = 0;

	array__for_each(event, &request->queries->recorded_events) {
		const struct sample_set *recorded = &(*event)->recorded;
		unsigned int overlap = 0;

		if (!has_fields(request, *event))
			continue;
		array__for_each(selector, &request->selectors)
			if (modes_of(request, *selector) & recorded->modes)
				overlap += implication__overlap(
					request->queries, request->wanted,
					*selector, recorded);
		if (overlap > largest ||
		    (best && overlap == largest && is_better(*event, best))) {
			best = *event;
			largest = overlap;
		}
	}
	return best;
}

static bool is_fully_selected(const struct wanted_samples *request,
			      struct query_set *queries)
{
	array__for_each(selector, &request->selectors)
		if (!*selector ||
		    implication__holds(queries, request->wanted,
				       sample_set__scope(*selector, queries),
				       *selector))
			return true;
	return false;
}

void query__resolve(struct query *query, struct query_set *queries)
{
	struct wanted_samples request = { .queries = queries,
					  .wanted = &query->wanted };

	if (!is_narrowed(query, queries))
		*array__push(&request.selectors) = NULL;
	else
		array__for_each(selector, &queries->selectors)
			if (selector->unit == query->wanted.unit)
				*array__push(&request.selectors) = selector;

	query->recorded_event = find_complete_event(
		&request, find_complete_event(&request, NULL, true), false);
	query->is_complete = query->recorded_event;
	query->has_denominator = query->is_complete &&
				 is_fully_selected(&request, queries);
	if (!query->is_complete)
		query->recorded_event = find_largest_part(&request);
	free(request.selectors.at);

	if (!query->cache_slot && queries->nr_cache_slots + 1 < PATTERN_SLOTS &&
	    sample_set__is_decided_by_pattern(&query->wanted))
		query->cache_slot = ++queries->nr_cache_slots;
}

/* Reasoning about filters takes milliseconds, and views ask much the same. */
struct query *query_set__get(struct query_set *queries, enum ibs_unit unit,
			     u64 config1, u64 config2)
{
	struct pairmap *by_words = &queries->by_words[unit];
	struct query *query = pairmap__get(by_words, config1, config2);

	if (query)
		return query;
	query = pool__new(queries->recording->pool, struct query);
	query->is_unsupported = sample_set__init(&query->wanted, queries, unit,
						 0, config1, config2);
	if (!query->is_unsupported)
		query__resolve(query, queries);
	return pairmap__set(by_words, config1, config2, query);
}

struct query *query_set__get_event(struct query_set *queries, const char *name)
{
	const struct ibs_event *event = event__find(name);
	struct query *query = query_set__get(queries, event->unit,
					     IBS_TERM_EVENT(event->id), 0);

	query->name = pool__intern(queries->recording->pool, name, SIZE_MAX);
	return query;
}

struct query *query_set__get_all_ops(struct query_set *queries)
{
	struct query *query = pool__new(queries->recording->pool, struct query);

	*query = *query_set__get_event(queries, "ibs_op:ALL");
	query->ignores_selectors = true;
	query->recorded_event = NULL;
	query__resolve(query, queries);
	return query;
}

bool query__match_and_remember(const struct query *query,
			       struct sample_ctx *ctx)
{
	bool matches = sample_set__match(&query->wanted, ctx);

	if (query->cache_slot)
		ctx->pattern->matches[query->cache_slot] =
			matches ? PATTERN_MATCHES : PATTERN_FAILS;
	return matches;
}

/* An entry without a desc stands for a note that is of no use. */
static void describe_totals(struct query_set *queries)
{
	const struct meta *meta = &queries->recording->meta;
	struct pool *pool = queries->recording->pool;

	queries->totals = pool__alloc(
		pool, meta->nr_events * sizeof(struct recorded_event));
	for (size_t i = 0; i < meta->nr_events; i++) {
		struct event_desc *desc = pool__new(pool, struct event_desc);
		struct recorded_event *total = &queries->totals[i];

		event_desc__from_note(desc, &meta->events[i]);
		desc->in_tree = !strcmp(meta->run.backend ?: "", "kernel");
		/*
		 * A total without the scope's filter counts samples that were
		 * not recorded.
		 */
		if (!desc->ibs || !recorded_event__init(total, queries, desc) ||
		    total->bias == BIAS_STEERED_FILTER ||
		    meta__verdict(meta, desc->audit) == VERDICT_FAILED ||
		    (queries->scope_text && !desc->filter))
			total->desc = NULL;
	}
}

static bool is_total_of(const struct query_set *queries,
			const struct recorded_event *total,
			const struct query *query, bool samples_were_lost)
{
	const struct sample_set *wanted = &query->wanted,
				*recorded = &total->recorded;

	if (!total->desc || recorded->unit != wanted->unit ||
	    recorded->words.sum != wanted->words.sum ||
	    recorded->modes != (wanted->modes & queries->modes))
		return false;
	if (query->is_complete && !is_better(total, query->recorded_event) &&
	    !(samples_were_lost && total->bias == query->recorded_event->bias))
		return false;
	return implication__is_mutual(queries, wanted, recorded);
}

/* Without the module, a total is only the sum of the samples that arrived. */
static bool is_usable(const struct query_set *queries, size_t index)
{
	const struct meta_event *note = &queries->recording->meta.events[index];
	const struct event_desc *desc = queries->totals[index].desc;

	return !(note->lost &&
		 (note->from_samples || (desc && desc->in_tree))) &&
	       (note->id || !queries->has_preload_samples);
}

/* ibsrec leaves itself out of the totals that have no samples. */
static const struct meta_event *
without_own_samples(const struct query_set *queries,
		    const struct meta_event *note)
{
	const struct event_desc *desc =
		pairmap__get(&queries->recording->event_by_id, note->id, 0);
	struct meta_event *rest;

	if (!desc || !desc->own_samples || !note->count)
		return note;
	rest = pool__new(queries->recording->pool, struct meta_event);
	*rest = *note;
	rest->count -= MIN(desc->own_count, note->count);
	rest->kept -= MIN(desc->own_samples, note->kept);
	rest->squares = (uint64_t)((double)note->squares * (double)rest->count /
				   (double)note->count);
	return rest;
}

const struct meta_event *query_set__total(struct query_set *queries,
					  const struct query *query)
{
	const struct meta *meta = &queries->recording->meta;

	if (!meta->run.finished || queries->is_narrowed ||
	    query->is_unsupported || !query->wanted.combined ||
	    is_narrowed(query, queries))
		return NULL;
	if (!queries->totals)
		describe_totals(queries);
	for (size_t i = 0; i < meta->nr_events; i++)
		if (is_total_of(queries, &queries->totals[i], query,
				meta->events[i].lost) &&
		    is_usable(queries, i))
			return without_own_samples(queries, &meta->events[i]);
	return NULL;
}

double query_set__usual_period(const struct query_set *queries,
			       const struct recorded_event *event)
{
	const u64 mode = IBS_CONFIG_FILTERS | IBS_CONFIG_MASK(SHORT_TURNS);
	const struct meta *meta = &queries->recording->meta;
	const struct event_desc *desc = event->desc;

	if (desc->period)
		return (double)desc->period *
		       (IBS_CONFIG_GET(SHORT_TURNS, desc->config) ?
				IBS_SHORT_TURN_WEIGHT :
				1);
	for (size_t i = 0; i < meta->nr_events; i++) {
		const struct meta_event *note = &meta->events[i];
		struct event_desc noted = {};

		event_desc__from_note(&noted, note);
		if (note->kept && !note->sum && noted.ibs && desc->ibs &&
		    noted.unit == desc->unit && noted.freq == desc->freq &&
		    !((noted.config ^ desc->config) & mode))
			return (double)note->count / (double)note->kept;
	}
	return desc->config & IBS_CONFIG_FILTERS ? IBS_PERIOD_MIN_FILTERED :
						   NAN;
}
