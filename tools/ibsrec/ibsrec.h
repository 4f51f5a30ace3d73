/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TOOLS_IBSREC_H
#define TOOLS_IBSREC_H

#include "cli/message.h"
#include "evlist/run.h"
#include "recorder/recorder.h"

struct ibsrec {
	struct run run;
	struct host host;
	struct target target;
	struct evlist evlist;
	struct recorder recorder;

	const char *output;
	const char *cpu_name; /* --cpu */
	unsigned int purposes; /* --for: a bit each */
	bool explain;
	bool quiet;

	struct event_list events; /* sampled */
	size_t first_thinned; /* in events */
	struct event_list parents; /* only counted */
};

/* options.c. Exits if they are wrong. */
void ibsrec__parse_options(struct ibsrec *rec, int argc, char **argv);

/* events.c */
void ibsrec__add_purposes(struct ibsrec *rec, const char *list);
/* Completes both lists, and fills the evlist. Exits if @cpu cannot serve. */
void ibsrec__choose_events(struct ibsrec *rec, const struct ibs_cpu *cpu);

/* summary.c */
void ibsrec__show_status(struct ibsrec *rec);
void ibsrec__clear_status(const struct ibsrec *rec);
void ibsrec__summarise(const struct ibsrec *rec);

#endif
