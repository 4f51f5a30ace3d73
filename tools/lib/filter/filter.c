// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "filter/clause.h"
#include "filter/solver.h"

struct filter *filter__new(enum ibs_unit unit)
{
	struct filter *filter = zalloc(sizeof(*filter));

	filter->unit = unit;
	return filter;
}

void filter__delete(struct filter *filter)
{
	if (!filter)
		return;
	array__for_each(clause, &filter->clauses) {
		free(clause->formula.at);
		free(clause->text);
	}
	array__for_each(condition, &filter->conditions) {
		free(condition->formula.at);
		free(condition->text);
		free(condition->input);
	}
	free(filter->clauses.at);
	free(filter->conditions.at);
	free(filter);
}

static void add_config(struct filter *filter, const struct ibs_cpu *cpu,
		       u64 config)
{
	struct clause clause = { .origin = FROM_CONFIG };

	formula__add_words(&clause.formula, cpu, filter->unit, config, 0);
	if (!clause.formula.nr)
		return;
	clause.text = strfmt("the event's sum or threshold");
	*array__push(&filter->clauses) = clause;
}

static void add_terms(struct filter *filter, const struct ibs_cpu *cpu,
		      u64 word)
{
	for (; word; word >>= 32) {
		struct clause *clause = array__push(&filter->clauses);

		clause->origin = FROM_WORD;
		clause->term = word;
		clause->text = term__describe(clause->term, filter->unit);
		formula__add_words(&clause->formula, cpu, filter->unit, 0,
				   clause->term);
	}
}

void filter__add_event(struct filter *filter, const struct ibs_event *event)
{
	struct ibs_cpu any_cpu;

	ibs_cpu_init(&any_cpu, 0, 0, 0);
	add_terms(filter, &any_cpu, ibs_event_config1(event));
	add_config(filter, &any_cpu, ibs_event_config(event));
}

int filter__add_words(struct filter *filter, const struct ibs_cpu *cpu,
		      u64 config, u64 config1, u64 config2)
{
	struct ibs_filter compiled;
	int err = ibs_filter_compile(&compiled, cpu, filter->unit, config,
				     config1, config2);

	if (err)
		return err;
	add_terms(filter, cpu, config1);
	add_terms(filter, cpu, config2);
	add_config(filter, cpu, config);
	return 0;
}

void filter__add_clause(struct filter *filter, const struct clause *clause)
{
	struct clause *copy = array__push(&filter->clauses);

	copy->origin = clause->origin;
	copy->term = clause->term;
	copy->text = must(strdup(clause->text));
	formula__add_formula(&copy->formula, &clause->formula);
}

void filter__add_filter(struct filter *filter, const struct filter *other)
{
	array__for_each(clause, &other->clauses)
		filter__add_clause(filter, clause);
}

void filter__flatten(const struct filter *filter, struct formula *formula)
{
	array__for_each(clause, &filter->clauses)
		formula__add_formula(formula, &clause->formula);
}

bool filter__match(const struct filter *filter, const struct sample *sample,
		   struct ibs_image *image)
{
	array__for_each(clause, &filter->clauses)
		if (!formula__match(&clause->formula, sample, image))
			return false;
	return true;
}

u64 filter__sample_type(const struct filter *filter)
{
	u64 type = 0;

	array__for_each(clause, &filter->clauses)
		for (enum slot slot = 0; slot <= SLOT_RAW; slot++)
			if (formula__reads(&clause->formula, slot))
				type |= slot__sample_type(slot);
	return type;
}

bool filter__reads_physical(const struct filter *filter)
{
	u32 cell = IBS_REG_CELL(slot__register(SLOT_PHYS_ADDR, filter->unit));

	array__for_each(clause, &filter->clauses)
		array__for_each(node, &clause->formula)
			if (node->test.slot == SLOT_PHYS_ADDR ||
			    node->test.cells & cell)
				return true;
	return false;
}

bool filter__can_match(const struct filter *filter, const struct ibs_cpu *cpu)
{
	struct solver solver = solver__new(cpu, filter->unit);
	struct formula whole = {};
	bool possible;

	filter__flatten(filter, &whole);
	possible = solver__possible(&solver, &whole);
	free(whole.at);
	return possible;
}

bool filter__implies(const struct filter *narrow, const struct filter *wide,
		     const struct ibs_cpu *cpu)
{
	struct solver solver = solver__new(cpu, narrow->unit);
	struct formula given = {};
	bool implied = narrow->unit == wide->unit;

	filter__flatten(narrow, &given);
	array__for_each(clause, &wide->clauses)
		implied = implied &&
			  solver__implies(&solver, &given, &clause->formula);
	free(given.at);
	return implied;
}

char *filter__text(const struct filter *filter)
{
	char *text = NULL;

	array__for_each(clause, &filter->clauses)
		if (clause->origin == FROM_TEXT)
			text__append(&text, ", ", "%s", clause->text);
	return text;
}
