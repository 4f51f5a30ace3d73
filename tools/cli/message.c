// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"
#include "util/alloc.h"
#include "util/escape.h"
#include "util/log.h"

/* Bytes of input that are shown on each side of a caret. */
#define CONTEXT 60

static void print_lines(const char *lines)
{
	char *text = must(strdup(lines)), *rest = text, *line;

	fprintf(stderr, "%s: ", program_invocation_short_name);
	while ((line = strsep(&rest, "\n"))) {
		char *printable = escape__printable(line);

		fprintf(stderr, "%s%s\n", line == text ? "" : "  ", printable);
		free(printable);
	}
	free(text);
}

static void vmessage(const char *fmt, va_list args)
{
	char *text = vstrfmt(fmt, args);

	print_lines(text);
	free(text);
}

void print_library_messages(void)
{
	log__set_callback(print_lines);
}

void message(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vmessage(fmt, args);
	va_end(args);
}

void die(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vmessage(fmt, args);
	va_end(args);
	exit(EXIT_FAILURE);
}

void die_usage(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	if (fmt)
		vmessage(fmt, args);
	va_end(args);
	fprintf(stderr, "Try '%s --help'.\n", program_invocation_short_name);
	exit(EXIT_USAGE);
}

int finish_output(FILE *out, int status)
{
	/* The cause of an earlier write's failure is no longer known. */
	errno = EIO;
	if (!fflush(out) && !ferror(out))
		return status;
	message("cannot write the output: %m");
	return EXIT_FAILURE;
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static char *printable_part(const char *text, size_t len)
{
	char *part = must(strndup(text, len));
	char *printable = escape__printable(part);

	free(part);
	return printable;
}

void error__print(const struct error *error)
{
	size_t skipped = error->offset > CONTEXT ? error->offset - CONTEXT : 0;
	const char *lead = skipped ? "..." : "";
	int column = (int)strlen(lead);
	char *before, *after;
	const char *at;

	message("%s", error->message);
	if (!error->input)
		return;

	at = error->input + error->offset;
	before =
		printable_part(error->input + skipped, error->offset - skipped);
	after = printable_part(at, CONTEXT);
	for (const char *byte = before; *byte; byte++)
		column += !continues_character(*byte);

	fprintf(stderr, "  %s%s%s%s\n  %*s%s\n", lead, before, after,
		strlen(at) > CONTEXT ? "..." : "", column, "",
		wants_colour(stderr) ? "\033[1;31m^\033[0m" : "^");
	free(before);
	free(after);
}

void error__die(const struct error *error)
{
	error__print(error);
	exit(error->code == -EINVAL ? EXIT_USAGE : EXIT_FAILURE);
}
