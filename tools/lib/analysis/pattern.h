/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Samples with one pattern have the same flags, and the same numbers are 0 in
 * them. A recording has millions of samples but only hundreds of patterns, and
 * most events depend on nothing else. So each is decoded and matched once.
 */
#ifndef TOOLS_ANALYSIS_PATTERN_H
#define TOOLS_ANALYSIS_PATTERN_H

#include <ibs/filter.h>

#include "util/pool.h"

/* Slot 0 is for queries that a pattern does not decide, and stays untested. */
#define PATTERN_SLOTS 384

enum __attribute__((packed)) pattern_match {
	PATTERN_UNTESTED,
	PATTERN_FAILS,
	PATTERN_MATCHES
};

struct pattern {
	uint32_t index; /* 0, 1, 2, ... in order of first appearance */
	uint32_t cells; /* of the image, that @words fill; 0 if it is blank */
	struct dispatch_plan *plan; /* for the engine */
	u16 words[(IBS_FACTS_OP_END - IBS_FACTS_START) /
		  2]; /* its flags, and numbers that are 0 */
	enum pattern_match matches[PATTERN_SLOTS]; /* by query.cache_slot */
};

/* Set @pool, which the patterns are allocated from, and zero the rest. */
struct patterns {
	struct pool *pool;
	struct pairmap known;
};

/*
 * Returns the pattern of @image, which recording__decode() made, and fills in the facts that it tells. Samples that
 * differ in @context, such as their event or mode, get different patterns.
 */
struct pattern *patterns__find(struct patterns *patterns,
			       struct ibs_image *image, uint64_t context);
/* A new pattern, for all samples of @context whose flags are not looked at. */
struct pattern *patterns__blank(struct patterns *patterns, uint64_t context);
void patterns__exit(struct patterns *patterns);

/* @idx is an IBS_FACT_* of flags, of the pattern's unit. */
static inline u16 pattern__fact(const struct pattern *pattern, unsigned int idx)
{
	return pattern->words[(idx - IBS_FACTS_START) / 2];
}

/* Whether all samples of one pattern pass @words alike. */
bool pattern__decides(const struct ibs_filter *words, enum ibs_unit unit);

#endif
