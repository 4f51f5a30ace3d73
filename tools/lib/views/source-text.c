// SPDX-License-Identifier: GPL-2.0
#include "symbols/search.h"
#include "views/source-text.h"

#define LINE_LENGTH_SHOWN 200
#define TAB_WIDTH 8
#define FILE_LINES_MAX 2000000

static void read_file(struct source_texts *texts, const char *path)
{
	FILE *source = search__source(texts->dsos, path);
	char text[LINE_LENGTH_SHOWN + TAB_WIDTH];
	size_t len = 0, number = 1;

	pairmap__set(&texts->files, (uintptr_t)path, 0, texts);
	texts->lacks_a_file |= !source;
	if (!source)
		return;
	for (int c = 0; c != EOF && number < FILE_LINES_MAX;) {
		c = getc_unlocked(source);
		if (c == '\n' || (c == EOF && len)) {
			pairmap__set(&texts->files, (uintptr_t)path, number++,
				     (void *)pool__intern(texts->pool, text,
							  len));
			len = 0;
		} else if (c == '\t' && len < LINE_LENGTH_SHOWN) {
			len += sprintf(text + len, "%*s",
				       (int)(TAB_WIDTH - len % TAB_WIDTH), "");
		} else if (c != '\r' && len < LINE_LENGTH_SHOWN) {
			text[len++] = (char)c;
		}
	}
	fclose(source);
}

const char *source_texts__line(struct source_texts *texts,
			       const struct srcline *line)
{
	if (!pairmap__get(&texts->files, (uintptr_t)line->file, 0))
		read_file(texts, line->file);
	return line->number > 0 ?
		       pairmap__get(&texts->files, (uintptr_t)line->file,
				    line->number) :
		       NULL;
}
