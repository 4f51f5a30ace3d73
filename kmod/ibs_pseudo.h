/* SPDX-License-Identifier: GPL-2.0 */
/*
 * pmu.c takes events from the perf core and puts them on a stream: the samples
 * of one unit of one CPU. stream.c runs that unit through hw.c, at the period
 * that pace.c picks, while intree.c keeps the kernel's own driver off it.
 * nmi.c filters each sample, and sample.c hands what matched back to the core.
 */
#ifndef IBS_PSEUDO_H
#define IBS_PSEUDO_H

#include <linux/perf_event.h>

#include <ibs/filter.h>

#include "hw.h"
#include "pace.h"

extern struct ibs_cpu ibs_host;

/* Reasons to turn down a sample that passed the filter. */
#define IBS_SCREEN_KERNEL BIT(0)
#define IBS_SCREEN_USER BIT(1)
#define IBS_SCREEN_GUEST BIT(2)
#define IBS_SCREEN_IDLE BIT(3)
#define IBS_SCREEN_BOGUS BIT(4)

/* Our side of a perf_event. */
struct ibs_client {
	struct list_head node; /* in its stream, between add and del */
	u64 period; /* what it wants now */
	struct ibs_filter filter;
	struct perf_event *event;
	u8 tally;
	u8 screen;
	bool privileged;
	bool writes_samples;
	bool stopped;
	struct ibs_mode mode;
	struct ibs_interval
		rest; /* of the period that its task left unfinished */

	/* Within one interrupt: */
	struct ibs_client *next_writer;
	u64 added;
};

static inline struct ibs_client *ibs_client(const struct perf_event *event)
{
	return event->pmu_private;
}

static inline u64 ibs_client_min_period(const struct ibs_client *client)
{
	return client->privileged ? IBS_PERIOD_MIN :
				    IBS_PERIOD_MIN_UNPRIVILEGED;
}

/* pmu.c */
int ibs_pmus_register(void);
void ibs_pmus_unregister(void);
void ibs_pmus_open(void);
bool ibs_pmus_in_use(void);
struct device *ibs_pmus_find(const char *name);

/* stream.c. Add and del run on the stream's CPU with interrupts off. */
int ibs_streams_init(void);
void ibs_streams_exit(void);
int ibs_stream_add(enum ibs_unit unit, struct ibs_client *client);
void ibs_stream_del(enum ibs_unit unit, struct ibs_client *client);
void ibs_stream_retune(enum ibs_unit unit);

/* sample.c */
bool ibs_sample_screened_out(const struct ibs_client *client,
			     struct ibs_image *image, struct pt_regs *regs);
void ibs_sample_output(const struct ibs_client *client, struct ibs_image *image,
		       struct pt_regs *regs);

/* callchain.c */
int ibs_callchain_init(void);
void ibs_callchain_exit(void);
struct perf_callchain_entry *ibs_callchain(const struct perf_event *event,
					   u64 ip, struct pt_regs *regs);

/* intree.c */
int ibs_intree_init(void);
void ibs_intree_exit(void);
int ibs_intree_claim(enum ibs_unit unit);
void ibs_intree_release(enum ibs_unit unit);
const struct pmu *ibs_intree_pmu(enum ibs_unit unit);

/* sysfs.c */
const struct attribute_group **ibs_sysfs_create(enum ibs_unit unit);
void ibs_sysfs_destroy(const struct attribute_group **groups);

static inline bool ibs_current_has_user_mode(void)
{
	return current->mm && !(current->flags & PF_KTHREAD);
}

static inline bool ibs_host_has_unit(enum ibs_unit unit)
{
	return ibs_cpu_has(&ibs_host, ibs_unit_feature(unit));
}

#endif /* IBS_PSEUDO_H */
