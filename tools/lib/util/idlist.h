/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of CPUs, nodes or tasks, written as "0-3,8". */
#ifndef TOOLS_UTIL_IDLIST_H
#define TOOLS_UTIL_IDLIST_H

#include <stdbool.h>

#include "util/alloc.h"
#include "util/error.h"

#define IDLIST_MAX 65536

/* Sorted, without repeats. Starts zeroed; array__for_each() walks it. */
struct idlist {
	int *at;
	size_t nr;
	size_t max;
};

/* Adds the ids in @text, which may hold none. Returns 0 or -EINVAL. */
int idlist__parse(struct idlist *list, const char *text, struct error *error);

void idlist__add(struct idlist *list, int id);
bool idlist__has(const struct idlist *list, int id);
char *idlist__text(const struct idlist *list); /* the caller frees it */
void idlist__exit(struct idlist *list);

#endif
