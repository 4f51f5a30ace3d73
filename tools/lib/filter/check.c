// SPDX-License-Identifier: GPL-2.0
/* Refuses a filter that would keep nothing, and says why. */
#include "filter/clause.h"
#include "filter/solver.h"

/* Returns NULL if the condition can be met. */
static const char *why_never(const struct filter_condition *condition,
			     struct solver *solver)
{
	const struct ibs_cpu *cpu = solver->cpu;
	enum ibs_feature lacks =
		condition->event ? ibs_event_lacks(condition->event, cpu) :
				   ibs_cpu_lacks(cpu, condition->field_needs);

	if (lacks)
		return ibs_feature_reason(lacks);
	if (solver__possible(solver, &condition->formula))
		return NULL;
	lacks = ibs_cpu_lacks(cpu, condition->value_needs);
	if (lacks)
		return ibs_feature_reason(lacks);
	return condition->limit ?: "no sample is like that";
}

/* Whether the clauses that are not @dropped can hold together. */
static bool can_hold(const struct filter *filter, const bool *dropped,
		     struct solver *solver)
{
	struct formula formula = {};
	bool possible;

	for (size_t i = 0; i < filter->clauses.nr; i++)
		if (!dropped[i])
			formula__add_formula(&formula,
					     &filter->clauses.at[i].formula);
	possible = solver__possible(solver, &formula);
	free(formula.at);
	return possible;
}

static char *generations_that_can(const struct filter *filter,
				  const bool *dropped)
{
	struct ibs_cpu cpu;
	struct solver solver = solver__new(&cpu, filter->unit);
	char *names = NULL;

	for (const struct ibs_generation *it = ibs_generations; it->name;
	     it++) {
		ibs_cpu_init(&cpu, it->family, it->model, it->caps);
		if (can_hold(filter, dropped, &solver) && solver.budget > 0)
			text__append(&names, " ", "%s", it->name);
	}
	return names;
}

/* Names only the clauses that are at fault, by dropping each that is not. */
static int report_conflict(const struct filter *filter, bool *dropped,
			   struct solver *solver, struct error *error)
{
	char *culprits = NULL, *others;
	size_t nr = 0;

	for (size_t i = 0; i < filter->clauses.nr; i++) {
		dropped[i] = true;
		if (!can_hold(filter, dropped, solver))
			continue;
		dropped[i] = false;
		text__append(&culprits, " and ", "'%s'",
			     filter->clauses.at[i].text);
		nr++;
	}
	others = generations_that_can(filter, dropped);
	error__set(error, -EOPNOTSUPP,
		   "the filter can never match: IBS never reports %s%s%s%s",
		   culprits, nr > 1 ? " together" : "",
		   others ? " on this CPU; it does on " : "", others ?: "");
	free(culprits);
	free(others);
	return -EOPNOTSUPP;
}

int filter__check(const struct filter *filter, const struct ibs_cpu *cpu,
		  struct error *error)
{
	struct solver solver = solver__new(cpu, filter->unit);
	bool *dropped;
	int err = 0;

	array__for_each(condition, &filter->conditions) {
		const char *why = why_never(condition, &solver);

		if (why)
			return error__set_at(
				error, -EOPNOTSUPP, condition->input,
				condition->input + condition->offset,
				"IBS on this CPU can never meet '%s': %s",
				condition->text, why);
	}

	dropped = zalloc(filter->clauses.nr * sizeof(*dropped));
	if (!can_hold(filter, dropped, &solver))
		err = report_conflict(filter, dropped, &solver, error);
	free(dropped);
	return err;
}
