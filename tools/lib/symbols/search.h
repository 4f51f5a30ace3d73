/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where the files that a recording speaks of may be now. This host's /proc and
 * /tmp are looked at only if the recording was made here.
 */
#ifndef TOOLS_SYMBOLS_SEARCH_H
#define TOOLS_SYMBOLS_SEARCH_H

#include "symbols/dso.h"

/*
 * These return a descriptor of a file with the right build id, or -1. Where
 * they fail, libdw goes on to the system's debug folder and debuginfod.
 */
int search__binary(struct dso *dso, const char **path);
int search__debug_file(struct dso *dso, const char **path);
/* By the name in .gnu_debuglink. libdw finds these too, but cannot unpack zstd. */
int search__debug_link(struct dso *dso, const char *binary, const char *link,
		       const char **path);

/* Why no file can be known to be the one that was mapped; or NULL. Starts with its path. */
const char *search__why_ambiguous(const struct dso *dso);
/* Why @dso was found nowhere, and the fix. Starts with its path. */
const char *search__why_not_found(const struct dso *dso);

/* Where an archive folder keeps the source file @path. It never leads out of the folder. */
const char *search__archived_source(struct pool *pool, const char *path);

/* These return NULL if there is none. */
FILE *search__kallsyms(struct dso *kernel);
FILE *search__jit_map(struct dso *jit);
FILE *search__source(const struct dsos *dsos, const char *path);

#endif
