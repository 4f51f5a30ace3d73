// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "analysis/engine.h"
#include "perfdata/build-id.h"

#define RECORDS_PER_PROGRESS (1U << 18)
#define BATCH 32
#define EVENTS_LISTED 8

static void print_warnings(const struct report *report)
{
	array__for_each(text, &report->warnings.texts)
		message("warning: %s: %s", report->path, *text);
}

static int open_input(const char *path)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY) : dup(STDIN_FILENO);

	if (fd < 0 && errno == ENOENT)
		die("%s: %s; record with ibsrec, or name a recording with -i",
		    path, strerror(errno));
	if (fd < 0)
		die("%s: %s", path, strerror(errno));
	return fd;
}

static bool has_ibs_events(const struct recording *recording)
{
	array__for_each(stream, &recording->streams)
		if ((*stream)->ibs)
			return true;
	return false;
}

static _Noreturn void die_without_ibs(struct report *report)
{
	struct recording *recording = &report->recording;
	const char *held = "";
	struct record record;

	while (recording__read(recording, &record, 1))
		;
	for (size_t i = 0; i < MIN(recording->streams.nr, EVENTS_LISTED); i++)
		held = pool__format(&report->pool,
				    "%s\n  %" PRIu64 " samples of %s", held,
				    recording->streams.at[i]->samples,
				    recording->streams.at[i]->name);
	print_warnings(report);
	die("%s: no IBS samples. It holds %zu event%s, recorded on %s%s%s\nRead it with `perf report`, or record with `ibsrec` or `perf record -e ibs_op// -R`.",
	    report->path, recording->streams.nr,
	    recording->streams.nr == 1 ? "" : "s",
	    recording->origin.cpu_name ?: "an unnamed CPU", *held ? ":" : ".",
	    held);
}

static void read_regions(struct report *report)
{
	report->regions.pool = &report->pool;
	report->regions.warnings = &report->warnings;
	array__for_each(path, &report->options->regions)
		regions__read(&report->regions, *path);
	if (report->regions.all.nr)
		report->objects.regions = &report->regions;
}

struct report *report__open(const char *path, const struct options *options)
{
	struct report *report = zalloc(sizeof(*report));
	const char *error;

	report->options = options;
	report->path = path;
	report->forest.pool = &report->pool;
	error = recording__open(&report->recording, open_input(path),
				options->has_cpu ? &options->cpu : NULL,
				&report->pool, &report->warnings);
	if (error)
		die("%s: %s", path, error);
	if (!has_ibs_events(&report->recording))
		die_without_ibs(report);

	report->dsos = (struct dsos){
		.pool = &report->pool,
		.warnings = &report->warnings,
		.origin = &report->recording.origin,
		.archive = options->archive ?:
					      pool__format(&report->pool,
							   "%s" ARCHIVE_SUFFIX, path),
		.symfs = options->symfs,
	};
	dsos__init(&report->dsos);
	report->tasks.dsos = &report->dsos;
	report->objects.tasks = &report->tasks;
	read_regions(report);
	selection__init(&report->selection, &report->recording, options);
	return report;
}

void report__close(struct report *report)
{
	print_warnings(report);
	selection__exit(&report->selection);
	regions__exit(&report->regions);
	objects__exit(&report->objects);
	tasks__exit(&report->tasks);
	dsos__exit(&report->dsos);
	close(report->recording.input.fd);
	recording__close(&report->recording);
	forest__exit(&report->forest);
	warnings__exit(&report->warnings);
	pool__exit(&report->pool);
	free(report->findings.at);
	free(report);
}

static bool make_hit(struct report *report, const struct record *record,
		     struct hit *hit)
{
	const struct sample *sample = &record->sample;

	hit->report = report;
	hit->sample = sample;
	hit->source = record->stream->owner;
	hit->location = NULL;
	hit->datum.space = NULL;
	hit->ops = sample->period ?: 1;
	if (!hit->source)
		return false;

	if (record->stream->ibs) {
		if (!recording__decode(&report->recording, record, &hit->image))
			return false;
		if (!report->nr_ibs_samples++)
			report->first_time = sample->time;
		report->last_time = sample->time;
	}
	selection__judge(&report->selection, hit);
	return true;
}

static void show_progress(const struct report *report)
{
	const struct recording *recording = &report->recording;

	fprintf(stderr, "\rReading: %" PRIu64 " MiB",
		recording->input.offset >> 20);
	if (recording->file_size)
		fprintf(stderr, " of %" PRIu64, recording->file_size >> 20);
}

/* Finding a sample's instruction misses the cache twice. Let a batch wait as one. */
static void locate_batch(struct report *report, const struct record *records,
			 struct hit *hits, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		const struct sample *sample = &records[i].sample;

		hits[i].thread =
			tasks__thread(&report->tasks, sample->pid, sample->tid);
		hits[i].place = tasks__place(
			&report->tasks, hits[i].thread->process, sample->ip);
		place__prefetch(hits[i].place);
	}
	for (size_t i = 0; i < nr; i++) {
		hits[i].known = place__known_location(hits[i].place);
		if (hits[i].known)
			__builtin_prefetch(&hits[i].known->symbol);
	}
}

static void take_batch(struct report *report, const struct record *records,
		       size_t nr, const struct view *const *views,
		       void **states)
{
	const struct record *last = &records[nr - 1];
	size_t nr_samples = nr - !last->stream;
	struct hit hits[BATCH];

	locate_batch(report, records, hits, nr_samples);
	for (size_t i = 0; i < nr_samples; i++) {
		if (!make_hit(report, &records[i], &hits[i]))
			continue;
		for (size_t view = 0; views[view]; view++)
			views[view]->add(states[view], &hits[i]);
	}
	if (!last->stream && !tasks__update(&report->tasks, last))
		recording__damaged(&report->recording, last->offset);
}

void report__read(struct report *report, const struct view *const *views,
		  void **states)
{
	bool progress = isatty(STDERR_FILENO);
	struct record records[BATCH];
	uint64_t nr = 0;
	size_t more;

	while ((more = recording__read(&report->recording, records, BATCH))) {
		take_batch(report, records, more, views, states);
		nr += more;
		if (progress && nr % RECORDS_PER_PROGRESS < more)
			show_progress(report);
	}
	if (nr >= RECORDS_PER_PROGRESS && progress)
		fputs("\r\033[K", stderr);
	regions__warn_if_unused(&report->regions);
}

void report__run(struct report *report, const struct view *const *views,
		 struct document *docs)
{
	ARRAY_OF(void *) states = {};

	for (size_t i = 0; views[i]; i++)
		*array__push(&states) = views[i]->start(report);
	report__read(report, views, states.at);

	/* Backwards: the summary comes first, and tells what the others found. */
	for (size_t i = states.nr; i--;) {
		docs[i].title = views[i]->title;
		views[i]->finish(states.at[i], &docs[i]);
		if (!views[i]->tells_caveats)
			report__add_caveats(report, &docs[i]);
	}
	free(states.at);
}

const struct datum *hit__datum(struct hit *hit)
{
	uint64_t address;

	if (hit->datum.space)
		return &hit->datum;
	if (!hit__op_fact(hit, IBS_FACT_OP_ACCESS))
		return NULL;
	address = ibs_image_reg(&hit->image, IBS_REG_OP_LINEAR);
	if (!address)
		return NULL;
	objects__resolve(&hit->report->objects, hit->thread->process, address,
			 &hit->datum);
	return &hit->datum;
}

/*
 * A chain starts where the interrupt arrived, a little after the sampled op and
 * perhaps in the kernel by then. The sampled op takes the place of all that.
 */
size_t hit__callers(struct hit *hit, struct location **callers, size_t max)
{
	const struct sample *sample = hit->sample;
	bool in_kernel = ibs_is_kernel_address(sample->ip);
	bool after_marker = false, started = false;
	size_t nr = 0;

	for (size_t i = 0; i < sample->callchain_len && nr < max; i++) {
		uint64_t ip = sample->callchain[i];

		if (ip >= PERF_CONTEXT_MAX) {
			after_marker = true;
			continue;
		}
		/* A return address lies one past its call. */
		if (ip &&
		    (started || (in_kernel && !ibs_is_kernel_address(ip))))
			callers[nr++] = tasks__locate(&hit->report->tasks,
						      hit->thread->process,
						      ip - !after_marker);
		started |= in_kernel || !ibs_is_kernel_address(ip);
		after_marker = false;
	}
	return nr;
}
