/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Made-up samples of all sorts. Proving that one filter implies another takes
 * milliseconds, and a recording of a hundred events raises thousands of such
 * questions. To nearly all the answer is no, which one witness shows at once.
 */
#ifndef TOOLS_ANALYSIS_PROBE_SAMPLES_H
#define TOOLS_ANALYSIS_PROBE_SAMPLES_H

#include "filter/filter.h"

#define NR_PROBE_SAMPLES 2048
#define PROBE_SET_WORDS (NR_PROBE_SAMPLES / 64)

struct probe_samples {
	struct ibs_image images[NR_PROBE_SAMPLES];
};

struct probe_set {
	uint64_t bits[PROBE_SET_WORDS];
};

void probe_samples__init(struct probe_samples *probes,
			 const struct ibs_cpu *cpu, enum ibs_unit unit);

/* The probe samples that pass @words, and @text unless that is NULL. */
void probe_samples__select(struct probe_samples *probes,
			   const struct ibs_filter *words,
			   const struct filter *user_filter,
			   struct probe_set *set);

void probe_set__intersect(struct probe_set *set, const struct probe_set *other);
unsigned int probe_set__size(const struct probe_set *set);

#endif
