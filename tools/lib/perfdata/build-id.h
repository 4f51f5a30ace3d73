/* SPDX-License-Identifier: GPL-2.0 */
/* Build ids, read without libelf, which a production host may lack. */
#ifndef TOOLS_PERFDATA_BUILD_ID_H
#define TOOLS_PERFDATA_BUILD_ID_H

#include <stdbool.h>

#include "perfdata/format.h"

struct build_id {
	uint8_t size; /* 0: there is none */
	uint8_t bytes[PERF_BUILD_ID_MAX];
};

/* After a recording's name, that of the folder that holds its binaries by id. */
#define ARCHIVE_SUFFIX ".archive"

#define BUILD_ID_TEXT_SIZE (2 * PERF_BUILD_ID_MAX + 1)

struct build_id build_id__of_file(int fd);

/* @path holds bare ELF notes, as in sysfs. */
struct build_id build_id__of_notes(const char *path);

bool build_id__equal(const struct build_id *a, const struct build_id *b);
void build_id__format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);

/* Puts @id, if there is one, in place of the record's device and inode. */
void build_id__stamp(const struct build_id *id, struct perf_record_mmap2 *mmap);

#endif
