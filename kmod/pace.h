/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How fast a unit counts and what its interrupts cost, and from those the
 * periods that meet a frequency and the budget.
 */
#ifndef IBS_PACE_H
#define IBS_PACE_H

#include <linux/jiffies.h>
#include <linux/types.h>

/* A window of measurement ends after so many interrupts, or so much time. */
#define IBS_PACE_WINDOW 32
#define IBS_PACE_WINDOW_JIFFIES (HZ / 100 + 1)

struct ibs_pace {
	u32 interrupts; /* in this window */
	unsigned long deadline; /* of this window */
	u64 counted; /* in this window */
	u64 output_time; /* in this window */
	u64 since; /* its start, moved on by the time that the unit stood still */
	u64 stopped_at;
	u64 rate; /* counts a second; 0 if not known */
	u64 filter_cost; /* nanoseconds an interrupt */
	u64 output_cost; /* likewise */
};

void ibs_pace_start(struct ibs_pace *pace);
void ibs_pace_stop(struct ibs_pace *pace);
void ibs_pace_end_window(struct ibs_pace *pace, u64 entered);
u64 ibs_pace_period(const struct ibs_pace *pace, u64 frequency);
u64 ibs_pace_floor(const struct ibs_pace *pace, unsigned int nr_units);

/*
 * Counts an interrupt, and says whether it ends the window. Only that one's
 * filtering is timed: reading the clock costs about as much as a rejection.
 */
static inline bool ibs_pace_interrupt(struct ibs_pace *pace, u32 period)
{
	pace->counted += period;
	return ++pace->interrupts >= IBS_PACE_WINDOW ||
	       time_after(jiffies, pace->deadline);
}

#endif /* IBS_PACE_H */
