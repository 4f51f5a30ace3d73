/* SPDX-License-Identifier: GPL-2.0 */
/* An exporter writes a recording's samples in a form that other programs read. */
#ifndef TOOLS_EXPORT_EXPORTER_H
#define TOOLS_EXPORT_EXPORTER_H

#include "views/view.h"

enum export_syntax { EXPORT_TEXT, EXPORT_JSON, EXPORT_CSV };

/* The first member of each exporter's own struct. */
struct export_view {
	struct view view;
	FILE *out;
	enum export_syntax syntax; /* for an exporter that has several */
	struct error *error; /* for render() to set */
};

/*
 * An exporter is a view that writes to export.out: as samples come, or else in
 * render(), which is called once and adds only notes to its document.
 */
struct exporter {
	struct view_type type;
	/* May be NULL. Writes what comes before the first sample. */
	void (*begin)(struct export_view *export);
};

extern const struct exporter bolt_exporter, dump_exporter, folded_exporter,
	pack_exporter, pack_with_sources_exporter, pprof_exporter,
	profgen_exporter;

/**
 * exporter__run() - write all the samples of an engine
 * @exporter: which form
 * @engine: open, and not yet run
 * @syntax: for an exporter that has several
 * @out: stays open; the caller checks it for write errors, which end the export
 * @notes: a zeroed document, which gets what a reader of the output should know
 * @error: set if the result is not 0
 */
int exporter__run(const struct exporter *exporter, struct engine *engine,
		  enum export_syntax syntax, FILE *out, struct document *notes,
		  struct error *error);

#endif
