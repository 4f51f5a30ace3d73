/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fewest side-band records that describe the tasks which are alive, so that
 * a stream can be joined late. They are ibsrec's: each ends in a sample_tail.
 */
#ifndef TOOLS_PROCESS_SIDE_BAND_H
#define TOOLS_PROCESS_SIDE_BAND_H

#include "perfdata/format.h"
#include "util/pool.h"

/* Starts zeroed. */
struct side_band {
	struct pairmap processes; /* by pid */
	struct pairmap threads; /* their PERF_RECORD_COMM, by pid and tid */
	/* cgroups and ksymbols, by type and number or address */
	struct pairmap others;
	size_t nr_cgroups; /* ever */
};

typedef void (*receive_fn)(void *receiver, const void *bytes, size_t size);

/* Takes in the kernel's records but samples, in order of time. It copies what it keeps. */
void side_band__update(struct side_band *side_band,
		       const struct perf_event_header *record);
/* Gives @receive one record at a time, each with the time 0. */
void side_band__replay(const struct side_band *side_band, receive_fn receive,
		       void *receiver);
void side_band__exit(struct side_band *side_band);

#endif
