// SPDX-License-Identifier: GPL-2.0
/* Finds the one recorded event that best answers a question. */
#include "analysis/condition.h"
#include "analysis/engine.h"
#include "analysis/implication.h"

/* The samples in question: a part for each selector that narrows it. */
struct parts {
	const struct selection *selection;
	const struct condition *asks;

	ARRAY_OF(const struct condition *)
	selectors; /* a lone NULL: all of it */
};

static bool is_narrowed(const struct question *question,
			const struct selection *selection)
{
	return !question->is_event && selection->selectors.nr;
}

static unsigned int modes_of(const struct parts *parts,
			     const struct condition *selector)
{
	return parts->asks->modes & parts->selection->modes &
	       (selector ? selector->modes : MODE_BOTH);
}

/* Whether the source's samples have the fields to tell which ones are meant. */
static bool can_tell(const struct parts *parts, const struct source *source)
{
	const struct stream *stream = source->stream;

	if (!stream->ibs || source->holds.unit != parts->asks->unit ||
	    (source->holds.words.sum &&
	     !condition__is_testable(&source->holds, stream)))
		return false;
	array__for_each(selector, &parts->selectors)
		if (*selector && !condition__is_testable(*selector, stream))
			return false;
	return condition__is_testable(parts->asks, stream);
}

static bool covers(const struct parts *parts, const struct source *source,
		   bool plainly)
{
	const struct condition *holds = &source->holds;
	unsigned int modes = 0;

	if (source->bias == BIAS_HARDWARE_FILTER)
		return false;
	array__for_each(selector, &parts->selectors) {
		modes |= modes_of(parts, *selector);
		if (plainly ? !logic__plainly_implies(parts->asks, *selector,
						      holds) :
			      !logic__implies(parts->selection, parts->asks,
					      *selector, holds))
			return false;
	}
	return modes && !(modes & ~holds->modes);
}

/* In a tie the one found first stays. Equally dense events see the same interrupts. */
static bool is_better(const struct source *source, const struct source *best)
{
	if (!best || source->bias != best->bias)
		return !best || source->bias < best->bias;
	return source->density > best->density;
}

static const struct source *find_cover(const struct parts *parts,
				       const struct source *best, bool plainly)
{
	array__for_each(source, &parts->selection->sources)
		if (is_better(*source, best) && can_tell(parts, *source) &&
		    covers(parts, *source, plainly))
			best = *source;
	return best;
}

static const struct source *find_largest_part(const struct parts *parts)
{
	const struct source *best = NULL;
	unsigned int largest = 0;

	array__for_each(source, &parts->selection->sources) {
		const struct condition *holds = &(*source)->holds;
		unsigned int overlap = 0;

		if (!can_tell(parts, *source))
			continue;
		array__for_each(selector, &parts->selectors)
			if (modes_of(parts, *selector) & holds->modes)
				overlap += logic__overlap(parts->selection,
							  parts->asks,
							  *selector, holds);
		if (overlap > largest ||
		    (best && overlap == largest && is_better(*source, best))) {
			best = *source;
			largest = overlap;
		}
	}
	return best;
}

static bool is_uncut(const struct parts *parts, struct selection *selection)
{
	array__for_each(selector, &parts->selectors)
		if (!*selector ||
		    logic__implies(selection, parts->asks,
				   condition__scope(*selector, selection),
				   *selector))
			return true;
	return false;
}

void question__resolve(struct question *question, struct selection *selection)
{
	struct parts parts = { .selection = selection,
			       .asks = &question->asks };

	if (!is_narrowed(question, selection))
		*array__push(&parts.selectors) = NULL;
	else
		array__for_each(selector, &selection->selectors)
			if (selector->unit == question->asks.unit)
				*array__push(&parts.selectors) = selector;

	question->source =
		find_cover(&parts, find_cover(&parts, NULL, true), false);
	question->covered = question->source;
	question->whole = question->covered && is_uncut(&parts, selection);
	if (!question->covered)
		question->source = find_largest_part(&parts);
	free(parts.selectors.at);
}

/* Reasoning about filters takes milliseconds, and views ask much the same. */
struct question *selection__ask(struct selection *selection, enum ibs_unit unit,
				u64 config1, u64 config2)
{
	struct pairmap *asked = &selection->asked[unit];
	struct question *question = pairmap__get(asked, config1, config2);

	if (question)
		return question;
	question = pool__new(selection->recording->pool, struct question);
	question->impossible = condition__init(&question->asks, selection, unit,
					       0, config1, config2);
	if (!question->impossible)
		question__resolve(question, selection);
	return pairmap__set(asked, config1, config2, question);
}

struct question *selection__ask_event(struct selection *selection,
				      const char *name)
{
	const struct ibs_event *event = event__find(name);
	struct question *question = selection__ask(
		selection, event->unit, IBS_TERM_EVENT(event->id), 0);

	question->name =
		pool__intern(selection->recording->pool, name, SIZE_MAX);
	return question;
}

struct question *selection__ask_all_ops(struct selection *selection)
{
	struct question *question =
		selection__ask_event(selection, "ibs_op:ALL");

	question->is_event = true;
	question->source = NULL;
	question__resolve(question, selection);
	return question;
}

uint64_t question__count(const struct question *question, struct hit *hit)
{
	if (hit->source != question->source)
		return 0;
	if (!question->asks.whole) /* an event as it was recorded */
		return hit->selected || question->is_event ?
			       hit->sample->period ?: 1 :
			       0;
	if (!(hit->selected || question->is_event) ||
	    !condition__match(&question->asks, hit))
		return 0;
	return hit->ops * ibs_filter_value(&question->asks.words, &hit->image);
}

/* A source without a stream stands for a note that is of no use. */
static void describe_totals(struct selection *selection)
{
	const struct meta *meta = &selection->recording->meta;
	struct pool *pool = selection->recording->pool;

	selection->totals =
		pool__alloc(pool, meta->nr_events * sizeof(struct source));
	for (size_t i = 0; i < meta->nr_events; i++) {
		struct stream *stream = pool__new(pool, struct stream);
		struct source *total = &selection->totals[i];

		stream__from_note(stream, &meta->events[i]);
		/* One that reaches beyond the scope is a total of other samples. */
		if (!stream->ibs || !source__init(total, selection, stream) ||
		    total->bias == BIAS_HARDWARE_FILTER ||
		    (selection->scope_text && !stream->filter))
			total->stream = NULL;
	}
}

static bool is_total_of(const struct selection *selection,
			const struct source *total,
			const struct question *question, bool samples_were_lost)
{
	const struct condition *asks = &question->asks, *holds = &total->holds;

	if (!total->stream || holds->unit != asks->unit ||
	    holds->words.sum != asks->words.sum ||
	    holds->modes != (asks->modes & selection->modes))
		return false;
	if (question->covered && !is_better(total, question->source) &&
	    !(samples_were_lost && total->bias == question->source->bias))
		return false;
	return logic__same(selection, asks, holds);
}

const struct meta_event *selection__total(struct selection *selection,
					  const struct question *question)
{
	const struct meta *meta = &selection->recording->meta;

	if (!meta->run.finished || question->impossible ||
	    !question->asks.whole || is_narrowed(question, selection))
		return NULL;
	if (!selection->totals)
		describe_totals(selection);
	for (size_t i = 0; i < meta->nr_events; i++)
		if (is_total_of(selection, &selection->totals[i], question,
				meta->events[i].lost))
			return &meta->events[i];
	return NULL;
}
