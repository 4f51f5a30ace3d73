/* SPDX-License-Identifier: GPL-2.0 */
/* Trouble that does not stop the work, kept to be shown beside the result. */
#ifndef TOOLS_UTIL_WARNINGS_H
#define TOOLS_UTIL_WARNINGS_H

#include "util/alloc.h"

struct warnings {
	ARRAY_OF(char *) texts;
};

/* Drops repeats, and whatever comes after a screenful. */
void warnings__add(struct warnings *warnings, const char *fmt, ...)
	__attribute__((format(printf, 2, 3)));
void warnings__exit(struct warnings *warnings);

#endif
