/* SPDX-License-Identifier: GPL-2.0 */
/* The vocabulary of filters: what can stand left and right of an operator. */
#ifndef TOOLS_FILTER_FIELDS_H
#define TOOLS_FILTER_FIELDS_H

#include <ibs/facts.h>

#include "filter/formula.h"
#include "filter/scanner.h"

enum field_type {
	FIELD_NUMBER,
	FIELD_DATA_SRC, /* a part of perf's union perf_mem_data_src */
	FIELD_FLAGS,
	FIELD_PAGE_SIZE,
	FIELD_EVENT,
};

/* A value of a FIELD_DATA_SRC, in place. */
struct constant {
	const char *name;
	u64 value;
	enum ibs_feature needs;
	/* Where no sample has @value itself, but these bits say the same. */
	enum slot slot;
	u64 bits;
};

struct filter_field {
	const char *name;
	enum field_type type;
	enum slot slot;
	u64 mask;
	enum number_kind number_kind;
	/* The field is "na" if its slot & na_mask is in [na_low, na_high]. */
	u64 na_mask, na_low, na_high;
	const struct constant *constants; /* ends with a NULL name */
	const struct ibs_fact *fact;
	const char *limit; /* what IBS reports of it */
};

bool field__find(struct filter_field *field, struct word name,
		 enum ibs_unit unit);
void fields__offer(struct suggester *suggester, enum ibs_unit unit);
/* Whether analysis/narrowing.h takes @name out of a filter. */
bool field__is_of_reports(struct word name);
/* Whether perf knows @name as a term, while we do not. */
bool field__is_perf_only(struct word name);

const struct constant *field__constant(const struct filter_field *field,
				       struct word name);
/* All those of its fact, if any. The list ends with a NULL name. */
const struct ibs_flag *field__flags(const struct filter_field *field);
const struct ibs_flag *field__flag(const struct filter_field *field,
				   struct word name);
/* Another field that has the value @name, or NULL. */
const char *fields__owner_of(struct word name, enum ibs_unit unit);
/* "load store na". The caller frees it. */
char *field__values(const struct filter_field *field);

#endif
