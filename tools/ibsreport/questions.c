// SPDX-License-Identifier: GPL-2.0
/* Finds the one recorded event that best answers a question. */
#include "condition.h"
#include "report.h"

enum coverage { COVERS_NONE, COVERS_PART, COVERS_ALL };

/* The conjunction of the filters that are not NULL. The caller deletes it. */
static struct filter *both(const struct selection *selection,
			   const struct condition *a, const struct filter *b)
{
	struct filter *filter = filter__new(a->unit);

	filter__add_filter(filter, a->whole);
	if (b)
		filter__add_filter(filter, b);
	if (selection->scope[a->unit])
		filter__add_filter(filter, selection->scope[a->unit]);
	return filter;
}

static bool implies(const struct selection *selection,
		    const struct condition *narrow, const struct filter *also,
		    const struct condition *wide)
{
	struct filter *filter = both(selection, narrow, also);
	bool result = filter__implies(filter, wide->whole,
				      &selection->recording->cpu);

	filter__delete(filter);
	return result;
}

static bool can_match(const struct selection *selection,
		      const struct condition *a, const struct filter *b,
		      const struct filter *c)
{
	struct filter *filter = both(selection, a, b);
	struct diag diag = {};
	int err;

	if (c)
		filter__add_filter(filter, c);
	err = filter__check(filter, &selection->recording->cpu, &diag);
	diag__exit(&diag);
	filter__delete(filter);
	return !err;
}

/* Of the samples that meet @asks, and @selector unless that is NULL. */
static enum coverage coverage_within(const struct selection *selection,
				     const struct source *source,
				     const struct condition *asks,
				     const struct condition *selector)
{
	const struct filter *also = selector ? selector->whole : NULL;
	unsigned int modes = asks->modes & selection->modes &
			     (selector ? selector->modes : MODE_BOTH);

	if (!(modes & source->holds.modes) ||
	    (selector && !condition__is_testable(selector, source->stream)))
		return COVERS_NONE;
	if (!(modes & ~source->holds.modes) &&
	    source->bias != BIAS_HARDWARE_FILTER &&
	    implies(selection, asks, also, &source->holds))
		return COVERS_ALL;
	return can_match(selection, asks, also, source->holds.whole) ?
		       COVERS_PART :
		       COVERS_NONE;
}

static bool is_narrowed(const struct question *question,
			const struct selection *selection)
{
	return !question->is_event && selection->selectors.nr;
}

static bool can_tell(const struct source *source, const struct condition *asks)
{
	if (!source->stream->ibs || source->holds.unit != asks->unit)
		return false;
	if (source->holds.words.sum &&
	    !condition__is_testable(&source->holds, source->stream))
		return false;
	return condition__is_testable(asks, source->stream);
}

static enum coverage coverage_of(const struct selection *selection,
				 const struct source *source,
				 const struct question *question)
{
	const struct condition *asks = &question->asks;
	bool any = false, all = true;

	if (!can_tell(source, asks))
		return COVERS_NONE;
	if (!is_narrowed(question, selection))
		return coverage_within(selection, source, asks, NULL);

	array__for_each(selector, &selection->selectors) {
		enum coverage coverage;

		if (selector->unit != asks->unit)
			continue;
		coverage = coverage_within(selection, source, asks, selector);
		any |= coverage != COVERS_NONE;
		all &= coverage == COVERS_ALL;
	}
	return any ? (all ? COVERS_ALL : COVERS_PART) : COVERS_NONE;
}

/* Of two that cover equally. In a tie the earlier stays, so -e changes nothing. */
static bool is_better(const struct selection *selection,
		      const struct source *source, const struct source *best,
		      enum coverage coverage)
{
	if (source->bias != best->bias)
		return source->bias < best->bias;
	if (coverage == COVERS_PART &&
	    !implies(selection, &source->holds, NULL, &best->holds))
		return implies(selection, &best->holds, NULL, &source->holds);
	if (coverage == COVERS_PART &&
	    !implies(selection, &best->holds, NULL, &source->holds))
		return false;
	return source->density > best->density;
}

static bool is_uncut(const struct question *question,
		     const struct selection *selection)
{
	if (!is_narrowed(question, selection))
		return true;
	array__for_each(selector, &selection->selectors)
		if (selector->unit == question->asks.unit &&
		    implies(selection, &question->asks,
			    condition__scope(selector), selector))
			return true;
	return false;
}

void question__resolve(struct question *question,
		       const struct selection *selection)
{
	enum coverage best = COVERS_NONE;

	array__for_each(source, &selection->sources) {
		enum coverage coverage =
			coverage_of(selection, *source, question);

		if (coverage == COVERS_NONE || coverage < best)
			continue;
		if (coverage > best ||
		    is_better(selection, *source, question->source, coverage))
			question->source = *source;
		best = coverage;
	}
	question->covered = best == COVERS_ALL;
	question->whole = question->covered && is_uncut(question, selection);
}

struct question *selection__ask(struct selection *selection, enum ibs_unit unit,
				u64 config, u64 config1, u64 config2)
{
	struct question *question =
		pool__new(selection->recording->pool, struct question);

	question->impossible =
		condition__init(&question->asks, selection, unit, config,
				config1, config2) ||
		!can_match(selection, &question->asks, NULL, NULL);
	if (!question->impossible)
		question__resolve(question, selection);
	return question;
}

struct question *selection__ask_event(struct selection *selection,
				      const char *name)
{
	const struct ibs_event *event = event__find(name);
	struct question *question = selection__ask(
		selection, event->unit, 0, IBS_TERM_EVENT(event->id), 0);

	question->name = name;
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

bool question__fits(const struct question *a, const struct question *b)
{
	return a->whole && b->whole && a->source->bias == b->source->bias;
}

static bool is_total_of(struct selection *selection,
			const struct meta_event *note,
			const struct question *question)
{
	const struct condition *asks = &question->asks;
	const struct source *sampled = question->covered ? question->source :
							   NULL;
	struct stream stream = {};
	struct source noted;

	stream__from_note(&stream, note);
	if (stream.unit != asks->unit || note->sum != asks->words.sum ||
	    !source__init(&noted, selection, &stream) ||
	    noted.bias == BIAS_HARDWARE_FILTER ||
	    noted.holds.modes != (asks->modes & selection->modes))
		return false;
	if (sampled && (noted.bias > sampled->bias ||
			(noted.density <= sampled->density && !note->lost)))
		return false;
	/* A total that reaches beyond the scope is of other samples. */
	if (selection->scope_text && !note->filter)
		return false;
	return implies(selection, asks, NULL, &noted.holds) &&
	       implies(selection, &noted.holds, NULL, asks);
}

const struct meta_event *selection__total(struct selection *selection,
					  const struct question *question)
{
	const struct meta *meta = &selection->recording->meta;

	if (!meta->run.finished || question->impossible ||
	    !question->asks.whole || is_narrowed(question, selection))
		return NULL;
	for (size_t i = 0; i < meta->nr_events; i++)
		if (meta->events[i].unit &&
		    is_total_of(selection, &meta->events[i], question))
			return &meta->events[i];
	return NULL;
}
