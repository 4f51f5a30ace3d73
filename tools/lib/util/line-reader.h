/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of a text file that a user, or a user's program, wrote. */
#ifndef TOOLS_UTIL_LINE_READER_H
#define TOOLS_UTIL_LINE_READER_H

#include <stdio.h>

#include "util/warnings.h"

/* Set the fields up to @max_lines, and zero the rest. */
struct line_reader {
	FILE *file;
	const char *path;
	struct warnings *warnings;
	size_t max_bytes, max_lines;

	char *line;
	size_t number, nr_skipped;
};

/*
 * The next line, without its LF, CR or CRLF; valid until the next call. NULL at
 * the end, which comes early, with a warning, past a limit or a NUL byte.
 */
char *line_reader__next(struct line_reader *reader);

/* Warns that the current line is skipped. Only the first few get a warning each. */
void line_reader__skip(struct line_reader *reader, const char *why);

/* Leaves the file open. */
void line_reader__exit(struct line_reader *reader);

#endif
