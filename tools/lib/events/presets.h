/* SPDX-License-Identifier: GPL-2.0 */
/* The events of a recording that the user did not name. */
#ifndef TOOLS_EVENTS_PRESETS_H
#define TOOLS_EVENTS_PRESETS_H

#include "events/hardware-filter.h"

#define PRESET_EVENTS_MAX 3

/* An argument of --for: the events that one view of ibsreport looks at closely. */
struct preset {
	const char *name;
	const char *events[PRESET_EVENTS_MAX];
	bool data_mappings;
	bool suits_l3_filter; /* its view is about loads that miss L3 */
	/* that its view needs, unless the user chose a call graph */
	unsigned int user_stack_size;
};

#define PRESET_NAMES "numa, sharing, locks, branches, memory or tlb"

/* Ends with a NULL name. */
extern const struct preset presets[];

/* Starts zeroed. */
struct recording_plan {
	struct event_list events; /* the user's; then those added here */
	unsigned int presets; /* a bit for each index in presets[] */

	/* From recording_plan__complete() on: */
	size_t nr_sampled; /* the later events are only counted */
	unsigned int user_stack_size;
	bool data_mappings;
};

/* Takes the argument of --for. Returns 0 or -EINVAL. */
int recording_plan__add_presets(struct recording_plan *plan, const char *text,
				struct error *error);

/**
 * recording_plan__complete() - add the implied events, and resolve all
 * @plan: is complete afterwards; release it with event_list__exit(&plan->events)
 * @limits: the CPU, and the hardware filters that may be chosen
 * @error: set if the CPU cannot record some event
 *
 * Adds the default events or those of the presets, a sparse stream of all
 * samples beside a preset, and the totals that rates are divided by.
 */
int recording_plan__complete(struct recording_plan *plan,
			     const struct hardware_filter_limits *limits,
			     struct error *error);

#endif
