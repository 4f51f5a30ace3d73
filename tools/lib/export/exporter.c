// SPDX-License-Identifier: GPL-2.0
#include "export/exporter.h"

int exporter__run(const struct exporter *exporter, struct engine *engine,
		  enum export_syntax syntax, FILE *out, struct document *notes,
		  struct error *error)
{
	static const struct view_options options = { .limit = SIZE_MAX };
	struct view *view = view__new(&exporter->type, engine, &options, error);
	struct export_view *export = (struct export_view *)view;

	if (!view)
		return error->code;

	export->out = out;
	export->syntax = syntax;
	export->error = error;
	if (exporter->begin)
		exporter->begin(export);
	engine__run(engine);
	if (!ferror(out))
		view__render(view, notes);
	view__delete(view);
	return error->code;
}
