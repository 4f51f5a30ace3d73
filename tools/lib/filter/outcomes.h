/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every sample that a CPU can produce, found by running the decoder. There are
 * millions, but once it is fixed whether an op loads and whether it stores (its
 * kind), the aspects of a sample vary independently: what the caches did, what
 * the TLBs did, and so on. Each aspect has few outcomes.
 */
#ifndef TOOLS_FILTER_OUTCOMES_H
#define TOOLS_FILTER_OUTCOMES_H

#include "filter/formula.h"
#include "util/alloc.h"

#define KINDS_MAX 4
#define ASPECTS_MAX 5

/* A number's slot holds the largest value that it can have. */
struct outcome {
	u64 slots[NR_SLOTS];
};

struct aspect {
	struct outcome owned; /* the bits that it decides */

	ARRAY_OF(struct outcome) outcomes;
};

struct kind {
	struct outcome base; /* for the bits that no aspect decides */
	struct aspect aspects[ASPECTS_MAX];
};

struct outcomes {
	struct ibs_cpu cpu;
	size_t nr_kinds, nr_aspects;
	struct kind kinds[KINDS_MAX];
};

/* The result lasts until the next call for @unit on another CPU. */
const struct outcomes *outcomes__of(const struct ibs_cpu *cpu,
				    enum ibs_unit unit);

/* Whether a slot is a number, rather than a set of flags. */
bool slot__is_number(enum slot slot, enum ibs_unit unit);

#endif
