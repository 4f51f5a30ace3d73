/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Measures how often a unit interrupts and what that costs, and derives the
 * periods that meet a frequency and the budget. Times are in TSC ticks: the
 * TSC is constant on all CPUs with IBS, and cheaper to read than sched_clock().
 */
#ifndef IBS_RATE_LIMIT_H
#define IBS_RATE_LIMIT_H

#include <linux/minmax.h>
#include <linux/types.h>

#include <asm/tsc.h>

/* A window of measurement ends after this many interrupts, or after 10 ms. */
#define IBS_RATE_WINDOW 32

/* The measurements of one mode of a unit. They stand still between its turns. */
struct ibs_rate {
	u32 interrupts_left; /* until the window ends */
	u64 deadline; /* of the window */
	u64 counted; /* the periods of the window's interrupts */
	u64 busy; /* time in the handler, in the window */
	u64 paused_at;
	u64 per_second; /* sum of periods; under a filter, of the ops that pass */
	u64 cost; /* of one interrupt */
	u32 burst_period; /* the least period, after a burst */
};

/*
 * A token bucket for one unit's interrupts, in whatever mode. The measured rate
 * lags by a window; the bucket notices a burst within about a millisecond.
 */
struct ibs_budget {
	u64 paid_until;
	u64 interval; /* what one interrupt adds to @paid_until */
	u64 burst; /* how far @paid_until may lie ahead */
};

static inline u64 ibs_us_to_tsc(unsigned int us)
{
	return (u64)us * tsc_khz / 1000;
}

void ibs_rate_resume(struct ibs_rate *rate, u64 now);
void ibs_rate_end_window(struct ibs_rate *rate, u64 now);
bool ibs_rate_is_limited(void);
u64 ibs_budget_update(struct ibs_budget *budget, const struct ibs_rate *rate,
		      unsigned int nr_units);

static inline void ibs_rate_pause(struct ibs_rate *rate)
{
	rate->paused_at = rdtsc();
}

static inline bool ibs_rate_window_expired(const struct ibs_rate *rate, u64 now)
{
	return now > rate->deadline;
}

/* Accounts for one interrupt. Returns true if the periods need choosing anew. */
static __always_inline bool ibs_rate_account(struct ibs_rate *rate,
					     struct ibs_budget *budget,
					     u64 entered, u32 period)
{
	u64 now = rdtsc();
	bool burst = false;

	rate->busy += now - entered;
	rate->counted += period;

	budget->paid_until = max(budget->paid_until, now) + budget->interval;
	if (unlikely(budget->paid_until - now > budget->burst)) {
		budget->paid_until = now + budget->burst;
		rate->burst_period = 2 * period;
		burst = true;
	}

	if (likely(--rate->interrupts_left &&
		   !ibs_rate_window_expired(rate, now)))
		return burst;
	if (burst)
		rate->burst_period *= 2; /* the window's end halves it */
	ibs_rate_end_window(rate, now);
	return true;
}

#endif /* IBS_RATE_LIMIT_H */
