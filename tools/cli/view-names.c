// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "cli/message.h"
#include "cli/view-names.h"
#include "util/text.h"
#include "views/sort-keys.h"

const struct view_type *cli__view(const char *name, const char *also)
{
	struct suggester suggester = { .word = name, .len = strlen(name) };

	if (also)
		suggester__offer(&suggester, also);
	for (const struct view_type *const *view = view_types; *view; view++) {
		if (!strcasecmp((*view)->name, name))
			return *view;
		suggester__offer(&suggester, (*view)->name);
	}
	die_usage("no view is called %s; %s", name,
		  suggester__text(&suggester, "try counts or top"));
}

void complete__views(void)
{
	for (const struct view_type *const *view = view_types; *view; view++)
		puts((*view)->name);
}

void complete__sort_keys(void)
{
	for (size_t i = 0; sort_keys[i].name; i++)
		puts(sort_keys[i].name);
}
