/* SPDX-License-Identifier: GPL-2.0 */
/* For the reader's own files: all that describes the records. */
#ifndef TOOLS_PERFDATA_READER_HEADER_H
#define TOOLS_PERFDATA_READER_HEADER_H

#include "perfdata/reader/recording.h"

/* Leaves the input at the first record. Returns NULL, or why it cannot. */
const char *header__read(struct recording *recording);

/* Takes in one of the records that tools write. False if it is damaged. */
bool header__take_record(struct recording *recording,
			 const struct perf_event_header *record);

/* False if the feature is damaged. An unknown one is passed over. */
bool features__parse(struct recording *recording, uint64_t feature,
		     const void *bytes, size_t size);

/* Notes what an event's first registers say. True if the sample is of IBS. */
bool identify__sample(const struct recording *recording,
		      struct event_desc *desc,
		      const struct perf_event_header *record);

/* Whether only a sample of @desc, which is yet to come, can tell it is IBS. */
bool identify__awaits_sample(const struct recording *recording,
			     const struct event_desc *desc);

/* Settles which events are IBS, how they were set up, and on which CPU. */
void identify__recording(struct recording *recording,
			 const struct ibs_cpu *cpu);

#endif
