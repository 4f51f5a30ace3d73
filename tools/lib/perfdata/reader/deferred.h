/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The user halves of deferred call chains. One may come any time after its
 * samples, as it is taken when the task returns to user mode.
 */
#ifndef TOOLS_PERFDATA_READER_DEFERRED_H
#define TOOLS_PERFDATA_READER_DEFERRED_H

#include "perfdata/format.h"
#include "perfdata/sample.h"
#include "util/pool.h"

/* Starts zeroed. */
struct deferred_chains {
	bool is_expected, was_read_ahead;
	struct pairmap by_cookie;
	struct pool kept;
	struct pool joined; /* for the caller to empty */
};

bool attr__defers_callchains(const struct perf_event_attr *attr);

/* Keeps @record if it is such a half. @chains is a struct deferred_chains. */
void deferred_chains__take(const struct perf_event_header *record,
			   void *chains);
void deferred_chains__join(struct deferred_chains *chains,
			   struct sample *sample);
void deferred_chains__exit(struct deferred_chains *chains);

static inline bool sample__has_deferred_chain(const struct sample *sample)
{
	return sample->callchain_len >= 2 &&
	       sample->callchain[sample->callchain_len - 2] ==
		       PERF_USER_DEFERRED_MARK;
}

#endif
