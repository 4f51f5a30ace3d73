/* SPDX-License-Identifier: GPL-2.0 */
/* The records of a file or pipe as they lie there, unpacked from zstd. */
#ifndef TOOLS_PERFDATA_READER_INPUT_H
#define TOOLS_PERFDATA_READER_INPUT_H

#include <stdbool.h>
#include <zstd.h>

#include "perfdata/format.h"

#define INPUT_UNTIL_EOF UINT64_MAX

struct input_window {
	char *bytes;
	size_t at, end;
};

struct input {
	int fd;
	uint64_t offset; /* of the next byte to be taken */
	uint64_t record_offset; /* of the last record, or what it was packed in */
	uint64_t end;
	bool done;
	const char *failure; /* why it ended early, at @record_offset; or NULL */
	struct input_window plain, unpacked;
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed;
	bool zstd_has_more;
	void *aligned;
};

void input__init(struct input *input, int fd);
void input__exit(struct input *input);

/* For the file's header. False if the input is shorter. */
bool input__read(struct input *input, void *to, size_t size);
void input__seek(struct input *input, uint64_t offset, uint64_t end);

/*
 * The next whole record, aligned, valid until the next call. NULL at the end,
 * which comes early, with input.failure, if the input is cut short or damaged.
 */
const struct perf_event_header *input__next(struct input *input);

/*
 * Shows @visit all records that are still to come, without taking them. The rest
 * of a pipe is first copied to a temporary file, which replaces input.fd.
 */
void input__look_ahead(struct input *input,
		       void (*visit)(const struct perf_event_header *record,
				     void *context),
		       void *context);

#endif
