/* SPDX-License-Identifier: GPL-2.0 */
/* A process's mappings, from /proc/PID/smaps and /proc/PID/numa_maps. */
#ifndef TOOLS_RECORDER_SMAPS_H
#define TOOLS_RECORDER_SMAPS_H

#include <stdio.h>

#include "perfdata/metadata.h"

struct smaps {
	struct meta_mapping *at; /* in order of address */
	size_t nr, max;
};

/* Fills the zeroed @smaps with the mappings that are named or not tiny. @numa_maps may be NULL. */
void smaps__read(struct smaps *smaps, FILE *file, FILE *numa_maps);
void smaps__exit(struct smaps *smaps);

#endif
