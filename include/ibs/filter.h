/* SPDX-License-Identifier: GPL-2.0 */
/* An event's config words, checked once and compiled for the NMI handler. */
#ifndef IBS_FILTER_H
#define IBS_FILTER_H

#include <ibs/events.h>
#include <ibs/image.h>

/* Every type of term comes down to: u16[idx] & mask is in [low, low + span]. */
struct ibs_test {
	u32 cells;
	u16 idx;
	u16 mask;
	u16 low;
	u16 span;
};

/* Each term may name an event; the sum and the threshold add a test each. */
#define IBS_TESTS_MAX (IBS_TERMS_MAX * IBS_EVENT_TERMS + 2)

struct ibs_filter {
	u8 nr_tests;
	u8 sum; /* from config, or implied by an event's id */
	bool reads_addresses;
	u32 data3_needed; /* no op matches without one of these bits; or 0 */
	enum ibs_feature lacks; /* why -EOPNOTSUPP */
	struct ibs_test tests[IBS_TESTS_MAX];
};

/*
 * Returns -EINVAL for words that are malformed, and -EOPNOTSUPP for those that
 * cannot match on @cpu.
 */
int ibs_filter_compile(struct ibs_filter *filter, const struct ibs_cpu *cpu,
		       enum ibs_unit unit, u64 config, u64 config1,
		       u64 config2);

/* The feature that @cpu lacks for @event, or 0 if it is supported. */
enum ibs_feature ibs_event_lacks(const struct ibs_event *event,
				 const struct ibs_cpu *cpu);

static inline bool ibs_filter_match(const struct ibs_filter *filter,
				    struct ibs_image *image)
{
	const struct ibs_test *test = filter->tests;
	unsigned int left;

	for (left = filter->nr_tests; left; left--, test++) {
		u16 value;

		ibs_image_need(image, test->cells);
		value = ibs_image_u16(image, test->idx) & test->mask;
		if ((u16)(value - test->low) > test->span)
			return false;
	}
	return true;
}

/* What a sample that matched multiplies its period by; never 0. */
static inline u16 ibs_filter_value(const struct ibs_filter *filter,
				   const struct ibs_image *image)
{
	return filter->sum ? ibs_image_u16(image, filter->sum) : 1;
}

#endif /* IBS_FILTER_H */
