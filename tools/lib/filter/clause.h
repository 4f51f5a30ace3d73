/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of a filter: clauses that must all hold. */
#ifndef TOOLS_FILTER_CLAUSE_H
#define TOOLS_FILTER_CLAUSE_H

#include "filter/formula.h"
#include "filter/filter.h"
#include "filter/scanner.h"
#include "util/alloc.h"

enum clause_origin {
	FROM_TEXT,
	FROM_WORD, /* one term of config1 or config2 */
	FROM_CONFIG, /* the module tests a sum or a threshold unasked */
};

struct clause {
	enum clause_origin origin;
	struct formula formula;
	char *text;
	u32 term; /* FROM_WORD */
};

/* One comparison or name in a text, kept to say why it cannot be met. */
struct filter_condition {
	struct formula formula;
	char *text;
	char *input;
	size_t offset;
	const struct ibs_event *event; /* that it names */
	enum ibs_feature field_needs; /* to mean anything */
	enum ibs_feature value_needs; /* to be met */
	const char *limit; /* what IBS reports of its field */
};

struct filter {
	enum ibs_unit unit;

	ARRAY_OF(struct clause) clauses;
	ARRAY_OF(struct filter_condition) conditions;
};

/* Fills the formula, the text and the reasons of a zeroed @condition. */
int condition__scan(struct filter_condition *condition, struct scanner *scanner,
		    enum ibs_unit unit);

void filter__add_clause(struct filter *filter, const struct clause *clause);
/* Appends the formulas of all its clauses. */
void filter__flatten(const struct filter *filter, struct formula *formula);

/* One term of the module's words, for people. The caller frees it. */
char *term__describe(u32 term, enum ibs_unit unit);

/* Names @size bytes at @idx of the sample image. The caller frees the result. */
char *image__describe(unsigned int idx, unsigned int size, enum ibs_unit unit);

#endif
