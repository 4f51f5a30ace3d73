/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A unit has one mode at a time, so events whose modes differ take turns. Time
 * is cut into frames, and each mode in use gets a fixed share of every frame.
 * A sample weighs its period divided by that share, which keeps counts true.
 *
 * The position in the frame depends on the TSC alone, not on when events come
 * and go. So a task that runs for a microsecond meets each mode with the
 * probability of its share. Frames vary at random in length, so that they
 * cannot beat with the timer tick or a periodic workload.
 */
#ifndef IBS_TURNS_H
#define IBS_TURNS_H

#include <linux/prandom.h>

#include "client.h"
#include "rate-limit.h"

#define IBS_TURN_WEIGHT_SHIFT 16

/* The events of one unit of one CPU that have the same mode. */
struct ibs_mode_group {
	struct list_head clients;
	u64 clock; /* the sum of all periods, for events with longer ones */
	struct ibs_rate rate; /* outlives the clients, until the slot is reused */
	struct ibs_mode mode;
	unsigned int nr_clients;
	unsigned int nr_full_turns; /* clients without short_turns */
};

struct ibs_turns {
	/* Of the current turn. Times are in TSC ticks. */
	u32 weight; /* 1 / share, in fixed point; 0 if there is one mode only */
	u64 counts_from;
	u64 end;

	u64 frame_start;
	u64 step; /* the unit in which a frame is shared out */
	unsigned int nr_groups; /* with clients */
	struct ibs_mode_group groups[IBS_MODES_MAX];
};

void ibs_turns_init(struct ibs_turns *turns);
int ibs_turns_find_group(struct ibs_turns *turns, struct ibs_client *client);
void ibs_turns_add(struct ibs_turns *turns, struct ibs_client *client);
void ibs_turns_del(struct ibs_turns *turns, struct ibs_client *client);
struct ibs_mode_group *ibs_turns_pick(struct ibs_turns *turns, u64 now,
				      bool by_timer, struct rnd_state *random);

/*
 * What a sample of @period that was taken at @now weighs, in NMI context.
 *
 * The timer interrupt that ends a turn runs at no random time, and neither does
 * the wake-up from idle before it: a short turn would multiply their ops. So
 * samples weigh 0 in them, and in the first step of the next turn.
 */
static inline u64 ibs_turns_weigh(const struct ibs_turns *turns, u64 period,
				  u64 now)
{
	if (!turns->weight)
		return period;
	if (now < turns->counts_from ||
	    (now >= turns->end &&
	     (hardirq_count() > HARDIRQ_OFFSET || is_idle_task(current))))
		return 0;
	return mul_u64_u32_shr(period, turns->weight, IBS_TURN_WEIGHT_SHIFT);
}

#endif /* IBS_TURNS_H */
