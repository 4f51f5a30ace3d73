/* SPDX-License-Identifier: GPL-2.0 */
/* The folder of files that travels with a recording: a perf build-id cache. */
#ifndef TOOLS_RECORDER_ARCHIVE_H
#define TOOLS_RECORDER_ARCHIVE_H

#include "perfdata/build-id.h"

/*
 * Each copies what @fd holds, and returns 0 or a negative errno. Whatever the
 * names are, nothing is written outside the folder @archive.
 */

/* As PATH/ID/@role, with a link from .build-id. */
int archive__add_by_id(int archive, const char *path, const struct build_id *id,
		       const char *role, int fd);
int archive__add(int archive, const char *folder, const char *name, int fd);

/* Moves the archive of @recording along with it, when that becomes NAME.old. */
int archive__retire(const char *recording);

/* The caller frees it. */
char *archive__default_path(const char *recording);

#endif
