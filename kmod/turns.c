// SPDX-License-Identifier: GPL-2.0
#include <linux/random.h>

#include "turns.h"

/* Long enough that even a slow switch of mode fits into one step. */
#define MIN_FRAME_US 16000
#define MAX_FRAME_US 48000

#define FRAME_STEPS 128

/* A turn's first step counts for nothing; see ibs_turns_weigh(). */
#define GUARD_STEPS 1
#define SHORT_TURN_STEPS (FRAME_STEPS / IBS_SHORT_TURN_WEIGHT + GUARD_STEPS)

static_assert(IBS_MODES_MAX * SHORT_TURN_STEPS < FRAME_STEPS);

#define for_each_group(group, turns)                                           \
	for (group = (turns)->groups; group < (turns)->groups + IBS_MODES_MAX; \
	     group++)

void ibs_turns_init(struct ibs_turns *turns)
{
	struct ibs_mode_group *group;

	for_each_group(group, turns) {
		INIT_LIST_HEAD(&group->clients);
		group->clock = get_random_u64();
	}
}

/*
 * Sets client->group to the slot that has the client's mode, or else to the
 * free slot that has been unused the longest.
 */
int ibs_turns_find_group(struct ibs_turns *turns, struct ibs_client *client)
{
	struct ibs_mode_group *group, *oldest = NULL;

	for_each_group(group, turns) {
		if (ibs_mode_equal(group->mode, client->mode)) {
			client->group = group;
			return 0;
		}
		if (!group->nr_clients &&
		    (!oldest || group->rate.paused_at < oldest->rate.paused_at))
			oldest = group;
	}
	client->group = oldest;
	return oldest ? 0 : -EBUSY;
}

void ibs_turns_add(struct ibs_turns *turns, struct ibs_client *client)
{
	struct ibs_mode_group *group = client->group;

	if (!ibs_mode_equal(group->mode, client->mode)) {
		group->mode = client->mode;
		group->rate = (struct ibs_rate){};
	}
	list_add_tail(&client->node, &group->clients);
	group->nr_full_turns += !client->short_turns;
	turns->nr_groups += !group->nr_clients++;
}

void ibs_turns_del(struct ibs_turns *turns, struct ibs_client *client)
{
	struct ibs_mode_group *group = client->group;

	list_del(&client->node);
	group->nr_full_turns -= !client->short_turns;
	turns->nr_groups -= !--group->nr_clients;
}

/* If no frame has just ended, the new one starts at a random point of itself. */
static void advance_frame(struct ibs_turns *turns, u64 now,
			  struct rnd_state *random)
{
	u64 length = turns->step * FRAME_STEPS;
	u64 overdue = now - turns->frame_start - length;
	u32 us;

	if (now - turns->frame_start < length)
		return;

	us = MIN_FRAME_US +
	     prandom_u32_state(random) % (MAX_FRAME_US - MIN_FRAME_US);
	turns->step = ibs_us_to_tsc(us) / FRAME_STEPS ?: 1;
	if (overdue >= ibs_us_to_tsc(MIN_FRAME_US) / 2)
		overdue = mul_u64_u32_shr(turns->step * FRAME_STEPS,
					  prandom_u32_state(random), 32);
	turns->frame_start = now - overdue;
}

/* Steps of a frame from @first to before @end are @group's turn. */
struct turn {
	struct ibs_mode_group *group;
	unsigned int first;
	unsigned int end;
};

/* The modes that want full turns share evenly what the short turns leave. */
static struct turn turn_at(struct ibs_turns *turns, unsigned int step)
{
	unsigned int nr_full = 0, full_steps = FRAME_STEPS;
	struct ibs_mode_group *group;
	struct turn turn = {};
	bool all_short;

	for_each_group(group, turns)
		nr_full += !!group->nr_full_turns;
	all_short = !nr_full;
	if (all_short)
		nr_full = turns->nr_groups;
	full_steps -= (turns->nr_groups - nr_full) * SHORT_TURN_STEPS;

	for_each_group(group, turns) {
		unsigned int steps = SHORT_TURN_STEPS;

		if (!group->nr_clients)
			continue;
		if (group->nr_full_turns || all_short) {
			steps = full_steps / nr_full--;
			full_steps -= steps;
		}
		turn = (struct turn){ group, turn.end, turn.end + steps };
		if (step < turn.end)
			break;
	}
	return turn;
}

/*
 * Returns the group whose turn it is, and describes that turn in @turns, which
 * must have a client. @by_timer says that the last turn's timer has expired.
 */
struct ibs_mode_group *ibs_turns_pick(struct ibs_turns *turns, u64 now,
				      bool by_timer, struct rnd_state *random)
{
	u64 guard, end;
	struct turn turn;

	/* The timer's clock may run a little faster than the TSC. */
	if (by_timer && turns->end - now < turns->step)
		now = turns->end;
	advance_frame(turns, now, random);
	turn = turn_at(turns, div64_u64(now - turns->frame_start, turns->step));

	guard = GUARD_STEPS * turns->step;
	end = turns->frame_start + turn.end * turns->step;
	/* A late timer delays both ends of a turn alike. */
	if (by_timer && end != turns->end)
		turns->counts_from = now + guard;
	else
		turns->counts_from =
			turns->frame_start + turn.first * turns->step + guard;
	turns->end = end;

	turns->weight = 0;
	if (turns->nr_groups > 1)
		turns->weight = (FRAME_STEPS << IBS_TURN_WEIGHT_SHIFT) /
				(turn.end - turn.first - GUARD_STEPS);
	return turn.group;
}
