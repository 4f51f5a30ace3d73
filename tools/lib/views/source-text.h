/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of source files, as they are now. */
#ifndef TOOLS_VIEWS_SOURCE_TEXT_H
#define TOOLS_VIEWS_SOURCE_TEXT_H

#include "symbols/dso.h"

/* Set @dsos and @pool, and zero the rest. Release @files with pairmap__exit(). */
struct source_texts {
	const struct dsos *dsos;
	struct pool *pool;
	struct pairmap files;
	bool lacks_a_file;
};

/* Without tabs, and cut if it is huge. NULL if the file is not at hand, or shorter. */
const char *source_texts__line(struct source_texts *texts,
			       const struct srcline *line);

#endif
