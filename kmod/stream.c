// SPDX-License-Identifier: GPL-2.0
/*
 * One unit of one CPU, the events that look at its samples, and the NMI.
 *
 * There are no locks. Only its own CPU touches a stream, either with interrupts
 * off or in the NMI, so the one race is an NMI that lands in the middle of a
 * change. @state tells that NMI whether it may touch the hardware, and
 * @discard whether it may touch the events. Compiler barriers order them.
 */
#include <linux/prandom.h>
#include <linux/random.h>
#include <linux/sched/clock.h>

#include <asm/nmi.h>

#include "compat.h"
#include "ibs_pseudo.h"

/* An interval this many times too long is not waited for. */
#define STALE_FACTOR 16

/* How long after a stop an NMI without a sample may still be ours. */
#define LATE_NMI_JIFFIES HZ

enum stream_state { STREAM_STOPPED, STREAM_RUNNING, STREAM_STOPPING };

struct ibs_stream {
	enum stream_state state;
	bool changing; /* from an add or del until the commit */
	bool discard; /* the next sample may be from before the change */
	bool retune; /* some event's period has changed */
	bool late_nmi;
	unsigned long late_until;

	struct ibs_hw hw;
	u32 armed; /* what the sample under way will stand for */
	u32 next_period;
	u64 clock; /* the sum of all periods, for handing out shares */
	struct ibs_pace pace;
	struct rnd_state random; /* takes no lock, unlike get_random_u32() */

	struct list_head clients;
	unsigned int nr_clients;
	unsigned int nr_unprivileged;
	struct ibs_client *starter; /* keeps the rest of the interval */
};

static DEFINE_PER_CPU(struct ibs_stream[IBS_NR_UNITS], streams);

static struct ibs_stream *this_stream(enum ibs_unit unit)
{
	return this_cpu_ptr(&streams[unit]);
}

static void set_state(struct ibs_stream *stream, enum stream_state state)
{
	barrier();
	WRITE_ONCE(stream->state, state);
	barrier();
}

static void expect_late_nmi(struct ibs_stream *stream)
{
	WRITE_ONCE(stream->late_until, jiffies + LATE_NMI_JIFFIES);
	WRITE_ONCE(stream->late_nmi, true);
}

/*
 * The core steers hw.sample_period by our filtered count, which would drive a
 * rare event to the shortest period. Go by the attr.
 */
static u64 wanted_period(const struct ibs_stream *stream,
			 const struct ibs_client *client)
{
	const struct perf_event_attr *attr = &client->event->attr;
	u64 period = READ_ONCE(attr->sample_period);

	if (!period)
		return IBS_PERIOD_DEFAULT;
	if (attr->freq)
		period = ibs_pace_period(&stream->pace, period);
	return max(period, ibs_client_min_period(client));
}

static void choose_period(struct ibs_stream *stream)
{
	unsigned int nr_units = !!this_stream(IBS_UNIT_FETCH)->nr_clients +
				!!this_stream(IBS_UNIT_OP)->nr_clients;
	u64 floor = ibs_pace_floor(&stream->pace, nr_units);
	struct ibs_client *client;
	u64 shortest = U64_MAX;

	WRITE_ONCE(stream->retune, false);
	list_for_each_entry(client, &stream->clients, node) {
		client->period = wanted_period(stream, client);
		shortest = min(shortest, client->period);
	}
	stream->next_period = ibs_hw_period(&stream->hw, max(shortest, floor));
}

static bool is_stale(const struct ibs_stream *stream, u32 period)
{
	return period / STALE_FACTOR > stream->next_period;
}

/*
 * Go on where the first event left off, or a task that runs in slices shorter
 * than the period is never sampled. With nothing to go on from, start at a
 * random point, which gives a short-lived task its fair chance.
 */
static void start_unit(struct ibs_stream *stream)
{
	struct ibs_interval first;

	stream->starter =
		list_first_entry(&stream->clients, struct ibs_client, node);
	first = stream->starter->rest;
	stream->starter->rest.left = 0;
	if (!first.left || is_stale(stream, first.period)) {
		first.period = stream->next_period;
		first.left = prandom_u32_state(&stream->random) % first.period;
	}

	stream->armed = first.period;
	ibs_pace_start(&stream->pace);
	ibs_hw_prepare(&stream->hw);
	set_state(stream, STREAM_RUNNING);
	ibs_hw_arm(&stream->hw, ibs_hw_period(&stream->hw, first.left), 0);
}

static u64 stop_unit(struct ibs_stream *stream)
{
	u64 ctl;

	set_state(stream, STREAM_STOPPING);
	ctl = ibs_hw_stop(&stream->hw);
	expect_late_nmi(stream);
	set_state(stream, STREAM_STOPPED);
	ibs_pace_stop(&stream->pace);
	return ctl;
}

static void begin_change(struct ibs_stream *stream)
{
	WRITE_ONCE(stream->changing, true);
	WRITE_ONCE(stream->discard, true);
	barrier();
}

static int make_room(struct ibs_stream *stream, const struct ibs_client *client)
{
	if (!stream->nr_clients) {
		stream->hw.mode = client->mode;
		return ibs_intree_claim(stream->hw.unit);
	}

	if (client->mode.ctl != stream->hw.mode.ctl ||
	    client->mode.ctl2 != stream->hw.mode.ctl2)
		return -EBUSY;
	if (stream->nr_clients == IBS_EVENTS_MAX ||
	    (!client->privileged &&
	     stream->nr_unprivileged == IBS_EVENTS_MAX_UNPRIVILEGED))
		return -ENOSPC;
	return 0;
}

int ibs_stream_add(enum ibs_unit unit, struct ibs_client *client)
{
	struct ibs_stream *stream = this_stream(unit);
	int err = make_room(stream, client);

	if (err)
		return err;

	begin_change(stream);
	list_add_tail(&client->node, &stream->clients);
	stream->nr_clients++;
	stream->nr_unprivileged += !client->privileged;
	return 0;
}

void ibs_stream_del(enum ibs_unit unit, struct ibs_client *client)
{
	struct ibs_stream *stream = this_stream(unit);
	bool last = stream->nr_clients == 1;
	u64 ctl = 0;

	begin_change(stream);
	list_del(&client->node);
	stream->nr_clients--;
	stream->nr_unprivileged -= !client->privileged;

	if (stream->state == STREAM_RUNNING) {
		if (last)
			ctl = stop_unit(stream);
		else if (client == stream->starter)
			ctl = ibs_hw_read_ctl(&stream->hw);
	}
	if (client == stream->starter) {
		client->rest.left = ibs_hw_left(&stream->hw, ctl);
		client->rest.period = stream->armed;
		stream->starter = NULL;
	}
	if (last)
		ibs_intree_release(unit);
}

/* Ends a batch of adds and dels, so that a group starts on the same sample. */
void ibs_stream_commit(enum ibs_unit unit)
{
	struct ibs_stream *stream = this_stream(unit);
	bool started = false;

	if (!stream->changing)
		return;

	if (stream->nr_clients) {
		choose_period(stream);
		if (stream->state == STREAM_RUNNING &&
		    is_stale(stream, stream->armed))
			stop_unit(stream);
		started = stream->state == STREAM_STOPPED;
	}
	barrier();
	WRITE_ONCE(stream->changing, false);
	barrier();

	/* A sample that is waiting was tagged before the new events came. */
	if (stream->state == STREAM_STOPPED ||
	    !(ibs_hw_read_ctl(&stream->hw) & stream->hw.val_bit))
		WRITE_ONCE(stream->discard, false);
	if (started)
		start_unit(stream);
}

/* Safe in any context. The new period starts at the next re-arm. */
void ibs_stream_retune(enum ibs_unit unit)
{
	WRITE_ONCE(this_stream(unit)->retune, true);
}

/*
 * What this sample stands for to @client, or 0 if it is not its turn. An event
 * with a longer period than the unit's takes the samples at which the clock
 * passes a multiple of it, so equal periods take the same ones.
 */
static __always_inline u64 share_of(const struct ibs_stream *stream,
				    const struct ibs_client *client)
{
	if (likely(client->period <= stream->armed))
		return stream->armed;
	if (stream->clock % client->period < stream->armed)
		return client->period;
	return 0;
}

static u64 amount(const struct ibs_client *client,
		  const struct ibs_image *image, u64 period)
{
	u64 value = ibs_filter_value(&client->filter, image);

	if (client->tally == IBS_TALLY_ESTIMATE)
		return period * value;
	return client->tally == IBS_TALLY_SQUARES ? period * value * value : 1;
}

static __always_inline void offer_sample(struct ibs_stream *stream, u64 ctl,
					 struct pt_regs *regs)
{
	struct ibs_client *client, *matches = NULL;
	struct ibs_image image;

	ibs_image_init(&image, &ibs_host, stream->hw.unit, ibs_hw_read_reg);
	image.regs[IBS_REG_CTL] = ctl;
	image.filled = IBS_REG_CELL(IBS_REG_CTL);
	stream->clock += stream->armed;

	list_for_each_entry(client, &stream->clients, node) {
		u64 period = share_of(stream, client);

		if (!period || !ibs_filter_match(&client->filter, &image) ||
		    READ_ONCE(client->stopped) ||
		    ibs_sample_screened_out(client, &image, regs))
			continue;

		client->added = amount(client, &image, period);
		local64_add(client->added, &client->event->count);
		client->next_match = matches;
		matches = client;
	}

	/* After all the counting, as a sample may hold its group's counts. */
	for (client = matches; client; client = client->next_match)
		ibs_sample_output(client, &image, regs);
}

static bool handle_sample(struct ibs_stream *stream, struct pt_regs *regs)
{
	u64 ctl = ibs_hw_read_ctl(&stream->hw);

	if (!(ctl & stream->hw.val_bit))
		return false;

	if (unlikely(READ_ONCE(stream->discard))) {
		WRITE_ONCE(stream->discard, READ_ONCE(stream->changing));
	} else {
		bool window_ends =
			ibs_pace_interrupt(&stream->pace, stream->armed);
		u64 entered = window_ends ? sched_clock() : 0;

		offer_sample(stream, ctl, regs);
		if (window_ends)
			ibs_pace_end_window(&stream->pace, entered);
		if (window_ends || READ_ONCE(stream->retune))
			choose_period(stream);
		stream->armed = stream->next_period;
	}

	/* Last, because from here on the unit counts our own instructions. */
	ibs_hw_arm(&stream->hw, stream->armed, ctl);
	return true;
}

static bool claim_late_nmi(struct ibs_stream *stream)
{
	if (READ_ONCE(stream->state) == STREAM_STOPPING)
		return true;
	if (!READ_ONCE(stream->late_nmi))
		return false;

	WRITE_ONCE(stream->late_nmi, false);
	return time_before(jiffies, READ_ONCE(stream->late_until));
}

static int handle_nmi(unsigned int type, struct pt_regs *regs)
{
	struct ibs_stream *fetch = this_stream(IBS_UNIT_FETCH);
	struct ibs_stream *op = this_stream(IBS_UNIT_OP);
	int handled = 0;

	if (READ_ONCE(fetch->state) == STREAM_RUNNING)
		handled += handle_sample(fetch, regs);
	if (READ_ONCE(op->state) == STREAM_RUNNING)
		handled += handle_sample(op, regs);

	/* The second sample's own NMI may be yet to come. */
	if (unlikely(handled == IBS_NR_UNITS))
		expect_late_nmi(op);
	return handled ?: claim_late_nmi(fetch) || claim_late_nmi(op);
}

/*
 * Suspend clears the MSRs. The other CPUs are offline by now, and the core has
 * taken their events off them.
 */
static int suspend_streams(IBS_SYSCORE_ARGS)
{
	enum ibs_unit unit;

	for (unit = 0; unit < IBS_NR_UNITS; unit++)
		if (this_stream(unit)->state == STREAM_RUNNING)
			stop_unit(this_stream(unit));
	return 0;
}

/* Runs after the in-tree driver has routed the interrupt again. */
static void resume_streams(IBS_SYSCORE_ARGS)
{
	enum ibs_unit unit;

	for (unit = 0; unit < IBS_NR_UNITS; unit++) {
		begin_change(this_stream(unit));
		ibs_stream_commit(unit);
	}
}

IBS_DEFINE_SYSCORE(stream_syscore, .suspend = suspend_streams,
		   .resume = resume_streams);

int ibs_streams_init(void)
{
	enum ibs_unit unit;
	int cpu, err;

	for_each_possible_cpu(cpu) {
		for (unit = 0; unit < IBS_NR_UNITS; unit++) {
			struct ibs_stream *stream =
				per_cpu_ptr(&streams[unit], cpu);

			INIT_LIST_HEAD(&stream->clients);
			ibs_hw_init(&stream->hw, unit);
			stream->clock = get_random_u64();
			prandom_seed_state(&stream->random, get_random_u64());
		}
	}

	err = register_nmi_handler(NMI_LOCAL, handle_nmi, 0, KBUILD_MODNAME);
	if (!err)
		register_syscore(&stream_syscore);
	return err;
}

void ibs_streams_exit(void)
{
	unregister_syscore(&stream_syscore);
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
