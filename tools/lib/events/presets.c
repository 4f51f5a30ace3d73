// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "events/presets.h"
#include "util/alloc.h"
#include "util/text.h"

/* Enough for the few frames between a lock function and its taker. */
#define LOCK_CALLERS_STACK_SIZE 2048

const struct preset presets[] = {
	{ "numa", { "NB_LOCAL_ONLY", "NB_REMOTE_ONLY" }, true, true, 0 },
	{ "sharing", { "ALL_LOAD_STORE" }, true, false, 0 },
	{ "locks", { "LOCKED" }, true, false, LOCK_CALLERS_STACK_SIZE },
	{ "branches", { "MISPREDICTED_BRANCH" }, false, false, 0 },
	{ "memory", { "LD_L1_DC_MISS" }, true, false, 0 },
	{ "tlb",
	  { "L1_L2_DTLB_MISS", "L1_DTLB_MISS_L2_DTLB_HIT",
	    "L1_ITLB_MISSES_L2_ITLB_MISSES" },
	  true,
	  false,
	  0 },
	{}
};

/* The denominators of the usual rates. */
static const char *const denominators[] = {
	"ibs_op:ALL",	  "BRANCH_RETIRED", "RETURNS",
	"ALL_LOAD_STORE", "LOAD",	    "STORE",
	"LD_L1_DC_MISS",  "ibs_fetch:ALL",  "ATTEMPTED",
};

int recording_plan__add_presets(struct recording_plan *plan, const char *text,
				struct error *error)
{
	text = text__skip_space(text);
	do {
		size_t len = text__word_len(text, "");
		const struct preset *preset = presets;

		while (preset->name && !text__is(text, len, preset->name))
			preset++;
		if (!preset->name)
			return error__set(
				error, -EINVAL,
				"--for: '%.*s' is not one of " PRESET_NAMES,
				(int)(len ?: strlen(text)), text);
		plan->presets |= 1U << (preset - presets);
		text = text__skip_space(text + len);
		text = text__skip_space(text + (*text == ','));
	} while (*text);
	return 0;
}

static bool is_unfiltered(const struct event_spec *spec,
			  const struct ibs_event *event)
{
	return spec->event == event && !spec->filter_text &&
	       !event_spec__hardware_filter(spec);
}

/* Returns NULL if @list has the event already, or @cpu does not support it. */
static struct event_spec *add_once(struct event_list *list,
				   const struct ibs_event *event,
				   const struct ibs_cpu *cpu)
{
	array__for_each(spec, list)
		if (is_unfiltered(spec, event) && !spec->has_mode_modifier)
			return NULL;
	return ibs_event_lacks(event, cpu) ? NULL :
					     event_list__add(list, event);
}

static bool has_unit(const struct event_list *list, enum ibs_unit unit)
{
	array__for_each(spec, list)
		if (spec->ibs && spec->unit == unit)
			return true;
	return false;
}

static void add_preset(struct recording_plan *plan, const struct preset *preset,
		       const struct hardware_filter_limits *limits)
{
	const u64 l3_miss = IBS_CONFIG_MASK(L3MISSONLY);

	for (size_t i = 0; i < PRESET_EVENTS_MAX && preset->events[i]; i++) {
		struct event_spec *spec =
			add_once(&plan->events, event__find(preset->events[i]),
				 limits->cpu);

		if (spec && preset->suits_l3_filter &&
		    limits->fields[spec->unit] & l3_miss)
			spec->filter_text = hardware_filter__passes(
				limits->cpu, spec->unit, l3_miss);
	}
	plan->data_mappings |= preset->data_mappings;
	plan->user_stack_size = preset->user_stack_size ?:
							  plan->user_stack_size;
}

static int resolve_and_choose(struct event_list *list,
			      const struct hardware_filter_limits *limits,
			      struct error *error)
{
	int err = event_list__resolve(list, limits->cpu, limits->privileged,
				      error);

	if (!err)
		event_list__choose_hardware_filters(list, limits);
	return err;
}

/* A preset is narrowed to L3 misses only if that does win it the filter. */
static int add_presets(struct recording_plan *plan,
		       const struct hardware_filter_limits *limits,
		       struct error *error)
{
	struct event_list *list = &plan->events;
	size_t first = list->nr;
	bool widened = false;
	int err;

	for (const struct preset *preset = presets; preset->name; preset++)
		if (plan->presets & 1U << (preset - presets))
			add_preset(plan, preset, limits);
	err = resolve_and_choose(list, limits, error);

	for (size_t i = first; !err && i < list->nr; i++) {
		struct event_spec *spec = &list->at[i];

		if (!spec->filter_text ||
		    IBS_CONFIG_GET(L3MISSONLY, spec->chosen_filter))
			continue;
		free(spec->filter_text);
		spec->filter_text = NULL;
		widened = true;
	}
	return widened ? resolve_and_choose(list, limits, error) : err;
}

static void add_sparse_samples(struct event_list *list, enum ibs_unit unit,
			       const struct ibs_cpu *cpu)
{
	struct event_spec *spec =
		has_unit(list, unit) ? add_once(list, event__all(unit), cpu) :
				       NULL;

	if (spec)
		spec->role = EVENT_DENOMINATOR;
}

/* A pinned event's denominators must do with its mode, filter included. */
static u64 mode_of_denominator(const struct event_list *list,
			       const struct event_spec *child)
{
	u64 mode = child->attr.config & IBS_UNIT_MODE;

	return list->at[child->leader].attr.pinned ? mode :
						     mode & ~IBS_CONFIG_FILTERS;
}

/* Whether @spec counts all of @event at the interrupts that @child's total would. */
static bool is_total(const struct event_list *list,
		     const struct event_spec *spec,
		     const struct ibs_event *event,
		     const struct event_spec *child)
{
	const struct perf_event_attr *a = &spec->attr, *b = &child->attr;

	return spec->event == event && !spec->filter_text &&
	       (a->config & IBS_UNIT_MODE) ==
		       mode_of_denominator(list, child) &&
	       a->sample_period == b->sample_period && a->freq == b->freq &&
	       a->exclude_user == b->exclude_user &&
	       a->exclude_kernel == b->exclude_kernel &&
	       a->exclude_guest == b->exclude_guest;
}

static bool has_total(const struct recording_plan *plan,
		      const struct ibs_event *event,
		      const struct event_spec *child)
{
	const struct event_list *list = &plan->events;

	for (size_t i = 0; i < list->nr; i++)
		if ((list->at[i].role == EVENT_ASKED ||
		     i >= plan->nr_sampled) &&
		    is_total(list, &list->at[i], event, child))
			return true;
	return false;
}

static bool contains(const struct ibs_event *event,
		     const struct event_spec *child, const struct ibs_cpu *cpu)
{
	struct filter *filter;
	bool implied;

	if (!child->ibs || child->unit != event->unit ||
	    ibs_event_lacks(event, cpu))
		return false;

	filter = filter__new(event->unit);
	filter__add_event(filter, event);
	implied = filter__implies(child->filter, filter, cpu);
	filter__delete(filter);
	return implied;
}

static void add_total(struct event_list *list, const struct ibs_event *event,
		      struct event_spec child)
{
	u64 mode = mode_of_denominator(list, &child);
	struct event_spec *spec = event_list__add(list, event);
	struct perf_event_attr own = spec->attr;

	spec->role = EVENT_DENOMINATOR;
	spec->attr = child.attr;
	spec->attr.config = own.config | mode;
	spec->attr.config1 = own.config1;
	spec->attr.config2 = own.config2;
	spec->has_mode_modifier = child.has_mode_modifier;
	if (spec->attr.exclude_kernel != spec->attr.exclude_user) {
		char *name = spec->name;

		spec->name = strfmt("%s:%c", name,
				    spec->attr.exclude_user ? 'k' : 'u');
		free(name);
	}
}

/* Nothing can run beside an exclusive event, so it gets no totals. */
static void add_totals(struct recording_plan *plan, const struct ibs_cpu *cpu)
{
	struct event_list *list = &plan->events;

	for (size_t d = 0; d < ARRAY_SIZE(denominators); d++) {
		const struct ibs_event *event = event__find(denominators[d]);

		for (size_t i = 0; i < plan->nr_sampled; i++) {
			const struct event_spec *child = &list->at[i];

			if (child->role == EVENT_ASKED &&
			    !list->at[child->leader].attr.exclusive &&
			    !has_total(plan, event, child) &&
			    contains(event, child, cpu))
				add_total(list, event, *child);
		}
	}
}

int recording_plan__complete(struct recording_plan *plan,
			     const struct hardware_filter_limits *limits,
			     struct error *error)
{
	struct event_list *list = &plan->events;
	int err;

	if (!list->nr && !plan->presets) {
		add_once(list, event__all(IBS_UNIT_OP), limits->cpu);
		add_once(list, event__all(IBS_UNIT_FETCH), limits->cpu);
	}
	plan->data_mappings = has_unit(list, IBS_UNIT_OP);
	err = add_presets(plan, limits, error);
	if (err)
		return err;

	if (plan->presets) {
		add_sparse_samples(list, IBS_UNIT_OP, limits->cpu);
		add_sparse_samples(list, IBS_UNIT_FETCH, limits->cpu);
	}
	plan->nr_sampled = list->nr;
	add_totals(plan, limits->cpu);
	return event_list__resolve(list, limits->cpu, limits->privileged,
				   error);
}
