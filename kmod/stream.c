// SPDX-License-Identifier: GPL-2.0
/* Events joining and leaving a stream, and the unit following them. */
#include <linux/random.h>

#include "compat.h"
#include "stream.h"

DEFINE_PER_CPU(struct ibs_stream[IBS_NR_UNITS], ibs_streams);

static void set_state(struct ibs_stream *stream, enum stream_state state)
{
	barrier();
	WRITE_ONCE(stream->state, state);
	barrier();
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
		period = IBS_PERIOD_DEFAULT;
	else if (attr->freq)
		period = ibs_pace_period(&stream->pace, period);
	return max(period, ibs_client_min_period(client));
}

void ibs_stream_choose_periods(struct ibs_stream *stream)
{
	unsigned int nr_units = !!this_stream(IBS_UNIT_FETCH)->nr_clients +
				!!this_stream(IBS_UNIT_OP)->nr_clients;
	u64 floor = ibs_pace_floor(&stream->pace, nr_units);
	struct ibs_client *client;
	u64 shortest = U64_MAX;

	WRITE_ONCE(stream->retune, false);
	list_for_each_entry(client, &stream->clients, node) {
		client->period = max(wanted_period(stream, client), floor);
		shortest = min(shortest, client->period);
	}
	stream->next_period = ibs_hw_period(&stream->hw, shortest);
}

/*
 * Go on where the first event left off, or a task that runs in slices shorter
 * than the period is never sampled. With nothing to go on from, start at a
 * random point, which gives every op the same chance.
 */
static u32 first_interval(struct ibs_stream *stream)
{
	struct ibs_interval rest;

	stream->starter =
		list_first_entry(&stream->clients, struct ibs_client, node);
	rest = stream->starter->rest;
	stream->starter->rest.left = 0;
	if (!rest.left || rest.period != stream->armed)
		rest.left = prandom_u32_state(&stream->random) % stream->armed;
	return ibs_hw_period(&stream->hw, rest.left);
}

static u64 halt_unit(struct ibs_stream *stream)
{
	u64 ctl;

	set_state(stream, STREAM_STOPPING);
	ctl = ibs_hw_stop(&stream->hw);
	expect_late_nmi(stream);
	set_state(stream, STREAM_STOPPED);
	return ctl;
}

static void take_over_unit(struct ibs_stream *stream)
{
	if (ibs_hw_take_over(&stream->hw))
		halt_unit(stream);
}

static void start_unit(struct ibs_stream *stream)
{
	stream->armed = stream->next_period;
	take_over_unit(stream);

	/* The NMI must know of the unit before it counts, but not resume it early. */
	if (!ibs_hw_has_ctl2())
		set_state(stream, STREAM_RUNNING);
	ibs_hw_arm(&stream->hw, first_interval(stream), 0);
	set_state(stream, STREAM_RUNNING);
	ibs_hw_resume(&stream->hw);
}

static u64 stop_unit(struct ibs_stream *stream)
{
	u64 ctl = halt_unit(stream);

	ibs_hw_hand_back(&stream->hw);
	return ctl;
}

/* Or its Val would account for every unknown NMI to come. */
static void clear_stray_unit(struct ibs_stream *stream)
{
	WRITE_ONCE(stream->stray, false);
	if (stream->nr_clients || ibs_intree_claim(stream->hw.unit))
		return;

	take_over_unit(stream);
	ibs_hw_hand_back(&stream->hw);
	ibs_intree_release(stream->hw.unit);
}

/* Lets samples through again after adds and dels, and starts the unit. */
static void commit(struct ibs_stream *stream)
{
	if (stream->nr_clients)
		ibs_stream_choose_periods(stream);

	/*
	 * Events come and go with tasks. Had a change of period to wait for the
	 * next sample, one task's interval would always end in the other task.
	 */
	if (stream->state == STREAM_RUNNING &&
	    stream->armed != stream->next_period)
		stop_unit(stream);

	barrier();
	WRITE_ONCE(stream->changing, false);
	barrier();

	/* A sample that is waiting was tagged before the new events came. */
	if (stream->state == STREAM_STOPPED ||
	    !ibs_hw_fired(&stream->hw, ibs_hw_read_ctl(&stream->hw)))
		WRITE_ONCE(stream->discard, false);
	if (stream->state == STREAM_STOPPED && stream->nr_clients)
		start_unit(stream);
}

static void run_commit(struct irq_work *work)
{
	struct ibs_stream *stream =
		container_of(work, struct ibs_stream, commit_work);

	if (READ_ONCE(stream->stray))
		clear_stray_unit(stream);
	commit(stream);
}

/*
 * The core moves all of a task's events with interrupts off, so committing from
 * an interrupt makes them start and end on the same sample. pmu_enable() cannot
 * do that: before 6.2 it follows each event, and later kernels stop calling it
 * once a pinned cgroup event has failed.
 */
static void commit_soon(struct ibs_stream *stream)
{
	irq_work_queue(&stream->commit_work);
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

	if (!ibs_mode_equal(client->mode, stream->hw.mode))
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

	if (stream->nr_clients == 1)
		ibs_pace_start(&stream->pace);
	commit_soon(stream);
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
	if (last) {
		ibs_pace_stop(&stream->pace);
		ibs_intree_release(unit);
	} else {
		commit_soon(stream);
	}
}

/* Safe in any context. The new period starts at the next re-arm. */
void ibs_stream_retune(enum ibs_unit unit)
{
	WRITE_ONCE(this_stream(unit)->retune, true);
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

	for (unit = 0; unit < IBS_NR_UNITS; unit++)
		commit(this_stream(unit));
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
				per_cpu_ptr(&ibs_streams[unit], cpu);

			INIT_LIST_HEAD(&stream->clients);
			stream->commit_work = IRQ_WORK_INIT_HARD(run_commit);
			ibs_hw_init(&stream->hw, unit);
			ibs_image_init(&stream->image, &ibs_host, unit,
				       ibs_hw_read_reg);
			stream->clock = get_random_u64();
			prandom_seed_state(&stream->random, get_random_u64());
		}
	}

	err = ibs_nmi_register();
	if (!err)
		register_syscore(&stream_syscore);
	return err;
}

void ibs_streams_exit(void)
{
	enum ibs_unit unit;
	int cpu;

	ibs_nmi_unregister();
	for_each_possible_cpu(cpu)
		for (unit = 0; unit < IBS_NR_UNITS; unit++)
			irq_work_sync(per_cpu_ptr(
				&ibs_streams[unit].commit_work, cpu));
	unregister_syscore(&stream_syscore);
}
