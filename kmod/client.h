/* SPDX-License-Identifier: GPL-2.0 */
/* The module's private data of one perf_event. */
#ifndef IBS_CLIENT_H
#define IBS_CLIENT_H

#include <linux/perf_event.h>

#include <ibs/filter.h>

#include "hw.h"

/* Bits of exclude_mask: reasons to drop a sample that passed the filter. */
#define IBS_EXCLUDE_KERNEL BIT(0)
#define IBS_EXCLUDE_USER BIT(1)
#define IBS_EXCLUDE_GUEST BIT(2)
#define IBS_EXCLUDE_IDLE BIT(3)
#define IBS_EXCLUDE_BOGUS BIT(4)
#define IBS_EXCLUDE_SELF BIT(5)

struct ibs_mode_group;

struct ibs_client {
	struct list_head node; /* in @group, between add and del */
	u64 period; /* the attr's, or more if the budget requires it */
	struct ibs_filter filter;
	struct perf_event *event;
	struct ibs_mode_group *group;
	pid_t opener; /* its process id, in the initial namespace */
	u8 tally;
	u8 exclude_mask;
	bool privileged;
	bool writes_samples;
	bool stopped;
	bool short_turns;
	bool was_added;
	bool pinned; /* its leader was, at the last add */
	struct ibs_mode mode;
	struct ibs_interval saved_interval; /* unfinished at the last stop */

	/* Valid within one NMI. */
	struct ibs_client *next_writer;
	u64 added;
};

static inline struct ibs_client *ibs_client(const struct perf_event *event)
{
	return event->pmu_private;
}

/*
 * The shortest period that an open accepts. Under a filter on cache misses or
 * latency few tagged ops interrupt, so anyone may ask for the short ones.
 */
static inline u64 ibs_client_min_period(const struct ibs_client *client)
{
	return client->privileged || client->mode.filters_by_miss ?
		       IBS_PERIOD_MIN :
		       IBS_PERIOD_MIN_UNPRIVILEGED;
}

#endif /* IBS_CLIENT_H */
