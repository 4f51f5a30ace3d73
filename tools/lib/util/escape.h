/* SPDX-License-Identifier: GPL-2.0 */
/* Makes other people's text safe to show. The caller frees each result. */
#ifndef TOOLS_UTIL_ESCAPE_H
#define TOOLS_UTIL_ESCAPE_H

#include <stdbool.h>
#include <stdio.h>

/* Spells as \xNN each byte that is not UTF-8. */
char *escape__utf8(const char *text);

/* Likewise, and also whatever a terminal would obey rather than show. */
char *escape__printable(const char *text);

/* Whether @out is a terminal, and NO_COLOR is not set. */
bool wants_colour(FILE *out);

#endif
