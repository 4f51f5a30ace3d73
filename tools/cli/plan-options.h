/* SPDX-License-Identifier: GPL-2.0 */
/* The options of ibsrec and ibstop that say what to sample. */
#ifndef TOOLS_CLI_PLAN_OPTIONS_H
#define TOOLS_CLI_PLAN_OPTIONS_H

#include "cli/options.h"
#include "events/presets.h"
#include "evlist/evlist.h"

/*
 * Declares -e, --filter, --for, -g, --call-graph and -m, and the sampling
 * options, in a new section.
 */
void cli__add_plan_options(struct cli_command *command,
			   struct recording_plan *plan, struct evlist *evlist);

/* Completes @plan within @limits, and adds its events to @evlist. Exits if it cannot. */
void cli__apply_plan(struct recording_plan *plan,
		     struct hardware_filter_limits limits,
		     const struct host *host, struct evlist *evlist);

#endif
