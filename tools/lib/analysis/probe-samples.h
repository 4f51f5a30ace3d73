/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Made-up samples of all sorts. Proving that one filter implies another takes
 * milliseconds, and a recording of a hundred events raises thousands of such
 * questions. To nearly all the answer is no, which one witness shows at once.
 */
#ifndef TOOLS_ANALYSIS_PROBE_SAMPLES_H
#define TOOLS_ANALYSIS_PROBE_SAMPLES_H

#include "filter/filter.h"

#define NR_WITNESSES 2048
#define WITNESS_WORDS (NR_WITNESSES / 64)

struct witnesses {
	struct ibs_image images[NR_WITNESSES];
};

struct witness_set {
	uint64_t bits[WITNESS_WORDS];
};

void witnesses__init(struct witnesses *witnesses, const struct ibs_cpu *cpu,
		     enum ibs_unit unit);

/* Those that pass @words, and @text unless that is NULL. */
void witnesses__select(struct witnesses *witnesses,
		       const struct ibs_filter *words,
		       const struct filter *text, struct witness_set *set);

void witness_set__intersect(struct witness_set *set,
			    const struct witness_set *other);
unsigned int witness_set__size(const struct witness_set *set);

#endif
