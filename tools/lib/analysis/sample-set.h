/* SPDX-License-Identifier: GPL-2.0 */
/* For query-set.c and query.c. All filters belong to the query_set. */
#ifndef TOOLS_ANALYSIS_SAMPLE_SET_H
#define TOOLS_ANALYSIS_SAMPLE_SET_H

#include "analysis/query-set.h"

/* Returns what ibs_filter_compile() does. */
int sample_set__init(struct sample_set *set, struct query_set *queries,
		     enum ibs_unit unit, u64 config, u64 config1, u64 config2);
int sample_set__add_text(struct sample_set *set, struct query_set *queries,
			 const char *text, struct error *error);
bool sample_set__is_decided_by_pattern(const struct sample_set *set);

/* Whether the samples of @desc carry the fields to test it. */
bool sample_set__is_testable(const struct sample_set *set,
			     const struct event_desc *desc);

/*
 * The --filter of @set, if it tests only tasks, CPUs, times and addresses;
 * else NULL.
 */
const struct sample_set *sample_set__scope(const struct sample_set *set,
					   struct query_set *queries);

/* An event as it was recorded. False if its words or filter make no sense. */
bool recorded_event__init(struct recorded_event *event,
			  struct query_set *queries,
			  const struct event_desc *desc);

/* Finds the recorded event for a query whose sample set is complete. */
void query__resolve(struct query *query, struct query_set *queries);

static inline unsigned int modes_without(bool user, bool kernel)
{
	return (user ? 0 : MODE_USER) | (kernel ? 0 : MODE_KERNEL);
}

#endif
