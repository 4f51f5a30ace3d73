// SPDX-License-Identifier: GPL-2.0
#include <ibs/memsrc.h>

#include "filter/formula.h"
#include "util/alloc.h"

#define WEIGHT_SLOT FACT_SLOT(IBS_FACT_OP_MISS_LATENCY)

size_t formula__open(struct formula *formula, enum node_type type, bool negated)
{
	*array__push(formula) = (struct formula_node){ .type = type,
						       .negated = negated,
						       .size = 1 };
	return formula->nr - 1;
}

void formula__close(struct formula *formula, size_t opened)
{
	formula->at[opened].size = formula->nr - opened;
}

/* Tests that mean the same come out equal, which the solver relies on. */
void formula__add_range(struct formula *formula, enum slot slot, u64 mask,
			u64 low, u64 high, bool negated)
{
	size_t added = formula__open(formula, NODE_TEST, negated);

	mask &= slot__max(slot);
	formula->at[added].test = (struct test){
		.slot = slot,
		.mask = mask,
		.low = low,
		.high = high < mask ? high : mask,
	};
}

void formula__add_formula(struct formula *formula, const struct formula *other)
{
	array__for_each(node, other)
		*array__push(formula) = *node;
}

static void add_image_test(struct formula *formula, enum ibs_unit unit,
			   const struct ibs_test *test)
{
	u64 mask = test->mask, low = test->low, high = low + test->span;
	unsigned int shift = test->idx % 2 * 8;

	if (test->idx >= IBS_FACTS_START && mask << shift <= UINT16_MAX) {
		formula__add_range(formula, FACT_SLOT(test->idx), mask << shift,
				   low << shift, high << shift, false);
	} else if (unit == IBS_UNIT_OP && test->idx == BRANCH_BYTE_IDX &&
		   !(mask << 32 & ~BRANCH_BITS)) {
		formula__add_range(formula, SLOT_BRANCH_BYTE, mask, low, high,
				   false);
	} else {
		formula__add_range(formula, SLOT_RAW, mask, low, high, false);
		formula->at[formula->nr - 1].test.idx = test->idx;
		formula->at[formula->nr - 1].test.cells = test->cells;
	}
}

void formula__add_words(struct formula *formula, const struct ibs_cpu *cpu,
			enum ibs_unit unit, u64 config, u64 config1)
{
	struct ibs_filter compiled;

	ibs_filter_compile(&compiled, cpu, unit, config, config1, 0);
	for (unsigned int i = 0; i < compiled.nr_tests; i++)
		add_image_test(formula, unit, &compiled.tests[i]);
}

bool formula__reads(const struct formula *formula, enum slot slot)
{
	array__for_each(node, formula)
		if (node->type == NODE_TEST && node->test.slot == slot)
			return true;
	return false;
}

u64 slot__max(enum slot slot)
{
	if (slot <= SLOT_BRANCH_BYTE || slot == SLOT_RAW)
		return UINT16_MAX;
	return slot >= SLOT_PID && slot <= SLOT_CPU ? UINT32_MAX : UINT64_MAX;
}

unsigned int slot__register(enum slot slot, enum ibs_unit unit)
{
	static const u8 registers[NR_SLOTS + 1][IBS_NR_UNITS] = {
		[SLOT_IP] = { IBS_REG_FETCH_LINEAR, IBS_REG_OP_RIP },
		[SLOT_ADDR] = { 0, IBS_REG_OP_LINEAR },
		[SLOT_PHYS_ADDR] = { IBS_REG_FETCH_PHYSICAL,
				     IBS_REG_OP_PHYSICAL },
		[SLOT_TARGET] = { 0, IBS_REG_OP_TARGET },
	};

	return registers[slot][unit];
}

static u64 read_image(enum slot slot, struct ibs_image *image)
{
	if (slot < NR_FACT_SLOTS)
		return ibs_image_fact(image, SLOT_FACT(slot));
	if (slot == SLOT_BRANCH_BYTE)
		return (ibs_image_reg(image, IBS_REG_OP_DATA) & BRANCH_BITS) >>
		       32;
	if (slot == SLOT_DATA_SRC)
		return ibs_image_data_src(image);
	if (slot == SLOT_TARGET)
		return ibs_image_target(image);
	return ibs_image_reg(image, slot__register(slot, image->unit));
}

u64 slot__read(enum slot slot, const struct sample *sample,
	       struct ibs_image *image)
{
	if (image && slot < SLOT_PID)
		return read_image(slot, image);

	switch ((int)slot) {
	case WEIGHT_SLOT:
		return sample->weight;
	case SLOT_DATA_SRC:
		return sample->data_src;
	case SLOT_IP:
		return sample->ip;
	case SLOT_ADDR:
		return sample->addr;
	case SLOT_PHYS_ADDR:
		return sample->phys_addr;
	case SLOT_PID:
		return sample->pid;
	case SLOT_TID:
		return sample->tid;
	case SLOT_CPU:
		return sample->cpu;
	case SLOT_TIME:
		return sample->time;
	case SLOT_PERIOD:
		return sample->period;
	default:
		return 0;
	}
}

u64 slot__sample_type(enum slot slot)
{
	static const u64 types[NR_SLOTS + 1] = {
		[WEIGHT_SLOT] = PERF_SAMPLE_WEIGHT,
		[SLOT_DATA_SRC] = PERF_SAMPLE_DATA_SRC,
		[SLOT_IP] = PERF_SAMPLE_IP,
		[SLOT_ADDR] = PERF_SAMPLE_ADDR,
		[SLOT_PHYS_ADDR] = PERF_SAMPLE_PHYS_ADDR,
		[SLOT_PID] = PERF_SAMPLE_TID,
		[SLOT_TID] = PERF_SAMPLE_TID,
		[SLOT_CPU] = PERF_SAMPLE_CPU,
		[SLOT_TIME] = PERF_SAMPLE_TIME,
		[SLOT_PERIOD] = PERF_SAMPLE_PERIOD,
	};

	return types[slot] ?: PERF_SAMPLE_RAW;
}

static u64 read_tested(const struct test *test, const struct sample *sample,
		       struct ibs_image *image)
{
	if (test->slot != SLOT_RAW || !image)
		return slot__read(test->slot, sample, image);
	ibs_image_need(image, test->cells);
	return ibs_image_u16(image, test->idx);
}

/* Whether any tree in [node, end) comes out as @wanted. */
static bool any_is(bool wanted, const struct formula_node *node,
		   const struct formula_node *end, const struct sample *sample,
		   struct ibs_image *image)
{
	for (; node < end; node += node->size) {
		bool any = node->type == NODE_ANY, holds;

		if (node->type == NODE_TEST)
			holds = test__holds(&node->test,
					    read_tested(&node->test, sample,
							image));
		else
			holds = any == any_is(any, node + 1, node + node->size,
					      sample, image);
		if ((holds != node->negated) == wanted)
			return true;
	}
	return false;
}

bool formula__match(const struct formula *formula, const struct sample *sample,
		    struct ibs_image *image)
{
	return !formula->nr ||
	       !any_is(false, formula->at, formula->at + formula->nr, sample,
		       image);
}
