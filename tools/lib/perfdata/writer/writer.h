/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes perf.data, as a file or a stream.
 *
 * Adding a record cannot fail. The first write error sticks in writer.error and
 * later records are discarded; writer__finish() still leaves a valid file.
 */
#ifndef TOOLS_PERFDATA_WRITER_WRITER_H
#define TOOLS_PERFDATA_WRITER_WRITER_H

#include <stdlib.h>
#include <string.h>

#include <ibs/types.h>

#include "perfdata/note.h"
#include "perfdata/writer/blob.h"
#include "perfdata/writer/output.h"

#define WRITER_FEATURES (PERF_FEATURE_PMU_CAPS + 1)

struct writer_event {
	struct perf_event_attr attr;
	uint64_t id;
	const char *name;
};

struct writer {
	/* Set these before writer__begin(); features also until the end. */
	const struct output *output;
	u64 max_size; /* 0: no limit. Reaching it is -EFBIG. */
	size_t closing_room; /* of that, to keep for the closing records */
	int compression_level; /* 0: none */
	struct blob features[WRITER_FEATURES];

	int error;
	uint64_t size; /* written so far */
	uint64_t plain_size; /* of the records, before compression */
	uint64_t discarded; /* bytes of records that could not be kept */

	struct perf_file_header header;
	char *pending;
	size_t nr_pending, batch;
	uint64_t landmarks[2]; /* starts of records, the first well behind */
	struct ZSTD_CCtx_s *zstd;
};

/* @opening holds records to put first. They are not compressed. */
int writer__begin(struct writer *writer, const struct writer_event *events,
		  size_t nr_events, const struct blob *opening);

void writer__flush(struct writer *writer);

/* Returns the writer's copy, which may be changed until the next call. */
static inline struct perf_event_header *
writer__add(struct writer *writer, const struct perf_event_header *record)
{
	char *copy;

	if (writer->nr_pending + record->size > writer->batch)
		writer__flush(writer);
	copy = writer->pending + writer->nr_pending;
	writer->nr_pending += record->size;
	return memcpy(copy, record, record->size);
}

/* @size is at most NOTE_PAYLOAD_MAX. */
void writer__note(struct writer *writer, enum note_kind kind,
		  const void *payload, size_t size);

/* Adds and frees @note, which may be NULL. */
static inline void writer__take_note(struct writer *writer, struct note *note)
{
	if (note)
		writer__add(writer, &note->header);
	free(note);
}

/* Call once every ring has been read: it lets a reader sort by time. */
void writer__end_round(struct writer *writer);

/*
 * @closing holds records to put last. If there is no room for them and the
 * features, the last samples give way. Returns 0 if the output is valid.
 */
int writer__finish(struct writer *writer, const struct blob *closing);

void writer__exit(struct writer *writer);

#endif
