// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "analysis/pattern.h"
#include "filter/formula.h"

#define FIRST_WORD (IBS_FACTS_START / 2)
#define BLANK_KEY UINT64_MAX /* no image has this pattern */

static unsigned int flags_end(enum ibs_unit unit)
{
	return unit == IBS_UNIT_OP ? IBS_FACT_OP_TAG_TO_RETIRE :
				     IBS_FACT_FETCH_LATENCY;
}

/* An image that was made without registers has all of its facts already. */
static uint64_t key_from_facts(const struct ibs_image *image)
{
	const u16 *facts = &image->words[FIRST_WORD];

	return (uint64_t)facts[FACT_SLOT(IBS_FACT_OP_ACCESS)] << 32 |
	       (uint64_t)facts[FACT_SLOT(IBS_FACT_OP_SOURCE)] << 16 |
	       facts[FACT_SLOT(IBS_FACT_OP_TLB)] << 8 |
	       facts[FACT_SLOT(IBS_FACT_OP_SNOOP)] << 2 |
	       !facts[FACT_SLOT(IBS_FACT_OP_TAG_TO_RETIRE)] << 1 |
	       !facts[FACT_SLOT(IBS_FACT_OP_MISS_LATENCY)];
}

static struct pattern *add_pattern(struct patterns *patterns, uint64_t key,
				   uint64_t context)
{
	struct pattern *pattern = pool__new(patterns->pool, struct pattern);

	pattern->index = patterns->known.nr;
	return pairmap__set(&patterns->known, key, context, pattern);
}

static __attribute__((noinline)) struct pattern *
add_pattern_of(struct patterns *patterns, struct ibs_image *image, uint64_t key,
	       uint64_t context)
{
	unsigned int end = image->unit == IBS_UNIT_OP ? IBS_FACTS_OP_END :
							IBS_FACTS_FETCH_END;
	struct pattern *pattern = add_pattern(patterns, key, context);

	for (unsigned int idx = IBS_FACTS_START; idx < end; idx += 2) {
		u16 fact = ibs_image_fact(image, idx);

		if (fact && idx >= flags_end(image->unit))
			continue;
		pattern->words[FACT_SLOT(idx)] = fact;
		pattern->cells |= IBS_FACT_CELL(idx);
	}
	return pattern;
}

static inline void copy_facts(struct ibs_image *image,
			      const struct pattern *pattern, unsigned int first,
			      unsigned int end)
{
	memcpy(&image->bytes[first], &pattern->words[FACT_SLOT(first)],
	       end - first);
}

struct pattern *patterns__find(struct patterns *patterns,
			       struct ibs_image *image, uint64_t context)
{
	uint64_t key = image->read ? ibs_image_pattern(image) :
				     key_from_facts(image);
	struct pattern *pattern = pairmap__get(&patterns->known, key, context);

	if (!pattern)
		return add_pattern_of(patterns, image, key, context);
	if (image->read && image->unit == IBS_UNIT_OP) {
		copy_facts(image, pattern, IBS_FACTS_START,
			   IBS_FACT_OP_TAG_TO_RETIRE);
		copy_facts(image, pattern, IBS_FACT_OP_MISS_LATENCY,
			   IBS_FACTS_OP_END);
		image->filled =
			(image->filled & (IBS_REG_CELLS | IBS_RETIRE_CELLS)) |
			pattern->cells;
	} else if (image->read) {
		/* ibs_image_pattern() has filled a fetch's numbers. */
		copy_facts(image, pattern, IBS_FACTS_START,
			   IBS_FACT_FETCH_LATENCY);
		image->filled |= pattern->cells;
	}
	return pattern;
}

struct pattern *patterns__blank(struct patterns *patterns, uint64_t context)
{
	return add_pattern(patterns, BLANK_KEY, context);
}

void patterns__exit(struct patterns *patterns)
{
	pairmap__exit(&patterns->known);
}

static bool decides_test(const struct ibs_test *test, enum ibs_unit unit)
{
	unsigned int last_byte = test->idx + (test->mask > UINT8_MAX);

	if (test->idx < IBS_FACTS_START)
		return unit == IBS_UNIT_OP && last_byte == BRANCH_BYTE_IDX &&
		       test->idx == last_byte;
	if (last_byte < flags_end(unit))
		return true;
	/* Of a number, only whether it is 0. */
	return !(test->idx % 2) && test->mask == UINT16_MAX && test->low == 1 &&
	       test->span == UINT16_MAX - 1;
}

bool pattern__decides(const struct ibs_filter *words, enum ibs_unit unit)
{
	for (unsigned int i = 0; i < words->nr_tests; i++)
		if (!decides_test(&words->tests[i], unit))
			return false;
	return !words->sum ||
	       (words->sum >= IBS_FACTS_START && !(words->sum % 2));
}
