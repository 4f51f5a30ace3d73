/* SPDX-License-Identifier: GPL-2.0 */
/* Questions about all the samples that a CPU can produce. */
#ifndef TOOLS_FILTER_SOLVER_H
#define TOOLS_FILTER_SOLVER_H

#include "filter/formula.h"

/*
 * The search can take exponential time, so all the questions put to one solver
 * share a budget of steps. Past it, anything is possible and nothing implied.
 */
struct solver {
	const struct ibs_cpu *cpu;
	enum ibs_unit unit;
	long budget;
};

#define SOLVER_INIT(cpu, unit)      \
	{                           \
		cpu, unit, 20000000 \
	}

bool solver__possible(struct solver *solver, const struct formula *formula);
bool solver__implies(struct solver *solver, const struct formula *given,
		     const struct formula *claim);

#endif
