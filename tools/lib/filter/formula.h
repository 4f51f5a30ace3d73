/* SPDX-License-Identifier: GPL-2.0 */
/* What every condition comes down to: range tests, joined by and, or and not. */
#ifndef TOOLS_FILTER_FORMULA_H
#define TOOLS_FILTER_FORMULA_H

#include <ibs/filter.h>

#include "perfdata/sample.h"

#define FACT_SLOT(idx) (((idx)-IBS_FACTS_START) / 2)
#define SLOT_FACT(slot) (IBS_FACTS_START + (slot)*2)

/* The byte of OpData that the branch events test, and its bits that they use. */
#define BRANCH_BYTE_IDX (IBS_REG_OP_DATA * 8 + 4)
#define BRANCH_BITS                                                 \
	(IBS_DATA_BRANCH | IBS_DATA_MISPREDICTED | IBS_DATA_TAKEN | \
	 IBS_DATA_RETURN)

/* A value that a sample has. The facts come first. */
enum slot {
	NR_FACT_SLOTS = FACT_SLOT(IBS_FACTS_OP_END),
	SLOT_BRANCH_BYTE = NR_FACT_SLOTS,
	SLOT_DATA_SRC,
	SLOT_IP,
	SLOT_ADDR,
	SLOT_PHYS_ADDR,
	SLOT_TARGET,
	SLOT_PID,
	SLOT_TID,
	SLOT_CPU,
	SLOT_TIME,
	SLOT_PERIOD,
	NR_SLOTS,
	SLOT_RAW = NR_SLOTS, /* any other u16 of the image */
};

/* Holds if the slot's value & mask is in [low, high]. */
struct test {
	enum slot slot;
	u16 idx; /* with SLOT_RAW, as in struct ibs_test */
	u32 cells;
	u64 mask, low, high;
};

enum node_type { NODE_TEST, NODE_ALL, NODE_ANY };

struct formula_node {
	enum node_type type;
	bool negated;
	unsigned int size; /* counts its descendants, which follow it */
	struct test test;
};

/* A row of trees that must all hold. Starts zeroed; release with free(at). */
struct formula {
	struct formula_node *at;
	size_t nr;
	size_t max;
};

/* Trees added between these two become the children of a new one. */
size_t formula__open(struct formula *formula, enum node_type type,
		     bool negated);
void formula__close(struct formula *formula, size_t opened);

void formula__add_range(struct formula *formula, enum slot slot, u64 mask,
			u64 low, u64 high, bool negated);
void formula__add_formula(struct formula *formula, const struct formula *other);
/* The tests of the module's words. They need not be possible on @cpu. */
void formula__add_words(struct formula *formula, const struct ibs_cpu *cpu,
			enum ibs_unit unit, u64 config, u64 config1);

bool formula__reads(const struct formula *formula, enum slot slot);
bool formula__match(const struct formula *formula, const struct sample *sample,
		    struct ibs_image *image);

u64 slot__max(enum slot slot);
u64 slot__read(enum slot slot, const struct sample *sample,
	       struct ibs_image *image);
/* The PERF_SAMPLE_* field that gives it when there is no image. */
u64 slot__sample_type(enum slot slot);
/* The register that holds an address slot, or 0. */
unsigned int slot__register(enum slot slot, enum ibs_unit unit);

static inline bool test__holds(const struct test *test, u64 value)
{
	value &= test->mask;
	return value >= test->low && value <= test->high;
}

#endif
