/* SPDX-License-Identifier: GPL-2.0 */
/* A document as lines that fit a screen. */
#ifndef TOOLS_CLI_TUI_LAYOUT_H
#define TOOLS_CLI_TUI_LAYOUT_H

#include "output/table.h"

enum line_kind { LINE_TEXT, LINE_TITLE, LINE_HEADINGS, LINE_ROW };

/* What a row can be about. */
enum row_subject {
	SUBJECT_TYPE,
	SUBJECT_DATA,
	SUBJECT_SYMBOL,
	SUBJECT_PID,
	SUBJECT_CGROUP,
	NR_SUBJECTS
};

struct screen_line {
	enum line_kind kind;
	char *text; /* printable in this locale */
	struct {
		enum row_subject kind;
		char *name;
	} subjects[NR_SUBJECTS]; /* from left to right */
	size_t nr_subjects;
};

struct layout_options {
	size_t width;
	size_t rows_per_table;
	size_t first_column; /* those before it are scrolled away */
	size_t sort_column; /* 1 for the first column of numbers; 0 for the view's own order */
	const char *search; /* only rows that hold it */
};

/* Starts zeroed. */
struct layout {
	ARRAY_OF(struct screen_line) lines;
	size_t most_columns,
		most_numbers; /* in one table; the second counts columns of numbers */
};

void layout__add_document(struct layout *layout, const struct document *doc,
			  const struct layout_options *options);
/* Wraps @text at @width. */
void layout__add_text(struct layout *layout, const char *text, size_t width);
void layout__exit(struct layout *layout);

/*
 * @text in exactly @width cells; what this locale cannot show is spelled as
 * \xNN. The caller frees it.
 */
char *fit_text(const char *text, size_t width, bool to_right);

#endif
