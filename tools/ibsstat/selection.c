// SPDX-License-Identifier: GPL-2.0
/* From -e and -M to the events that must be counted. */
#include <string.h>

#include "filter/scanner.h"
#include "ibsstat.h"

static const char overview_metrics[] =
	"tag_to_retire_latency,branch_mispredict_rate,load_miss_latency,"
	"hitm_rate,remote_share,dtlb_miss_rate,huge_page_share,itlb_miss_rate,"
	"icache_miss_rate,op_cache_miss_rate,source,latency,latency_share";

static void choose(struct selection *selection, const struct metric *metric,
		   bool named)
{
	array__for_each(chosen, &selection->metrics) {
		if (chosen->metric.name == metric->name) {
			chosen->named |= named;
			return;
		}
	}
	*array__push(&selection->metrics) =
		(struct chosen_metric){ .metric = *metric, .named = named };
}

/* NAME=EXPRESSION, up to the next comma. */
static int define(struct selection *selection, struct scanner *scanner,
		  struct word name)
{
	struct chosen_metric *chosen = array__push(&selection->metrics);
	const char *end = strchrnul(scanner->at, ',');
	struct metric_events events;

	chosen->definition = must(strndup(name.at, end - name.at));
	chosen->definition[name.len] = '\0';
	chosen->named = true;
	chosen->metric = (struct metric){
		.name = chosen->definition,
		.group = "",
		.expression = chosen->definition + (scanner->at - name.at),
	};
	scanner->at = end;
	return metric__events(&chosen->metric, &events, scanner->error);
}

static int scan_metric(struct selection *selection, struct scanner *scanner)
{
	struct word word = scanner__word(scanner, "");
	struct suggester suggester = { .word = word.at, .len = word.len };
	bool found = false;

	if (!word.len)
		return scanner__expected(scanner, "a metric or a group");
	if (scanner__accept(scanner, "="))
		return define(selection, scanner, word);

	for_each_metric(metric) {
		bool named = word__is(word, metric->name);

		suggester__offer(&suggester, metric->name);
		suggester__offer(&suggester, metric->group);
		if (named || word__is(word, metric->group) ||
		    word__is(word, "all")) {
			choose(selection, metric, named);
			found = true;
		}
	}
	return found ? 0 :
		       scanner__unknown(scanner, "metric", &suggester,
					"`ibslist metrics` shows them");
}

void selection__add_metrics(struct selection *selection, const char *text)
{
	struct error error = {};
	struct scanner scanner;
	int err = scanner__init(&scanner, text, EVENTS_TEXT_MAX,
				"a list of metrics", &error);

	while (!err && *scanner.at) {
		err = scan_metric(selection, &scanner);
		if (!err && *scanner.at && !scanner__accept(&scanner, ","))
			err = scanner__expected(&scanner,
						"',' between metrics");
	}
	if (err)
		error__die(&error);
}

bool selection__close(struct selection *selection)
{
	selection->nr_asked = selection->events.nr;
	selection->overview = !selection->events.nr && !selection->metrics.nr;
	if (selection->overview)
		selection__add_metrics(selection, overview_metrics);

	array__for_each(spec, &selection->events) {
		if (spec->sample_read)
			die_usage(
				"%s: the modifier S is for samples, and ibsstat keeps none",
				spec->name);
	}
	return event_list__has_ibs(&selection->events) || selection->metrics.nr;
}

static void drop_unsupported(struct selection *selection,
			     const struct ibs_cpu *cpu)
{
	char *dropped = NULL;
	size_t kept = 0;

	array__for_each(chosen, &selection->metrics) {
		char *why = metric__why_unsupported(&chosen->metric, cpu);

		if (why && chosen->named && !selection->overview)
			die("%s is not supported on this CPU: %s",
			    chosen->metric.name, why);
		if (why)
			text__append(&dropped, " ", "%s", chosen->metric.name);
		else
			selection->metrics.at[kept++] = *chosen;
		free(why);
	}
	selection->metrics.nr = kept;
	if (dropped && !kept)
		die("this CPU supports none of: %s\n`ibslist metrics` says why.",
		    dropped);
	if (dropped && !selection->overview)
		message("left out, as this CPU does not support them: %s",
			dropped);
	free(dropped);
}

static bool is_needed(const struct selection *selection,
		      const struct ibs_event *event)
{
	struct metric_events events;
	struct error error = {};

	array__for_each(chosen, &selection->metrics) {
		metric__events(&chosen->metric, &events, &error);
		for (size_t i = 0; i < events.nr; i++)
			if (events.at[i] == event)
				return true;
	}
	return false;
}

/* In one group they see the same interrupts, so no part exceeds its whole. */
static void add_metric_events(struct selection *selection, enum ibs_unit unit)
{
	size_t leader = selection->events.nr;
	const struct ibs_event *event;

	ibs_for_each_event(event)
		if (event->unit == unit && is_needed(selection, event))
			event_list__add(&selection->events, event)->leader =
				leader;
}

size_t selection__counter_of(const struct selection *selection,
			     const struct ibs_event *event)
{
	size_t index = selection->nr_asked;

	while (selection->events.at[index].event != event)
		index++;
	return index;
}

static ssize_t period_reference_of(const struct selection *selection,
				   const struct event_spec *spec)
{
	for (size_t i = selection->nr_shown; i < selection->events.nr; i++) {
		const struct event_spec *reference = &selection->events.at[i];

		if (reference->unit == spec->unit &&
		    reference->attr.config ==
			    (spec->attr.config & IBS_UNIT_MODE) &&
		    reference->attr.freq == spec->attr.freq &&
		    reference->attr.sample_period == spec->attr.sample_period)
			return (ssize_t)i;
	}
	return -1;
}

ssize_t selection__reference_evsel(const struct selection *selection,
				   const struct evlist *evlist, size_t index)
{
	const struct evsel *evsel = &evlist->evsels.at[index];
	ssize_t reference = period_reference_of(selection, evsel->spec);

	if (reference >= 0 && evsel->kind == EVSEL_TWIN)
		return (ssize_t)evlist->evsels.at[reference].twin;
	return reference;
}

/* An interval needs the period, which neither a sum nor a count of 0 shows. */
static void add_period_reference(struct selection *selection,
				 struct event_spec spec)
{
	struct event_spec *reference;

	if (!spec.ibs || selection->events.at[spec.leader].attr.exclusive ||
	    period_reference_of(selection, &spec) >= 0)
		return;
	reference = event_list__add(&selection->events, event__all(spec.unit));
	reference->role = EVENT_PERIOD_REFERENCE;
	reference->attr.pinned = selection->events.at[spec.leader].attr.pinned;
	reference->attr.config = spec.attr.config & IBS_UNIT_MODE;
	reference->attr.freq = spec.attr.freq;
	reference->attr.sample_period = spec.attr.sample_period;
}

static void restrict_modes(const struct selection *selection,
			   struct event_spec *spec)
{
	if (spec->has_mode_modifier ||
	    !(selection->only_user || selection->only_kernel))
		return;
	spec->has_mode_modifier = true;
	spec->attr.exclude_user = selection->only_kernel;
	spec->attr.exclude_kernel = selection->only_user;
	spec->attr.exclude_hv = 1;
}

void selection__resolve(struct selection *selection,
			const struct hardware_filter_limits *limits)
{
	struct error error = {};

	drop_unsupported(selection, limits->cpu);
	add_metric_events(selection, IBS_UNIT_OP);
	add_metric_events(selection, IBS_UNIT_FETCH);
	selection->nr_shown = selection->events.nr;
	for (size_t i = 0; i < selection->nr_shown; i++) {
		restrict_modes(selection, &selection->events.at[i]);
		add_period_reference(selection, selection->events.at[i]);
	}
	if (event_list__resolve(&selection->events, limits->cpu,
				limits->privileged, &error))
		error__die(&error);
	event_list__choose_hardware_filters(&selection->events, limits);
}

void selection__add_to(const struct selection *selection, struct evlist *evlist)
{
	for (size_t i = 0; i < selection->events.nr; i++) {
		const struct event_spec *spec = &selection->events.at[i];
		/* The metrics' events have seen what their leader has. */
		bool follows = i >= selection->nr_asked && spec->leader != i;

		if (evlist->sink && !spec->ibs)
			die_usage(
				"%s: --per-thread and --per-cgroup add up IBS samples; count other events with -t or -G",
				spec->name);
		evlist__add(evlist, spec,
			    evlist->sink ? EVSEL_SAMPLE :
			    follows	 ? EVSEL_TOTAL :
					   EVSEL_COUNT);
	}
}

void selection__exit(struct selection *selection)
{
	array__for_each(chosen, &selection->metrics)
		free(chosen->definition);
	free(selection->metrics.at);
	event_list__exit(&selection->events);
}

bool selection__is_repeat(const struct selection *selection, size_t index)
{
	const struct event_spec *specs = selection->events.at;

	if (index < selection->nr_asked)
		return false;
	for (size_t i = 0; i < selection->nr_asked; i++)
		if (!specs[i].filter_text &&
		    !strcmp(specs[i].name, specs[index].name))
			return true;
	return false;
}
