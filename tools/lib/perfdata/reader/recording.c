// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perfdata/heap-notes.h"
#include "perfdata/reader/header.h"

#define PART_RECORDS_AT_ONCE 256

void recording__damaged(struct recording *recording, uint64_t offset)
{
	if (!recording->nr_damaged++)
		recording->first_damaged = offset;
}

/* Side-band records that a tool made up have id 0, and count as the first's. */
static struct event_desc *find_event(const struct recording *recording,
				     const struct perf_event_header *record)
{
	struct event_desc *first, *desc;
	uint64_t id;

	if (!recording->events.nr)
		return NULL;
	first = recording->events.at[0];
	if (recording->events.nr == 1 ||
	    sample__peek_id(&id, &first->attr, record))
		return first;
	desc = pairmap__get(&recording->event_by_id, id, 0);
	return desc || record->type == PERF_RECORD_SAMPLE ? desc : first;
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

	if (heap_totals__read(&totals, record)) {
		read_ahead__wait_for_caller(recording->ahead);
		heap_totals__warn(&totals, recording->warnings);
	}
	if (!heap_event__read(&event, record))
		return false;
	order__push(&recording->order, record, event.time,
		    recording->input.record_offset, NULL);
	return true;
}

static void take_record(struct recording *recording,
			const struct perf_event_header *record, uint64_t offset)
{
	struct event_desc *desc;

	if (record->type == PERF_RECORD_FINISHED_ROUND) {
		if (!recording->is_folder)
			order__end_round(&recording->order);
		return;
	}
	if (record->type == PERF_DEFERRED_CALLCHAIN_RECORD) {
		if (recording->deferred.was_read_ahead)
			return;
		read_ahead__wait_for_caller(recording->ahead);
		deferred_chains__take(record, &recording->deferred);
		return;
	}
	if (record->type >= PERF_RECORD_USER_FIRST) {
		if (take_heap_note(recording, record))
			return;
		read_ahead__wait_for_caller(recording->ahead);
		if (!header__take_record(recording, record))
			recording__damaged(recording, offset);
		return;
	}

	desc = find_event(recording, record);
	if (!desc) {
		read_ahead__wait_for_caller(recording->ahead);
		recording__damaged(recording, offset);
		return;
	}
	if (record->type == PERF_RECORD_SAMPLE && !recording->is_identified &&
	    !desc->caps)
		recording->has_ibs_sample |=
			identify__sample(recording, desc, record);
	order__push(&recording->order, record, time_of(record, &desc->attr),
		    offset, desc);
}

static void take_verdict(const struct perf_event_header *record, void *meta)
{
	const struct note *note = (const void *)record;

	if (record->type == PERF_RECORD_EVENT_UPDATE &&
	    note__check(record) > 0 && note->kind == NOTE_AUDIT)
		meta__decode(meta, note);
}

static void warn_of_failure(struct recording *recording,
			    const struct input *input)
{
	if (!input->failure)
		return;
	read_ahead__wait_for_caller(recording->ahead);
	recording->ended_early = true;
	warnings__add(recording->warnings,
		      "%s at offset %" PRIu64 "; using the records before it",
		      input->failure, input->record_offset);
}

static void close_part(struct recording *recording, struct input_part *part)
{
	close(part->input.fd);
	input__exit(&part->input);
	*part = recording->parts.at[--recording->parts.nr];
}

/* From the part that is furthest behind, some records at a time. */
static void read_part(struct recording *recording)
{
	struct input_part *part = recording->parts.at;

	array__for_each(other, &recording->parts)
		if (other->time < part->time)
			part = other;
	for (int i = 0; i < PART_RECORDS_AT_ONCE; i++) {
		const struct perf_event_header *record =
			input__next(&part->input);

		if (!record) {
			warn_of_failure(recording, &part->input);
			close_part(recording, part);
			return;
		}
		take_record(recording, record, part->input.record_offset);
		if (recording->order.newest)
			part->time =
				MAX(part->time, recording->order.newest->time);
	}
}

static void read_deferred_chains(struct recording *recording)
{
	struct deferred_chains *chains = &recording->deferred;

	read_ahead__wait_for_caller(recording->ahead);
	chains->was_read_ahead = true;
	input__look_ahead(&recording->input, deferred_chains__take, chains);
	array__for_each(part, &recording->parts)
		input__look_ahead(&part->input, deferred_chains__take, chains);
}

/* Which events to believe depends on the audits' verdicts, which come last. */
static void read_record(struct recording *recording)
{
	const struct perf_event_header *record;

	if (recording->deferred.is_expected &&
	    !recording->deferred.was_read_ahead)
		read_deferred_chains(recording);
	if (recording->input.done) {
		if (recording->parts.nr)
			read_part(recording);
		return;
	}
	record = input__next(&recording->input);
	if (record)
		take_record(recording, record, recording->input.record_offset);
	if (recording->meta.nr_audits && !recording->knows_verdicts) {
		read_ahead__wait_for_caller(recording->ahead);
		recording->knows_verdicts = true;
		input__look_ahead(&recording->input, take_verdict,
				  &recording->meta);
	}
}

void recording__feed(struct recording *recording, const void *bytes,
		     size_t size)
{
	const char *at = bytes, *end = at + size;

	if (!recording->is_live && size >= sizeof(struct perf_pipe_header) &&
	    *(const uint64_t *)bytes == PERF_FILE_MAGIC)
		at += sizeof(struct perf_pipe_header);
	recording->is_live = true;
	while (at < end) {
		const struct perf_event_header *record = (const void *)at;

		if ((size_t)(end - at) < sizeof(*record) ||
		    record->size < sizeof(*record) || record->size > end - at) {
			recording__damaged(recording, recording->input.offset);
			return;
		}
		recording->input.record_offset = recording->input.offset;
		recording->input.offset += record->size;
		take_record(recording, record, recording->input.record_offset);
		at += record->size;
	}
}

static bool can_read_on(const struct recording *recording)
{
	return !recording->is_live &&
	       (!recording->input.done || recording->parts.nr) &&
	       !order__is_full(&recording->order);
}

static void read_until_identified(struct recording *recording)
{
	while (!recording->has_ibs_sample && can_read_on(recording))
		read_record(recording);
	for (size_t i = 0; i < recording->events.nr; i++)
		while (identify__awaits_sample(recording,
					       recording->events.at[i]) &&
		       can_read_on(recording))
			read_record(recording);
}

void recording__init(struct recording *recording, struct pool *pool,
		     struct warnings *warnings)
{
	*recording = (struct recording){ .pool = pool,
					 .warnings = warnings,
					 .mode = 0600 };
	input__init(&recording->input, -1);
}

void recording__identify(struct recording *recording, const struct ibs_cpu *cpu)
{
	recording->is_identified = true;
	env__index(&recording->env);
	identify__recording(recording, cpu);
}

/* The header is in "data", and each recording thread's records in a "data.N". */
static const char *open_folder(struct recording *recording)
{
	int folder = recording->input.fd, fd, err;

	recording->is_folder = true;
	recording->input.fd = openat(folder, "data", O_RDONLY | O_CLOEXEC);
	fd = recording->input.fd;
	while (fd >= 0) {
		fd = openat(folder,
			    pool__format(recording->pool, "data.%zu",
					 recording->parts.nr),
			    O_RDONLY | O_CLOEXEC);
		if (fd >= 0)
			input__init(&array__push(&recording->parts)->input, fd);
	}
	err = errno;
	close(folder);
	if (err != ENOENT)
		return pool__format(recording->pool,
				    "cannot read a file in this folder: %s",
				    strerror(err));
	return recording->input.fd < 0 ?
		       "a folder, and not one of `perf record --threads`; name the recording in it" :
		       NULL;
}

const char *recording__open(struct recording *recording, int fd,
			    const struct ibs_cpu *cpu)
{
	const char *error;
	struct stat st = {};

	recording->input.fd = fd;
	error = !fstat(fd, &st) && S_ISDIR(st.st_mode) ?
			open_folder(recording) :
			NULL;
	if (error)
		return error;
	if (!fstat(recording->input.fd, &st) && S_ISREG(st.st_mode)) {
		recording->file_size = st.st_size;
		recording->mode = st.st_mode;
		recording->group = st.st_gid;
		recording->env.written = st.st_mtime;
	}

	error = header__read(recording);
	if (error)
		return error;
	read_until_identified(recording);
	warn_of_failure(recording, &recording->input);
	if (recording->is_too_new)
		return "recorded by a newer ibsrec; use the ibsreport that came with it";

	recording__identify(recording, cpu);
	return NULL;
}

uint64_t recording__lost(const struct recording *recording)
{
	return MAX(MAX(recording->lost_records, recording->lost_samples),
		   recording->meta.run.lost_records);
}

double recording__missing_share(const struct recording *recording,
				bool of_totals)
{
	const struct meta *meta = &recording->meta;
	uint64_t watched_ns = 0, samples = 0, lost = recording__lost(recording);
	double share = 0;

	for (size_t i = 0; i < meta->nr_cpus; i++)
		watched_ns += meta->cpus[i].enabled_ns;
	for (size_t i = 0; i < meta->nr_gaps; i++)
		if (!of_totals || !meta->gaps[i].only_samples)
			share += meta_gap__share(&meta->gaps[i], watched_ns);
	array__for_each(desc, &recording->events)
		samples += (*desc)->samples;
	if (!of_totals && lost)
		share += (double)lost / (double)(lost + samples);
	return !of_totals && recording->ended_early ? 1 : MIN(share, 1);
}

void recording__close(struct recording *recording)
{
	read_ahead__stop(&recording->ahead);
	order__reuse(&recording->order, &recording->own_batch);
	if (recording->input.fd >= 0)
		close(recording->input.fd);
	input__exit(&recording->input);
	while (recording->parts.nr)
		close_part(recording, recording->parts.at);
	free(recording->parts.at);
	deferred_chains__exit(&recording->deferred);
	order__exit(&recording->order);
	env__exit(&recording->env);
	meta__exit(&recording->meta);
	pairmap__exit(&recording->event_by_id);
	free(recording->events.at);
}

static bool must_read_on(const struct recording *recording)
{
	return !order__is_ready(&recording->order) && can_read_on(recording);
}

static bool can_pop(const struct recording *recording)
{
	const struct order *order = &recording->order;

	if (order__is_ready(order))
		return true;
	return order->runs.nr && !can_read_on(recording) &&
	       (!recording->is_live || recording->input.done ||
		order__is_full(order));
}

/* It reads only while @batch is empty, so that a note takes effect after all records before it. */
static void fill_batch(void *context, struct order_batch *batch)
{
	struct recording *recording = context;

	while (must_read_on(recording))
		read_record(recording);
	while (!order_batch__is_full(batch) && can_pop(recording)) {
		bool is_forced = order__is_full(&recording->order);
		uint64_t time = order__pop(&recording->order, batch)->time;

		if (!time)
			continue;
		recording->is_out_of_order |= is_forced &&
					      time < recording->last_time;
		recording->last_time = time;
	}
}

static const struct order_batch *next_batch(struct recording *recording)
{
	struct order_batch *batch = &recording->own_batch;

	if (recording->ahead)
		return read_ahead__next(recording->ahead);
	order__reuse(&recording->order, batch);
	fill_batch(recording, batch);
	return batch->nr ? batch : NULL;
}

void recording__start_reading(struct recording *recording, bool samples_commute)
{
	recording->order.samples_commute = samples_commute;
	/* A thread that waits for a pipe could not be stopped. */
	if (recording->file_size)
		read_ahead__start(&recording->ahead, &recording->order,
				  fill_batch, recording);
}

void recording__stop_reading(struct recording *recording)
{
	read_ahead__stop(&recording->ahead);
	recording->batch = NULL;
	warn_of_failure(recording, &recording->input);
	if (recording->is_out_of_order)
		warnings__add(
			recording->warnings,
			"records lie more than %lu MiB out of order; some samples may be given to the wrong program",
			ORDER_BYTES_MAX >> 20);
	if (recording->nr_damaged)
		warnings__add(recording->warnings,
			      "skipped %" PRIu64
			      " damaged records, the first at offset %" PRIu64,
			      recording->nr_damaged, recording->first_damaged);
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
		record->desc = NULL;
		record->sample = (struct sample){ .time = queued->time };
		count_losses(recording, record->header);
		return true;
	}

	record->desc = queued->owner;
	if (sample__parse(&record->sample, &record->desc->attr,
			  record->header)) {
		recording__damaged(recording, queued->offset);
		return false;
	}
	if (sample__has_deferred_chain(&record->sample))
		deferred_chains__join(&recording->deferred, &record->sample);
	record->desc->samples++;
	record->desc->count += record->sample.period;
	return true;
}

/* Up to @max of the batch's records, and none after one that is not a sample. */
static size_t parse_records(struct recording *recording, struct record *records,
			    size_t max)
{
	const struct order_batch *batch = recording->batch;
	const struct queued *const *at = batch->at + recording->nr_handed_out;
	size_t left = batch->nr - recording->nr_handed_out;
	const struct queued *const *end = at + MIN(left, max);
	size_t distance = left >= 2 * max ? max : 0;
	struct record *record = records;

	for (size_t i = 2 * max; i < MIN(left, 3 * max);
	     i += CACHE_LINE_BYTES / sizeof(*at))
		__builtin_prefetch(at + i);
	while (at < end) {
		record->later = at[distance];
		if (parse_record(recording, *at++, record) && !record++->desc)
			break;
	}
	recording->nr_handed_out = at - batch->at;
	return record - records;
}

size_t recording__read(struct recording *recording, struct record *records,
		       size_t max)
{
	size_t nr = 0;

	if (recording->deferred.joined.blocks.nr)
		pool__exit(&recording->deferred.joined);
	while (!nr) {
		if (!recording->batch ||
		    recording->nr_handed_out == recording->batch->nr) {
			recording->batch = next_batch(recording);
			recording->nr_handed_out = 0;
			if (!recording->batch)
				break;
			recording->nr_bytes += recording->batch->bytes;
		}
		nr = parse_records(recording, records, max);
	}
	return nr;
}
