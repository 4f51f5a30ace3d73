/* SPDX-License-Identifier: GPL-2.0 */
/* The arguments of -e and --filter; see Documentation/filters.md. */
#ifndef TOOLS_EVENTS_EVENTS_H
#define TOOLS_EVENTS_EVENTS_H

#include <stdio.h>

#include "filter/filter.h"
#include "perfdata/uapi.h"

#define EVENTS_TEXT_MAX 65536
#define EVENTS_MAX 1024

/* The bits of config that set up the whole unit. */
#define IBS_UNIT_MODE                                         \
	(IBS_CONFIG_MASK(CYCLES) | IBS_CONFIG_MASK(RAND_EN) | \
	 IBS_CONFIG_FILTERS)

enum event_role {
	EVENT_ASKED, /* by the user, a metric or a preset */
	EVENT_DENOMINATOR, /* of rates: few samples will do, but unfiltered ones */
	EVENT_PERIOD_REFERENCE, /* shows the period of the events in its mode */
};

struct event_spec {
	char *name; /* from name=, else in standard spelling */
	size_t leader; /* the index of its group's first event; else its own */

	/*
	 * Only what the user wrote: config*, sample_period or sample_freq and
	 * freq, exclude_*, pinned, exclusive, precise_ip; and, for an ordinary
	 * event, type. An IBS event's words are its own, before any --filter.
	 */
	struct perf_event_attr attr;
	bool has_mode_modifier; /* had one of the modifiers u, k and h */
	bool sample_read; /* had the modifier S */

	/* The rest is for IBS events. */
	bool ibs;
	enum ibs_unit unit;
	enum event_role role;
	const struct ibs_event *event; /* NULL for raw words */
	char *filter_text; /* of --filter, in standard spelling, or NULL */

	/* Complete after event_list__resolve(): its own words and --filter. */
	struct filter *filter;
	/* Open the module's PMU with attr.config and these words. */
	struct filter_split split;
	bool can_take_turns; /* with another mode, and be switched off alone */

	/* From event_list__choose_hardware_filters(): more bits of config. */
	u64 chosen_filter;
};

/* Starts zeroed; array__for_each() walks it. */
struct event_list {
	struct event_spec *at;
	size_t nr;
	size_t max;
	size_t last_option; /* where the events of the latest -e start */
	/* Why each unit got its hardware filter, or none. NULL if it has none to get. */
	char *filter_reasons[IBS_NR_UNITS];
};

/*
 * Each returns 0, -EINVAL or -EOPNOTSUPP. The first two take the argument of
 * one option, and know no CPU. A filter applies to all of the latest -e.
 */
int event_list__parse(struct event_list *list, const char *text,
		      struct error *error);
int event_list__filter(struct event_list *list, const char *text,
		       struct error *error);
/* Refuses what @cpu cannot do. It may be called again after the list has changed. */
int event_list__resolve(struct event_list *list, const struct ibs_cpu *cpu,
			bool privileged, struct error *error);

/* As if by -e. The pointer lasts until the list grows. */
struct event_spec *event_list__add(struct event_list *list,
				   const struct ibs_event *event);

bool event_list__has_ibs(const struct event_list *list);

/* For --explain: what runs in the hardware, in the module and in the tool. */
void event_list__explain(const struct event_list *list, bool module, FILE *out);
void event_list__exit(struct event_list *list);

/* By any spelling that -e takes; NULL if unknown or ambiguous. */
const struct ibs_event *event__find(const char *name);
/* The event that matches every sample of @unit. */
const struct ibs_event *event__all(enum ibs_unit unit);
/* "ibs_op:LOAD". The caller frees it. */
char *event__name(const struct ibs_event *event);

#endif
