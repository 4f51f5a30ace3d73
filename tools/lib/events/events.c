// SPDX-License-Identifier: GPL-2.0
/* A list of events, from its options to what is opened on one CPU. */
#include <string.h>

#include "events/parse.h"
#include "filter/event-names.h"
#include "util/alloc.h"

int event_list__check_precise(const struct event_list *list,
			      struct error *error)
{
	const struct event_spec *precise = NULL, *op = NULL;

	array__for_each(spec, list) {
		if (spec->ibs && spec->unit == IBS_UNIT_OP)
			op = op ?: spec;
		if (spec->attr.precise_ip &&
		    spec->attr.type != PERF_TYPE_SOFTWARE)
			precise = precise ?: spec;
	}
	if (!precise || !op)
		return 0;
	return error__set(
		error, -EINVAL,
		"%s is precise, so it would take the IBS unit from %s\n"
		"Drop the 'p', or use ibs_op/ALL,cycles/ for precise cycles.",
		precise->name, op->name);
}

struct event_spec *event_list__add(struct event_list *list,
				   const struct ibs_event *event)
{
	struct event_spec *spec = array__push(list);

	list->last_option = list->nr - 1;
	spec->name = event__name(event);
	spec->leader = list->nr - 1;
	spec->ibs = true;
	spec->unit = event->unit;
	spec->event = event;
	spec->attr.config = ibs_event_config(event);
	spec->attr.config1 = ibs_event_config1(event);
	return spec;
}

bool event_list__has_ibs(const struct event_list *list)
{
	array__for_each(spec, list)
		if (spec->ibs)
			return true;
	return false;
}

static int add_filter(struct event_spec *spec, const char *text,
		      struct error *error)
{
	struct filter *filter = filter__new(spec->unit);
	int err = 0;

	/* The limits are on the whole, which is stored and read again. */
	if (spec->filter_text)
		err = filter__parse(filter, spec->filter_text, error);
	err = err ?: filter__parse(filter, text, error);
	if (!err) {
		free(spec->filter_text);
		spec->filter_text = filter__text(filter);
	}
	filter__delete(filter);
	return err;
}

int event_list__filter(struct event_list *list, const char *text,
		       struct error *error)
{
	if (!list->nr)
		return error__set(
			error, -EINVAL,
			"--filter applies to the -e before it, as in: -e ibs_op:ALL --filter EXPR");

	for (size_t i = list->last_option; i < list->nr; i++) {
		if (!list->at[i].ibs)
			return error__set(
				error, -EINVAL,
				"--filter is for IBS events: give %s an -e of its own",
				list->at[i].name);
		if (add_filter(&list->at[i], text, error))
			return -EINVAL;
	}
	return 0;
}

static int add_own_words(struct event_spec *spec, const struct ibs_cpu *cpu,
			 struct error *error)
{
	const struct perf_event_attr *attr = &spec->attr;
	enum ibs_feature lacks;
	struct ibs_filter compiled;

	if (ibs_filter_compile(&compiled, cpu, spec->unit, attr->config,
			       attr->config1, attr->config2) == -EINVAL)
		return error__set(
			error, -EINVAL,
			"%s: malformed config words\n"
			"A term has an unknown type or id, a reserved bit, an index outside the sample or a match outside its mask, or follows an empty one.",
			spec->name);

	lacks = spec->event ? ibs_event_lacks(spec->event, cpu) : IBS_HAS_BASE;
	lacks = lacks ?: compiled.lacks;
	if (lacks)
		return error__set(error, -EOPNOTSUPP,
				  "%s is not supported on this CPU: %s",
				  spec->name, ibs_feature_reason(lacks));
	return filter__add_words(spec->filter, cpu, attr->config, attr->config1,
				 attr->config2);
}

static void forget_resolution(struct event_spec *spec)
{
	filter__delete(spec->filter);
	filter__delete(spec->split.remainder);
	spec->filter = NULL;
	spec->split = (struct filter_split){};
}

static int resolve(struct event_spec *spec, const struct ibs_cpu *cpu,
		   bool privileged, struct error *error)
{
	int err;

	forget_resolution(spec);
	spec->filter = filter__new(spec->unit);
	err = add_own_words(spec, cpu, error);
	if (!err && spec->filter_text)
		err = filter__parse(spec->filter, spec->filter_text, error) ?:
			      filter__check(spec->filter, cpu, error);
	if (!err && !privileged && filter__reads_physical(spec->filter))
		err = error__set(
			error, -EOPNOTSUPP,
			"%s: physical addresses need CAP_PERFMON; use sudo",
			spec->name);
	if (!err)
		filter__split(spec->filter, cpu, privileged, &spec->split);
	return err;
}

static bool can_take_turns(const struct event_spec *spec,
			   const struct event_list *list)
{
	const struct event_spec *leader = &list->at[spec->leader];

	if (leader->attr.pinned || leader->attr.exclusive)
		return false;
	for (const struct event_spec *member = leader;
	     member < list->at + list->nr && member->leader == spec->leader;
	     member++)
		if (!member->ibs || member->unit != spec->unit)
			return false;
	return true;
}

int event_list__resolve(struct event_list *list, const struct ibs_cpu *cpu,
			bool privileged, struct error *error)
{
	int err = event_list__check_precise(list, error);

	array__for_each(spec, list) {
		if (err || !spec->ibs)
			continue;
		err = resolve(spec, cpu, privileged, error);
		spec->can_take_turns = can_take_turns(spec, list);
	}
	return err;
}

void event_list__exit(struct event_list *list)
{
	array__for_each(spec, list) {
		forget_resolution(spec);
		free(spec->name);
		free(spec->filter_text);
	}
	for (enum ibs_unit unit = 0; unit < IBS_NR_UNITS; unit++)
		free(list->filter_reasons[unit]);
	free(list->at);
	*list = (struct event_list){};
}

const struct ibs_event *event__find(const char *name)
{
	const struct ibs_event *event = NULL;
	struct error error = {};
	struct scanner scanner;

	if (scanner__init(&scanner, name, EVENTS_TEXT_MAX, "a name", &error) ||
	    event__scan(&scanner, ANY_UNIT, &event) || *scanner.at)
		event = NULL;
	error__exit(&error);
	return event;
}

const struct ibs_event *event__all(enum ibs_unit unit)
{
	return event__find(unit == IBS_UNIT_OP ? "ibs_op:ALL" :
						 "ibs_fetch:ALL");
}

char *event__name(const struct ibs_event *event)
{
	return strfmt("%s:%s", ibs_unit_name(event->unit), event->name);
}
