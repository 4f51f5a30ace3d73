// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "perfdata/reader/input.h"
#include "util/alloc.h"

/* Holds the largest record, and stays in the CPU's cache. */
#define WINDOW_SIZE (128UL << 10)
#define HEADER_SIZE sizeof(struct perf_event_header)

void input__init(struct input *input, int fd)
{
	*input = (struct input){
		.fd = fd,
		.end = INPUT_UNTIL_EOF,
		.plain.bytes = must(malloc(WINDOW_SIZE)),
		.unpacked.bytes = must(malloc(WINDOW_SIZE)),
		.aligned = must(malloc(UINT16_MAX)),
	};
}

void input__exit(struct input *input)
{
	ZSTD_freeDStream(input->zstd);
	free(input->plain.bytes);
	free(input->unpacked.bytes);
	free(input->aligned);
}

static const void *give_up(struct input *input, const char *why)
{
	if (!input->done)
		input->failure = why;
	input->done = true;
	return NULL;
}

static size_t window__size(const struct input_window *window)
{
	return window->end - window->at;
}

static void window__make_room(struct input_window *window)
{
	memmove(window->bytes, window->bytes + window->at,
		window__size(window));
	window->end -= window->at;
	window->at = 0;
}

static bool fill_plain(struct input *input, size_t size)
{
	struct input_window *window = &input->plain;

	while (window__size(window) < size) {
		ssize_t got;

		window__make_room(window);
		got = read(input->fd, window->bytes + window->end,
			   WINDOW_SIZE - window->end);
		if (got < 0)
			give_up(input, strerror(errno));
		if (got <= 0)
			return false;
		window->end += got;
	}
	return true;
}

static bool fill_unpacked(struct input *input, size_t size)
{
	struct input_window *window = &input->unpacked;

	while (window__size(window) < size) {
		ZSTD_outBuffer out = { window->bytes, WINDOW_SIZE, 0 };

		if (input->packed.pos == input->packed.size &&
		    !input->zstd_has_more)
			return false;
		window__make_room(window);
		out.pos = window->end;
		if (ZSTD_isError(ZSTD_decompressStream(input->zstd, &out,
						       &input->packed)))
			return give_up(input, "damaged compressed data");
		window->end = out.pos;
		input->zstd_has_more = out.pos == out.size;
	}
	return true;
}

static inline const struct perf_event_header *
take_record(struct input *input, struct input_window *window,
	    bool (*fill)(struct input *input, size_t size))
{
	struct perf_event_header header;
	const void *record;

	if (window__size(window) < HEADER_SIZE && !fill(input, HEADER_SIZE))
		return NULL;
	memcpy(&header, window->bytes + window->at, HEADER_SIZE);
	if (header.size < HEADER_SIZE)
		return give_up(input, "damaged record");
	if (window__size(window) < header.size && !fill(input, header.size))
		return NULL;

	record = window->bytes + window->at;
	window->at += header.size;
	if ((uintptr_t)record % sizeof(uint64_t))
		return memcpy(input->aligned, record, header.size);
	return record;
}

bool input__read(struct input *input, void *to, size_t size)
{
	if (!fill_plain(input, size))
		return false;
	memcpy(to, input->plain.bytes + input->plain.at, size);
	input->plain.at += size;
	input->offset += size;
	return true;
}

void input__seek(struct input *input, uint64_t offset, uint64_t end)
{
	input->plain.at = input->plain.end;
	input->offset = offset;
	input->record_offset = offset;
	input->end = end;
	if (lseek(input->fd, (off_t)offset, SEEK_SET) < 0)
		give_up(input, "no data");
}

static const struct perf_event_header *next_plain(struct input *input)
{
	const struct perf_event_header *record = NULL;

	input->record_offset = input->offset;
	if (input->offset < input->end)
		record = take_record(input, &input->plain, fill_plain);
	if (record && record->size > input->end - input->offset)
		return give_up(input, "damaged record");
	if (record) {
		input->offset += record->size;
		return record;
	}

	if (window__size(&input->unpacked) ||
	    (input->end == INPUT_UNTIL_EOF ? window__size(&input->plain) > 0 :
					     input->offset < input->end))
		return give_up(input, "the recording is truncated");
	input->done = true;
	return NULL;
}

/* The number of @size bytes that follows a record's header, or 0. */
static uint64_t first_field(const struct perf_event_header *record, size_t size)
{
	uint64_t value = 0;

	if (record->size >= HEADER_SIZE + size)
		memcpy(&value, record + 1, size);
	return value;
}

static void start_unpacking(struct input *input,
			    const struct perf_event_header *record)
{
	size_t start = HEADER_SIZE, size = record->size - start;

	if (record->type == PERF_RECORD_COMPRESSED2) {
		start += sizeof(uint64_t);
		size = first_field(record, sizeof(uint64_t));
		if (start > record->size || size > record->size - start) {
			give_up(input, "damaged compressed data");
			return;
		}
	}
	if (!input->zstd)
		input->zstd = must(ZSTD_createDStream());
	/* Unpacked records may need the aligned copy for themselves. */
	input->packed.src =
		input->plain.bytes + input->plain.at - record->size + start;
	input->packed.size = size;
	input->packed.pos = 0;
}

static void skip(struct input *input, uint64_t size)
{
	while (size) {
		size_t step;

		if (!fill_plain(input, 1)) {
			give_up(input, "the recording is truncated");
			return;
		}
		step = MIN(size, window__size(&input->plain));
		input->plain.at += step;
		input->offset += step;
		size -= step;
	}
}

const struct perf_event_header *input__next(struct input *input)
{
	while (!input->done) {
		const struct perf_event_header *record = NULL;

		if (input->zstd)
			record = take_record(input, &input->unpacked,
					     fill_unpacked);
		if (record || input->done)
			return record;

		record = next_plain(input);
		if (!record)
			break;
		switch (record->type) {
		case PERF_RECORD_COMPRESSED:
		case PERF_RECORD_COMPRESSED2:
			start_unpacking(input, record);
			break;
		case PERF_RECORD_HEADER_TRACING_DATA:
			skip(input, first_field(record, sizeof(uint32_t)));
			break;
		case PERF_RECORD_AUXTRACE:
			skip(input, first_field(record, sizeof(uint64_t)));
			break;
		default:
			return record;
		}
	}
	return NULL;
}

static bool spool(struct input *input)
{
	int fd = open(getenv("TMPDIR") ?: "/tmp",
		      O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	ssize_t moved = fd < 0 ? -1 : 1;
	char *buffer = zalloc(WINDOW_SIZE);

	while (moved > 0) {
		moved = read(input->fd, buffer, WINDOW_SIZE);
		if (moved > 0 && write(fd, buffer, moved) != moved)
			moved = -1;
	}
	free(buffer);
	if (fd >= 0) {
		close(input->fd);
		input->fd = fd;
	}
	return !moved && !lseek(fd, 0, SEEK_SET);
}

void input__look_ahead(struct input *input,
		       void (*visit)(const struct perf_event_header *record,
				     void *context),
		       void *context)
{
	const struct perf_event_header *record;
	struct input ahead;
	off_t position;

	if (lseek(input->fd, 0, SEEK_CUR) < 0 && !spool(input)) {
		give_up(input, "no room in TMPDIR for the rest of the stream");
		return;
	}
	position = lseek(input->fd, 0, SEEK_CUR);

	input__init(&ahead, input->fd);
	ahead.offset = input->offset;
	ahead.end = input->end;
	ahead.plain.end = window__size(&input->plain);
	memcpy(ahead.plain.bytes, input->plain.bytes + input->plain.at,
	       ahead.plain.end);
	while ((record = input__next(&ahead)))
		visit(record, context);
	input__exit(&ahead);
	lseek(input->fd, position, SEEK_SET);
}
