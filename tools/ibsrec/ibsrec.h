/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TOOLS_IBSREC_H
#define TOOLS_IBSREC_H

#include "cli/message.h"
#include "events/presets.h"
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
	bool explain;
	bool quiet;

	struct recording_plan plan;
};

/* options.c. Exits if they are wrong. */
void ibsrec__parse_options(struct ibsrec *rec, int argc, char **argv);

/* summary.c */
void ibsrec__show_status(struct ibsrec *rec);
void ibsrec__clear_status(const struct ibsrec *rec);
void ibsrec__summarise(const struct ibsrec *rec);

#endif
