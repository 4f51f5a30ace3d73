// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libelf.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "analysis/dispatch.h"
#include "perfdata/build-id.h"
#include "util/log.h"

#define RECORDS_PER_PROGRESS (1U << 18)
#define EVENTS_LISTED 8

void engine__start_interval(struct engine *engine)
{
	struct recording *recording = &engine->recording;

	array__for_each(desc, &recording->events) {
		(*desc)->samples = 0;
		(*desc)->count = 0;
		(*desc)->own_samples = 0;
		(*desc)->own_count = 0;
	}
	recording->lost_records = 0;
	recording->lost_samples = 0;
	recording->throttles = 0;
	data_resolver__zero_counts(&engine->resolver);
	engine->dsos.nr_samples_looked_up = 0;
	array__for_each(dso, &engine->dsos.all)
		(*dso)->unnamed_samples = 0;
	memset(engine->walker.nr_stacks, 0, sizeof(engine->walker.nr_stacks));
	engine->first_time = 0;
	engine->last_time = 0;
	engine->nr_ibs_samples = 0;
}

static void init_run(struct engine *engine)
{
	recording__init(&engine->recording, &engine->pool, &engine->warnings);
	tasks__init(&engine->tasks, &engine->dsos);
	engine->resolver = (struct data_resolver){
		.tasks = &engine->tasks,
		.objects.pool = &engine->pool,
		.regions = { .pool = &engine->pool,
			     .warnings = &engine->warnings },
	};
	engine->narrowing = (struct narrowing){ .pool = &engine->pool };
	engine->queries = (struct query_set){};
	engine->should_stop = false;
	engine__start_interval(engine);
}

static void exit_run(struct engine *engine)
{
	narrowing__exit(&engine->narrowing);
	query_set__exit(&engine->queries);
	data_resolver__exit(&engine->resolver);
	tasks__exit(&engine->tasks);
	recording__close(&engine->recording);
}

struct engine *engine__new(const char *path,
			   const struct engine_options *options)
{
	struct engine *engine = zalloc(sizeof(*engine));

	elf_version(EV_CURRENT);
	engine->options = options;
	engine->path = path;
	init_run(engine);
	return engine;
}

void engine__reset(struct engine *engine)
{
	exit_run(engine);
	init_run(engine);
}

void engine__delete(struct engine *engine)
{
	if (!engine)
		return;
	exit_run(engine);
	dsos__exit(&engine->dsos);
	unpacked__exit(&engine->unpacked);
	warnings__exit(&engine->warnings);
	pool__exit(&engine->pool);
	free(engine->consumers.at);
	free(engine);
}

static bool has_ibs_events(const struct recording *recording)
{
	array__for_each(desc, &recording->events)
		if ((*desc)->ibs)
			return true;
	return false;
}

static int refuse_without_ibs(struct engine *engine, struct error *error)
{
	struct recording *recording = &engine->recording;
	const char *held = "";
	struct record record;

	while (recording__read(recording, &record, 1))
		;
	recording__stop_reading(recording);
	for (size_t i = 0; i < MIN(recording->events.nr, EVENTS_LISTED); i++)
		held = pool__format(&engine->pool,
				    "%s\n  %" PRIu64 " samples of %s", held,
				    recording->events.at[i]->samples,
				    recording->events.at[i]->name);
	return error__set(
		error, -ENODATA,
		"%s: no IBS samples. It holds %zu event%s, recorded on %s%s%s\nRead it with `perf report`, or record with `ibsrec` or `perf record -e ibs_op// -R`.",
		engine->path, recording->events.nr,
		recording->events.nr == 1 ? "" : "s",
		recording->env.cpu_name ?: "an unnamed CPU", *held ? ":" : ".",
		held);
}

static void init_dsos(struct engine *engine)
{
	const struct engine_options *options = engine->options;

	engine->dsos = (struct dsos){
		.pool = &engine->pool,
		.warnings = &engine->warnings,
		.env = &engine->recording.env,
		.archive = options->archive,
		.symfs = options->symfs,
		.held_files = options->held_files,
		.skips_symbols = options->skips_symbols,
		.is_packed = engine->unpacked.recording,
	};
	if (!options->archive && !engine->recording.is_live)
		engine->dsos.archive = pool__format(&engine->pool,
						    "%s" ARCHIVE_SUFFIX,
						    engine__file(engine));
	dsos__init(&engine->dsos);
}

/* A share of the run needs its length, which takes a pass of its own. */
static int measure_duration(struct engine *engine, struct error *error)
{
	const struct engine_options options = { .cpu = engine->options->cpu };
	struct engine *scout;
	int err;

	if (!engine->recording.file_size)
		return error__set(
			error, -EINVAL,
			"--time in percent needs a file; for a pipe, write it as 2s,10s");
	scout = engine__new(engine__file(engine), &options);
	err = engine__open(scout, error);
	if (!err)
		engine__run(scout);
	engine->narrowing.duration = scout->last_time - scout->first_time;
	engine__delete(scout);
	return err;
}

/* Fills @rest with what is left of -e and --filter. */
static int init_narrowing(struct engine *engine,
			  struct selector_arguments *rest, struct error *error)
{
	struct narrowing *narrowing = &engine->narrowing;
	size_t nr_event_options = 0;

	array__for_each(argument, &engine->options->selectors) {
		struct selector_argument left = *argument;

		nr_event_options += !left.is_filter;
		if (left.is_filter &&
		    narrowing__take_from_filter(narrowing, &left.text, error))
			return error->code;
		if (left.text)
			*array__push(rest) = left;
	}
	if (narrowing->text && nr_event_options > 1)
		return error__set(
			error, -EINVAL,
			"--filter: `%s` would narrow every event, not only the last; list the events in one -e",
			narrowing->text);
	array__for_each(argument, &engine->options->narrowings)
		if (narrowing__add(narrowing, argument, error))
			return error->code;
	return narrowing->needs_duration ? measure_duration(engine, error) : 0;
}

/* The recording knows its events and its CPU by now. */
static int prepare(struct engine *engine, struct error *error)
{
	struct selector_arguments selectors = {};
	int err;

	if (!has_ibs_events(&engine->recording))
		return refuse_without_ibs(engine, error);
	if (!engine->dsos.pool)
		init_dsos(engine);
	engine->resolver.expects_allocations =
		engine->recording.meta.run.alloc_threshold;
	array__for_each(path, &engine->options->regions)
		regions__read(&engine->resolver.regions, *path);

	err = init_narrowing(engine, &selectors, error) ?:
		      query_set__init(&engine->queries, &engine->recording,
				      &selectors, error);
	engine->queries.is_narrowed = engine->narrowing.text;
	array__for_each(selector, &selectors)
		if (selector->is_filter)
			engine->queries.filter_text =
				engine->queries.filter_text ?
					pool__format(
						&engine->pool, "%s, %s",
						engine->queries.filter_text,
						selector->text) :
					selector->text;
	free(selectors.at);
	return err;
}

int engine__open(struct engine *engine, struct error *error)
{
	const char *path = engine->path, *why;
	bool is_stdin = !strcmp(path, "-");
	int fd;

	if (!is_stdin && !engine->unpacked.recording &&
	    unpacked__open(&engine->unpacked, path, error))
		return error->code;
	fd = is_stdin ? dup(STDIN_FILENO) :
			open(engine__file(engine), O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error__set(
			error, -EIO, "%s: %s%s", path, strerror(errno),
			errno == ENOENT ?
				"; record with ibsrec, or name a recording with -i" :
				"");
	why = recording__open(&engine->recording, fd, engine->options->cpu);
	if (why)
		return error__set(error, -EBADMSG, "%s: %s", path, why);
	return prepare(engine, error);
}

void engine__feed(struct engine *engine, const void *bytes, size_t size)
{
	recording__feed(&engine->recording, bytes, size);
}

int engine__start(struct engine *engine, struct error *error)
{
	recording__identify(&engine->recording, engine->options->cpu);
	return prepare(engine, error);
}

void engine__end_feed(struct engine *engine)
{
	engine->recording.input.done = true;
}

void engine__log_warnings(const struct engine *engine)
{
	array__for_each(text, &engine->warnings.texts)
		log__message("warning: %s: %s", engine->path, *text);
}

void engine__attach(struct engine *engine, struct sample_consumer *consumer)
{
	*array__push(&engine->consumers) = consumer;
}

void engine__detach(struct engine *engine, struct sample_consumer *consumer)
{
	array__for_each(it, &engine->consumers)
		if (*it == consumer)
			*it = engine->consumers.at[--engine->consumers.nr];
}

static bool take_side_band(struct engine *engine, const struct record *record)
{
	const struct perf_record_mmap2 *mmap = (const void *)record->header;

	if (record->header->type == PERF_RECORD_EVENT_UPDATE)
		return data_resolver__take_heap_note(&engine->resolver,
						     record->header);
	if (!tasks__update(&engine->tasks, record))
		return false;
	if (record->header->type == PERF_RECORD_MMAP2)
		heap__follow_loading(&engine->resolver, mmap->pid);
	return true;
}

static void take_batch(struct engine *engine, const struct record *records,
		       size_t nr)
{
	const struct record *last = &records[nr - 1];

	engine__dispatch(engine, records, nr - !last->desc);
	if (!last->desc && !take_side_band(engine, last))
		recording__damaged(&engine->recording, last->offset);
}

void engine__run(struct engine *engine)
{
	void (*progress)(uint64_t bytes, uint64_t total) =
		engine->options->progress;
	struct recording *recording = &engine->recording;
	struct record records[DISPATCH_MAX];
	bool needs_time_order = engine->narrowing.needs_time_order;
	uint64_t nr = 0;
	size_t more;

	array__for_each(consumer, &engine->consumers)
		needs_time_order |= (*consumer)->needs_time_order;

	engine__start_dispatch(engine);
	recording__start_reading(recording, !needs_time_order);
	while (!engine->should_stop &&
	       (more = recording__read(recording, records, DISPATCH_MAX))) {
		take_batch(engine, records, more);
		nr += more;
		if (!progress || nr % RECORDS_PER_PROGRESS >= more)
			continue;
		if (recording->is_folder)
			progress(recording->nr_bytes, 0);
		else
			progress(records->offset, recording->file_size);
	}
	recording__stop_reading(recording);
	engine__finish_dispatch(engine);
	if (progress && nr >= RECORDS_PER_PROGRESS)
		progress(0, 0);
	if (recording->meta.nr_mappings)
		data_resolver__take_mapping_notes(&engine->resolver,
						  &recording->meta);
	if (recording->input.done)
		regions__warn_if_unused(&engine->resolver.regions);
}
