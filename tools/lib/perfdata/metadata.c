// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "perfdata/metadata.h"

struct field {
	const char *key;
	size_t offset;
	bool is_text;
};

#define IS_TEXT(value) __builtin_types_compatible_p(typeof(value), char *)
#define FIELD(type, name)                                     \
	{                                                     \
		.key = #name, .offset = offsetof(type, name), \
		.is_text = IS_TEXT(((type *)0)->name),        \
	}

static const struct field run_fields[] = { FIELD(struct meta_run, backend),
					   FIELD(struct meta_run, target),
					   FIELD(struct meta_run, purpose),
					   FIELD(struct meta_run, family),
					   FIELD(struct meta_run, model),
					   FIELD(struct meta_run, stepping),
					   FIELD(struct meta_run, caps),
					   FIELD(struct meta_run, start_time),
					   FIELD(struct meta_run, finished),
					   FIELD(struct meta_run, duration_ns),
					   FIELD(struct meta_run, lost_records),
					   {} };

static const struct field event_fields[] = {
	FIELD(struct meta_event, index),
	FIELD(struct meta_event, id),
	FIELD(struct meta_event, name),
	FIELD(struct meta_event, unit),
	FIELD(struct meta_event, event),
	FIELD(struct meta_event, config1),
	FIELD(struct meta_event, config2),
	FIELD(struct meta_event, filter),
	FIELD(struct meta_event, exclude_user),
	FIELD(struct meta_event, exclude_kernel),
	FIELD(struct meta_event, sum),
	FIELD(struct meta_event, period),
	FIELD(struct meta_event, freq),
	FIELD(struct meta_event, cycles),
	FIELD(struct meta_event, l3missonly),
	FIELD(struct meta_event, ldlat),
	FIELD(struct meta_event, count),
	FIELD(struct meta_event, squares),
	FIELD(struct meta_event, seen),
	FIELD(struct meta_event, kept),
	FIELD(struct meta_event, lost),
	FIELD(struct meta_event, enabled_ns),
	FIELD(struct meta_event, running_ns),
	{}
};

static const struct field cpu_fields[] = { FIELD(struct meta_cpu, cpu),
					   FIELD(struct meta_cpu, lost_records),
					   FIELD(struct meta_cpu, enabled_ns),
					   FIELD(struct meta_cpu, waiting_ns),
					   {} };

static void *field__in(const struct field *field, const void *object)
{
	return (char *)object + field->offset;
}

static struct note *encode(enum note_kind kind, const struct field *field,
			   const void *object)
{
	struct note *note = NULL;
	char *payload;
	size_t size;
	FILE *out = open_memstream(&payload, &size);

	if (!out)
		return NULL;

	for (; field->key; field++) {
		const uint64_t *number = field__in(field, object);
		char *const *text = field__in(field, object);

		if (field->is_text && *text)
			fprintf(out, "%s=%s%c", field->key, *text, 0);
		else if (!field->is_text && *number)
			fprintf(out, "%s=%" PRIu64 "%c", field->key, *number,
				0);
	}
	if (!fclose(out))
		note = note__new(kind, payload, size);
	free(payload);
	return note;
}

struct note *meta_run__encode(const struct meta_run *run)
{
	return encode(NOTE_RUN, run_fields, run);
}

struct note *meta_event__encode(const struct meta_event *event)
{
	return encode(NOTE_EVENT, event_fields, event);
}

struct note *meta_cpu__encode(const struct meta_cpu *cpu)
{
	return encode(NOTE_CPU, cpu_fields, cpu);
}

static void free_texts(const struct field *field, void *object)
{
	for (; field->key; field++)
		if (field->is_text)
			free(*(char **)field__in(field, object));
}

static int field__set(const struct field *field, void *object,
		      const char *value)
{
	uint64_t *number = field__in(field, object);
	char **text = field__in(field, object);
	char *end;

	if (field->is_text) {
		free(*text);
		*text = strdup(value);
		return *text ? 0 : -ENOMEM;
	}
	errno = 0;
	*number = strtoull(value, &end, 10);
	return errno || end == value || *end ? -EBADMSG : 0;
}

static int decode_pair(const struct field *field, void *object,
		       const char *pair)
{
	size_t len = strcspn(pair, "=");

	if (!pair[len])
		return -EBADMSG;
	for (; field->key; field++)
		if (!strncmp(field->key, pair, len) && !field->key[len])
			return field__set(field, object, pair + len + 1);
	return 0;
}

static int decode(const struct field *fields, void *object,
		  const struct note *note)
{
	const char *pair = note->payload, *end = pair + note->size;
	int err = note->size && end[-1] ? -EBADMSG : 0;

	for (; !err && pair < end; pair += strlen(pair) + 1)
		err = decode_pair(fields, object, pair);
	if (err)
		free_texts(fields, object);
	return err;
}

/* The array, grown with zeroes until it has an element @index. */
static void *reach(void *array, size_t *count, size_t size, size_t index)
{
	if (index < *count)
		return array;

	array = reallocarray(array, index + 1, size);
	if (array) {
		memset((char *)array + *count * size, 0,
		       (index + 1 - *count) * size);
		*count = index + 1;
	}
	return array;
}

static int decode_run(struct meta *meta, const struct note *note)
{
	struct meta_run run = {};
	int err = decode(run_fields, &run, note);

	if (err)
		return err;
	free_texts(run_fields, &meta->run);
	meta->run = run;
	return 0;
}

static int decode_event(struct meta *meta, const struct note *note)
{
	struct meta_event event = {}, *events = NULL;
	int err = decode(event_fields, &event, note);

	if (err)
		return err;
	if (event.index < META_EVENTS_MAX)
		events = reach(meta->events, &meta->nr_events, sizeof(event),
			       event.index);
	if (!events) {
		free_texts(event_fields, &event);
		return event.index < META_EVENTS_MAX ? -ENOMEM : -EBADMSG;
	}
	meta->events = events;
	free_texts(event_fields, &events[event.index]);
	events[event.index] = event;
	return 0;
}

static int decode_cpu(struct meta *meta, const struct note *note)
{
	struct meta_cpu cpu = {}, *cpus;
	int err = decode(cpu_fields, &cpu, note);

	if (err)
		return err;
	if (cpu.cpu >= META_CPUS_MAX)
		return -EBADMSG;
	cpus = reach(meta->cpus, &meta->nr_cpus, sizeof(cpu), cpu.cpu);
	if (!cpus)
		return -ENOMEM;
	meta->cpus = cpus;
	cpus[cpu.cpu] = cpu;
	return 0;
}

int meta__decode(struct meta *meta, const struct note *note)
{
	switch (note->kind) {
	case NOTE_RUN:
		return decode_run(meta, note);
	case NOTE_EVENT:
		return decode_event(meta, note);
	case NOTE_CPU:
		return decode_cpu(meta, note);
	default:
		return 0;
	}
}

void meta__exit(struct meta *meta)
{
	free_texts(run_fields, &meta->run);
	for (size_t i = 0; i < meta->nr_events; i++)
		free_texts(event_fields, &meta->events[i]);
	free(meta->events);
	free(meta->cpus);
	*meta = (struct meta){};
}
