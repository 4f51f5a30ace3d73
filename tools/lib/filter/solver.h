/* SPDX-License-Identifier: GPL-2.0 */
/* Questions about all the samples that a CPU can produce. */
#ifndef TOOLS_FILTER_SOLVER_H
#define TOOLS_FILTER_SOLVER_H

#include "filter/formula.h"

/*
 * The search can take exponential time, so all the questions put to one solver
 * share a budget of steps. Past it, anything is possible and nothing implied.
 * Not thread-safe: see solver__new().
 */
struct solver {
	const struct ibs_cpu *cpu;
	enum ibs_unit unit;
	long budget;
};

/*
 * Each hard question lowers the budget of later solvers in this process, down
 * to a floor that ordinary questions fit in. So many events with one hard
 * filter take little longer than one such event.
 */
struct solver solver__new(const struct ibs_cpu *cpu, enum ibs_unit unit);

bool solver__possible(struct solver *solver, const struct formula *formula);
bool solver__implies(struct solver *solver, const struct formula *given,
		     const struct formula *claim);

#endif
