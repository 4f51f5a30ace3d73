/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The filters that the hardware applies before it interrupts. A "hardware
 * filter" here is a value of the bits IBS_CONFIG_FILTERS of attr.config.
 */
#ifndef TOOLS_EVENTS_HARDWARE_FILTER_H
#define TOOLS_EVENTS_HARDWARE_FILTER_H

#include "events/events.h"

/**
 * struct hardware_filter_limits - what a run may use
 * @cpu: the CPU that will run the events
 * @fields: for each unit, the masks of the filters that may be turned on
 * @why_none: if @fields are 0 although @cpu has filters, a clause that says why
 * @privileged: without it, an event with no modifier sees user mode only
 */
struct hardware_filter_limits {
	const struct ibs_cpu *cpu;
	u64 fields[IBS_NR_UNITS];
	const char *why_none;
	bool privileged;
};

/* The masks of all filters that @unit has on @cpu. */
u64 hardware_filter__fields(const struct ibs_cpu *cpu, enum ibs_unit unit);

/*
 * The samples that are sure to pass @config's filters on misses and latency,
 * in the language of --filter. NULL if there are no such filters. The hardware
 * passes more, such as stores. The caller frees the text.
 */
char *hardware_filter__passes(const struct ibs_cpu *cpu, enum ibs_unit unit,
			      u64 config);

/* As terms, such as "l3missonly,ldlat=256". The caller frees the text. */
char *hardware_filter__name(enum ibs_unit unit, u64 config);

/* Whether every sample of the resolved @spec passes the filters of @config. */
bool hardware_filter__is_implied(const struct event_spec *spec, u64 config,
				 const struct ibs_cpu *cpu, bool privileged);

/**
 * event_list__choose_hardware_filters() - plan each unit's hardware filter
 * @list: resolved events
 * @limits: what may be chosen
 *
 * Sets event_spec.chosen_filter to the strongest filter that all of a unit's
 * EVENT_ASKED events imply, and event_list.filter_reasons to the explanation.
 */
void event_list__choose_hardware_filters(
	struct event_list *list, const struct hardware_filter_limits *limits);

/* What was chosen for @unit and why, or NULL if it has no filters. Free it. */
char *event_list__explain_filter(const struct event_list *list,
				 enum ibs_unit unit);

/* The hardware filter that @spec runs under: the user's, or the chosen one. */
static inline u64 event_spec__hardware_filter(const struct event_spec *spec)
{
	return spec->ibs ? (spec->attr.config & IBS_CONFIG_FILTERS) |
				   spec->chosen_filter :
			   0;
}

#endif
