// SPDX-License-Identifier: GPL-2.0
/* What was recorded, and what -e and --filter ask of it. */
#include <errno.h>
#include <string.h>

#include "analysis/sample-ctx.h"
#include "analysis/sample-set.h"

static void add_recorded_event(struct query_set *queries,
			       struct event_desc *desc)
{
	struct recording *recording = queries->recording;
	struct recorded_event *event =
		pool__new(recording->pool, struct recorded_event);

	if (meta__verdict(&recording->meta, desc->audit) == VERDICT_FAILED)
		return;
	if (!recorded_event__init(event, queries, desc)) {
		warnings__add(
			recording->warnings,
			"left out %s, whose filter makes no sense for this CPU",
			desc->name);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(event->blank_patterns); i++)
		event->blank_patterns[i] = patterns__blank(
			&queries->patterns, (uintptr_t)event | i);
	desc->owner = event;
	queries->modes |= event->recorded.modes;
	*array__push(&queries->recorded_events) = event;
}

/* A twin takes the name of an event that failed its audit, if it has the same samples. */
static void pair_twins(struct query_set *queries)
{
	array__for_each(it, &queries->recorded_events) {
		struct event_desc *filtered = (*it)->desc->twin;
		struct recorded_event *event, failed;

		if (!(*it)->desc->is_twin || !filtered || !filtered->twin)
			continue;
		event = filtered->owner;
		if (event && !event->is_partial)
			event->twin = *it;
		else if (!event &&
			 recorded_event__init(&failed, queries, filtered) &&
			 !failed.is_partial)
			filtered->twin->name = filtered->name;
	}
}

/* A twin is only there to check its filtered event, as long as that is believed. */
static bool is_shown(const struct event_desc *desc)
{
	return !desc->is_twin || !desc->twin || !desc->twin->owner;
}

/* If every event had "--filter pid == 7", rates are still true, of that process. */
static void find_scope(struct query_set *queries)
{
	const struct sample_set *scope[IBS_NR_UNITS] = {};
	const char *text = NULL;

	array__for_each(it, &queries->recorded_events) {
		const struct recorded_event *event = *it;

		if (!event->desc->ibs)
			continue;
		scope[event->recorded.unit] =
			sample_set__scope(&event->recorded, queries);
		if (!scope[event->recorded.unit] ||
		    (text && text != event->desc->filter))
			return;
		text = event->desc->filter;
	}
	queries->scope_text = text;
	memcpy(queries->scope, scope, sizeof(scope));
}

static bool has_unit(const struct query_set *queries, enum ibs_unit unit)
{
	array__for_each(event, &queries->recorded_events)
		if ((*event)->desc->ibs && (*event)->recorded.unit == unit)
			return true;
	return false;
}

static void add_lone_filter(struct query_set *queries,
			    const struct selector_arguments *arguments,
			    enum ibs_unit unit, struct error *error)
{
	struct sample_set selector;

	sample_set__init(&selector, queries, unit, 0, 0, 0);
	array__for_each(argument, arguments)
		if (sample_set__add_text(&selector, queries, argument->text,
					 error))
			return;
	if (!filter__check(selector.combined, &queries->recording->cpu, error))
		*array__push(&queries->selectors) = selector;
}

/* With no -e, a filter is for each recorded unit that it makes sense for. */
static int select_by_filter(struct query_set *queries,
			    const struct selector_arguments *arguments,
			    struct error *error)
{
	/* The op unit comes last, so that its error is the one that stays. */
	for (enum ibs_unit unit = 0; unit < IBS_NR_UNITS; unit++)
		if (has_unit(queries, unit))
			add_lone_filter(queries, arguments, unit, error);
	if (!queries->selectors.nr)
		return error->code;
	error__exit(error);
	return 0;
}

static struct query *add_event(struct query_set *queries, const char *name)
{
	struct pool *pool = queries->recording->pool;
	struct query *query = pool__new(pool, struct query);

	query->name = pool__intern(pool, name, SIZE_MAX);
	*array__push(&queries->events) = query;
	return query;
}

static void add_as_recorded(struct query_set *queries,
			    const struct recorded_event *event)
{
	struct query *query = add_event(queries, event->desc->name);

	query->ignores_selectors = queries->has_event_option;
	query->recorded_event = event;
	query->is_complete = true;
	query->has_denominator = true;
	if (queries->has_event_option && event->desc->ibs)
		*array__push(&queries->selectors) = event->recorded;
}

static const struct recorded_event *
find_recorded_event(const struct query_set *queries, const char *name)
{
	array__for_each(event, &queries->recorded_events)
		if (!strcasecmp((*event)->desc->name, name))
			return *event;
	return NULL;
}

static int add_spec(struct query_set *queries, const struct event_spec *spec,
		    struct error *error)
{
	const struct recorded_event *recorded =
		find_recorded_event(queries, spec->name);
	struct query *query;

	if (!spec->ibs && !recorded)
		return error__set(
			error, -ENOENT,
			"%s is not an IBS event, and was not recorded",
			spec->name);
	if (!spec->ibs) {
		add_as_recorded(queries, recorded);
		return 0;
	}

	query = add_event(queries, spec->name);
	query->ignores_selectors = true;
	if (sample_set__init(&query->wanted, queries, spec->unit,
			     spec->attr.config, spec->attr.config1,
			     spec->attr.config2))
		return error__set(error, -EOPNOTSUPP,
				  "%s cannot match on the recording's CPU",
				  spec->name);
	if (sample_set__add_text(&query->wanted, queries, spec->filter_text,
				 error))
		return error->code;
	query->wanted.modes = modes_without(spec->attr.exclude_user,
					    spec->attr.exclude_kernel);
	query__resolve(query, queries);
	*array__push(&queries->selectors) = query->wanted;
	return 0;
}

/* A name that the recorder was given, as with name=, is no event of ours. */
static const struct recorded_event *
find_by_label(const struct query_set *queries, const char *text)
{
	struct event_list list = {};
	struct error error = {};
	int err = event_list__parse(&list, text, &error);

	event_list__exit(&list);
	error__exit(&error);
	return err ? find_recorded_event(queries, text) : NULL;
}

static int parse_events(struct query_set *queries,
			const struct selector_arguments *arguments,
			struct event_list *list, struct error *error)
{
	const struct recorded_event *labelled = NULL;

	array__for_each(argument, arguments) {
		if (argument->is_filter && labelled)
			return error__set(
				error, -EINVAL,
				"--filter cannot follow the label %s; name its event instead",
				labelled->desc->name);
		if (argument->is_filter) {
			if (event_list__filter(list, argument->text, error))
				return error->code;
			continue;
		}
		labelled = find_by_label(queries, argument->text);
		if (labelled)
			add_as_recorded(queries, labelled);
		else if (event_list__parse(list, argument->text, error))
			return error->code;
	}
	return event_list__resolve(list, &queries->recording->cpu, true, error);
}

static int select_by_events(struct query_set *queries,
			    const struct selector_arguments *arguments,
			    struct error *error)
{
	struct event_list list = {};
	int err;

	queries->has_event_option = true;
	err = parse_events(queries, arguments, &list, error);
	array__for_each(spec, &list)
		err = err ?: add_spec(queries, spec, error);
	event_list__exit(&list);
	return err;
}

static bool can_be_selected(const struct query_set *queries,
			    const struct event_desc *desc)
{
	array__for_each(selector, &queries->selectors)
		if (desc->ibs && selector->unit == desc->unit &&
		    sample_set__is_testable(selector, desc))
			return true;
	return !queries->selectors.nr;
}

/* perf and ibsrec add an event that carries the mappings, and no samples. */
static bool is_dummy(const struct event_desc *desc)
{
	return desc->attr.type == PERF_TYPE_SOFTWARE &&
	       desc->attr.config == PERF_COUNT_SW_DUMMY;
}

int query_set__init(struct query_set *queries, struct recording *recording,
		    const struct selector_arguments *arguments,
		    struct error *error)
{
	*queries = (struct query_set){ .recording = recording,
				       .patterns.pool = recording->pool };
	array__for_each(desc, &recording->events)
		if (!is_dummy(*desc))
			add_recorded_event(queries, *desc);
	if (!queries->modes)
		return error__set(
			error, -EOPNOTSUPP,
			"none of the recording's IBS events makes sense for its CPU; name the right one with --cpu");
	pair_twins(queries);
	find_scope(queries);

	array__for_each(argument, arguments)
		if (!argument->is_filter)
			return select_by_events(queries, arguments, error);

	if (arguments->nr && select_by_filter(queries, arguments, error))
		return error->code;
	array__for_each(event, &queries->recorded_events)
		if (is_shown((*event)->desc) &&
		    can_be_selected(queries, (*event)->desc))
			add_as_recorded(queries, *event);
	if (!queries->events.nr)
		return error__set(
			error, -ENODATA,
			"the recording lacks the fields that the filter tests; add -R to `perf record`");
	return 0;
}

void query_set__exit(struct query_set *queries)
{
	array__for_each(filter, &queries->filters)
		filter__delete(*filter);
	for (enum ibs_unit unit = 0; unit < IBS_NR_UNITS; unit++)
		pairmap__exit(&queries->by_words[unit]);
	patterns__exit(&queries->patterns);
	free(queries->filters.at);
	free(queries->recorded_events.at);
	free(queries->selectors.at);
	free(queries->events.at);
}

void query_set__select(const struct query_set *queries, struct sample_ctx *ctx)
{
	const struct sample_set *recorded = &ctx->recorded_event->recorded;

	if (!ctx->recorded_event->desc->ibs)
		return;
	if (recorded->words.sum &&
	    ibs_filter_match(&recorded->words, &ctx->image))
		ctx->ops =
			ctx->ops / ibs_filter_value(&recorded->words, &ctx->image) ?:
				1;
	array__for_each(selector, &queries->selectors)
		if (selector->unit == recorded->unit && !ctx->selected)
			ctx->selected = sample_set__match(selector, ctx);
}
