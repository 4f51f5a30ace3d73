// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "perfdata/metadata.h"
#include "util/alloc.h"
#include "util/number.h"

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
					   FIELD(struct meta_run, recorder_pid),
					   FIELD(struct meta_run, broker_pid),
					   FIELD(struct meta_run,
						 alloc_threshold),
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
	FIELD(struct meta_event, useronly),
	FIELD(struct meta_event, kernelonly),
	FIELD(struct meta_event, audit),
	FIELD(struct meta_event, twin_of),
	FIELD(struct meta_event, short_turns),
	FIELD(struct meta_event, from_samples),
	FIELD(struct meta_event, count),
	FIELD(struct meta_event, squares),
	FIELD(struct meta_event, seen),
	FIELD(struct meta_event, kept),
	FIELD(struct meta_event, lost),
	FIELD(struct meta_event, enabled_ns),
	FIELD(struct meta_event, running_ns),
	{}
};

static const struct field audit_fields[] = {
	FIELD(struct meta_audit, index),
	FIELD(struct meta_audit, pmu),
	FIELD(struct meta_audit, filter),
	FIELD(struct meta_audit, verdict),
	FIELD(struct meta_audit, filtered),
	FIELD(struct meta_audit, filtered_samples),
	FIELD(struct meta_audit, unfiltered),
	FIELD(struct meta_audit, unfiltered_samples),
	{}
};

static const struct field cpu_fields[] = { FIELD(struct meta_cpu, cpu),
					   FIELD(struct meta_cpu, lost_records),
					   FIELD(struct meta_cpu, enabled_ns),
					   FIELD(struct meta_cpu, waiting_ns),
					   {} };

static const struct field gap_fields[] = {
	FIELD(struct meta_gap, index),	      FIELD(struct meta_gap, cause),
	FIELD(struct meta_gap, cpus),	      FIELD(struct meta_gap, start_ns),
	FIELD(struct meta_gap, end_ns),	      FIELD(struct meta_gap, cpu_ns),
	FIELD(struct meta_gap, only_samples), {}
};

static const struct field mapping_fields[] = {
	FIELD(struct meta_mapping, index),
	FIELD(struct meta_mapping, pid),
	FIELD(struct meta_mapping, start),
	FIELD(struct meta_mapping, end),
	FIELD(struct meta_mapping, name),
	FIELD(struct meta_mapping, policy),
	FIELD(struct meta_mapping, pages_by_node),
	FIELD(struct meta_mapping, resident),
	FIELD(struct meta_mapping, huge),
	{},
};

static const struct field kernel_page_fields[] = {
	FIELD(struct meta_kernel_page, frame),
	FIELD(struct meta_kernel_page, use),
	{},
};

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

struct note *meta_audit__encode(const struct meta_audit *audit)
{
	return encode(NOTE_AUDIT, audit_fields, audit);
}

struct note *meta_cpu__encode(const struct meta_cpu *cpu)
{
	return encode(NOTE_CPU, cpu_fields, cpu);
}

struct note *meta_gap__encode(const struct meta_gap *gap)
{
	return encode(NOTE_GAP, gap_fields, gap);
}

struct note *meta_mapping__encode(const struct meta_mapping *mapping)
{
	return encode(NOTE_MAPPING, mapping_fields, mapping);
}

struct note *meta_kernel_page__encode(const struct meta_kernel_page *page)
{
	return encode(NOTE_KERNEL_PAGE, kernel_page_fields, page);
}

enum kernel_page_use meta__kernel_page_use(const struct meta *meta,
					   uint64_t physical)
{
	const enum kernel_page_use *use = pairmap__get(
		&meta->kernel_pages, physical >> META_PAGE_SHIFT, 0);

	return use ? *use : 0;
}

char *meta_gap__describe(const struct meta_gap *gap)
{
	return strfmt("from %.3f s to %.3f s%s%s, %s",
		      (double)gap->start_ns / NS_PER_SECOND,
		      (double)gap->end_ns / NS_PER_SECOND,
		      gap->cpus ? " on CPU " : "", gap->cpus ?: "",
		      gap->cause ?: "something was not measured");
}

double meta_gap__share(const struct meta_gap *gap, uint64_t watched_ns)
{
	return gap->cpu_ns ?
		       (double)gap->cpu_ns /
			       (double)(gap->cpu_ns +
					(gap->only_samples ?
						 watched_ns - MIN(watched_ns,
								  gap->cpu_ns) :
						 watched_ns)) :
		       1;
}

enum verdict meta__verdict(const struct meta *meta, size_t audit)
{
	return verdict__from_name(audit && audit <= meta->nr_audits ?
					  meta->audits[audit - 1].verdict :
					  NULL);
}

char *meta_audit__describe(const struct meta_audit *audit)
{
	static const char *const outcomes[] = {
		[VERDICT_UNDECIDED] = "is undecided",
		[VERDICT_PASSED] = "passed",
		[VERDICT_FAILED] = "FAILED",
	};

	return strfmt(
		"%s: the audit of %s %s. Of all that should pass, it counted %" PRIu64
		" from %" PRIu64 " samples; unfiltered, %" PRIu64
		" from %" PRIu64,
		audit->pmu ?: "IBS", audit->filter ?: "a filter",
		outcomes[verdict__from_name(audit->verdict)], audit->filtered,
		audit->filtered_samples, audit->unfiltered,
		audit->unfiltered_samples);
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

static int decode_kernel_page(struct meta *meta, const struct note *note)
{
	static enum kernel_page_use uses[KERNEL_PAGE_USES] = {
		0,
		KERNEL_PAGE_OTHER,
		KERNEL_PAGE_SLAB,
		KERNEL_PAGE_CACHE,
		KERNEL_PAGE_USER,
		KERNEL_PAGE_TABLE,
		KERNEL_PAGE_PER_CPU,
		KERNEL_PAGE_RESERVED,
	};
	struct meta_kernel_page page = {};
	int err = decode(kernel_page_fields, &page, note);

	if (!err)
		pairmap__set(&meta->kernel_pages, page.frame, 0,
			     &uses[page.use < KERNEL_PAGE_USES ? page.use : 0]);
	return err;
}

/* The room that an array of @nr items is given: a power of two. */
static size_t room_for(size_t nr)
{
	return nr < 2 ? nr : 2UL << (63 - __builtin_clzl(nr - 1));
}

/* An array in struct meta. Each item's first field is its index. */
struct items {
	const struct field *fields;
	void *at; /* the address of the array's pointer */
	size_t *nr;
	size_t size, limit;
};

/* Decodes @note into the zeroed @item, and moves that to its place in @items. */
static int decode_item(struct items items, void *item, const struct note *note)
{
	int err = decode(items.fields, item, note);
	size_t index = *(uint64_t *)item;
	char **array = items.at;

	if (err)
		return err;
	if (index >= items.limit) {
		free_texts(items.fields, item);
		return -EBADMSG;
	}
	if (index >= room_for(*items.nr))
		*array = must(
			reallocarray(*array, room_for(index + 1), items.size));
	if (index >= *items.nr) {
		memset(*array + *items.nr * items.size, 0,
		       (index + 1 - *items.nr) * items.size);
		*items.nr = index + 1;
	}
	free_texts(items.fields, *array + index * items.size);
	memcpy(*array + index * items.size, item, items.size);
	return 0;
}

#define DECODE_ITEM(meta, kind, limit, note)                             \
	decode_item((struct items){ kind##_fields, &(meta)->kind##s,     \
				    &(meta)->nr_##kind##s,               \
				    sizeof(struct meta_##kind), limit }, \
		    &(struct meta_##kind){}, note)

int meta__decode(struct meta *meta, const struct note *note)
{
	switch (note->kind) {
	case NOTE_RUN:
		return decode_run(meta, note);
	case NOTE_EVENT:
		return DECODE_ITEM(meta, event, META_EVENTS_MAX, note);
	case NOTE_AUDIT:
		return DECODE_ITEM(meta, audit, META_EVENTS_MAX, note);
	case NOTE_GAP:
		return DECODE_ITEM(meta, gap, META_EVENTS_MAX, note);
	case NOTE_MAPPING:
		return DECODE_ITEM(meta, mapping, META_MAPPINGS_MAX, note);
	case NOTE_KERNEL_PAGE:
		return decode_kernel_page(meta, note);
	case NOTE_CPU:
		return DECODE_ITEM(meta, cpu, META_CPUS_MAX, note);
	default:
		return 0;
	}
}

void meta__exit(struct meta *meta)
{
	free_texts(run_fields, &meta->run);
	for (size_t i = 0; i < meta->nr_events; i++)
		free_texts(event_fields, &meta->events[i]);
	for (size_t i = 0; i < meta->nr_audits; i++)
		free_texts(audit_fields, &meta->audits[i]);
	for (size_t i = 0; i < meta->nr_gaps; i++)
		free_texts(gap_fields, &meta->gaps[i]);
	for (size_t i = 0; i < meta->nr_mappings; i++)
		free_texts(mapping_fields, &meta->mappings[i]);
	pairmap__exit(&meta->kernel_pages);
	free(meta->mappings);
	free(meta->gaps);
	free(meta->audits);
	free(meta->events);
	free(meta->cpus);
	*meta = (struct meta){};
}
