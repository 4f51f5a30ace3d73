// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "perfdata/reader/deferred.h"

bool attr__defers_callchains(const struct perf_event_attr *attr)
{
	uint64_t flags;

	memcpy(&flags,
	       (const char *)attr +
		       offsetof(struct perf_event_attr, read_format) +
		       sizeof(attr->read_format),
	       sizeof(flags));
	return flags >> PERF_ATTR_DEFER_CALLCHAIN_BIT & 1;
}

void deferred_chains__take(const struct perf_event_header *record,
			   void *context)
{
	const struct perf_record_deferred_callchain *chain =
		(const void *)record;
	struct deferred_chains *chains = context;
	size_t size;

	if (record->type != PERF_DEFERRED_CALLCHAIN_RECORD ||
	    record->size < sizeof(*chain) ||
	    chain->nr > (record->size - sizeof(*chain)) / sizeof(*chain->ips) ||
	    pairmap__get(&chains->by_cookie, chain->cookie, 0))
		return;
	size = sizeof(*chain) + chain->nr * sizeof(*chain->ips);
	pairmap__set(&chains->by_cookie, chain->cookie, 0,
		     memcpy(pool__alloc(&chains->kept, size), chain, size));
}

/* Without its other half, the chain ends with the kernel's frames. */
void deferred_chains__join(struct deferred_chains *chains,
			   struct sample *sample)
{
	size_t nr = sample->callchain_len - 2;
	const struct perf_record_deferred_callchain *user =
		pairmap__get(&chains->by_cookie, sample->callchain[nr + 1], 0);
	uint64_t *whole;

	sample->callchain_len = nr;
	if (!user)
		return;
	whole = pool__alloc(&chains->joined,
			    (nr + 1 + user->nr) * sizeof(*whole));
	memcpy(whole, sample->callchain, nr * sizeof(*whole));
	whole[nr] = PERF_CONTEXT_USER;
	memcpy(whole + nr + 1, user->ips, user->nr * sizeof(*whole));
	sample->callchain = whole;
	sample->callchain_len += 1 + user->nr;
}

void deferred_chains__exit(struct deferred_chains *chains)
{
	pairmap__exit(&chains->by_cookie);
	pool__exit(&chains->kept);
	pool__exit(&chains->joined);
}
