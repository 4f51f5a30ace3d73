/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Readers of the arguments that several commands take. Each exits with a
 * message if @text is wrong. @option is the form to name in it, such as "-c".
 */
#ifndef TOOLS_CLI_ARGUMENTS_H
#define TOOLS_CLI_ARGUMENTS_H

#include <ibs/cpu.h>

#include "util/idlist.h"
#include "util/number.h"

uint64_t cli__number(const char *option, const char *text,
		     enum number_kind kind, uint64_t min, uint64_t max);

/* Adds the ids of @text, at least one, to @list. */
void cli__idlist(struct idlist *list, const char *option, const char *text);

/* Fills @cpu as the generation that @text names, such as "zen4". */
const struct ibs_generation *cli__named_cpu(const char *text,
					    struct ibs_cpu *cpu);

/* &cli_option.take of -e and of --filter. @events is a struct event_list. */
void cli__take_events(void *events, const char *text);
void cli__take_filter(void *events, const char *text);

#endif
