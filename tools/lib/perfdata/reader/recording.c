// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "perfdata/heap-notes.h"
#include "perfdata/reader/header.h"

void recording__damaged(struct recording *recording, uint64_t offset)
{
	if (!recording->nr_damaged++)
		recording->first_damaged = offset;
}

/* Side-band records that a tool made up have id 0, and count as the first's. */
static struct stream *find_stream(const struct recording *recording,
				  const struct perf_event_header *record)
{
	struct stream *first, *stream;
	uint64_t id;

	if (!recording->streams.nr)
		return NULL;
	first = recording->streams.at[0];
	if (recording->streams.nr == 1 ||
	    sample__peek_id(&id, &first->attr, record))
		return first;
	stream = pairmap__get(&recording->stream_by_id, id, 0);
	return stream || record->type == PERF_RECORD_SAMPLE ? stream : first;
}

/* The hot path: a sample's time is at a fixed place, so parse the rest later. */
static uint64_t time_of(const struct perf_event_header *record,
			const struct perf_event_attr *attr)
{
	const uint64_t *words = (const uint64_t *)(record + 1);
	size_t nth = !!(attr->sample_type & PERF_SAMPLE_IDENTIFIER) +
		     !!(attr->sample_type & PERF_SAMPLE_IP) +
		     !!(attr->sample_type & PERF_SAMPLE_TID);
	struct sample id;

	if (!(attr->sample_type & PERF_SAMPLE_TIME))
		return 0;
	if (record->type != PERF_RECORD_SAMPLE)
		return sample__parse_id(&id, attr, record) ||
				       id.time == UINT64_MAX ?
			       0 :
			       id.time;
	return record->size >= (nth + 2) * sizeof(*words) ? words[nth] : 0;
}

/* Unlike other notes, an allocation has its place among the samples. */
static bool take_heap_note(struct recording *recording,
			   const struct perf_event_header *record)
{
	struct heap_totals totals;
	struct heap_event event;

	if (heap_totals__read(&totals, record))
		heap_totals__warn(&totals, recording->warnings);
	if (!heap_event__read(&event, record))
		return false;
	order__push(&recording->order, record, event.time,
		    recording->input.record_offset, NULL);
	return true;
}

static void read_record(struct recording *recording)
{
	const struct perf_event_header *record = input__next(&recording->input);
	uint64_t offset = recording->input.record_offset;
	struct stream *stream;

	if (!record)
		return;
	if (record->type == PERF_RECORD_FINISHED_ROUND) {
		order__end_round(&recording->order);
		return;
	}
	if (record->type >= PERF_RECORD_USER_FIRST) {
		if (!take_heap_note(recording, record) &&
		    !header__take_record(recording, record))
			recording__damaged(recording, offset);
		return;
	}

	stream = find_stream(recording, record);
	if (!stream) {
		recording__damaged(recording, offset);
		return;
	}
	if (record->type == PERF_RECORD_SAMPLE && !recording->is_identified &&
	    !stream->caps)
		recording->has_ibs_sample |=
			identify__sample(recording, stream, record);
	order__push(&recording->order, record, time_of(record, &stream->attr),
		    offset, stream);
}

static bool can_read_on(const struct recording *recording)
{
	return !recording->input.done && !order__is_full(&recording->order);
}

static void read_until_identified(struct recording *recording)
{
	while (!recording->has_ibs_sample && can_read_on(recording))
		read_record(recording);
	for (size_t i = 0; i < recording->streams.nr; i++)
		while (identify__awaits_sample(recording,
					       recording->streams.at[i]) &&
		       can_read_on(recording))
			read_record(recording);
	recording->is_identified = true;
}

const char *recording__open(struct recording *recording, int fd,
			    const struct ibs_cpu *cpu, struct pool *pool,
			    struct warnings *warnings)
{
	const char *error;
	struct stat st = {};

	*recording = (struct recording){ .pool = pool, .warnings = warnings };
	input__init(&recording->input, fd, warnings);
	if (!fstat(fd, &st) && S_ISREG(st.st_mode))
		recording->file_size = st.st_size;
	if (S_ISDIR(st.st_mode))
		return "a folder, not a recording; if perf record --threads made it, record without that";

	error = header__read(recording);
	if (error)
		return error;
	read_until_identified(recording);
	if (recording->is_too_new)
		return "recorded by a newer ibsrec; use the ibsreport that came with it";

	origin__index(&recording->origin);
	identify__recording(recording, cpu);
	return NULL;
}

bool recording__is_at(const char *path)
{
	uint64_t magic = 0;
	struct stat st;
	FILE *file;
	bool whole;

	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return false;
	file = fopen(path, "re");
	if (!file)
		return false;
	whole = fread(&magic, sizeof(magic), 1, file);
	fclose(file);
	return whole && magic == PERF_FILE_MAGIC;
}

void recording__close(struct recording *recording)
{
	input__exit(&recording->input);
	order__exit(&recording->order);
	origin__exit(&recording->origin);
	meta__exit(&recording->meta);
	pairmap__exit(&recording->stream_by_id);
	free(recording->streams.at);
}

static bool must_read_on(const struct recording *recording)
{
	return !order__is_ready(&recording->order) && can_read_on(recording);
}

static const struct queued *next_in_order(struct recording *recording)
{
	struct order *order = &recording->order;
	const struct queued *queued;
	bool forced;

	while (must_read_on(recording))
		read_record(recording);

	forced = order__is_full(order);
	queued = order__pop(order);
	if (!queued || !queued->time)
		return queued;
	if (queued->time < recording->last_time && forced)
		warnings__add(
			recording->warnings,
			"records lie more than %lu MiB out of order; some samples may be given to the wrong program",
			ORDER_BYTES_MAX >> 20);
	recording->last_time = queued->time;
	return queued;
}

static void count_losses(struct recording *recording,
			 const struct perf_event_header *record)
{
	const struct perf_record_lost_samples *samples = (const void *)record;
	const struct perf_record_lost *lost = (const void *)record;

	if (record->type == PERF_RECORD_LOST && record->size >= sizeof(*lost))
		recording->lost_records += lost->lost;
	if (record->type == PERF_RECORD_LOST_SAMPLES &&
	    record->size >= sizeof(*samples))
		recording->lost_samples += samples->lost;
	recording->throttles += record->type == PERF_RECORD_THROTTLE;
}

static bool parse_record(struct recording *recording,
			 const struct queued *queued, struct record *record)
{
	record->header = &queued->record;
	record->offset = queued->offset;
	if (record->header->type != PERF_RECORD_SAMPLE) {
		record->stream = NULL;
		record->sample = (struct sample){ .time = queued->time };
		count_losses(recording, record->header);
		return true;
	}

	record->stream = queued->owner;
	if (sample__parse(&record->sample, &record->stream->attr,
			  record->header)) {
		recording__damaged(recording, queued->offset);
		return false;
	}
	record->stream->samples++;
	return true;
}

size_t recording__read(struct recording *recording, struct record *records,
		       size_t max)
{
	const struct queued *queued;
	size_t nr = 0;

	/* Reading on would reuse the memory of the records already taken. */
	while ((queued = next_in_order(recording))) {
		nr += parse_record(recording, queued, &records[nr]);
		if (nr && (nr == max || !records[nr - 1].stream ||
			   must_read_on(recording)))
			break;
	}

	if (!nr && recording->nr_damaged)
		warnings__add(recording->warnings,
			      "skipped %" PRIu64
			      " damaged records, the first at offset %" PRIu64,
			      recording->nr_damaged, recording->first_damaged);
	return nr;
}
