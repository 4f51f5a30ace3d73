// SPDX-License-Identifier: GPL-2.0
/* The events that the user did not name: for a purpose, and for totals. */
#include "ibsrec.h"
#include "util/text.h"

/* The unfiltered stream takes one interrupt in so many. */
#define THINNING 16

#define PURPOSE_EVENTS_MAX 3

/* What each view of ibsreport looks at closely. Rates come from the rest. */
static const struct purpose {
	const char *name;
	const char *events[PURPOSE_EVENTS_MAX];
	bool data_mappings;
} purposes[] = {
	{ "numa", { "NB_LOCAL_ONLY", "NB_REMOTE_ONLY" }, true },
	{ "sharing", { "ALL_LOAD_STORE" }, true },
	{ "branches", { "MISPREDICTED_BRANCH" }, false },
	{ "memory", { "LD_L1_DC_MISS" }, true },
	{ "tlb",
	  { "L1_L2_DTLB_MISS", "L1_DTLB_MISS_L2_DTLB_HIT",
	    "L1_ITLB_MISSES_L2_ITLB_MISSES" },
	  true },
};

static const char *const unfiltered[IBS_NR_UNITS] = {
	[IBS_UNIT_OP] = "ibs_op:ALL",
	[IBS_UNIT_FETCH] = "ibs_fetch:ALL",
};

/* The denominators of the usual rates. */
static const char *const parents[] = {
	"ibs_op:ALL",	  "BRANCH_RETIRED", "RETURNS",
	"ALL_LOAD_STORE", "LOAD",	    "STORE",
	"LD_L1_DC_MISS",  "ibs_fetch:ALL",  "ATTEMPTED",
};

static size_t find_purpose(const char *word, size_t len)
{
	for (size_t i = 0; i < ARRAY_SIZE(purposes); i++)
		if (text__is(word, len, purposes[i].name))
			return i;
	die_usage(
		"--for: '%.*s' is none of numa, sharing, branches, memory and tlb",
		(int)(len ?: strlen(word)), word);
}

void ibsrec__add_purposes(struct ibsrec *rec, const char *list)
{
	list = text__skip_space(list);
	do {
		size_t len = text__word_len(list, "");
		size_t i = find_purpose(list, len);

		rec->purposes |= 1U << i;
		text__append(&rec->recorder.run.purpose, ",", "%s",
			     purposes[i].name);
		list = text__skip_space(list + len);
		list = text__skip_space(list + (*list == ','));
	} while (*list);
}

static bool is_whole(const struct event_spec *spec,
		     const struct ibs_event *event)
{
	return spec->event == event && !spec->filter_text;
}

/* Unless @cpu does not support it. */
static void add_once(struct ibsrec *rec, const char *name,
		     const struct ibs_cpu *cpu)
{
	const struct ibs_event *event = event__find(name);

	array__for_each(spec, &rec->events)
		if (is_whole(spec, event) && !spec->has_mode_modifier)
			return;
	if (!ibs_event_lacks(event, cpu))
		event_list__add(&rec->events, event);
}

static void add_purpose(struct ibsrec *rec, const struct purpose *purpose,
			const struct ibs_cpu *cpu)
{
	for (size_t i = 0; i < PURPOSE_EVENTS_MAX && purpose->events[i]; i++)
		add_once(rec, purpose->events[i], cpu);
	rec->evlist.data_mappings |= purpose->data_mappings;
}

static bool samples_unit(const struct ibsrec *rec, enum ibs_unit unit)
{
	array__for_each(spec, &rec->events)
		if (spec->ibs && spec->unit == unit)
			return true;
	return false;
}

static void add_sampled(struct ibsrec *rec, const struct ibs_cpu *cpu)
{
	if (!rec->events.nr && !rec->purposes) {
		add_once(rec, unfiltered[IBS_UNIT_OP], cpu);
		add_once(rec, unfiltered[IBS_UNIT_FETCH], cpu);
	}
	rec->evlist.data_mappings = samples_unit(rec, IBS_UNIT_OP);

	for (size_t i = 0; i < ARRAY_SIZE(purposes); i++)
		if (rec->purposes & 1U << i)
			add_purpose(rec, &purposes[i], cpu);
	rec->first_thinned = rec->events.nr;
	for (int unit = IBS_NR_UNITS; rec->purposes && unit--;)
		if (samples_unit(rec, unit))
			add_once(rec, unfiltered[unit], cpu);
}

/* Whether both look at the same interrupts, in the same modes. */
static bool sampled_alike(const struct event_spec *a,
			  const struct event_spec *b)
{
	return !((a->attr.config ^ b->attr.config) & UNIT_MODE) &&
	       a->attr.sample_period == b->attr.sample_period &&
	       a->attr.freq == b->attr.freq &&
	       a->attr.exclude_user == b->attr.exclude_user &&
	       a->attr.exclude_kernel == b->attr.exclude_kernel &&
	       a->attr.exclude_guest == b->attr.exclude_guest;
}

static bool has_total(const struct ibsrec *rec, const struct ibs_event *parent,
		      const struct event_spec *child)
{
	for (size_t i = 0; i < rec->first_thinned; i++)
		if (is_whole(&rec->events.at[i], parent) &&
		    sampled_alike(&rec->events.at[i], child))
			return true;
	array__for_each(spec, &rec->parents)
		if (is_whole(spec, parent) && sampled_alike(spec, child))
			return true;
	return false;
}

static bool is_parent(const struct ibs_event *parent,
		      const struct event_spec *child, const struct ibs_cpu *cpu)
{
	struct filter *filter;
	bool covers;

	if (!child->ibs || child->unit != parent->unit ||
	    ibs_event_lacks(parent, cpu))
		return false;

	filter = filter__new(parent->unit);
	filter__add_event(filter, parent);
	covers = filter__implies(child->filter, filter, cpu);
	filter__delete(filter);
	return covers;
}

static void add_parent(struct ibsrec *rec, const struct ibs_event *parent,
		       const struct event_spec *child)
{
	struct event_spec *spec = event_list__add(&rec->parents, parent);
	struct perf_event_attr own = spec->attr;

	spec->attr = child->attr;
	spec->attr.config = own.config | (child->attr.config & UNIT_MODE);
	spec->attr.config1 = own.config1;
	spec->attr.config2 = own.config2;
	spec->attr.exclusive = 0;
	spec->has_mode_modifier = child->has_mode_modifier;
	if (spec->attr.exclude_kernel != spec->attr.exclude_user) {
		char *name = spec->name;

		spec->name = strfmt("%s:%c", name,
				    spec->attr.exclude_user ? 'k' : 'u');
		free(name);
	}
}

static void add_parents(struct ibsrec *rec, const struct ibs_cpu *cpu)
{
	for (size_t p = 0; p < ARRAY_SIZE(parents); p++) {
		const struct ibs_event *parent = event__find(parents[p]);

		for (size_t i = 0; i < rec->first_thinned; i++) {
			const struct event_spec *child = &rec->events.at[i];

			if (is_parent(parent, child, cpu) &&
			    !has_total(rec, parent, child))
				add_parent(rec, parent, child);
		}
	}
}

static void resolve(struct ibsrec *rec, struct event_list *list,
		    const struct ibs_cpu *cpu)
{
	bool privileged = host__allows(&rec->host, HOST_KERNEL);
	struct error error = {};

	if (event_list__resolve(list, cpu, privileged, &error))
		error__die(&error);
}

void ibsrec__choose_events(struct ibsrec *rec, const struct ibs_cpu *cpu)
{
	add_sampled(rec, cpu);
	resolve(rec, &rec->events, cpu);
	add_parents(rec, cpu);
	resolve(rec, &rec->parents, cpu);

	for (size_t i = 0; i < rec->events.nr; i++)
		evlist__add(&rec->evlist, &rec->events.at[i], EVSEL_SAMPLE)
			->thinning = i < rec->first_thinned ? 0 : THINNING;
	array__for_each(spec, &rec->parents)
		evlist__add(&rec->evlist, spec, EVSEL_TOTAL);
}
