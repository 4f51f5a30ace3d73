/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One unit of one CPU, and the events that look at its samples.
 *
 * There are no locks. Only its own CPU touches a unit_cpu, either with
 * interrupts off or in the NMI, so the one race is an NMI that lands in the
 * middle of a change. @state tells that NMI whether it may touch the hardware,
 * and @discard whether it may touch the events. Compiler barriers order them.
 */
#ifndef IBS_UNIT_CPU_H
#define IBS_UNIT_CPU_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>

#include "turns.h"

enum ibs_unit_state { IBS_STOPPED, IBS_RUNNING, IBS_STOPPING };

struct ibs_unit_cpu {
	enum ibs_unit_state state;
	bool changing; /* from an add or del until the commit */
	bool discard; /* the next sample may be from before the change */
	bool retune; /* some event's period has changed */
	bool late_nmi; /* an NMI without a sample may follow the last stop */
	bool late_nmi_is_likely; /* the count had run out, or nearly */
	u64 late_since; /* TSC of the first interrupt after that stop */
	bool suspended; /* an IPI would be lost, and block all irq_work */
	bool orphan_nmi; /* the in-tree driver left the unit in a bad state */
	u64 irqs_off_sample; /* TSC of the last sample with interrupts off */

	struct ibs_hw hw;
	struct ibs_mode_group *group; /* whose turn it is */
	u32 armed; /* the period of the interval under way */
	u32 next_period;
	u32 data3_needed; /* as in ibs_filter, for all clients of @group */
	struct ibs_budget budget;
	struct rnd_state random; /* takes no lock, unlike get_random_u32() */

	struct ibs_image image; /* not on the stack, which many kernels clear */

	struct irq_work commit_work;
	struct irq_work late_work;
	struct hrtimer turn_timer;
	u64 timer_due; /* TSC for which @turn_timer was last started */
	unsigned int nr_clients;
	unsigned int nr_unprivileged;
	/* unprivileged events that copy the user stack */
	unsigned int nr_copiers;
	unsigned int nr_pinned;
	const struct perf_event *exclusive; /* the leader of all clients */
	struct ibs_client *starter; /* gets the unfinished interval at a stop */
	struct ibs_turns turns;
};

DECLARE_PER_CPU(struct ibs_unit_cpu[IBS_NR_UNITS], ibs_unit_cpus);

static inline struct ibs_unit_cpu *this_unit_cpu(enum ibs_unit unit)
{
	return this_cpu_ptr(&ibs_unit_cpus[unit]);
}

static inline enum ibs_unit ibs_other_unit(enum ibs_unit unit)
{
	return unit == IBS_UNIT_OP ? IBS_UNIT_FETCH : IBS_UNIT_OP;
}

#define IBS_NO_INTERRUPT_YET 0

/*
 * A late NMI comes within some hundred instructions. The clock alone cannot tell
 * when those have run, as an SMI may come between. So the time for it starts
 * when this CPU next takes an interrupt, which late_work provides.
 */
static inline void ibs_expect_late_nmi(struct ibs_unit_cpu *uc, bool likely)
{
	WRITE_ONCE(uc->late_nmi_is_likely, likely);
	WRITE_ONCE(uc->late_since, IBS_NO_INTERRUPT_YET);
	WRITE_ONCE(uc->late_nmi, true);
	if (!uc->suspended)
		irq_work_queue(&uc->late_work);
}

void ibs_unit_cpus_init(void);
void ibs_unit_cpus_exit(void);

/* These run on the unit's CPU, with interrupts off. */
int ibs_unit_cpu_add(enum ibs_unit unit, struct ibs_client *client);
void ibs_unit_cpu_del(enum ibs_unit unit, struct ibs_client *client);
void ibs_unit_cpu_clear_soon(struct ibs_unit_cpu *uc);
void ibs_unit_cpu_retune(enum ibs_unit unit);
void ibs_unit_cpu_choose_periods(struct ibs_unit_cpu *uc);

#endif /* IBS_UNIT_CPU_H */
