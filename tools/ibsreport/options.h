/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBSREPORT_OPTIONS_H
#define IBSREPORT_OPTIONS_H

#include "export/exporter.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_HTML,
	FORMAT_TUI,
	FORMAT_EXPORT /* options.exporter's own */
};

struct options {
	const char *input;
	struct engine_options engine;
	struct ibs_cpu cpu; /* what engine.cpu points to, if it is set */

	/* At most one of the two is set. */
	const struct view_type *view;
	const struct exporter *exporter;
	struct view_options views;

	enum format format;
	const char *table; /* for CSV; NULL means the first */
	const char *format_option; /* that chose it */
	const char *output; /* a path; NULL or "-" for standard output */
	bool packs_sources;
};

/* Exits after --help, or with a message if they are wrong. */
void options__parse(struct options *options, int argc, char **argv);

#endif
