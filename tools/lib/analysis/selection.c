// SPDX-License-Identifier: GPL-2.0
/* What was recorded, and what -e and --filter ask of it. */
#include <string.h>

#include "analysis/condition.h"
#include "analysis/engine.h"
#include "cli/message.h"

static void add_source(struct selection *selection, struct stream *stream)
{
	struct recording *recording = selection->recording;
	struct source *source = pool__new(recording->pool, struct source);

	if (!source__init(source, selection, stream)) {
		warnings__add(
			recording->warnings,
			"left out %s, whose filter makes no sense for this CPU",
			stream->name);
		return;
	}
	stream->owner = source;
	selection->modes |= source->holds.modes;
	*array__push(&selection->sources) = source;
}

/* If every event had "--filter pid == 7", rates are still true, of that process. */
static void find_scope(struct selection *selection)
{
	const struct condition *scope[IBS_NR_UNITS] = {};
	const char *text = NULL;

	array__for_each(it, &selection->sources) {
		const struct source *source = *it;

		if (!source->stream->ibs)
			continue;
		scope[source->holds.unit] =
			condition__scope(&source->holds, selection);
		if (!scope[source->holds.unit] ||
		    (text && text != source->stream->filter))
			return;
		text = source->stream->filter;
	}
	selection->scope_text = text;
	memcpy(selection->scope, scope, sizeof(scope));
}

static bool has_unit(const struct selection *selection, enum ibs_unit unit)
{
	array__for_each(source, &selection->sources)
		if ((*source)->stream->ibs && (*source)->holds.unit == unit)
			return true;
	return false;
}

static void add_lone_filter(struct selection *selection,
			    const struct options *options, enum ibs_unit unit,
			    struct error *error)
{
	struct condition selector;

	condition__init(&selector, selection, unit, 0, 0, 0);
	array__for_each(argument, &options->selectors)
		if (condition__add_text(&selector, selection, argument->text,
					error))
			return;
	if (!filter__check(selector.whole, &selection->recording->cpu, error))
		*array__push(&selection->selectors) = selector;
}

/* With no -e, a filter is for each recorded unit that it makes sense for. */
static void select_by_filter(struct selection *selection,
			     const struct options *options)
{
	struct error errors[IBS_NR_UNITS] = {};

	for (enum ibs_unit unit = 0; unit < IBS_NR_UNITS; unit++)
		if (has_unit(selection, unit))
			add_lone_filter(selection, options, unit,
					&errors[unit]);
	if (!selection->selectors.nr)
		error__die(&errors[has_unit(selection, IBS_UNIT_OP) ?
					   IBS_UNIT_OP :
					   IBS_UNIT_FETCH]);
	for (enum ibs_unit unit = 0; unit < IBS_NR_UNITS; unit++)
		error__exit(&errors[unit]);
}

static struct question *add_event(struct selection *selection, const char *name)
{
	struct pool *pool = selection->recording->pool;
	struct question *question = pool__new(pool, struct question);

	question->name = pool__intern(pool, name, SIZE_MAX);
	return *array__push(&selection->events) = question;
}

static void add_as_recorded(struct selection *selection,
			    const struct source *source)
{
	struct question *question = add_event(selection, source->stream->name);

	question->is_event = selection->has_event_option;
	question->source = source;
	question->covered = true;
	question->whole = true;
	if (selection->has_event_option && source->stream->ibs)
		*array__push(&selection->selectors) = source->holds;
}

static const struct source *find_source(const struct selection *selection,
					const char *name)
{
	array__for_each(source, &selection->sources)
		if (!strcasecmp((*source)->stream->name, name))
			return *source;
	return NULL;
}

static void add_spec(struct selection *selection, const struct event_spec *spec)
{
	const struct source *recorded = find_source(selection, spec->name);
	struct question *question;
	struct error error = {};

	if (!spec->ibs && !recorded)
		die("%s is not an IBS event, and was not recorded", spec->name);
	if (!spec->ibs) {
		add_as_recorded(selection, recorded);
		return;
	}

	question = add_event(selection, spec->name);
	question->is_event = true;
	if (condition__init(&question->asks, selection, spec->unit,
			    spec->attr.config, spec->attr.config1,
			    spec->attr.config2))
		die("%s cannot match on the recording's CPU", spec->name);
	if (condition__add_text(&question->asks, selection, spec->filter_text,
				&error))
		error__die(&error);
	question->asks.modes = modes_without(spec->attr.exclude_user,
					     spec->attr.exclude_kernel);
	question__resolve(question, selection);
	*array__push(&selection->selectors) = question->asks;
}

/* A name that the recorder was given, as with name=, is no event of ours. */
static const struct source *find_by_label(const struct selection *selection,
					  const char *text)
{
	struct event_list list = {};
	struct error error = {};
	int err = event_list__parse(&list, text, &error);

	event_list__exit(&list);
	error__exit(&error);
	return err ? find_source(selection, text) : NULL;
}

static void select_by_events(struct selection *selection,
			     const struct options *options)
{
	const struct source *labelled = NULL;
	struct event_list list = {};
	struct error error = {};

	selection->has_event_option = true;
	array__for_each(argument, &options->selectors) {
		if (argument->is_filter && labelled)
			die_usage(
				"--filter cannot follow the label %s; name its event instead",
				labelled->stream->name);
		if (argument->is_filter) {
			if (event_list__filter(&list, argument->text, &error))
				error__die(&error);
			continue;
		}
		labelled = find_by_label(selection, argument->text);
		if (labelled)
			add_as_recorded(selection, labelled);
		else if (event_list__parse(&list, argument->text, &error))
			error__die(&error);
	}
	if (event_list__resolve(&list, &selection->recording->cpu, true,
				&error))
		error__die(&error);
	array__for_each(spec, &list)
		add_spec(selection, spec);
	event_list__exit(&list);
}

static bool can_be_selected(const struct selection *selection,
			    const struct stream *stream)
{
	array__for_each(selector, &selection->selectors)
		if (stream->ibs && selector->unit == stream->unit &&
		    condition__is_testable(selector, stream))
			return true;
	return !selection->selectors.nr;
}

/* perf and ibsrec add an event that carries the mappings, and no samples. */
static bool is_dummy(const struct stream *stream)
{
	return stream->attr.type == PERF_TYPE_SOFTWARE &&
	       stream->attr.config == PERF_COUNT_SW_DUMMY;
}

void selection__init(struct selection *selection, struct recording *recording,
		     const struct options *options)
{
	bool has_events = false;

	*selection = (struct selection){ .recording = recording };
	array__for_each(stream, &recording->streams)
		if (!is_dummy(*stream))
			add_source(selection, *stream);
	if (!selection->modes)
		die("none of the recording's IBS events makes sense for its CPU; name the right one with --cpu");
	find_scope(selection);

	array__for_each(argument, &options->selectors)
		has_events |= !argument->is_filter;
	if (has_events) {
		select_by_events(selection, options);
		return;
	}

	if (options->selectors.nr)
		select_by_filter(selection, options);
	array__for_each(source, &selection->sources)
		if (can_be_selected(selection, (*source)->stream))
			add_as_recorded(selection, *source);
	if (!selection->events.nr)
		die("the recording lacks the fields that the filter tests; add -R to `perf record`");
}

void selection__exit(struct selection *selection)
{
	array__for_each(filter, &selection->filters)
		filter__delete(*filter);
	for (enum ibs_unit unit = 0; unit < IBS_NR_UNITS; unit++)
		pairmap__exit(&selection->asked[unit]);
	free(selection->filters.at);
	free(selection->sources.at);
	free(selection->selectors.at);
	free(selection->events.at);
}

void selection__judge(const struct selection *selection, struct hit *hit)
{
	const struct source *source = hit->source;

	hit->selected = !selection->selectors.nr;
	if (!source->stream->ibs)
		return;

	if (source->holds.words.sum &&
	    ibs_filter_match(&source->holds.words, &hit->image))
		hit->ops /= ibs_filter_value(&source->holds.words, &hit->image);
	array__for_each(selector, &selection->selectors)
		if (selector->unit == source->holds.unit && !hit->selected)
			hit->selected = condition__match(selector, hit);
}
