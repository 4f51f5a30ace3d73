// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "util/alloc.h"
#include "util/error.h"

static int error__replace(struct error *error, struct error new)
{
	error__exit(error);
	*error = new;
	return new.code;
}

int error__set(struct error *error, int code, const char *fmt, ...)
{
	struct error new = { .code = code };
	va_list args;

	va_start(args, fmt);
	new.message = vstrfmt(fmt, args);
	va_end(args);
	return error__replace(error, new);
}

int error__set_at(struct error *error, int code, const char *input,
		  const char *at, const char *fmt, ...)
{
	struct error new = { .code = code };
	va_list args;

	va_start(args, fmt);
	new.message = vstrfmt(fmt, args);
	va_end(args);
	if (input) {
		new.input = must(strdup(input));
		new.offset = at - input;
	}
	return error__replace(error, new);
}

void error__exit(struct error *error)
{
	free(error->message);
	free(error->input);
	*error = (struct error){};
}
