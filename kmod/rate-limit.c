// SPDX-License-Identifier: GPL-2.0
#include <linux/math64.h>
#include <linux/moduleparam.h>
#include <linux/time64.h>

#include "rate-limit.h"

#define WINDOW_US 10000

/* No CPU counts this fast. The limit keeps the arithmetic within 64 bits. */
#define MAX_COUNTS_PER_SECOND (1ULL << 40)

/*
 * Periods aim at 12/16 of the budget, and the bucket refills at 13/16. With
 * the burst, and the few interrupts that it takes to lengthen the period, any
 * 10 ms stay within the whole budget.
 */
#define TARGET_SIXTEENTHS 12
#define REFILL_SIXTEENTHS 13
#define BURST_US 1200
#define MIN_BURST_INTERRUPTS 4

static unsigned int max_rate = 25000;
module_param(max_rate, uint, 0644);
MODULE_PARM_DESC(max_rate, "Interrupts a second on each CPU (0: no limit)");

static unsigned int max_time_percent = 25;
module_param(max_time_percent, uint, 0644);
MODULE_PARM_DESC(max_time_percent,
		 "Share of each CPU's time in the handler (0: no limit)");

static void begin_window(struct ibs_rate *rate, u64 now)
{
	rate->interrupts_left = IBS_RATE_WINDOW;
	rate->counted = 0;
	rate->busy = 0;
	rate->deadline = now + ibs_us_to_tsc(WINDOW_US);
}

/*
 * A window spans pauses, or a task that runs briefly would never end one.
 * Figures older than a second are dropped.
 */
void ibs_rate_resume(struct ibs_rate *rate, u64 now)
{
	u64 pause = now - rate->paused_at;

	if (rate->interrupts_left && pause < ibs_us_to_tsc(USEC_PER_SEC)) {
		rate->deadline += pause;
		return;
	}
	*rate = (struct ibs_rate){};
	begin_window(rate, now);
}

/*
 * The measured figures at most halve in one window. Otherwise an idle spell
 * would shorten the period, and the next busy one flood the CPU with NMIs.
 */
void ibs_rate_end_window(struct ibs_rate *rate, u64 now)
{
	u64 elapsed = now - rate->deadline + ibs_us_to_tsc(WINDOW_US);
	u32 interrupts = IBS_RATE_WINDOW - rate->interrupts_left;
	u64 per_ms = div64_u64(rate->counted * tsc_khz, elapsed ?: 1);

	rate->per_second = clamp_t(u64, per_ms * MSEC_PER_SEC,
				   rate->per_second / 2, MAX_COUNTS_PER_SECOND);
	rate->cost = max(div_u64(rate->busy, interrupts ?: 1), rate->cost / 2);
	rate->burst_period /= 2;
	begin_window(rate, now);
}

bool ibs_rate_is_limited(void)
{
	return READ_ONCE(max_rate);
}

/* The mean time between interrupts at which both limits are just met. */
static u64 least_interval(const struct ibs_rate *rate)
{
	unsigned int percent = READ_ONCE(max_time_percent);
	unsigned int interrupts = READ_ONCE(max_rate);
	u64 interval = 0;

	if (interrupts)
		interval = div_u64(ibs_us_to_tsc(USEC_PER_SEC), interrupts);
	if (percent)
		interval = max(interval, div_u64(rate->cost * 100, percent));
	return interval;
}

/*
 * Gives @budget an even share among @nr_units of the module's limits. Returns
 * the shortest period that keeps a mode with @rate within that share.
 */
u64 ibs_budget_update(struct ibs_budget *budget, const struct ibs_rate *rate,
		      unsigned int nr_units)
{
	u64 interval = least_interval(rate) * nr_units;
	u64 period = mul_u64_u64_div_u64(rate->per_second,
					 interval * 16 / TARGET_SIXTEENTHS,
					 ibs_us_to_tsc(USEC_PER_SEC) ?: 1);

	budget->interval = interval * 16 / REFILL_SIXTEENTHS;
	budget->burst = max(ibs_us_to_tsc(BURST_US),
			    MIN_BURST_INTERRUPTS * budget->interval);
	return max_t(u64, period, rate->burst_period);
}
