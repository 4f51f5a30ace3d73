// SPDX-License-Identifier: GPL-2.0
#include "util/alloc.h"
#include "util/log.h"

static log_fn log_callback;

void log__set_callback(log_fn callback)
{
	log_callback = callback;
}

void log__message(const char *fmt, ...)
{
	va_list args;
	char *text;

	if (!log_callback)
		return;

	va_start(args, fmt);
	text = vstrfmt(fmt, args);
	va_end(args);
	log_callback(text);
	free(text);
}
