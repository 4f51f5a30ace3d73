/* SPDX-License-Identifier: GPL-2.0 */
/* Conditions on the samples of one IBS unit; see Documentation/filters.md. */
#ifndef TOOLS_FILTER_FILTER_H
#define TOOLS_FILTER_FILTER_H

#include <ibs/filter.h>

#include "perfdata/sample.h"
#include "util/error.h"

#define FILTER_TEXT_MAX 8192
#define FILTER_CONDITIONS_MAX 64
#define FILTER_NESTING_MAX 16

struct filter;

/* A new filter matches every sample. Each addition is ANDed to it. */
struct filter *filter__new(enum ibs_unit unit);
void filter__delete(struct filter *filter);

/* Returns 0 or -EINVAL. After an error the filter can only be deleted. */
int filter__parse(struct filter *filter, const char *text, struct error *error);
void filter__add_event(struct filter *filter, const struct ibs_event *event);
/* Returns what ibs_filter_compile() does, and adds nothing unless that is 0. */
int filter__add_words(struct filter *filter, const struct ibs_cpu *cpu,
		      u64 config, u64 config1, u64 config2);
void filter__add_filter(struct filter *filter, const struct filter *other);

/* Returns 0, or -EOPNOTSUPP if @cpu can never meet it, or some part of it. */
int filter__check(const struct filter *filter, const struct ibs_cpu *cpu,
		  struct error *error);

/* Whether the whole can be met. Far cheaper than filter__check(), which says why. */
bool filter__can_match(const struct filter *filter, const struct ibs_cpu *cpu);

/*
 * @sample gives pid, tid, cpu, time and period. @image may be NULL unless the
 * filter needs PERF_SAMPLE_RAW: @sample then gives the rest too.
 */
bool filter__match(const struct filter *filter, const struct sample *sample,
		   struct ibs_image *image);

/* The PERF_SAMPLE_* fields that matching without an image would need. */
u64 filter__sample_type(const struct filter *filter);
bool filter__reads_physical(const struct filter *filter);

/*
 * Whether, on @cpu, every sample that passes @narrow also passes @wide. It
 * knows what the decoder knows: that a remote DRAM hit is a load that missed
 * L1, for one. When it cannot tell, as with raw words, the answer is no.
 */
bool filter__implies(const struct filter *narrow, const struct filter *wide,
		     const struct ibs_cpu *cpu);

/* What was parsed, in standard spelling, or NULL. The caller frees it. */
char *filter__text(const struct filter *filter);

/*
 * A sample passes the filter exactly if it passes these words, under the config
 * that was given to filter__add_words(), and then @remainder.
 */
struct filter_split {
	u64 config1, config2;
	/* NULL if the words do it all; else delete it */
	struct filter *remainder;
};

/* Only with @privileged may the words look at addresses. */
void filter__split(const struct filter *filter, const struct ibs_cpu *cpu,
		   bool privileged, struct filter_split *split);

#endif
