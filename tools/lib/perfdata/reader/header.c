// SPDX-License-Identifier: GPL-2.0
/* Events and features: from a file's sections, or from a pipe's records. */
#include <byteswap.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "perfdata/reader/header.h"

#define SECTION_BYTES_MAX (64UL << 20)
#define IDS_MAX (4UL << 20)

static bool add_event(struct recording *recording, const void *attr,
		      size_t attr_size, const char *ids, size_t ids_size)
{
	struct event_desc *desc;

	if (recording->events.nr == META_EVENTS_MAX ||
	    recording->event_by_id.nr + ids_size / sizeof(uint64_t) > IDS_MAX)
		return false;

	desc = pool__new(recording->pool, struct event_desc);
	memcpy(&desc->attr, attr, MIN(attr_size, sizeof(desc->attr)));
	*array__push(&recording->events) = desc;
	recording->deferred.is_expected |= attr__defers_callchains(&desc->attr);
	for (size_t i = 0; i < ids_size / sizeof(uint64_t); i++) {
		uint64_t id;

		memcpy(&id, ids + i * sizeof(id), sizeof(id));
		pairmap__set(&recording->event_by_id, id, 0, desc);
	}
	return true;
}

/* To be freed. NULL unless the file holds all of it. */
static void *read_section(const struct recording *recording,
			  struct perf_file_section section)
{
	void *bytes;

	if (section.size > MIN(SECTION_BYTES_MAX, recording->file_size) ||
	    section.offset > recording->file_size - section.size)
		return NULL;
	bytes = zalloc(section.size);
	if (pread(recording->input.fd, bytes, section.size,
		  (off_t)section.offset) == (ssize_t)section.size)
		return bytes;
	free(bytes);
	return NULL;
}

static bool read_attrs(struct recording *recording,
		       const struct perf_file_header *header)
{
	size_t size = header->attr_size - sizeof(struct perf_file_section);
	char *attrs = read_section(recording, header->attrs);
	uint64_t ids_left = recording->file_size;
	bool ok = attrs && size >= PERF_ATTR_SIZE_VER0 &&
		  size < header->attrs.size;

	for (size_t i = 0; ok && i < header->attrs.size / header->attr_size;
	     i++) {
		const char *attr = attrs + i * header->attr_size;
		struct perf_file_section section;
		char *ids;

		memcpy(&section, attr + size, sizeof(section));
		ids = read_section(recording, section);
		ok = ids && section.size <= ids_left &&
		     add_event(recording, attr, size, ids, section.size);
		ids_left -= section.size;
		free(ids);
	}
	free(attrs);
	return ok;
}

static void read_features(struct recording *recording,
			  const struct perf_file_header *header)
{
	struct perf_file_section entry = { recording->input.end,
					   sizeof(entry) };

	for (unsigned int bit = 0; bit <= PERF_FEATURE_PMU_CAPS; bit++) {
		struct perf_file_section *section;
		void *bytes;

		if (!(header->features[0] >> bit & 1))
			continue;
		section = read_section(recording, entry);
		bytes = section ? read_section(recording, *section) : NULL;
		if (!bytes)
			warnings__add(
				recording->warnings,
				"the description of the host, from offset %" PRIu64
				" on, is truncated or damaged",
				recording->input.end);
		else if (!features__parse(recording, bit, bytes, section->size))
			warnings__add(recording->warnings,
				      "damaged feature %u at offset %" PRIu64,
				      bit, section->offset);
		free(bytes);
		free(section);
		entry.offset += sizeof(entry);
	}
}

static const char *read_file_header(struct recording *recording,
				    struct perf_file_header *header)
{
	struct input *input = &recording->input;

	if (!recording->file_size)
		return "a recording in file format cannot be read from a pipe; name the file with -i";
	if (!input__read(input, &header->attr_size,
			 sizeof(*header) - sizeof(struct perf_pipe_header)))
		return "truncated in its header, before offset 104";
	if (!read_attrs(recording, header))
		return pool__format(recording->pool,
				    "the list of events at offset %" PRIu64
				    " is truncated or damaged",
				    header->attrs.offset);

	if (!header->data.size) {
		warnings__add(
			recording->warnings,
			"the recording was never finished; using its complete records");
		recording->ended_early = true;
		input__seek(input, header->data.offset, INPUT_UNTIL_EOF);
		return NULL;
	}
	input__seek(input, header->data.offset,
		    header->data.offset + header->data.size);
	read_features(recording, header);
	return NULL;
}

const char *header__read(struct recording *recording)
{
	struct perf_file_header header;

	if (!input__read(&recording->input, &header,
			 sizeof(struct perf_pipe_header)))
		return "empty, or too short to be a recording";
	if (header.magic == bswap_64(PERF_FILE_MAGIC))
		return "no IBS samples: recorded on a big-endian machine";
	if (header.magic != PERF_FILE_MAGIC)
		return "not a recording of ibsrec or perf record";
	if (header.size == sizeof(struct perf_pipe_header))
		return NULL;
	return read_file_header(recording, &header);
}

static bool take_attr(struct recording *recording, const char *bytes,
		      size_t size)
{
	const struct perf_event_attr *attr = (const void *)bytes;
	size_t attr_size;

	if (size < PERF_ATTR_SIZE_VER0)
		return false;
	attr_size = attr->size ?: PERF_ATTR_SIZE_VER0;
	return attr_size <= size &&
	       add_event(recording, attr, attr_size, bytes + attr_size,
			 size - attr_size);
}

static bool take_feature(struct recording *recording, const char *bytes,
			 size_t size)
{
	uint64_t feature;

	if (size < sizeof(feature))
		return false;
	memcpy(&feature, bytes, sizeof(feature));
	return features__parse(recording, feature, bytes + sizeof(feature),
			       size - sizeof(feature));
}

static bool take_update(struct recording *recording,
			const struct perf_event_header *record)
{
	const struct perf_record_event_update *update = (const void *)record;
	const struct note *note = (const void *)record;
	int is_note = note__check(record);
	struct event_desc *desc;

	if (is_note == -EPROTONOSUPPORT) {
		recording->is_too_new = true;
		return true;
	}
	if (is_note < 0 || record->size < sizeof(*update))
		return false;
	if (is_note && note->kind == NOTE_FEATURE)
		return take_feature(recording, note->payload, note->size);
	if (is_note && note->kind == NOTE_AUDIT && recording->knows_verdicts)
		return true;
	if (is_note)
		return !meta__decode(&recording->meta, note);

	desc = pairmap__get(&recording->event_by_id, update->id, 0);
	if (desc && update->type == PERF_EVENT_UPDATE_NAME)
		desc->name = pool__intern(recording->pool, update->data,
					  record->size - sizeof(*update));
	return true;
}

bool header__take_record(struct recording *recording,
			 const struct perf_event_header *record)
{
	const char *body = (const char *)(record + 1);
	size_t size = record->size - sizeof(*record);

	switch (record->type) {
	case PERF_RECORD_HEADER_ATTR:
		return take_attr(recording, body, size);
	case PERF_RECORD_HEADER_FEATURE:
		return take_feature(recording, body, size);
	case PERF_RECORD_HEADER_BUILD_ID:
		return features__parse(recording, PERF_FEATURE_BUILD_ID, record,
				       record->size);
	case PERF_RECORD_EVENT_UPDATE:
		return take_update(recording, record);
	default:
		return true;
	}
}
