// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "perfdata/note.h"

int note__check(const struct perf_event_header *record)
{
	const struct note *note = (const void *)record;

	if (record->type != PERF_RECORD_EVENT_UPDATE ||
	    record->size < sizeof(*note) || note->magic != NOTE_MAGIC)
		return 0;
	if (note->version > NOTE_VERSION)
		return -EPROTONOSUPPORT;
	if (note->size > record->size - sizeof(*note))
		return -EBADMSG;
	return 1;
}

struct note *note__new(enum note_kind kind, const void *payload, size_t size)
{
	size_t record_size = PERF_RECORD_ALIGN(sizeof(struct note) + size);
	struct note *note;

	if (size > NOTE_PAYLOAD_MAX) {
		errno = E2BIG;
		return NULL;
	}
	note = calloc(1, record_size);
	if (!note)
		return NULL;

	note->header.type = PERF_RECORD_EVENT_UPDATE;
	note->header.size = record_size;
	note->magic = NOTE_MAGIC;
	note->version = NOTE_VERSION;
	note->kind = kind;
	note->size = size;
	memcpy(note->payload, payload, size);
	return note;
}
