// SPDX-License-Identifier: GPL-2.0
/* Branch prediction: learns bias, short patterns, last targets and returns, but not chance. */
#include "model.h"

/* A branch that has gone one way this many times running is predicted without history. */
#define STEADY_RUN 16
#define HISTORY_BITS 10

#define ENTRY(table, key) (&(table)[(key) % ARRAY_SIZE(table)])

static bool direction_missed(struct predictor *predictor, uint64_t site,
			     bool taken)
{
	unsigned int history = predictor->history & (BIT(HISTORY_BITS) - 1);
	int8_t *pattern = ENTRY(predictor->patterns,
				site ^ history << (16 - HISTORY_BITS));
	int8_t *run = ENTRY(predictor->runs, site);
	bool guess = abs(*run) == STEADY_RUN ? *run > 0 : *pattern > 0;

	if (taken) {
		*run = MIN(MAX(*run, 0) + 1, STEADY_RUN);
		*pattern = MIN(*pattern + 1, 2);
	} else {
		*run = MAX(MIN(*run, 0) - 1, -STEADY_RUN);
		*pattern = MAX(*pattern - 1, -1);
	}
	predictor->history = predictor->history << 1 | taken;
	return guess != taken;
}

static bool target_missed(struct predictor *predictor, uint64_t site,
			  uint64_t target)
{
	uint64_t *last = ENTRY(predictor->targets, site);
	bool missed = *last != target;

	*last = target;
	return missed;
}

/* Predict @branch, which is known by the address after it, and learn from it. */
bool predictor_misses(struct predictor *predictor, const struct branch *branch,
		      uint64_t fall_through)
{
	if (branch->kind == IBS_CALL || branch->kind == IBS_INDIRECT_CALL)
		*ENTRY(predictor->returns, predictor->depth++) = fall_through;

	switch (branch->kind) {
	case IBS_CONDITIONAL:
	case IBS_FUSED_CONDITIONAL:
		return direction_missed(predictor, fall_through, branch->taken);
	case IBS_INDIRECT_JUMP:
	case IBS_INDIRECT_CALL:
		return target_missed(predictor, fall_through, branch->target);
	case IBS_RETURN:
		return *ENTRY(predictor->returns, --predictor->depth) !=
		       branch->target;
	default:
		return false;
	}
}
