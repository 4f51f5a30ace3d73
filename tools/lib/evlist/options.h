/* SPDX-License-Identifier: GPL-2.0 */
/* The options of ibsrec and ibsstat that say where, when and how to sample. */
#ifndef IBS_TOOLS_EVLIST_OPTIONS_H
#define IBS_TOOLS_EVLIST_OPTIONS_H

#include <getopt.h>

#include "evlist/run.h"

enum { OPT_DURATION = 256, OPT_BACKEND, OPT_FIRST_FREE };

#define RUN_SHORT_OPTIONS "aC:p:t:G:D:F:c:"

/* Without --cpu, to which ibsrec gives a second meaning. */
/* clang-format off */
#define RUN_LONG_OPTIONS                                       \
	{ "all-cpus", no_argument, NULL, 'a' },                \
	{ "pid", required_argument, NULL, 'p' },               \
	{ "tid", required_argument, NULL, 't' },               \
	{ "cgroup", required_argument, NULL, 'G' },            \
	{ "delay", required_argument, NULL, 'D' },             \
	{ "duration", required_argument, NULL, OPT_DURATION }, \
	{ "freq", required_argument, NULL, 'F' },              \
	{ "count", required_argument, NULL, 'c' },             \
	{ "backend", required_argument, NULL, OPT_BACKEND }
/* clang-format on */

/*
 * Takes @option and optarg; false if it is none of these. Exits if it is wrong,
 * or contradicts an earlier one.
 */
bool run__option(struct run *run, struct evlist *evlist, struct target *target,
		 int option);

#endif
