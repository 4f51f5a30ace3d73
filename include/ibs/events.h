/* SPDX-License-Identifier: GPL-2.0 */
/* The pseudo-events: names for constant filter words, the same on every CPU. */
#ifndef IBS_EVENTS_H
#define IBS_EVENTS_H

#include <ibs/cpu.h>

/* No event takes more, so that two terms are left for the user. */
#define IBS_EVENT_TERMS 2

struct ibs_event {
	u16 id;
	u8 sum; /* the fact that a latency event adds up, else 0 */
	enum ibs_unit unit;
	/* Beyond the facts in its words; see ibs_event_lacks(). */
	enum ibs_feature needs;
	u32 terms[IBS_EVENT_TERMS];
	const char *name; /* without the unit's prefix */
	const char *topic;
	const char *description;
	const char *derivation; /* in the hardware's field names */
};

/* In order of id. The table ends with a NULL name. */
extern const struct ibs_event ibs_events[];

#define ibs_for_each_event(event) \
	for ((event) = ibs_events; (event)->name; (event)++)

const struct ibs_event *ibs_event_by_id(unsigned int id);

#define IBS_ALIAS_MAX 48

/* The event's name in sysfs, for stock perf. */
void ibs_event_alias(const struct ibs_event *event, char alias[IBS_ALIAS_MAX]);

static inline u64 ibs_event_config(const struct ibs_event *event)
{
	return IBS_CONFIG(SUM, event->sum);
}

/* An event's config2 is always 0. */
static inline u64 ibs_event_config1(const struct ibs_event *event)
{
	return (u64)event->terms[1] << 32 | event->terms[0];
}

#endif /* IBS_EVENTS_H */
