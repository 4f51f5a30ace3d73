/* SPDX-License-Identifier: GPL-2.0 */
/* Views and sort keys on the command lines of ibsreport and ibstop. */
#ifndef TOOLS_CLI_VIEW_NAMES_H
#define TOOLS_CLI_VIEW_NAMES_H

#include "views/view.h"

/* Exits if there is none. @also, which may be NULL, is another word to suggest. */
const struct view_type *cli__view(const char *name, const char *also);

/* For &cli_option.complete. */
void complete__views(void);
void complete__sort_keys(void);

#endif
