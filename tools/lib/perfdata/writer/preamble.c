// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include <stdlib.h>

#include "perfdata/writer/preamble.h"

static void add_attr(struct blob *out, const struct writer_event *event)
{
	struct perf_event_attr attr = event->attr;

	char bytes[PERF_FILE_ATTR_SIZE] = {};

	attr.size = PERF_FILE_ATTR_SIZE;
	memcpy(bytes, &attr, PERF_KNOWN_ATTR_SIZE);
	blob__add(out, bytes, sizeof(bytes));
}

static void describe_events(struct blob *out, const struct writer_event *events,
			    size_t nr_events)
{
	blob__add_u32(out, nr_events);
	blob__add_u32(out, PERF_FILE_ATTR_SIZE);
	for (size_t i = 0; i < nr_events; i++) {
		add_attr(out, &events[i]);
		blob__add_u32(out, 1);
		blob__add_string(out, events[i].name);
		blob__add_u64(out, events[i].id);
	}
}

/* A feature too large for a record is left to the end of the file. */
static void add_feature_note(struct blob *out, uint64_t id,
			     const struct blob *feature)
{
	struct blob payload = {};
	struct note *note;

	blob__add_u64(&payload, id);
	blob__add(&payload, feature->data, feature->size);
	note = note__new(NOTE_FEATURE, payload.data, payload.size);
	if (note)
		blob__add(out, note, note->header.size);
	free(note);
	blob__exit(&payload);
}

void preamble__of_file(struct blob *out, struct writer *writer,
		       const struct writer_event *events, size_t nr_events)
{
	struct perf_file_header *header = &writer->header;
	size_t ids = sizeof(*header);

	*header = (struct perf_file_header){
		.magic = PERF_FILE_MAGIC,
		.size = sizeof(*header),
		.attr_size = sizeof(struct perf_file_attr),
		.attrs.offset = ids + nr_events * sizeof(events->id),
		.attrs.size = nr_events * sizeof(struct perf_file_attr),
	};
	header->data.offset = header->attrs.offset + header->attrs.size;
	blob__add(out, header, sizeof(*header));

	for (size_t i = 0; i < nr_events; i++)
		blob__add_u64(out, events[i].id);
	for (size_t i = 0; i < nr_events; i++) {
		add_attr(out, &events[i]);
		blob__add_u64(out, ids + i * sizeof(events->id));
		blob__add_u64(out, sizeof(events->id));
	}

	describe_events(&writer->features[PERF_FEATURE_EVENT_DESC], events,
			nr_events);
	for (int i = 0; i < WRITER_FEATURES; i++)
		if (writer->features[i].size)
			add_feature_note(out, i, &writer->features[i]);
}

static size_t begin_record(struct blob *out, uint32_t type)
{
	struct perf_event_header header = { .type = type };
	size_t start = out->size;

	blob__add(out, &header, sizeof(header));
	return start;
}

void preamble__of_stream(struct blob *out, const struct writer *writer,
			 const struct writer_event *events, size_t nr_events)
{
	struct perf_pipe_header header = { PERF_FILE_MAGIC, sizeof(header) };
	size_t start;

	blob__add(out, &header, sizeof(header));
	for (size_t i = 0; i < nr_events; i++) {
		start = begin_record(out, PERF_RECORD_HEADER_ATTR);
		add_attr(out, &events[i]);
		blob__add_u64(out, events[i].id);
		blob__end_record(out, start);
	}
	for (size_t i = 0; i < nr_events; i++) {
		start = begin_record(out, PERF_RECORD_EVENT_UPDATE);
		blob__add_u64(out, PERF_EVENT_UPDATE_NAME);
		blob__add_u64(out, events[i].id);
		blob__add_name(out, events[i].name);
		blob__end_record(out, start);
	}
	for (int i = 0; i < WRITER_FEATURES; i++) {
		const struct blob *feature = &writer->features[i];

		if (!feature->size ||
		    feature->size > PERF_RECORD_SIZE_MAX -
					    sizeof(struct perf_record_feature))
			continue;
		start = begin_record(out, PERF_RECORD_HEADER_FEATURE);
		blob__add_u64(out, i);
		blob__add(out, feature->data, feature->size);
		blob__end_record(out, start);
	}
}
