// SPDX-License-Identifier: GPL-2.0
/*
 * The in-tree driver runs one event a unit. Under a hardware filter we switch
 * between the filtered and the unfiltered source ourselves, as the module would.
 * The unfiltered one gets 1/IBS_SHORT_TURN_WEIGHT of the time as measured, so
 * that the fixed weights of the samples are true however late we wake up.
 */
#include <sys/ioctl.h>
#include <sys/param.h>

#include "evlist/source.h"
#include "util/clock.h"

/* Filtered turns last a random time of 1 to 3 times this... */
#define SHORTEST_TURN_NS (30 * NS_PER_MS)
/* ...or longer, so that switching all CPUs takes under 1% of the time. */
#define TURN_PER_SWITCH 100

#define FILTERED_PER_UNFILTERED (IBS_SHORT_TURN_WEIGHT - 1)

static bool is_filtered(const struct source *source)
{
	return source->turn == TURN_FILTERED;
}

static bool takes_turns(const struct source *source)
{
	return source->turn != TURN_NONE;
}

void in_tree__pair_sources(struct source *filtered, struct source *unfiltered)
{
	filtered->turn = TURN_FILTERED;
	filtered->weight =
		(double)IBS_SHORT_TURN_WEIGHT / FILTERED_PER_UNFILTERED;
	unfiltered->turn = TURN_UNFILTERED;
	unfiltered->weight = IBS_SHORT_TURN_WEIGHT;
}

/*
 * The driver restarts an event with the rest of its period in MaxCnt, which the
 * hardware reuses after each rejection. Setting the period drops that rest.
 */
static void start_on_cpu(const struct source *source, size_t cpu)
{
	if (is_filtered(source))
		ioctl(source->fds[cpu], PERF_EVENT_IOC_PERIOD,
		      &source->attr.sample_period);
	ioctl(source->fds[cpu], PERF_EVENT_IOC_ENABLE, 0);
}

/* CPU by CPU, so that a turn is equally long on all of them. */
static void switch_sources(const struct evlist *evlist, bool filtered)
{
	for (size_t cpu = 0; cpu < evlist->cpus.nr; cpu++) {
		evlist__for_each_source(source, evlist)
			if (takes_turns(source) &&
			    is_filtered(source) != filtered)
				ioctl(source->fds[cpu], PERF_EVENT_IOC_DISABLE,
				      0);
		evlist__for_each_source(source, evlist)
			if (takes_turns(source) &&
			    is_filtered(source) == filtered)
				start_on_cpu(source, cpu);
	}
}

static u64 random_turn(const struct in_tree_turns *turns)
{
	u64 shortest =
		MAX(SHORTEST_TURN_NS, TURN_PER_SWITCH * turns->switch_ns);

	return shortest + (u64)(2 * drand48() * (double)shortest);
}

/*
 * An unfiltered turn comes when half of its length is owed, and lasts until half
 * is paid in advance. So a run that ends at any time is, on average, even.
 */
static void plan_next_switch(struct in_tree_turns *turns, u64 now)
{
	double swing = (double)random_turn(turns) / 2;
	double ns = turns->filtered ?
			    swing - turns->owed_ns :
			    (swing + turns->owed_ns) / FILTERED_PER_UNFILTERED;

	turns->since_ns = now;
	turns->due_ns = now + (u64)MAX(ns, 0);
}

void in_tree__start_turns(struct evlist *evlist)
{
	struct in_tree_turns *turns = &evlist->turns;
	u64 now = clock__now_ns();
	bool any = false;

	evlist__for_each_source(source, evlist)
		any |= takes_turns(source);
	if (!any)
		return;

	srand48((long)now);
	turns->filtered = drand48() * IBS_SHORT_TURN_WEIGHT >= 1;
	turns->owed_ns = (drand48() - 0.5) * (double)random_turn(turns);
	switch_sources(evlist, turns->filtered);
	plan_next_switch(turns, now);
}

void evlist__take_turns(struct evlist *evlist)
{
	struct in_tree_turns *turns = &evlist->turns;
	u64 now = clock__now_ns();
	double elapsed = (double)(now - turns->since_ns);

	if (!turns->due_ns || now < turns->due_ns)
		return;

	turns->owed_ns += turns->filtered ? elapsed :
					    -elapsed * FILTERED_PER_UNFILTERED;
	turns->filtered = !turns->filtered;
	switch_sources(evlist, turns->filtered);
	turns->switch_ns =
		MIN(clock__now_ns() - now, turns->switch_ns * 2 ?: UINT64_MAX);
	plan_next_switch(turns, now);
}

void in_tree__end_turns(struct evlist *evlist, enum ibs_unit unit)
{
	evlist__for_each_source(source, evlist) {
		if (!takes_turns(source) || source->evsel->spec->unit != unit)
			continue;

		/* The samples that wait in the rings still have the old weight. */
		source__switch(source, PERF_EVENT_IOC_DISABLE);
		evlist__drain(evlist);
		source->weight = 1;
		source->turn = TURN_NONE;
		if (evlist->is_enabled)
			source__switch(source, PERF_EVENT_IOC_ENABLE);
	}
}
