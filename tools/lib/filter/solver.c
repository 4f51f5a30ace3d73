// SPDX-License-Identifier: GPL-2.0
/*
 * Looks for a sample that meets a formula, depth first: its kind, then each
 * aspect that the formula reads, then the numbers. A branch ends as soon as
 * the formula is true or false whatever the rest may be.
 */
#include <sys/param.h>

#include "filter/outcomes.h"
#include "filter/solver.h"

/* In steps, of about 10 ns each. */
#define FIRST_BUDGET 10000000
#define LEAST_BUDGET 40000
#define HARD_QUESTION 400000

static long next_budget = FIRST_BUDGET;

enum truth { NO, YES, OPEN };

struct guess {
	const struct test *test;
	bool holds;
};

struct search {
	struct solver *solver;
	const struct formula *formula;
	bool is_number[NR_SLOTS];

	ARRAY_OF(enum slot) slots; /* that the formula reads */
	struct outcome read; /* and which bits of them */

	const struct kind *kind;
	size_t nr_aspects;
	/* For each aspect, the outcomes that differ in what is read. */
	ARRAY_OF(const struct outcome *) choices[ASPECTS_MAX];

	struct outcome sample;
	struct outcome unknown; /* bits that are not chosen yet */

	ARRAY_OF(struct guess) guesses;
	const struct test *open_test; /* one that the formula waits for */
};

/* Raw bytes, and single bits of a number, are taken to be able to do anything. */
static bool is_opaque(const struct search *search, const struct test *test)
{
	return test->slot == SLOT_RAW || (search->is_number[test->slot] &&
					  test->mask != slot__max(test->slot));
}

static bool same_test(const struct test *a, const struct test *b)
{
	return a->slot == b->slot && a->idx == b->idx && a->mask == b->mask &&
	       a->low == b->low && a->high == b->high;
}

static enum truth judge_test(const struct search *search,
			     const struct test *test)
{
	if (test->low > test->high)
		return NO;
	if (is_opaque(search, test)) {
		array__for_each(guess, &search->guesses)
			if (same_test(guess->test, test))
				return guess->holds ? YES : NO;
		return OPEN;
	}
	if (search->unknown.slots[test->slot] & test->mask)
		return OPEN;
	return test__holds(test, search->sample.slots[test->slot]) ? YES : NO;
}

/* The trees in [node, end), joined by or if @decisive is YES, else by and. */
static enum truth judge(struct search *search, const struct formula_node *node,
			const struct formula_node *end, enum truth decisive)
{
	const struct test *open_test = NULL;

	for (; node < end; node += node->size) {
		enum truth truth;

		search->solver->budget--;
		search->open_test = &node->test;
		if (node->type == NODE_TEST)
			truth = judge_test(search, &node->test);
		else
			truth = judge(search, node + 1, node + node->size,
				      node->type == NODE_ANY ? YES : NO);
		if (truth == OPEN)
			open_test = open_test ?: search->open_test;
		else if ((truth != decisive) == node->negated)
			return decisive;
	}
	search->open_test = open_test;
	if (open_test)
		return OPEN;
	return decisive == YES ? NO : YES;
}

static bool find(struct search *search, size_t aspect);

static bool try_outcomes(struct search *search, size_t aspect)
{
	const u64 *owned = search->kind->aspects[aspect].owned.slots;
	struct outcome unknown = search->unknown;
	u64 *sample = search->sample.slots;

	array__for_each(slot, &search->slots)
		if (!search->is_number[*slot])
			search->unknown.slots[*slot] &= ~owned[*slot];
	array__for_each(choice, &search->choices[aspect]) {
		array__for_each(slot, &search->slots)
			sample[*slot] ^=
				(sample[*slot] ^ (*choice)->slots[*slot]) &
				owned[*slot];
		if (find(search, aspect + 1))
			return true;
	}
	search->unknown = unknown;
	return false;
}

static bool try_value(struct search *search, enum slot slot, u64 value, u64 max)
{
	search->sample.slots[slot] = value;
	return value <= max && find(search, search->nr_aspects);
}

/* The tests cut a number's range into pieces: try the start of each. */
static bool try_values(struct search *search, enum slot slot)
{
	u64 max = search->sample.slots[slot];

	search->unknown.slots[slot] = 0;
	if (try_value(search, slot, 0, max))
		return true;
	array__for_each(node, search->formula) {
		const struct test *test = &node->test;

		if (node->type != NODE_TEST || test->slot != slot)
			continue;
		if ((test->low && try_value(search, slot, test->low, max)) ||
		    (test->high < max &&
		     try_value(search, slot, test->high + 1, max)))
			return true;
	}
	search->sample.slots[slot] = max;
	search->unknown.slots[slot] = UINT64_MAX;
	return false;
}

static bool try_guesses(struct search *search, const struct test *test)
{
	size_t guess = search->guesses.nr;

	*array__push(&search->guesses) = (struct guess){ test, true };
	if (find(search, search->nr_aspects))
		return true;
	search->guesses.at[guess].holds = false;
	if (find(search, search->nr_aspects))
		return true;
	search->guesses.nr--;
	return false;
}

static bool find(struct search *search, size_t aspect)
{
	const struct formula *formula = search->formula;
	enum truth truth =
		judge(search, formula->at, formula->at + formula->nr, NO);

	if (search->solver->budget <= 0)
		return true;
	if (truth != OPEN)
		return truth == YES;

	while (aspect < search->nr_aspects && !search->choices[aspect].nr)
		aspect++;
	if (aspect < search->nr_aspects)
		return try_outcomes(search, aspect);
	if (is_opaque(search, search->open_test))
		return try_guesses(search, search->open_test);
	return try_values(search, search->open_test->slot);
}

static bool reads_alike(const struct search *search, const struct outcome *a,
			const struct outcome *b)
{
	search->solver->budget--;
	array__for_each(slot, &search->slots)
		if ((a->slots[*slot] ^ b->slots[*slot]) &
		    search->read.slots[*slot])
			return false;
	return true;
}

static bool is_new_choice(const struct search *search, size_t aspect,
			  const struct outcome *outcome)
{
	array__for_each(choice, &search->choices[aspect])
		if (reads_alike(search, outcome, *choice))
			return false;
	return true;
}

static bool try_kind(struct search *search, const struct kind *kind)
{
	static const struct outcome nothing;

	search->kind = kind;
	search->sample = kind->base;
	for (enum slot slot = 0; slot < NR_SLOTS; slot++)
		search->unknown.slots[slot] =
			search->is_number[slot] ? UINT64_MAX : 0;

	for (size_t i = 0; i < search->nr_aspects; i++) {
		const struct aspect *aspect = &kind->aspects[i];

		search->choices[i].nr = 0;
		if (reads_alike(search, &aspect->owned, &nothing))
			continue;
		array__for_each(slot, &search->slots)
			search->unknown.slots[*slot] |=
				aspect->owned.slots[*slot];
		array__for_each(outcome, &aspect->outcomes)
			if (is_new_choice(search, i, outcome))
				*array__push(&search->choices[i]) = outcome;
	}
	return find(search, 0);
}

static void note_reads(struct search *search)
{
	array__for_each(node, search->formula) {
		enum slot slot = node->test.slot;

		if (node->type != NODE_TEST || slot == SLOT_RAW ||
		    !node->test.mask)
			continue;
		if (!search->read.slots[slot])
			*array__push(&search->slots) = slot;
		search->read.slots[slot] |= node->test.mask;
		search->is_number[slot] =
			slot__is_number(slot, search->solver->unit);
	}
}

struct solver solver__new(const struct ibs_cpu *cpu, enum ibs_unit unit)
{
	return (struct solver){ cpu, unit, next_budget };
}

bool solver__possible(struct solver *solver, const struct formula *formula)
{
	long budget = solver->budget;
	struct search search = { .solver = solver, .formula = formula };
	const struct outcomes *all;
	bool found = false;

	if (!formula->nr || solver->budget <= 0)
		return true;

	all = outcomes__of(solver->cpu, solver->unit);
	search.nr_aspects = all->nr_aspects;
	note_reads(&search);
	for (size_t i = 0; !found && i < all->nr_kinds; i++)
		found = try_kind(&search, &all->kinds[i]);

	for (size_t i = 0; i < ASPECTS_MAX; i++)
		free(search.choices[i].at);
	free(search.slots.at);
	free(search.guesses.at);
	if (budget - solver->budget > HARD_QUESTION || solver->budget <= 0)
		next_budget = MAX(next_budget - (budget - solver->budget) / 2,
				  LEAST_BUDGET);
	return found;
}

bool solver__implies(struct solver *solver, const struct formula *given,
		     const struct formula *claim)
{
	struct formula exception = {};
	size_t denial;
	bool implied;

	if (!claim->nr)
		return true;
	denial = formula__open(&exception, NODE_ALL, true);
	formula__add_formula(&exception, claim);
	formula__close(&exception, denial);
	formula__add_formula(&exception, given);

	implied = !solver__possible(solver, &exception);
	free(exception.at);
	return implied;
}
