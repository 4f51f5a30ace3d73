/* SPDX-License-Identifier: GPL-2.0 */
/* The records that the kernel would have sent, had we been there earlier. */
#ifndef TOOLS_RECORDER_SYNTH_H
#define TOOLS_RECORDER_SYNTH_H

#include "evlist/evlist.h"

#define KERNEL_NOTES "/sys/kernel/notes"

/* Each gives records to the sink of @evlist, as from its tracker at time 0. */

/* The mappings of the kernel and its modules. Fails if addresses are hidden. */
int synth__kernel(const struct evlist *evlist);

/* The names and mappings of the target's tasks. */
void synth__tasks(const struct evlist *evlist);

void synth__cgroups(const struct evlist *evlist);

#endif
