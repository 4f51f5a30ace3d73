/* SPDX-License-Identifier: GPL-2.0 */
/*
 * pmu.c takes events from the perf core and adds them to a unit_cpu: one unit
 * of one CPU. unit-cpu.c runs that unit through hw.c, in the mode that turns.c
 * picks and at the period that rate-limit.c allows, while intree.c keeps the
 * kernel's own driver off it. nmi.c filters each sample, and sample.c hands
 * the matches to the perf core.
 */
#ifndef IBS_PSEUDO_H
#define IBS_PSEUDO_H

#include "client.h"

/* pmu.c */
int ibs_pmus_register(void);
void ibs_pmus_unregister(void);
void ibs_pmus_open(void);
bool ibs_pmus_in_use(void);
struct device *ibs_pmus_device(void);

/* nmi.c */
int ibs_nmi_register(void);
void ibs_nmi_unregister(void);

/* sample.c */
bool ibs_sample_excluded(const struct ibs_client *client,
			 struct ibs_image *image, struct pt_regs *regs);
void ibs_sample_output(struct ibs_client *client, struct ibs_image *image,
		       struct pt_regs *regs);

/* callchain.c */
int ibs_callchain_init(void);
void ibs_callchain_exit(void);
struct pt_regs *ibs_user_regs(struct pt_regs *regs);
struct perf_callchain_entry *ibs_callchain(const struct perf_event *event,
					   struct pt_regs *regs);

/* intree.c */
int ibs_intree_init(struct device *any_pmu);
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
