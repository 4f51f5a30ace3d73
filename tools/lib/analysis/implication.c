// SPDX-License-Identifier: GPL-2.0
#include "analysis/implication.h"

/* A conjunction. Any part may be NULL, but not the first. */
struct conjunction {
	const struct condition *parts[4];
};

static unsigned int count_witnesses(const struct conjunction *all)
{
	struct witness_set set = all->parts[0]->witnesses;

	for (size_t i = 1; i < ARRAY_SIZE(all->parts); i++)
		if (all->parts[i])
			witness_set__intersect(&set, &all->parts[i]->witnesses);
	return witness_set__size(&set);
}

/* The caller deletes it. */
static struct filter *as_filter(const struct conjunction *all)
{
	struct filter *filter = filter__new(all->parts[0]->unit);

	for (size_t i = 0; i < ARRAY_SIZE(all->parts); i++)
		if (all->parts[i])
			filter__add_filter(filter, all->parts[i]->whole);
	return filter;
}

static bool has_test(const struct condition *condition,
		     const struct ibs_test *test)
{
	for (unsigned int i = 0; condition && i < condition->words.nr_tests;
	     i++) {
		const struct ibs_test *own = &condition->words.tests[i];

		if (own->idx == test->idx && own->mask == test->mask &&
		    own->low == test->low && own->span == test->span)
			return true;
	}
	return false;
}

bool logic__plainly_implies(const struct condition *narrow,
			    const struct condition *also,
			    const struct condition *wide)
{
	for (unsigned int i = 0; i < wide->words.nr_tests; i++)
		if (!has_test(narrow, &wide->words.tests[i]) &&
		    !has_test(also, &wide->words.tests[i]))
			return false;
	return !wide->text;
}

bool logic__implies(const struct selection *selection,
		    const struct condition *narrow,
		    const struct condition *also, const struct condition *wide)
{
	const struct condition *scope = selection->scope[narrow->unit];
	struct conjunction given = { { narrow, also, scope } };
	struct conjunction claimed = { { narrow, also, scope, wide } };
	struct filter *filter;
	bool implied;

	if (logic__plainly_implies(narrow, also, wide))
		return true;
	if (count_witnesses(&claimed) < count_witnesses(&given))
		return false;

	filter = as_filter(&given);
	implied = filter__implies(filter, wide->whole,
				  &selection->recording->cpu);
	filter__delete(filter);
	return implied;
}

bool logic__same(const struct selection *selection, const struct condition *a,
		 const struct condition *b)
{
	const struct condition *scope = selection->scope[a->unit];

	return count_witnesses(&(struct conjunction){ { a, scope } }) ==
		       count_witnesses(&(struct conjunction){ { b, scope } }) &&
	       logic__implies(selection, a, NULL, b) &&
	       logic__implies(selection, b, NULL, a);
}

unsigned int logic__overlap(const struct selection *selection,
			    const struct condition *a,
			    const struct condition *also,
			    const struct condition *b)
{
	struct conjunction all = { { a, also, selection->scope[a->unit], b } };
	unsigned int overlap = count_witnesses(&all);
	struct filter *filter;

	/* Only a --filter, such as "pid == 7", is too narrow for the witnesses. */
	if (overlap || !(a->text || b->text || (also && also->text)))
		return overlap;

	filter = as_filter(&all);
	overlap = filter__can_match(filter, &selection->recording->cpu);
	filter__delete(filter);
	return overlap;
}
