// SPDX-License-Identifier: GPL-2.0
#include <linux/math64.h>
#include <linux/moduleparam.h>
#include <linux/sched/clock.h>

#include "pace.h"

/* Short enough to measure soon, long enough to be harmless. */
#define FIRST_PERIOD 65536

/* No CPU counts this fast. It keeps the arithmetic below within 64 bits. */
#define RATE_LIMIT (1ULL << 40)

static unsigned int max_rate = 25000;
module_param(max_rate, uint, 0644);
MODULE_PARM_DESC(max_rate, "Interrupts a second on each CPU (0: no limit)");

static unsigned int max_time_percent = 25;
module_param(max_time_percent, uint, 0644);
MODULE_PARM_DESC(max_time_percent,
		 "Share of each CPU's time in the handler (0: no limit)");

static void begin_window(struct ibs_pace *pace, u64 now)
{
	pace->interrupts = 0;
	pace->counted = 0;
	pace->busy = 0;
	pace->since = now;
	pace->deadline = jiffies + IBS_PACE_WINDOW_JIFFIES;
}

/* A window spans context switches, or short slices would never end one. */
void ibs_pace_start(struct ibs_pace *pace)
{
	u64 now = sched_clock(), pause = now - pace->stopped_at;

	if (pause < NSEC_PER_SEC) {
		pace->since += pause;
		return;
	}
	pace->rate = 0;
	pace->cost = 0;
	begin_window(pace, now);
}

void ibs_pace_stop(struct ibs_pace *pace)
{
	pace->stopped_at = sched_clock();
}

/*
 * Both figures rise at once, so that the budget holds. They fall by halves, so
 * that a nap does not set up a storm.
 */
void ibs_pace_end_window(struct ibs_pace *pace)
{
	u64 now = sched_clock();
	u64 rate = div64_u64(pace->counted * NSEC_PER_SEC,
			     max_t(u64, now - pace->since, 1));

	pace->rate = clamp_t(u64, rate, pace->rate / 2, RATE_LIMIT);
	pace->cost = max(div_u64(pace->busy, pace->interrupts), pace->cost / 2);
	begin_window(pace, now);
}

u64 ibs_pace_period(const struct ibs_pace *pace, u64 frequency)
{
	return pace->rate ? div64_u64(pace->rate, frequency) : FIRST_PERIOD;
}

/* The shortest period within the budget, which @nr_units share evenly. */
u64 ibs_pace_floor(const struct ibs_pace *pace, unsigned int nr_units)
{
	u64 per_second = READ_ONCE(max_rate) ?: U64_MAX;
	u64 ticks = (u64)READ_ONCE(max_time_percent) * tsc_khz * (1000 / 100);

	if (ticks && pace->cost)
		per_second = min(per_second, div64_u64(ticks, pace->cost) ?: 1);
	/* A little more, since the rate is that of the last window. */
	return div64_u64((pace->rate + pace->rate / 16) * nr_units, per_second);
}
