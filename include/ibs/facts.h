/* SPDX-License-Identifier: GPL-2.0 */
/* The facts of abi.h by name, and what each needs from the CPU. */
#ifndef IBS_FACTS_H
#define IBS_FACTS_H

#include <ibs/cpu.h>

struct ibs_flag {
	const char *name;
	u16 bit;
	enum ibs_feature needs;
};

struct ibs_fact {
	const char *name;
	enum ibs_unit unit;
	u8 idx;
	enum ibs_feature needs;
	const struct ibs_flag *flags; /* NULL for a number */
};

/* This table, and each list of flags, ends with a NULL name. */
extern const struct ibs_fact ibs_facts[];

/* The fact that holds byte @idx of the image, or NULL. */
const struct ibs_fact *ibs_fact_at(enum ibs_unit unit, unsigned int idx);

/* The bits of @fact that @cpu can ever set. */
u16 ibs_fact_possible(const struct ibs_fact *fact, const struct ibs_cpu *cpu);

/* A feature that one of @bits needs and @cpu lacks, or 0. */
enum ibs_feature ibs_fact_lacks(const struct ibs_fact *fact,
				const struct ibs_cpu *cpu, u16 bits);

#endif /* IBS_FACTS_H */
