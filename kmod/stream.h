/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One unit of one CPU, and the events that look at its samples.
 *
 * There are no locks. Only its own CPU touches a stream, either with interrupts
 * off or in the NMI, so the one race is an NMI that lands in the middle of a
 * change. @state tells that NMI whether it may touch the hardware, and
 * @discard whether it may touch the events. Compiler barriers order them.
 */
#ifndef IBS_STREAM_H
#define IBS_STREAM_H

#include <linux/irq_work.h>
#include <linux/prandom.h>

#include "ibs_pseudo.h"

/* How long after a stop an NMI without a sample may still be ours. */
#define LATE_NMI_JIFFIES HZ

enum stream_state { STREAM_STOPPED, STREAM_RUNNING, STREAM_STOPPING };

struct ibs_stream {
	enum stream_state state;
	bool changing; /* from an add or del until the commit */
	bool discard; /* the next sample may be from before the change */
	bool retune; /* some event's period has changed */
	bool stray; /* the unit fired while nobody owned it */
	bool sampled; /* since the last NMI without a sample */
	bool late_nmi;
	unsigned long late_until;

	struct ibs_hw hw;
	u32 armed; /* what the sample under way will stand for */
	u32 next_period;
	u64 clock; /* the sum of all periods, for handing out shares */
	struct ibs_pace pace;
	struct rnd_state random; /* takes no lock, unlike get_random_u32() */

	struct ibs_image image; /* not on the stack, which many kernels clear */

	struct irq_work commit_work;
	struct list_head clients;
	unsigned int nr_clients;
	unsigned int nr_unprivileged;
	struct ibs_client *starter; /* keeps the rest of the interval */
};

DECLARE_PER_CPU(struct ibs_stream[IBS_NR_UNITS], ibs_streams);

static inline struct ibs_stream *this_stream(enum ibs_unit unit)
{
	return this_cpu_ptr(&ibs_streams[unit]);
}

static inline void expect_late_nmi(struct ibs_stream *stream)
{
	WRITE_ONCE(stream->late_until, jiffies + LATE_NMI_JIFFIES);
	WRITE_ONCE(stream->late_nmi, true);
}

void ibs_stream_choose_periods(struct ibs_stream *stream);

int ibs_nmi_register(void);
void ibs_nmi_unregister(void);

#endif /* IBS_STREAM_H */
