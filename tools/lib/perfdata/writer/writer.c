// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>
#include <zstd.h>

#include "perfdata/writer/preamble.h"
#include "perfdata/writer/writer.h"
#include "util/alloc.h"

/* Small enough to stay in the L2 cache between our copy and the kernel's. */
#define BATCH_SIZE ((size_t)256 << 10)

/*
 * perf takes a compressed record that yields nothing for an error, so a batch
 * must fit in one record even if it does not shrink.
 */
#define COMPRESSED_BATCH_SIZE 60000

/* More than the closing records and the features take. */
#define LANDMARK_DISTANCE (8 << 20)

/* Returns how much was written; if that is not all, errno says why. */
static size_t write_at(const struct writer *writer, uint64_t offset,
		       const void *data, size_t size)
{
	const struct output *output = writer->output;
	size_t done = 0;

	if (output->receive) {
		output->receive(output->receiver, data, size);
		return size;
	}
	while (done < size) {
		const char *rest = (const char *)data + done;
		ssize_t n = output->is_stream ?
				    write(output->fd, rest, size - done) :
				    pwrite(output->fd, rest, size - done,
					   (off_t)(offset + done));

		if (n < 0 && errno != EINTR)
			break;
		done += MAX(n, 0);
	}
	return done;
}

/* How many bytes of whole records there are in the first @room. */
static size_t whole_records(const char *records, size_t room)
{
	struct perf_event_header header;
	size_t size = 0;

	while (size + sizeof(header) <= room) {
		memcpy(&header, records + size, sizeof(header));
		if (size + header.size > room)
			break;
		size += header.size;
	}
	return size;
}

static void append_records(struct writer *writer, const char *records,
			   size_t size)
{
	uint64_t limit = writer->max_size - writer->closing_room;
	size_t wanted = size, done;

	if (writer->max_size && writer->size + size > limit) {
		wanted = whole_records(records, limit - writer->size);
		writer->error = -EFBIG;
	}
	done = write_at(writer, writer->size, records, wanted);
	if (done < wanted) {
		writer->error = -errno;
		done = whole_records(records, done);
	}
	writer->size += done;
	writer->discarded += size - done;

	if (writer->size - writer->landmarks[1] > LANDMARK_DISTANCE) {
		writer->landmarks[0] = writer->landmarks[1];
		writer->landmarks[1] = writer->size;
	}
}

static void append_compressed(struct writer *writer)
{
	struct {
		struct perf_event_header header;
		char data[ZSTD_COMPRESSBOUND(COMPRESSED_BATCH_SIZE)];
	} record;
	ZSTD_inBuffer in = { writer->pending, writer->nr_pending, 0 };
	ZSTD_outBuffer out = { record.data, sizeof(record.data), 0 };

	/* With room for the worst case, only memory can run out. */
	if (ZSTD_compressStream2(writer->zstd, &out, &in, ZSTD_e_flush)) {
		writer->error = -ENOMEM;
		return;
	}
	record.header = (struct perf_event_header){
		.type = PERF_RECORD_COMPRESSED,
		.size = sizeof(record.header) + out.pos,
	};
	append_records(writer, (const char *)&record, record.header.size);
}

void writer__flush(struct writer *writer)
{
	size_t size = writer->nr_pending;

	if (writer->error)
		writer->discarded += size;
	else if (writer->zstd && size && size <= COMPRESSED_BATCH_SIZE)
		append_compressed(writer);
	else
		append_records(writer, writer->pending, size);
	writer->plain_size += size;
	writer->nr_pending = 0;
}

void writer__note(struct writer *writer, enum note_kind kind,
		  const void *payload, size_t size)
{
	struct note *note = must(note__new(kind, payload, size));

	writer__add(writer, &note->header);
	free(note);
}

void writer__end_round(struct writer *writer)
{
	static const struct perf_event_header round = {
		.type = PERF_RECORD_FINISHED_ROUND,
		.size = sizeof(round),
	};

	writer__add(writer, &round);
	writer__flush(writer);
}

static void describe_compression(struct writer *writer)
{
	struct blob *feature = &writer->features[PERF_FEATURE_COMPRESSED];
	struct perf_compression compression = {
		.type = PERF_COMPRESSION_ZSTD,
		.level = writer->compression_level,
		.ratio = MAX(writer->plain_size / MAX(writer->size, 1), 1),
		/* Spare room lets zstd see that it has given all it has. */
		.max_size = UINT16_MAX + 1,
	};

	feature->size = 0;
	blob__add(feature, &compression, sizeof(compression));
}

int writer__begin(struct writer *writer, const struct writer_event *events,
		  size_t nr_events, const struct blob *opening)
{
	struct blob start = {};

	writer->pending = must(malloc(BATCH_SIZE));
	writer->batch = BATCH_SIZE;
	if (writer->compression_level) {
		writer->batch = COMPRESSED_BATCH_SIZE;
		writer->zstd = must(ZSTD_createCCtx());
		ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel,
				       writer->compression_level);
		describe_compression(writer);
	}

	if (writer->output->is_stream)
		preamble__of_stream(&start, writer, events, nr_events);
	else
		preamble__of_file(&start, writer, events, nr_events);
	blob__add(&start, opening->data, opening->size);

	/* The features come again at the end. */
	if (writer->max_size &&
	    2 * start.size + writer->closing_room > writer->max_size)
		writer->error = -EFBIG;
	else if (write_at(writer, 0, start.data, start.size) < start.size)
		writer->error = -errno;
	writer->size = start.size;
	writer->landmarks[0] = start.size;
	writer->landmarks[1] = start.size;
	blob__exit(&start);
	return writer->error;
}

/* What follows the records of a file that has @writer->size bytes so far. */
static void build_trailer(struct blob *trailer, struct writer *writer,
			  const struct blob *closing)
{
	uint64_t *bits = &writer->header.features[0];
	struct perf_file_section section;

	for (int i = 0; i < WRITER_FEATURES; i++)
		*bits |= (uint64_t) !!writer->features[i].size << i;

	trailer->size = 0;
	blob__add(trailer, closing->data, closing->size);
	section.offset = writer->size + closing->size +
			 __builtin_popcountll(*bits) * sizeof(section);
	for (int i = 0; i < WRITER_FEATURES; i++) {
		section.size = writer->features[i].size;
		if (section.size)
			blob__add(trailer, &section, sizeof(section));
		section.offset += section.size;
	}
	for (int i = 0; i < WRITER_FEATURES; i++)
		blob__add(trailer, writer->features[i].data,
			  writer->features[i].size);
}

/* Gives up records until @needed bytes fit below @limit. */
static int make_room(struct writer *writer, size_t needed, uint64_t limit)
{
	uint64_t start = writer->landmarks[0], end;
	char *records;
	size_t room;
	ssize_t got;

	if (start + needed > limit)
		return writer->error;

	room = limit - needed - start;
	records = must(malloc(room + 1));
	got = pread(writer->output->fd, records, room, (off_t)start);
	end = start + whole_records(records, MAX(got, 0));
	free(records);
	if (got < 0)
		return -errno;

	writer->discarded += writer->size - end;
	writer->size = end;
	return 0;
}

/*
 * A full disk has no room for the trailer, but it can go over the last records,
 * whose blocks are ours already.
 */
static int write_trailer(struct writer *writer, struct blob *trailer,
			 const struct blob *closing)
{
	size_t room, done;
	int err;

	build_trailer(trailer, writer, closing);
	room = trailer->size;
	if (writer->max_size)
		room = MIN(room, writer->max_size - writer->size);
	errno = EFBIG;
	done = write_at(writer, writer->size, trailer->data, room);
	if (done == trailer->size)
		return 0;

	writer->error = writer->error ?: -errno;
	err = make_room(writer, trailer->size, writer->size + done);
	if (err)
		return err;
	build_trailer(trailer, writer, closing);
	done = write_at(writer, writer->size, trailer->data, trailer->size);
	return done < trailer->size ? -errno : 0;
}

static int finish_file(struct writer *writer, const struct blob *closing)
{
	struct perf_file_header *header = &writer->header;
	struct blob trailer = {};
	int err;

	if (writer->zstd)
		describe_compression(writer);
	err = write_trailer(writer, &trailer, closing);

	/* Failing that, a file without features still has their early copies. */
	if (err)
		header->features[0] = 0;
	header->data.size =
		writer->size + (err ? 0 : closing->size) - header->data.offset;
	writer->size += err ? 0 : trailer.size;
	blob__exit(&trailer);

	if (ftruncate(writer->output->fd, (off_t)writer->size) ||
	    write_at(writer, 0, header, sizeof(*header)) < sizeof(*header))
		return -errno;
	return err;
}

int writer__finish(struct writer *writer, const struct blob *closing)
{
	size_t done;

	writer__flush(writer);
	if (!writer->output->is_stream)
		return finish_file(writer, closing);

	if (writer->error && writer->error != -EFBIG)
		return writer->error;
	done = write_at(writer, 0, closing->data, closing->size);
	writer->size += done;
	return done < closing->size ? -errno : 0;
}

void writer__exit(struct writer *writer)
{
	for (int i = 0; i < WRITER_FEATURES; i++)
		blob__exit(&writer->features[i]);
	ZSTD_freeCCtx(writer->zstd);
	free(writer->pending);
}
