// SPDX-License-Identifier: GPL-2.0
#include "analysis/implication.h"

/* A conjunction. Any part may be NULL, but not the first. */
struct conjunction {
	const struct sample_set *parts[4];
};

static unsigned int count_probes(const struct conjunction *all)
{
	struct probe_set set = all->parts[0]->probes;

	for (size_t i = 1; i < ARRAY_SIZE(all->parts); i++)
		if (all->parts[i])
			probe_set__intersect(&set, &all->parts[i]->probes);
	return probe_set__size(&set);
}

/* The caller deletes it. */
static struct filter *as_filter(const struct conjunction *all)
{
	struct filter *filter = filter__new(all->parts[0]->unit);

	for (size_t i = 0; i < ARRAY_SIZE(all->parts); i++)
		if (all->parts[i])
			filter__add_filter(filter, all->parts[i]->combined);
	return filter;
}

static bool has_test(const struct sample_set *set, const struct ibs_test *test)
{
	for (unsigned int i = 0; set && i < set->words.nr_tests; i++) {
		const struct ibs_test *own = &set->words.tests[i];

		if (own->idx == test->idx && own->mask == test->mask &&
		    own->low == test->low && own->span == test->span)
			return true;
	}
	return false;
}

bool implication__is_evident(const struct sample_set *narrow,
			     const struct sample_set *also,
			     const struct sample_set *wide)
{
	for (unsigned int i = 0; i < wide->words.nr_tests; i++)
		if (!has_test(narrow, &wide->words.tests[i]) &&
		    !has_test(also, &wide->words.tests[i]))
			return false;
	return !wide->user_filter;
}

bool implication__holds(const struct query_set *queries,
			const struct sample_set *narrow,
			const struct sample_set *also,
			const struct sample_set *wide)
{
	const struct sample_set *scope = queries->scope[narrow->unit];
	struct conjunction given = { { narrow, also, scope } };
	struct conjunction claimed = { { narrow, also, scope, wide } };
	struct filter *filter;
	bool implied;

	if (implication__is_evident(narrow, also, wide))
		return true;
	if (count_probes(&claimed) < count_probes(&given))
		return false;

	filter = as_filter(&given);
	implied = filter__implies(filter, wide->combined,
				  &queries->recording->cpu);
	filter__delete(filter);
	return implied;
}

bool implication__is_mutual(const struct query_set *queries,
			    const struct sample_set *a,
			    const struct sample_set *b)
{
	const struct sample_set *scope = queries->scope[a->unit];

	return count_probes(&(struct conjunction){ { a, scope } }) ==
		       count_probes(&(struct conjunction){ { b, scope } }) &&
	       implication__holds(queries, a, NULL, b) &&
	       implication__holds(queries, b, NULL, a);
}

unsigned int implication__overlap(const struct query_set *queries,
				  const struct sample_set *a,
				  const struct sample_set *also,
				  const struct sample_set *b)
{
	struct conjunction all = { { a, also, queries->scope[a->unit], b } };
	unsigned int overlap = count_probes(&all);
	struct filter *filter;

	/*
	 * Only a --filter, such as "pid == 7", can be too narrow for any
	 * probe sample.
	 */
	if (overlap ||
	    !(a->user_filter || b->user_filter || (also && also->user_filter)))
		return overlap;

	filter = as_filter(&all);
	overlap = filter__can_match(filter, &queries->recording->cpu);
	filter__delete(filter);
	return overlap;
}
