// SPDX-License-Identifier: GPL-2.0
/* The interrupt: offer the sample to each event of the stream, and re-arm. */
#include <asm/nmi.h>

#include "stream.h"

#define FIRST_HANDLER KBUILD_MODNAME "_first"
#define MAX_FETCH_SPREAD 2048

/* In counts of a unit: more than the way out of an NMI takes, on any kernel. */
#define NMI_TAIL 8192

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

/* Counts the sample, and returns the events that write it, chained. */
static __always_inline struct ibs_client *
match_clients(struct ibs_stream *stream, struct ibs_image *image,
	      struct pt_regs *regs)
{
	struct ibs_client *client, *writers = NULL;

	stream->clock += stream->armed;
	list_for_each_entry(client, &stream->clients, node) {
		u64 period = share_of(stream, client);

		if (!period || !ibs_filter_match(&client->filter, image) ||
		    READ_ONCE(client->stopped) ||
		    (client->screen &&
		     ibs_sample_screened_out(client, image, regs)))
			continue;

		client->added = amount(client, image, period);
		local64_add(client->added, &client->event->count);
		if (client->writes_samples) {
			client->next_writer = writers;
			writers = client;
		}
	}
	return writers;
}

static __always_inline void offer_sample(struct ibs_stream *stream, u64 ctl,
					 struct pt_regs *regs)
{
	struct ibs_image *image = &stream->image;
	u64 entered = ibs_pace_enter();
	struct ibs_client *writer;

	image->regs[IBS_REG_CTL] = ctl;
	image->filled = IBS_REG_CELL(IBS_REG_CTL);

	/* After all the counting, as a sample may hold its group's counts. */
	for (writer = match_clients(stream, image, regs); writer;
	     writer = writer->next_writer)
		ibs_sample_output(writer, image, regs);

	if (ibs_pace_leave(&stream->pace, entered, stream->armed) ||
	    READ_ONCE(stream->retune))
		ibs_stream_choose_periods(stream);
	stream->armed = stream->next_period;
}

/*
 * A unit that fires within the other's interrupt is re-armed in step with it,
 * and in a steady loop may then fire there every time. Vary the fetch count by
 * more than an interrupt's length; on average it is still the period.
 */
static __always_inline u32 next_count(struct ibs_stream *stream)
{
	u32 spread = min_t(u32, stream->armed / 4, MAX_FETCH_SPREAD);

	if (stream->hw.unit == IBS_UNIT_OP ||
	    READ_ONCE(this_stream(IBS_UNIT_OP)->state) != STREAM_RUNNING)
		return stream->armed;
	return ibs_hw_period(&stream->hw,
			     stream->armed - spread +
				     prandom_u32_state(&stream->random) %
					     (2 * spread));
}

/*
 * Nothing paces the unit during a change. With a period shorter than the way
 * out of the NMI, the change would never end.
 */
static void discard_sample(struct ibs_stream *stream)
{
	if (READ_ONCE(stream->changing))
		stream->armed = max_t(u32, stream->armed, 8 * NMI_TAIL);
	else
		WRITE_ONCE(stream->discard, false);
}

static __always_inline bool handle_sample(struct ibs_stream *stream,
					  struct pt_regs *regs)
{
	u64 ctl = ibs_hw_read_ctl(&stream->hw);

	if (!ibs_hw_fired(&stream->hw, ctl))
		return false;

	if (unlikely(READ_ONCE(stream->discard)))
		discard_sample(stream);
	else
		offer_sample(stream, ctl, regs);

	stream->sampled = true;
	/* Last, because from here on the unit counts our own instructions. */
	ibs_hw_arm(&stream->hw, next_count(stream), ctl);
	return true;
}

/*
 * A sample's own NMI is yet to come if another brought us to it. And the in-tree
 * driver takes any NMI, ours too, for the late one that it awaits in a stop, and
 * so disowns the real one. Both follow at once; a later one may be a watchdog's.
 */
static bool follows_sample(struct ibs_stream *stream)
{
	const struct ibs_hw *hw = &stream->hw;

	if (READ_ONCE(stream->state) != STREAM_RUNNING || !stream->sampled)
		return false;

	stream->sampled = false;
	return ibs_hw_counted(hw, ibs_hw_read_ctl(hw)) < NMI_TAIL;
}

static bool claim_late_nmi(struct ibs_stream *stream)
{
	if (READ_ONCE(stream->state) == STREAM_STOPPING ||
	    follows_sample(stream))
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

	return handled ?: claim_late_nmi(fetch) || claim_late_nmi(op);
}

/*
 * On a CPU with Ctl2, the in-tree handler of Linux 7.3 takes any sample that it
 * finds, whoever armed the unit. So one handler of ours runs before it, takes
 * the samples and leaves the units paused, and another lets them go after it.
 */
static int pause_and_handle_nmi(unsigned int type, struct pt_regs *regs)
{
	enum ibs_unit unit;

	for (unit = 0; unit < IBS_NR_UNITS; unit++)
		if (READ_ONCE(this_stream(unit)->state) != STREAM_STOPPED)
			ibs_hw_pause(&this_stream(unit)->hw);
	return handle_nmi(type, regs);
}

static int resume_after_nmi(unsigned int type, struct pt_regs *regs)
{
	enum ibs_unit unit;

	for (unit = 0; unit < IBS_NR_UNITS; unit++) {
		struct ibs_stream *stream = this_stream(unit);

		if (READ_ONCE(stream->state) != STREAM_RUNNING)
			continue;

		/* It clears En if a sample that was in flight lands meanwhile. */
		if (!ibs_hw_enabled(&stream->hw)) {
			expect_late_nmi(stream);
			ibs_hw_arm(&stream->hw, stream->armed, 0);
		}
		ibs_hw_resume(&stream->hw);
	}
	return NMI_DONE;
}

/*
 * A sample that lands in the middle of the in-tree driver's stop makes it re-arm
 * the unit, which then fires once more. The driver would own up to that, had it
 * not taken one of our NMIs for it.
 */
static int handle_unknown_nmi(unsigned int type, struct pt_regs *regs)
{
	enum ibs_unit unit;
	int handled = 0;

	if (!ibs_pmus_in_use())
		return NMI_DONE;

	for (unit = 0; unit < IBS_NR_UNITS; unit++) {
		struct ibs_stream *stream = this_stream(unit);

		if (!ibs_host_has_unit(unit) ||
		    READ_ONCE(stream->state) != STREAM_STOPPED ||
		    !ibs_hw_fired(&stream->hw, ibs_hw_read_ctl(&stream->hw)))
			continue;
		WRITE_ONCE(stream->stray, true);
		irq_work_queue(&stream->commit_work);
		handled++;
	}
	return handled;
}

static int register_local_handlers(void)
{
	int err;

	if (!ibs_hw_has_ctl2())
		return register_nmi_handler(NMI_LOCAL, handle_nmi, 0,
					    KBUILD_MODNAME);

	err = register_nmi_handler(NMI_LOCAL, resume_after_nmi, 0,
				   KBUILD_MODNAME);
	if (err)
		return err;

	err = register_nmi_handler(NMI_LOCAL, pause_and_handle_nmi,
				   NMI_FLAG_FIRST, FIRST_HANDLER);
	if (err)
		unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	return err;
}

int ibs_nmi_register(void)
{
	int err = register_nmi_handler(NMI_UNKNOWN, handle_unknown_nmi, 0,
				       KBUILD_MODNAME);

	if (err)
		return err;

	err = register_local_handlers();
	if (err)
		unregister_nmi_handler(NMI_UNKNOWN, KBUILD_MODNAME);
	return err;
}

void ibs_nmi_unregister(void)
{
	unregister_nmi_handler(NMI_UNKNOWN, KBUILD_MODNAME);
	if (ibs_hw_has_ctl2())
		unregister_nmi_handler(NMI_LOCAL, FIRST_HANDLER);
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
