/* SPDX-License-Identifier: GPL-2.0 */
/* The options of ibsrec and ibsstat that say where, when and how to sample. */
#ifndef TOOLS_CLI_RUN_OPTIONS_H
#define TOOLS_CLI_RUN_OPTIONS_H

#include "cli/options.h"
#include "evlist/run.h"

/* Declares -F, -c, --no-hardware-filter and --backend, in the current section of --help. */
void cli__add_sampling_options(struct cli_command *command,
			       struct evlist *evlist);

/*
 * Declares -a, -p, -t and -G, in a new section. Each command adds -C and --cpu
 * itself, because ibsrec gives --cpu a second meaning.
 */
void cli__add_target_options(struct cli_command *command,
			     struct target *target);

/* &cli_option.take of -C. @target is a struct target. */
void cli__take_cpus(void *target, const char *text);

/* Declares -D and --duration, in a new section. */
void cli__add_time_options(struct cli_command *command, struct run *run);

/* Call it after cli__parse(). Exits if these options contradict each other. */
void cli__check_run_options(const struct evlist *evlist,
			    const struct target *target);

#endif
