/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded choices, and the valid events that both stress programs start from. */
#ifndef STRESS_DICE_H
#define STRESS_DICE_H

#include <ibs/abi.h>
#include <ibs/types.h>

#include "module/probe.h"
#include "oracle.h"

static uint64_t dice_seed;

static inline uint64_t any_bits(void)
{
	return oracle_random(&dice_seed);
}

static inline unsigned int below(unsigned int limit)
{
	return (any_bits() >> 32) % limit;
}

static inline bool one_in(unsigned int odds)
{
	return !below(odds);
}

#define ONE_OF(...)                                         \
	({                                                  \
		const uint64_t choices[] = { __VA_ARGS__ }; \
		choices[below(ARRAY_SIZE(choices))];        \
	})

/* Counts and sums of both units that every generation has. */
static inline struct perf_event_attr any_event(void)
{
	static const unsigned int ids[] = { 0xf000, 0xf003, 0xf00e, 0xf100,
					    0xf104, 0xf201, 0xf219, 0xf246 };
	static struct perf_event_attr events[ARRAY_SIZE(ids)];
	unsigned int choice = below(ARRAY_SIZE(ids));

	if (!events[choice].size)
		events[choice] = probe__attr(ids[choice]);
	return events[choice];
}

#endif
