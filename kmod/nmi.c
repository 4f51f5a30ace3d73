// SPDX-License-Identifier: GPL-2.0
/* The NMI handlers: offer a sample to each event whose turn it is, and re-arm. */
#include <asm/nmi.h>

#include "ibs_pseudo.h"
#include "unit-cpu.h"

#define FIRST_HANDLER KBUILD_MODNAME "_first"
#define MAX_FETCH_SPREAD 2048

/* Far more than the way out of an NMI takes, in counts of a unit. */
#define PERIOD_DURING_CHANGE 65536

/*
 * How long after a stop an NMI may still come from the unit. An NMI button or a
 * watchdog that strikes in that time goes unnoticed, so it is kept short.
 */
#define LATE_NMI_US 20
#define LIKELY_LATE_NMI_US 2000

/* The same after a stop by the in-tree driver, once for each time it was used. */
#define ORPHAN_NMI_US 1000

/*
 * The period that this sample stands for to @client, or 0 if @client skips it.
 * An event with a longer period than the unit's takes the samples at which the
 * clock passes a multiple of that period, so equal periods take the same ones.
 */
static __always_inline u64 period_of(const struct ibs_client *client, u64 clock,
				     u32 armed)
{
	if (likely(client->period <= armed))
		return armed;
	return clock % client->period < armed ? client->period : 0;
}

static u64 amount(const struct ibs_client *client,
		  const struct ibs_image *image, u64 weight)
{
	u64 value = ibs_filter_value(&client->filter, image);

	switch (client->tally) {
	case IBS_TALLY_ESTIMATE:
		return weight * value;
	case IBS_TALLY_SQUARES:
		return weight * value * value;
	case IBS_TALLY_KEPT:
		return !!weight;
	default:
		return 1;
	}
}

/* Counts the sample, and only then writes it: it may hold its group's counts. */
static noinline void match_clients(struct ibs_unit_cpu *uc,
				   struct pt_regs *regs, u64 entered)
{
	struct ibs_image *image = &uc->image;
	struct ibs_client *client, *writers = NULL;

	list_for_each_entry(client, &uc->group->clients, node) {
		u64 period = period_of(client, uc->group->clock, uc->armed);

		if (!period || !ibs_filter_match(&client->filter, image) ||
		    READ_ONCE(client->stopped) ||
		    (client->exclude_mask &&
		     ibs_sample_excluded(client, image, regs)))
			continue;

		client->added =
			amount(client, image,
			       ibs_turns_weigh(&uc->turns, period, entered));
		local64_add(client->added, &client->event->count);
		if (client->writes_samples && client->added) {
			client->next_writer = writers;
			writers = client;
		}
	}
	for (; writers; writers = writers->next_writer)
		ibs_sample_output(writers, image, regs);
}

/* Most ops fail a filter on memory by one bit, with no fact decoded. */
static __always_inline bool may_match_op(struct ibs_unit_cpu *uc)
{
	u64 data3;

	if (!uc->data3_needed)
		return true;

	data3 = __rdmsr(IBS_MSR_OP_DATA3);
	uc->image.regs[IBS_REG_OP_DATA3] = data3;
	uc->image.filled |= IBS_REG_CELL(IBS_REG_OP_DATA3);
	return data3 & uc->data3_needed;
}

static __always_inline void offer_sample(struct ibs_unit_cpu *uc,
					 enum ibs_unit unit, u64 ctl,
					 struct pt_regs *regs)
{
	struct ibs_mode_group *group = uc->group;
	struct ibs_image *image = &uc->image;
	u64 entered = rdtsc();

	image->regs[IBS_REG_CTL] = ctl;
	image->filled = IBS_REG_CELL(IBS_REG_CTL);
	group->clock += uc->armed;

	if (unit == IBS_UNIT_FETCH || may_match_op(uc))
		match_clients(uc, regs, entered);

	if (unlikely(!(regs->flags & X86_EFLAGS_IF)))
		uc->irqs_off_sample = entered;
	if (ibs_rate_account(&group->rate, &uc->budget, entered, uc->armed) ||
	    READ_ONCE(uc->retune))
		ibs_unit_cpu_choose_periods(uc);
	uc->armed = uc->next_period;
}

/*
 * A unit that fires within the other's interrupt is re-armed in step with it,
 * and in a steady loop may then fire there every time. Vary the fetch count by
 * more than an interrupt's length; on average it is still the period. A filter
 * would reuse the varied count for many intervals, and needs none: it rejects
 * most fetches of the handler.
 */
static u32 next_fetch_count(struct ibs_unit_cpu *uc)
{
	u32 spread = min_t(u32, uc->armed / 4, MAX_FETCH_SPREAD);

	if (uc->hw.mode.filters ||
	    READ_ONCE(this_unit_cpu(IBS_UNIT_OP)->state) != IBS_RUNNING)
		return uc->armed;
	return ibs_hw_period(&uc->hw, uc->armed - spread +
					      prandom_u32_state(&uc->random) %
						      (2 * spread));
}

/*
 * No budget applies during a change. With a period shorter than the way out of
 * the NMI, the change would never end.
 */
static void discard_sample(struct ibs_unit_cpu *uc)
{
	if (READ_ONCE(uc->changing))
		uc->armed = max_t(u32, uc->armed, PERIOD_DURING_CHANGE);
	else
		WRITE_ONCE(uc->discard, false);
}

/* Erratum 1215 strikes on the way into CC6, so only the idle task sees it. */
static noinline bool restart_if_sample_lost(struct ibs_unit_cpu *uc, u64 ctl)
{
	if (!is_idle_task(current) || !ibs_hw_lost_sample(&uc->hw, ctl))
		return false;
	if (ibs_hw_needs_restart(&uc->hw, ctl)) {
		ibs_hw_stop(&uc->hw);
		ibs_hw_start(&uc->hw, uc->armed, uc->armed);
	}
	return true;
}

static __always_inline bool
handle_sample(struct ibs_unit_cpu *uc, enum ibs_unit unit, struct pt_regs *regs)
{
	u64 ctl;

	if (READ_ONCE(uc->state) != IBS_RUNNING)
		return false;
	ctl = ibs_hw_read_ctl(&uc->hw);
	if (!ibs_hw_fired(&uc->hw, ctl))
		return ibs_cpu_quirk(&ibs_host, IBS_ERRATUM_1215) &&
		       restart_if_sample_lost(uc, ctl);

	if (unlikely(READ_ONCE(uc->discard)))
		discard_sample(uc);
	else
		offer_sample(uc, unit, ctl, regs);

	/* Last, because from here on the unit counts our own instructions. */
	if (unit == IBS_UNIT_OP)
		ibs_hw_rearm_op(&uc->hw, uc->armed, ctl);
	else
		ibs_hw_rearm_fetch(&uc->hw, next_fetch_count(uc));
	return true;
}

static bool is_recent(u64 tsc, unsigned int us)
{
	return rdtsc() - tsc < ibs_us_to_tsc(us);
}

/*
 * If the NMI brought a sample, the late one may be latched behind it. Claiming
 * both makes the kernel swallow a latched one. Until the first interrupt after
 * the stop, it may also be still to come.
 */
static bool claim_late_nmi(struct ibs_unit_cpu *uc, bool had_sample)
{
	u64 since = READ_ONCE(uc->late_since);
	bool expected;

	if (READ_ONCE(uc->state) == IBS_STOPPING)
		return true;
	if (!READ_ONCE(uc->late_nmi))
		return false;

	expected = since == IBS_NO_INTERRUPT_YET ||
		   is_recent(since, uc->late_nmi_is_likely ?
					    LIKELY_LATE_NMI_US :
					    LATE_NMI_US);
	if (!had_sample || since != IBS_NO_INTERRUPT_YET)
		WRITE_ONCE(uc->late_nmi, false);
	return expected;
}

static int handle_nmi(unsigned int type, struct pt_regs *regs)
{
	struct ibs_unit_cpu *fetch = this_unit_cpu(IBS_UNIT_FETCH);
	struct ibs_unit_cpu *op = fetch + (IBS_UNIT_OP - IBS_UNIT_FETCH);
	int samples = handle_sample(fetch, IBS_UNIT_FETCH, regs);

	samples += handle_sample(op, IBS_UNIT_OP, regs);
	if (likely(samples && !fetch->late_nmi && !op->late_nmi))
		return samples;
	return samples +
	       (claim_late_nmi(fetch, samples) || claim_late_nmi(op, samples));
}

/*
 * On a CPU with Ctl2, the in-tree handler of Linux 7.3 takes any sample that it
 * finds, whoever armed the unit. So one handler of ours runs before it, takes
 * the samples and leaves the units paused, and another resumes them after it.
 */
static int pause_and_handle_nmi(unsigned int type, struct pt_regs *regs)
{
	enum ibs_unit unit;

	for (unit = 0; unit < IBS_NR_UNITS; unit++)
		if (READ_ONCE(this_unit_cpu(unit)->state) != IBS_STOPPED)
			ibs_hw_pause(&this_unit_cpu(unit)->hw);
	return handle_nmi(type, regs);
}

static int resume_after_nmi(unsigned int type, struct pt_regs *regs)
{
	enum ibs_unit unit;

	for (unit = 0; unit < IBS_NR_UNITS; unit++) {
		struct ibs_unit_cpu *uc = this_unit_cpu(unit);

		if (READ_ONCE(uc->state) != IBS_RUNNING)
			continue;

		/* The in-tree handler clears En if a sample landed meanwhile. */
		if (!ibs_hw_enabled(&uc->hw)) {
			ibs_expect_late_nmi(uc, true);
			ibs_hw_start(&uc->hw, uc->armed, uc->armed);
		}
		ibs_hw_resume(&uc->hw);
	}
	return NMI_DONE;
}

/*
 * Whether an NMI that nobody claimed came from a unit that the in-tree driver
 * has stopped. That driver claims one NMI after a stop, and may have taken one
 * of our other unit's for it, which then came with interrupts off. The real one
 * comes right after. Or it comes a period later and with Val set, since a
 * sample that lands in the middle of that driver's stop re-arms the unit.
 */
static bool is_orphan_nmi(struct ibs_unit_cpu *uc)
{
	const struct ibs_unit_cpu *other =
		this_unit_cpu(ibs_other_unit(uc->hw.unit));
	u64 ctl = ibs_hw_read_ctl(&uc->hw);

	return ibs_hw_fired(&uc->hw, ctl) ||
	       (ctl && !ibs_hw_enabled(&uc->hw) &&
		is_recent(other->irqs_off_sample, ORPHAN_NMI_US));
}

static bool claim_unknown_nmi(struct ibs_unit_cpu *uc)
{
	if (READ_ONCE(uc->state) != IBS_STOPPED || !is_orphan_nmi(uc))
		return false;
	ibs_unit_cpu_clear_soon(uc);
	return true;
}

static int handle_unknown_nmi(unsigned int type, struct pt_regs *regs)
{
	enum ibs_unit unit;
	int handled = 0;

	if (!ibs_pmus_in_use())
		return NMI_DONE;

	for (unit = 0; unit < IBS_NR_UNITS; unit++)
		if (ibs_host_has_unit(unit))
			handled += claim_unknown_nmi(this_unit_cpu(unit));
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
