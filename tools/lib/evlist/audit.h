/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The check of a hardware filter against unfiltered samples of the same run.
 *
 * Each filtered evsel gets a twin: the same event without the filter, in short
 * turns. Three more evsels count all that the filter should pass, with and
 * without it, and every unfiltered sample. If the first two disagree, the
 * filtered evsels are switched off, and their twins get all of the time.
 */
#ifndef TOOLS_EVLIST_AUDIT_H
#define TOOLS_EVLIST_AUDIT_H

#include "evlist/evlist.h"
#include "perfdata/metadata.h"
#include "util/agreement.h"
#include "util/estimate.h"

enum audit_part {
	AUDIT_FILTERED,
	AUDIT_UNFILTERED,
	AUDIT_PERIOD_REFERENCE,
	NR_AUDIT_PARTS
};

/* Owned by its evlist. */
struct filter_audit {
	enum ibs_unit unit;
	u64 config; /* the hardware filter */
	enum verdict verdict; /* VERDICT_FAILED is final */
	/* Of all that should pass, until the verdict failed or the run ended. */
	struct accumulator filtered, unfiltered;

	/* Private. */
	struct event_list specs; /* by enum audit_part */
	size_t first_evsel; /* of the three */
	struct agreement agreement;
	struct counts *previous; /* by CPU, then by enum audit_part */
};

/* Adds the audits and the twins. Call it once, after the last evlist__add(). */
int evlist__add_audits(struct evlist *evlist, struct error *error);

/* Takes in what was counted since the last call, and acts on a failure. */
void evlist__audit(struct evlist *evlist);

/* Returns meta_audit__describe() of it. */
char *filter_audit__describe(const struct filter_audit *audit);

/* The caller frees the result's filter. */
struct meta_audit filter_audit__to_note(const struct filter_audit *audit);

void filter_audit__delete(struct filter_audit *audit);

/* @evsel, or its twin if the audit has failed. */
const struct evsel *evlist__trusted_evsel(const struct evlist *evlist,
					  const struct evsel *evsel);

#endif
