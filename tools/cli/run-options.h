/* SPDX-License-Identifier: GPL-2.0 */
/* The options of ibsrec and ibsstat that say where, when and how to sample. */
#ifndef TOOLS_CLI_RUN_OPTIONS_H
#define TOOLS_CLI_RUN_OPTIONS_H

#include <getopt.h>

#include "evlist/run.h"

enum { OPT_DURATION = 256, OPT_BACKEND, OPT_FIRST_FREE };

#define RUN_SHORT_OPTIONS "aC:p:t:G:D:F:c:"

/* A command's @own table with these added, all but --cpu. The caller frees it. */
struct option *run__long_options(const struct option *own);

/*
 * Takes @option and optarg; false if it is none of these. Exits if it is wrong,
 * or contradicts an earlier one.
 */
bool run__option(struct run *run, struct evlist *evlist, struct target *target,
		 int option);

#endif
