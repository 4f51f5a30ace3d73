// SPDX-License-Identifier: GPL-2.0
/*
 * Compiles a filter into the module's four terms. No rule says which term
 * stands for which condition: terms are proposed, and the solver proves that
 * they lose no sample. A clause that they do not settle is left to the tool.
 */
#include <ibs/facts.h>

#include "filter/clause.h"
#include "filter/outcomes.h"
#include "filter/solver.h"

struct splitter {
	struct solver solver;
	u32 terms[IBS_TERMS_MAX];
	unsigned int nr_terms;
	struct formula passed; /* what holds of a sample that they let through */
};

/* The search for a term that every sample passes if it meets a clause. */
struct hunt {
	struct splitter *splitter;
	const struct formula *clause;
	struct formula wanted; /* the clause, and what was passed */
	u32 best;
	bool exact; /* with the best term, the clause is settled */
};

static void add_term(struct formula *formula, const struct splitter *c,
		     u32 term)
{
	formula__add_words(formula, c->solver.cpu, c->solver.unit, 0, term);
}

static bool is_full(const struct splitter *c)
{
	return c->nr_terms == IBS_TERMS_MAX;
}

static void emit(struct splitter *c, u32 term)
{
	if (is_full(c))
		return;
	c->terms[c->nr_terms++] = term;
	add_term(&c->passed, c, term);
}

static bool is_settled(struct splitter *c, const struct formula *clause)
{
	return solver__implies(&c->solver, &c->passed, clause);
}

static bool implies_term(struct splitter *c, const struct formula *given,
			 u32 term)
{
	struct formula claim = {};
	bool implied;

	add_term(&claim, c, term);
	implied = solver__implies(&c->solver, given, &claim);
	free(claim.at);
	return implied;
}

/* Whether one more term would make sure of @claim, or else of @claimed_term. */
static bool would_imply(struct splitter *c, u32 term,
			const struct formula *claim, u32 claimed_term)
{
	size_t nr = c->passed.nr;
	bool implied;

	add_term(&c->passed, c, term);
	implied = claim ? is_settled(c, claim) :
			  implies_term(c, &c->passed, claimed_term);
	c->passed.nr = nr;
	return implied;
}

static bool is_safe(struct hunt *hunt, u32 term)
{
	return implies_term(hunt->splitter, &hunt->wanted, term);
}

static bool settles(struct hunt *hunt, u32 term)
{
	return would_imply(hunt->splitter, term, hunt->clause, 0);
}

static bool module_accepts(const struct splitter *c, u32 term)
{
	struct ibs_filter compiled;

	return !ibs_filter_compile(&compiled, c->solver.cpu, c->solver.unit, 0,
				   term, 0);
}

static void propose(struct hunt *hunt, u32 term)
{
	struct splitter *c = hunt->splitter;

	if (hunt->exact || !module_accepts(c, term) || !is_safe(hunt, term) ||
	    implies_term(c, &c->passed, term))
		return;
	hunt->exact = settles(hunt, term);
	if (hunt->exact || !hunt->best ||
	    (would_imply(c, term, NULL, hunt->best) &&
	     !would_imply(c, hunt->best, NULL, term)))
		hunt->best = term;
}

static void propose_bounds(struct hunt *hunt, const struct test *test)
{
	unsigned int idx = SLOT_FACT(test->slot);
	const u64 edges[] = { test->low, test->high + 1 };

	if (test->mask != UINT16_MAX)
		propose(hunt, IBS_TERM_ANY(idx, test->mask));
	for (size_t i = 0; i < ARRAY_SIZE(edges); i++) {
		if (edges[i] > UINT16_MAX)
			continue;
		propose(hunt, IBS_TERM_AT_LEAST(idx, edges[i]));
		propose(hunt, IBS_TERM_BELOW(idx, edges[i]));
	}
}

/* The fewest flags of which one is always set. Those that prove nothing go first. */
static void propose_any(struct hunt *hunt, unsigned int idx, u16 bits)
{
	if (hunt->exact || !bits || !is_safe(hunt, IBS_TERM_ANY(idx, bits)))
		return;
	for (u16 bit = 1; bit; bit <<= 1)
		if (bits & bit && !settles(hunt, IBS_TERM_ANY(idx, bit)) &&
		    is_safe(hunt, IBS_TERM_ANY(idx, bits & ~bit)))
			bits &= ~bit;
	/* From the top, as the low bits are the more general flags. */
	for (u16 bit = 0x8000; bit; bit >>= 1)
		if (bits & bit && is_safe(hunt, IBS_TERM_ANY(idx, bits & ~bit)))
			bits &= ~bit;
	propose(hunt, IBS_TERM_ANY(idx, bits));
}

/* The flags of one byte that are always set, or always clear. */
static void propose_match(struct hunt *hunt, unsigned int idx, u8 bits)
{
	u8 mask = 0, match = 0;

	if (hunt->exact)
		return;
	for (u8 bit = 1; bit; bit <<= 1) {
		if (!(bits & bit))
			continue;
		if (is_safe(hunt, IBS_TERM_MATCH(idx, bit, bit)))
			match |= bit;
		if (match & bit || is_safe(hunt, IBS_TERM_MATCH(idx, bit, 0)))
			mask |= bit;
	}
	/* Leave out those that follow from the others. */
	for (u8 bit = 0x80; bit; bit >>= 1)
		if (mask & bit &&
		    would_imply(hunt->splitter,
				IBS_TERM_MATCH(idx, mask & ~bit,
					       match & mask & ~bit),
				NULL, IBS_TERM_MATCH(idx, bit, match & bit)))
			mask &= ~bit;
	propose(hunt, IBS_TERM_MATCH(idx, mask, match & mask));
}

static void propose_flags(struct hunt *hunt, const struct ibs_fact *fact)
{
	u16 bits = ibs_fact_possible(fact, hunt->splitter->solver.cpu);

	if (fact->unit != hunt->splitter->solver.unit ||
	    slot__is_number(FACT_SLOT(fact->idx), fact->unit))
		return;
	propose_any(hunt, fact->idx, bits);
	propose_match(hunt, fact->idx, bits);
	propose_match(hunt, fact->idx + 1, bits >> 8);
}

static struct hunt find_term(struct splitter *c, const struct formula *clause)
{
	struct hunt hunt = { .splitter = c, .clause = clause };
	enum ibs_unit unit = c->solver.unit;

	formula__add_formula(&hunt.wanted, clause);
	formula__add_formula(&hunt.wanted, &c->passed);

	array__for_each(node, clause)
		if (node->type == NODE_TEST &&
		    node->test.slot < NR_FACT_SLOTS &&
		    slot__is_number(node->test.slot, unit))
			propose_bounds(&hunt, &node->test);
	/* The op type, the first fact, is the last resort: it reads two MSRs. */
	if (unit == IBS_UNIT_OP)
		propose_match(&hunt, BRANCH_BYTE_IDX, BRANCH_BITS >> 32);
	for (const struct ibs_fact *fact = ibs_facts + 1; fact->name; fact++)
		propose_flags(&hunt, fact);
	propose_flags(&hunt, ibs_facts);

	free(hunt.wanted.at);
	return hunt;
}

/* With @partly, also emits terms that only thin out what the tool must see. */
static void compile_clauses(struct splitter *c, const struct filter *filter,
			    bool partly)
{
	array__for_each(clause, &filter->clauses) {
		while (clause->origin == FROM_TEXT && !is_full(c) &&
		       !is_settled(c, &clause->formula)) {
			struct hunt hunt = find_term(c, &clause->formula);

			if (!hunt.best || !(hunt.exact || partly))
				break;
			emit(c, hunt.best);
		}
	}
}

static bool stays_within(struct splitter *c, const struct formula *whole,
			 enum slot slot, u64 low, u64 high)
{
	struct formula claim = {};
	bool implied;

	formula__add_range(&claim, slot, UINT64_MAX, low, high, false);
	implied = solver__implies(&c->solver, whole, &claim);
	free(claim.at);
	return implied;
}

/* Terms see 16 bits: bound the highest 16 in which a range's ends can differ. */
static void compile_address(struct splitter *c, const struct formula *whole,
			    enum slot slot)
{
	u64 low = 0, high = UINT64_MAX;
	unsigned int byte = 0, idx;
	u16 first, last;

	array__for_each(node, whole) {
		const struct test *test = &node->test;

		if (node->type != NODE_TEST || test->slot != slot)
			continue;
		if (test->low > low &&
		    stays_within(c, whole, slot, test->low, UINT64_MAX))
			low = test->low;
		if (test->high < high &&
		    stays_within(c, whole, slot, 0, test->high))
			high = test->high;
	}
	while ((low ^ high) >> byte * 8 > UINT16_MAX)
		byte++;
	idx = slot__register(slot, c->solver.unit) * 8 + byte;
	first = low >> byte * 8;
	last = high >> byte * 8;
	if (first)
		emit(c, IBS_TERM_AT_LEAST(idx, first));
	if (last < UINT16_MAX)
		emit(c, IBS_TERM_BELOW(idx, last + 1));
}

static void compile_addresses(struct splitter *c, const struct filter *filter)
{
	struct formula whole = {};

	filter__flatten(filter, &whole);
	for (enum slot slot = SLOT_IP; slot <= SLOT_TARGET; slot++)
		if (slot != SLOT_TARGET ||
		    c->solver.cpu->caps & IBS_CAP_BRANCH_TARGET)
			compile_address(c, &whole, slot);
	free(whole.at);
}

static bool takes_word(const struct splitter *c, u32 term, bool privileged)
{
	struct ibs_filter compiled;

	ibs_filter_compile(&compiled, c->solver.cpu, c->solver.unit, 0, term,
			   0);
	return !is_full(c) && (privileged || !compiled.reads_addresses);
}

static void leave(struct filter_split *split, const struct filter *filter,
		  const struct clause *clause)
{
	split->remainder = split->remainder ?: filter__new(filter->unit);
	filter__add_clause(split->remainder, clause);
}

void filter__split(const struct filter *filter, const struct ibs_cpu *cpu,
		   bool privileged, struct filter_split *split)
{
	struct splitter c = { .solver = solver__new(cpu, filter->unit) };

	*split = (struct filter_split){};
	array__for_each(clause, &filter->clauses) {
		if (clause->origin == FROM_CONFIG)
			formula__add_formula(&c.passed, &clause->formula);
		else if (clause->origin != FROM_WORD)
			continue;
		else if (takes_word(&c, clause->term, privileged))
			emit(&c, clause->term);
		else
			leave(split, filter, clause);
	}
	compile_clauses(&c, filter, false);
	if (privileged)
		compile_addresses(&c, filter);
	compile_clauses(&c, filter, true);

	/* What was proved must not be lost for want of budget. */
	c.solver = (struct solver)solver__new(cpu, filter->unit);
	array__for_each(clause, &filter->clauses)
		if (clause->origin == FROM_TEXT &&
		    !is_settled(&c, &clause->formula))
			leave(split, filter, clause);

	split->config1 = (u64)c.terms[1] << 32 | c.terms[0];
	split->config2 = (u64)c.terms[3] << 32 | c.terms[2];
	free(c.passed.at);
}
