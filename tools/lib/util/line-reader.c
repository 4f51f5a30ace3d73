// SPDX-License-Identifier: GPL-2.0
#include "util/line-reader.h"

#define SKIPS_TOLD 5

static char *give_up(struct line_reader *reader, char *why)
{
	warnings__add(reader->warnings, "%s:%zu: %s; the rest is skipped",
		      reader->path, reader->number, why);
	free(why);
	return NULL;
}

char *line_reader__next(struct line_reader *reader)
{
	size_t len = 0;
	int c;

	reader->line = reader->line ?: must(malloc(reader->max_bytes + 1));
	reader->number++;
	while ((c = getc_unlocked(reader->file)) != EOF && c != '\n' &&
	       c != '\r') {
		if (!c)
			return give_up(
				reader,
				strfmt("not text, or UTF-16; save it as UTF-8"));
		if (len == reader->max_bytes)
			return give_up(reader,
				       strfmt("longer than %zu bytes", len));
		reader->line[len++] = (char)c;
	}
	reader->line[len] = '\0';
	if (!len && c == EOF)
		return NULL;
	if (reader->number > reader->max_lines)
		return give_up(reader, strfmt("more than %zu million lines",
					      reader->max_lines / 1000000));
	if (c == '\r') {
		c = getc_unlocked(reader->file);
		if (c != '\n')
			ungetc(c, reader->file);
	}
	return reader->line;
}

void line_reader__skip(struct line_reader *reader, const char *why)
{
	if (++reader->nr_skipped <= SKIPS_TOLD)
		warnings__add(reader->warnings,
			      "%s:%zu: %s; the line is skipped", reader->path,
			      reader->number, why);
}

void line_reader__exit(struct line_reader *reader)
{
	if (reader->nr_skipped > SKIPS_TOLD)
		warnings__add(reader->warnings,
			      "%s: %zu more lines are skipped", reader->path,
			      reader->nr_skipped - SKIPS_TOLD);
	free(reader->line);
}
