/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TOOLS_UTIL_CLOCK_H
#define TOOLS_UTIL_CLOCK_H

#include <time.h>

#include "util/number.h"

static inline uint64_t clock__now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

#endif
