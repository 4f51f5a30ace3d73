/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBSREPORT_OPTIONS_H
#define IBSREPORT_OPTIONS_H

#include <stdint.h>

#include <ibs/cpu.h>

#include "util/alloc.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_FOLDED,
	FORMAT_HTML
};

/* An -e or a --filter. They can be judged only once the CPU is known. */
struct selector_argument {
	bool is_filter;
	const char *text;
};

struct options {
	const char *input;
	const char *baseline; /* for diff: the earlier recording */
	const struct view *view; /* NULL if none was named */

	ARRAY_OF(struct selector_argument) selectors;
	const char *sort;
	size_t limit; /* rows of a ranking */
	uint64_t window_ns;

	enum format format;
	const char *table; /* for CSV; NULL means the first */
	const char *html_path;

	ARRAY_OF(const char *) regions;
	const char *archive, *symfs;
	bool has_cpu;
	struct ibs_cpu cpu;
};

/* Exits after --help, or with a message if they are wrong. */
void options__parse(struct options *options, int argc, char **argv);

#endif
