// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "views/tally.h"

void amount__merge(struct amount *amount, const struct amount *more)
{
	amount->samples += more->samples;
	amount->count += more->count;
	amount->ops += more->ops;
	amount->squares += more->squares;
}

struct tally *tally__start(struct report *report)
{
	struct tally *tally = pool__new(&report->pool, struct tally);

	tally->report = report;
	tally->all_ops = selection__ask_all_ops(&report->selection);
	tally->offered =
		pool__alloc(&report->pool, report->selection.events.nr *
						   sizeof(*tally->offered));
	return tally;
}

static struct tally_entry *find_entry(struct tally *tally, size_t event,
				      const struct site *site)
{
	struct tally_entry *entry =
		pairmap__get(&tally->by_site, (uintptr_t)site, event);

	if (entry)
		return entry;
	entry = pool__new(&tally->report->pool, struct tally_entry);
	*entry = (struct tally_entry){ .event = event, .site = site };
	*array__push(&tally->entries) = entry;
	return pairmap__set(&tally->by_site, (uintptr_t)site, event, entry);
}

void tally__add(void *state, struct hit *hit)
{
	struct tally *tally = state;
	const struct selection *selection = &tally->report->selection;
	double ops = (double)(hit->ops ?: 1);

	tally->ops += (double)question__count(tally->all_ops, hit);
	for (size_t i = 0; i < selection->events.nr; i++) {
		const struct question *event = selection->events.at[i];
		uint64_t count = question__count(event, hit);
		struct amount one = { 1, count, ops,
				      (double)count * (double)count };

		if (hit->source == event->source)
			amount__merge(&tally->offered[i], &one);
		if (count)
			amount__merge(
				&find_entry(tally, i, hit__site(hit))->amount,
				&one);
	}
}

/* Sampling by cycles, or behind a hardware filter, counts no ops. */
void tally__finish(struct tally *tally)
{
	const struct question *all = tally->all_ops;
	const struct meta_event *total =
		selection__total(&tally->report->selection, all);

	if (total && !total->cycles)
		tally->ops = (double)total->count;
	else if (!all->covered || all->source->bias)
		tally->ops = NAN;
	if (!tally->ops)
		tally->ops = NAN;
}

struct tally *tally__read(struct report *report)
{
	static const struct view view = { .add = tally__add };
	const struct view *const views[] = { &view, NULL };
	void *tally = tally__start(report);

	report__read(report, views, &tally);
	tally__finish(tally);
	return tally;
}

void tally__exit(struct tally *tally)
{
	pairmap__exit(&tally->by_site);
	free(tally->entries.at);
}

/* A fix may leave no sample at all, and still the bound must be known. */
static double usual_period(const struct tally *tally, size_t event)
{
	const struct report *report = tally->report;
	const struct stream *stream =
		report->selection.events.at[event]->source->stream;
	const struct meta *meta = &report->recording.meta;
	const struct amount *offered = &tally->offered[event];

	if (offered->samples)
		return offered->ops / (double)offered->samples;
	if (stream->period)
		return (double)stream->period;
	for (size_t i = 0; i < meta->nr_events; i++) {
		const struct meta_event *note = &meta->events[i];
		struct stream noted = {};

		stream__from_note(&noted, note);
		if (note->kept && !note->sum && noted.freq == stream->freq &&
		    noted.ibs && stream->ibs && noted.unit == stream->unit)
			return (double)note->count / (double)note->kept;
	}
	return NAN;
}

struct estimate tally__estimate(const struct tally *tally, size_t event,
				const struct amount *amount, double unit)
{
	double period = amount->samples ?
				amount->ops / (double)amount->samples :
				usual_period(tally, event);

	/* Put this way, unequal periods widen the interval as they should. */
	return (struct estimate){ .count = (double)amount->count / unit,
				  .squares = amount->squares / period / unit,
				  .period = period / unit };
}
