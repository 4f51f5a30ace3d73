/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Confines a report to some code, data, tasks or time. It applies to every event
 * alike, before any query, so rates hold within it.
 */
#ifndef TOOLS_ANALYSIS_NARROWING_H
#define TOOLS_ANALYSIS_NARROWING_H

#include "util/error.h"
#include "util/idlist.h"
#include "util/pool.h"

struct sample_ctx;
struct symbol;

enum narrowing_term {
	NARROW_SYMBOL,
	NARROW_DSO,
	NARROW_COMM,
	NARROW_CGROUP,
	NARROW_DATA,
	NARROW_TYPE,
	NARROW_FIELD,
	NARROW_PID,
	NARROW_TID,
	NARROW_CPU,
	NARROW_TIME,
	NR_NARROWING_TERMS
};

/* The argument of an option such as --symbols: a list, of which one must hold. */
struct narrowing_argument {
	enum narrowing_term term;
	const char *text;
	bool is_one_name; /* not a list */
};

struct narrowing_test {
	enum narrowing_term term;
	bool is_negated;
	bool ends_clause; /* it and those before it are alternatives */
	const char *name;
	struct idlist ids;
	enum { TIME_ABSOLUTE, TIME_FROM_START, TIME_PERCENT } time_kind;
	double from, until; /* nanoseconds, or percent */
};

/* Set @pool, and zero the rest. */
struct narrowing {
	struct pool *pool;
	const char *text; /* for people; NULL if nothing is narrowed */
	bool needs_time_order, needs_duration;
	uint64_t start_time, duration; /* the second is for the caller to set */

	ARRAY_OF(struct narrowing_test) tests;
	struct pairmap verdicts; /* by test and name */
};

/* These return 0, or -EINVAL with @error set. */
int narrowing__add(struct narrowing *narrowing,
		   const struct narrowing_argument *argument,
		   struct error *error);
/*
 * Takes the terms that only a report knows out of *@filter. What is left is in
 * the pool, or NULL.
 */
int narrowing__take_from_filter(struct narrowing *narrowing,
				const char **filter, struct error *error);

/* Call it for each sample, in order of time if narrowing.needs_time_order. */
bool narrowing__holds(struct narrowing *narrowing, struct sample_ctx *ctx);
void narrowing__exit(struct narrowing *narrowing);

/* By its name, with or without parameters, or its linkage name. @pattern may hold * and ?. */
bool symbol__is_called(struct symbol *symbol, const char *pattern);

#endif
