// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "recorder/archive.h"
#include "recorder/describe.h"
#include "recorder/features.h"
#include "recorder/recorder.h"
#include "recorder/synth.h"

#define TRACKER_NAME "dummy:u"

/* What totals add to a note. */
#define TOTALS_SIZE_MAX 256

static struct recorder *recorder_of(struct evlist_sink *sink)
{
	return (void *)((char *)sink - offsetof(struct recorder, sink));
}

/*
 * The kernel has an id for each event, CPU and thread: too many for a stream's
 * attr record, and one for several events if they share a source. So each
 * record gets the single id of its evsel.
 */
static void take_sample(struct evlist_sink *sink, const struct evsel *evsel,
			const struct perf_event_header *record)
{
	struct recorder *recorder = recorder_of(sink);
	struct sample_head *copy =
		(void *)writer__add(&recorder->writer, record);

	copy->id = evsel->id;
	catalog__sample(&recorder->catalog,
			((const struct sample_head *)record)->pid);
}

static void take_other(struct evlist_sink *sink, u64 id,
		       const struct perf_event_header *record)
{
	struct recorder *recorder = recorder_of(sink);
	struct perf_event_header *copy = writer__add(&recorder->writer, record);

	record__tail(copy)->id = id;
	switch (copy->type) {
	case PERF_RECORD_LOST:
		((struct perf_record_lost *)copy)->id = id;
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		((struct perf_record_throttle *)copy)->id = id;
		break;
	default:
		catalog__record(&recorder->catalog, copy);
	}
}

static bool end_round(struct evlist_sink *sink)
{
	struct recorder *recorder = recorder_of(sink);
	struct writer *writer = &recorder->writer;

	heap_tracker__drain(&recorder->heap, writer);
	if (writer->plain_size + writer->nr_pending > recorder->size_at_round)
		writer__end_round(writer);
	recorder->size_at_round = writer->plain_size;
	catalog__end_round(&recorder->catalog);
	return !writer->error;
}

static int cannot_write(const struct recorder *recorder, int err)
{
	message("cannot write %s: %s", recorder->name, strerror(-err));
	return err;
}

static int choose_archive(struct recorder *recorder)
{
	struct catalog *catalog = &recorder->catalog;

	if (!recorder->output.is_stream)
		recorder->default_archive =
			archive__default_path(recorder->output.path);
	if (!catalog->archive_path)
		catalog->archive_path = recorder->default_archive;
	if (catalog->archive_path || !catalog->keep_all)
		return 0;

	message("a stream has no folder beside it: use --archive=DIR");
	return -EINVAL;
}

int recorder__open(struct recorder *recorder, struct evlist *evlist,
		   const char *path)
{
	int err = output__open(&recorder->output, path);

	recorder->name = strcmp(path, "-") ? path : "standard output";
	if (err)
		return cannot_write(recorder, err);
	if (isatty(recorder->output.fd)) {
		message("a recording is not for a terminal: pipe it, or use -o FILE");
		return -EINVAL;
	}

	recorder->sink =
		(struct evlist_sink){ take_sample, take_other, end_round };
	recorder->writer.output = &recorder->output;
	recorder->evlist = evlist;
	evlist->sink = &recorder->sink;
	return choose_archive(recorder) ?:
		       heap_tracker__open(&recorder->heap, evlist);
}

static bool samples_kernel(const struct evlist *evlist)
{
	array__for_each(evsel, &evlist->evsels)
		if (evsel->id && !evsel->attr.exclude_kernel)
			return true;
	return false;
}

static struct writer_event event_for_file(const struct evsel *evsel)
{
	struct writer_event event = { *evsel__attr(evsel), evsel->id,
				      evsel->spec->name };

	/* A shared source is wider and faster than what we keep of it. */
	event.attr.exclude_user = evsel->attr.exclude_user;
	event.attr.exclude_kernel = evsel->attr.exclude_kernel;
	event.attr.freq = evsel->attr.freq;
	event.attr.sample_period = evsel->attr.sample_period;
	return event;
}

static int write_start(struct recorder *recorder)
{
	ARRAY_OF(struct writer_event) events = {};
	const struct evlist *evlist = recorder->evlist;
	struct blob notes = {};
	int err;

	array__for_each(evsel, &evlist->evsels)
		if (evsel->id)
			*array__push(&events) = event_for_file(evsel);
	*array__push(&events) = (struct writer_event){ evlist->tracker,
						       evlist->tracker_id,
						       TRACKER_NAME };

	describe__evlist(&notes, evlist, recorder->run);
	recorder->writer.closing_room =
		notes.size +
		TOTALS_SIZE_MAX * (1 + evlist->evsels.nr + evlist->cpus.nr);
	err = writer__begin(&recorder->writer, events.at, events.nr, &notes);
	blob__exit(&notes);
	free(events.at);
	return err;
}

int recorder__begin(struct recorder *recorder, char *const *argv)
{
	const struct evlist *evlist = recorder->evlist;
	int err = catalog__open(&recorder->catalog, samples_kernel(evlist));

	if (err) {
		message("cannot start a process: %s", strerror(-err));
		return err;
	}
	recorder->run.start_time = time(NULL);
	features__describe_host(recorder->writer.features, evlist->host, argv);
	err = write_start(recorder);
	if (err != -EFBIG || !recorder->writer.max_size)
		return err ? cannot_write(recorder, err) : 0;

	message("--max-size leaves no room for samples: the headers take %llu bytes",
		2 * (u64)recorder->writer.size + recorder->writer.closing_room);
	return err;
}

void recorder__catch_up(struct recorder *recorder)
{
	const struct evlist *evlist = recorder->evlist;

	if (recorder->catalog.has_kernel && synth__kernel(evlist))
		message("kernel samples will have no symbols: /proc/kallsyms shows addresses only with CAP_SYSLOG, and sysctl kernel.kptr_restrict below 2");
	if (evlist->tracker.cgroup)
		synth__cgroups(evlist);
	synth__tasks(evlist);
	writer__flush(&recorder->writer);
}

int recorder__commit(struct recorder *recorder)
{
	struct output *output = &recorder->output;
	int err = output__commit(output);

	if (err) {
		message("cannot replace %s: %s", recorder->name,
			strerror(-err));
		return err;
	}
	err = output->replaced ? archive__retire(output->path) : 0;
	if (err)
		message("cannot move the earlier %s aside: %s",
			recorder->default_archive, strerror(-err));
	return 0;
}

static int report_end(const struct recorder *recorder, int err)
{
	const struct writer *writer = &recorder->writer;

	if (err)
		return cannot_write(recorder, err);
	if (!writer->error)
		return 0;
	if (writer->error == -EFBIG && writer->max_size) {
		message("stopped: %s has reached --max-size, and lacks the last %llu bytes of records",
			recorder->name, (u64)writer->discarded);
		return 0;
	}
	message("stopped: cannot write %s: %s\nIt is valid, and lacks only the last %llu bytes of records.",
		recorder->name, strerror(-writer->error),
		(u64)writer->discarded);
	return writer->error;
}

int recorder__finish(struct recorder *recorder, u64 duration_ns)
{
	struct writer *writer = &recorder->writer;
	struct blob notes = {};
	int err, close_err;

	catalog__finish(&recorder->catalog,
			&writer->features[PERF_FEATURE_BUILD_ID]);
	recorder->run.finished = 1;
	recorder->run.duration_ns = duration_ns;
	describe__evlist(&notes, recorder->evlist, recorder->run);
	heap_tracker__finish(&recorder->heap, &notes);
	err = writer__finish(writer, &notes);
	blob__exit(&notes);

	/* A network file system may report a failed write only now. */
	close_err = output__close(&recorder->output);
	err = report_end(recorder, err ?: close_err);

	catalog__archive(&recorder->catalog);
	if (!err && recorder->catalog.keep_all && recorder->catalog.failed)
		return -EIO;
	return err;
}

void recorder__exit(struct recorder *recorder)
{
	catalog__exit(&recorder->catalog);
	heap_tracker__exit(&recorder->heap);
	writer__exit(&recorder->writer);
	if (recorder->name)
		output__close(&recorder->output);
	free(recorder->default_archive);
}
