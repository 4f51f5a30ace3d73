// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "util/warnings.h"

#define WARNINGS_MAX 40

void warnings__add(struct warnings *warnings, const char *fmt, ...)
{
	va_list args;
	char *text;

	if (warnings->texts.nr > WARNINGS_MAX)
		return;

	va_start(args, fmt);
	if (warnings->texts.nr < WARNINGS_MAX)
		text = vstrfmt(fmt, args);
	else
		text = must(strdup("further warnings are not shown"));
	va_end(args);

	array__for_each(earlier, &warnings->texts) {
		if (!strcmp(*earlier, text)) {
			free(text);
			return;
		}
	}
	*array__push(&warnings->texts) = text;
}

void warnings__exit(struct warnings *warnings)
{
	array__for_each(text, &warnings->texts)
		free(*text);
	free(warnings->texts.at);
	*warnings = (struct warnings){};
}
