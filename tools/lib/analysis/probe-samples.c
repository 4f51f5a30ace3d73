// SPDX-License-Identifier: GPL-2.0
#include "analysis/probe-samples.h"

/* Evenly random registers would seldom get as far as a data source. */
#define OFTEN_SET                                                 \
	(IBS_DATA3_LOAD | IBS_DATA3_DC_MISS | IBS_DATA3_L2_MISS | \
	 IBS_DATA3_LINEAR_VALID | IBS_DATA3_PHYS_VALID)
#define OFTEN_CLEAR                                          \
	(IBS_DATA3_UC | IBS_DATA3_MAB | IBS_DATA3_PREFETCH | \
	 IBS_DATA3_MISS_LATENCY)

static u64 next_random(u64 *state)
{
	*state ^= *state << 13;
	*state ^= *state >> 7;
	*state ^= *state << 17;
	return *state;
}

static u64 make_up_register(const struct ibs_image *image, unsigned int reg)
{
	u64 *state = (u64 *)image->source;
	u64 value = next_random(state), skew = next_random(state);

	if (image->unit == IBS_UNIT_OP && reg == IBS_REG_OP_DATA2)
		return value & ~(skew & IBS_DATA2_SOURCE_HIGH);
	if (image->unit == IBS_UNIT_OP && reg == IBS_REG_OP_DATA3) {
		value |= skew & OFTEN_SET;
		value &= ~(skew & OFTEN_CLEAR);
		if (!(next_random(state) % 8))
			value &= ~IBS_DATA3_MISS_LATENCY;
	}
	return value;
}

void probe_samples__init(struct probe_samples *probes,
			 const struct ibs_cpu *cpu, enum ibs_unit unit)
{
	u64 state = 0x9e3779b97f4a7c15;
	u32 cells = IBS_REG_CELL(IBS_REGS_MAX) - 1;

	for (unsigned int idx = IBS_FACTS_START; idx < IBS_FACTS_OP_END; idx++)
		cells |= ibs_image_cell(cpu, unit, idx);
	for (size_t i = 0; i < NR_PROBE_SAMPLES; i++) {
		struct ibs_image *image = &probes->images[i];

		ibs_image_init(image, cpu, unit, make_up_register);
		image->source = &state;
		ibs_image_fill(image, cells);
		image->source = NULL;
	}
}

void probe_samples__select(struct probe_samples *probes,
			   const struct ibs_filter *words,
			   const struct filter *user_filter,
			   struct probe_set *set)
{
	struct sample sample = { .period = IBS_PERIOD_DEFAULT };

	*set = (struct probe_set){};
	for (size_t i = 0; i < NR_PROBE_SAMPLES; i++) {
		struct ibs_image *image = &probes->images[i];

		sample.ip = ibs_image_ip(image);
		if (ibs_filter_match(words, image) &&
		    (!user_filter ||
		     filter__match(user_filter, &sample, image)))
			set->bits[i / 64] |= 1ULL << i % 64;
	}
}

void probe_set__intersect(struct probe_set *set, const struct probe_set *other)
{
	for (size_t i = 0; i < PROBE_SET_WORDS; i++)
		set->bits[i] &= other->bits[i];
}

unsigned int probe_set__size(const struct probe_set *set)
{
	unsigned int size = 0;

	for (size_t i = 0; i < PROBE_SET_WORDS; i++)
		size += __builtin_popcountll(set->bits[i]);
	return size;
}
