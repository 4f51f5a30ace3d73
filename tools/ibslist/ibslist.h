/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBSLIST_H
#define IBSLIST_H

#include "cli/message.h"
#include "events/events.h"
#include "events/metrics.h"
#include "host/host.h"
#include "util/alloc.h"

/* What was asked for, and the CPU to judge it by. */
struct listing {
	const struct ibs_cpu *cpu; /* NULL if this machine has no IBS */
	const char *cpu_name;
	bool verbose;

	ARRAY_OF(const struct ibs_event *) events;
	ARRAY_OF(const struct metric *) metrics;
};

/* Takes what matches any of the NULL-ended @patterns; exits if one matches nothing. */
void listing__select(struct listing *listing, char **patterns);

/* NULL if it is supported. The caller frees the result. */
char *listing__why_no_event(const struct listing *listing,
			    const struct ibs_event *event);
char *listing__why_no_metric(const struct listing *listing,
			     const struct metric *metric);

void listing__print_text(const struct listing *listing);
void listing__print_names(const struct listing *listing);
void listing__print_json(const struct listing *listing);

/* Returns whether this user can sample here. */
bool check_host(const struct host *host, bool json);

/* What the command line asks for. */
struct ibslist {
	struct listing listing;
	struct ibs_cpu named_cpu;
	struct event_list events;
	bool json, names, check;
};

/* Returns the patterns, which end with NULL. Exits if the options are wrong. */
char **ibslist__parse_options(struct ibslist *ibslist, int argc, char **argv);

#endif
