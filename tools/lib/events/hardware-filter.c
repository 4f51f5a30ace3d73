// SPDX-License-Identifier: GPL-2.0
#include "events/hardware-filter.h"
#include "util/alloc.h"
#include "util/text.h"

#define L3_MISS IBS_CONFIG_MASK(L3MISSONLY)
#define USER_ONLY IBS_CONFIG_MASK(USERONLY)
#define KERNEL_ONLY IBS_CONFIG_MASK(KERNELONLY)

/*
 * The APM does not define an L3 miss. Loads from another CCX, DRAM and CXL were
 * seen to pass on silicon; a far cache and long-latency memory lie beyond the L3
 * by definition. Nothing is known of I/O and peer agents, so they are left out.
 */
#define OP_L3_MISSES                                                        \
	"source == near_cache || source == far_cache || source == dram || " \
	"source == cxl || source == pmem"

u64 hardware_filter__fields(const struct ibs_cpu *cpu, enum ibs_unit unit)
{
	u64 fields = 0;

	if (ibs_cpu_has(cpu, IBS_HAS_ZEN4))
		fields |= L3_MISS;
	if (ibs_cpu_has(cpu,
			unit == IBS_UNIT_OP ? IBS_HAS_LDLAT : IBS_HAS_FETCHLAT))
		fields |= IBS_CONFIG_MASK(LATENCY);
	if (ibs_cpu_has(cpu, IBS_HAS_ADDRESS_FILTER))
		fields |= USER_ONLY | KERNEL_ONLY;
	return fields;
}

char *hardware_filter__passes(const struct ibs_cpu *cpu, enum ibs_unit unit,
			      u64 config)
{
	u64 latency = IBS_CONFIG_GET(LATENCY, config);
	bool op = unit == IBS_UNIT_OP;
	char *text = NULL;

	if (config & L3_MISS ||
	    (op && latency && ibs_cpu_quirk(cpu, IBS_QUIRK_LDLAT_NEEDS_L3)))
		text__append(&text, ", ", "%s",
			     op ? OP_L3_MISSES : "state == l3_miss");
	if (latency)
		text__append(
			&text, ", ", "%s %llu",
			op ? "miss_latency >" : "fetch_latency >=", latency);
	return text;
}

char *hardware_filter__name(enum ibs_unit unit, u64 config)
{
	char *text = NULL;

	if (config & L3_MISS)
		text__append(&text, ",", "l3missonly");
	if (IBS_CONFIG_GET(LATENCY, config))
		text__append(&text, ",", "%s=%llu",
			     unit == IBS_UNIT_OP ? "ldlat" : "fetchlat",
			     IBS_CONFIG_GET(LATENCY, config));
	if (config & (USER_ONLY | KERNEL_ONLY))
		text__append(&text, ",", "%s",
			     config & USER_ONLY ? "useronly" : "kernelonly");
	return text;
}

bool hardware_filter__is_implied(const struct event_spec *spec, u64 config,
				 const struct ibs_cpu *cpu, bool privileged)
{
	bool sees_kernel = !spec->attr.exclude_kernel &&
			   (privileged || spec->has_mode_modifier);
	struct error error = {};
	struct filter *passes;
	bool implied;
	char *text;

	if ((config & USER_ONLY && sees_kernel) ||
	    (config & KERNEL_ONLY && !spec->attr.exclude_user))
		return false;

	text = hardware_filter__passes(cpu, spec->unit, config);
	passes = filter__new(spec->unit);
	implied = !text || (!filter__parse(passes, text, &error) &&
			    filter__implies(spec->filter, passes, cpu));
	filter__delete(passes);
	error__exit(&error);
	free(text);
	return implied;
}

struct planner {
	const struct event_list *list;
	const struct hardware_filter_limits *limits;
	enum ibs_unit unit;
};

static bool is_asked_of(const struct event_spec *spec, enum ibs_unit unit)
{
	return spec->ibs && spec->unit == unit && spec->role == EVENT_ASKED;
}

/* The first asked event that would lose samples under @config, or NULL. */
static const struct event_spec *find_obstacle(const struct planner *planner,
					      u64 config)
{
	array__for_each(spec, planner->list)
		if (is_asked_of(spec, planner->unit) &&
		    !hardware_filter__is_implied(spec, config,
						 planner->limits->cpu,
						 planner->limits->privileged))
			return spec;
	return NULL;
}

static u64 highest_threshold(const struct planner *planner)
{
	u64 most = planner->unit == IBS_UNIT_OP ? IBS_LDLAT_MAX :
						  IBS_FETCHLAT_MAX;
	u64 cycles = 0;

	while (cycles < most &&
	       !find_obstacle(planner,
			      IBS_CONFIG(LATENCY, cycles + IBS_LATENCY_MIN)))
		cycles += IBS_LATENCY_MIN;
	return IBS_CONFIG(LATENCY, cycles);
}

static u64 strongest_filter(const struct planner *planner)
{
	static const u64 flags[] = { L3_MISS, USER_ONLY, KERNEL_ONLY };
	u64 fields = planner->limits->fields[planner->unit], config = 0;

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (fields & flags[i] && !find_obstacle(planner, flags[i]))
			config |= flags[i];
	if (fields & IBS_CONFIG_MASK(LATENCY))
		config |= highest_threshold(planner);
	return config;
}

/* Why the planner must leave the unit as it is, or NULL. The caller frees it. */
static char *why_not_planned(const struct planner *planner)
{
	array__for_each(spec, planner->list) {
		if (!spec->ibs || spec->unit != planner->unit)
			continue;
		if (spec->attr.config &
		    (IBS_CONFIG_FILTERS | IBS_CONFIG_MASK(CYCLES)))
			return strfmt("%s sets the unit's mode itself",
				      spec->name);
		if (!spec->can_take_turns)
			return strfmt(
				"%s is pinned, exclusive or grouped with another PMU's events",
				spec->name);
	}
	if (!planner->limits->fields[planner->unit])
		return strfmt("%s", planner->limits->why_none);
	return NULL;
}

static void plan_unit(struct event_list *list, const struct planner *planner)
{
	char **reason = &list->filter_reasons[planner->unit];
	const struct event_spec *obstacle;
	u64 config;

	*reason = why_not_planned(planner);
	if (*reason)
		return;

	config = strongest_filter(planner);
	obstacle = config ? NULL : find_obstacle(planner, L3_MISS);
	if (config)
		*reason = strfmt("every event implies it");
	else
		*reason = strfmt("%s has samples that each filter would drop",
				 obstacle ? obstacle->name : "some event");
	array__for_each(spec, list)
		if (spec->ibs && spec->unit == planner->unit &&
		    spec->role != EVENT_DENOMINATOR)
			spec->chosen_filter = config;
}

void event_list__choose_hardware_filters(
	struct event_list *list, const struct hardware_filter_limits *limits)
{
	array__for_each(spec, list)
		spec->chosen_filter = 0;

	for (enum ibs_unit unit = 0; unit < IBS_NR_UNITS; unit++) {
		struct planner planner = { list, limits, unit };
		bool asked = false;

		free(list->filter_reasons[unit]);
		list->filter_reasons[unit] = NULL;
		array__for_each(spec, list)
			asked |= is_asked_of(spec, unit);
		if (asked && hardware_filter__fields(limits->cpu, unit))
			plan_unit(list, &planner);
	}
}
