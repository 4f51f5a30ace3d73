/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How fast a unit counts and what its interrupts cost, and from those the
 * periods that meet a frequency and the budget.
 */
#ifndef IBS_PACE_H
#define IBS_PACE_H

#include <linux/jiffies.h>
#include <linux/types.h>

#include <asm/tsc.h>

/* A window of measurement ends after so many interrupts, or so much time. */
#define IBS_PACE_WINDOW 32
#define IBS_PACE_WINDOW_JIFFIES (HZ / 100 + 1)

struct ibs_pace {
	u32 interrupts; /* in this window */
	unsigned long deadline; /* of this window */
	u64 counted; /* in this window */
	u64 busy; /* in this window, in TSC ticks */
	u64 since; /* its start, moved on by the time that the unit stood still */
	u64 stopped_at;
	u64 rate; /* counts a second; 0 if not known */
	u64 cost; /* TSC ticks an interrupt */
};

void ibs_pace_start(struct ibs_pace *pace);
void ibs_pace_stop(struct ibs_pace *pace);
void ibs_pace_end_window(struct ibs_pace *pace);
u64 ibs_pace_period(const struct ibs_pace *pace, u64 frequency);
u64 ibs_pace_floor(const struct ibs_pace *pace, unsigned int nr_units);

/*
 * Every interrupt is timed, since any one may write a lot. That is by the TSC,
 * which is constant on all these CPUs: sched_clock() costs half a rejection.
 */
static inline u64 ibs_pace_enter(void)
{
	return rdtsc();
}

/* Returns true if there are new figures. */
static inline bool ibs_pace_leave(struct ibs_pace *pace, u64 entered,
				  u32 period)
{
	pace->busy += rdtsc() - entered;
	pace->counted += period;
	if (++pace->interrupts < IBS_PACE_WINDOW &&
	    !time_after(jiffies, pace->deadline))
		return false;

	ibs_pace_end_window(pace);
	return true;
}

#endif /* IBS_PACE_H */
