/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of kernel memory. */
#ifndef TOOLS_MEMORY_KERNEL_H
#define TOOLS_MEMORY_KERNEL_H

#include "perfdata/reader/recording.h"

/* A static name for @address, which @sample touched. @physical is 0 if not known. */
const char *kernel_memory__name(const struct recording *recording,
				const struct event_desc *desc,
				const struct sample *sample, uint64_t address,
				uint64_t physical);

#endif
