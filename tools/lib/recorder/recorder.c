// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "recorder/archive.h"
#include "recorder/describe.h"
#include "recorder/features.h"
#include "recorder/recorder.h"
#include "recorder/synth.h"
#include "util/clock.h"
#include "util/log.h"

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
	u32 pid = ((const struct sample_head *)record)->pid;

	if (recorder->kernel_pages)
		kernel_pages__sample(recorder->kernel_pages, evsel, record,
				     &recorder->writer);
	((struct sample_head *)writer__add(&recorder->writer, record))->id =
		evsel->id;
	binary_tracker__sample(&recorder->binary_tracker, pid);
	if (recorder->mappings.writer && pid)
		mapping_tracker__sample(&recorder->mappings, pid);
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
		heap_tracker__record(&recorder->heap, copy);
		mapping_tracker__record(&recorder->mappings, copy);
		binary_tracker__record(&recorder->binary_tracker, copy);
	}
}

static bool end_round(struct evlist_sink *sink)
{
	struct recorder *recorder = recorder_of(sink);
	struct writer *writer = &recorder->writer;

	heap_tracker__drain(&recorder->heap, writer);
	mapping_tracker__end_round(&recorder->mappings);
	if (recorder->kernel_pages)
		kernel_pages__end_round(recorder->kernel_pages);
	/* A live reader shows a sample two rounds later, even if no other follows. */
	if (recorder->output.receive ||
	    writer->plain_size + writer->nr_pending > recorder->size_at_round)
		writer__end_round(writer);
	recorder->size_at_round = writer->plain_size;
	if (!writer->error)
		recorder->whole_until_ns = clock__now_ns();
	binary_tracker__end_round(&recorder->binary_tracker);
	return !writer->error;
}

/* At once, since a recording that is cut short has no closing notes. */
static void note_failed_audit(struct evlist_sink *sink,
			      const struct filter_audit *audit)
{
	struct recorder *recorder = recorder_of(sink);
	struct blob note = {};

	describe__audit(&note, recorder->evlist, audit);
	writer__add(&recorder->writer, (const void *)note.data);
	blob__exit(&note);
}

static int cannot_write(const struct recorder *recorder, int err,
			struct error *error)
{
	return error__set(error, err, "cannot write %s: %s", recorder->name,
			  strerror(-err));
}

static int cannot_replace(const struct recorder *recorder, int err,
			  struct error *error)
{
	if (err == -EBUSY)
		return error__set(
			error, err,
			"another ibsrec is still writing %s; choose another name with -o",
			recorder->name);
	if (err == -EEXIST)
		return error__set(
			error, err,
			"%s would be kept as %s.old, but that exists and is no recording; move it away, or choose another name with -o",
			recorder->name, recorder->name);
	return cannot_write(recorder, err, error);
}

static int choose_archive(struct recorder *recorder, struct error *error)
{
	struct binary_tracker *tracker = &recorder->binary_tracker;

	if (!recorder->output.is_stream)
		recorder->default_archive =
			archive__default_path(recorder->output.path);
	if (!tracker->archive_path)
		tracker->archive_path = recorder->default_archive;
	if (tracker->archive_path || !tracker->keep_all)
		return 0;

	return error__set(
		error, -ESPIPE,
		"a stream has no folder beside it: use --archive=DIR");
}

static int become_sink(struct recorder *recorder, struct evlist *evlist,
		       struct error *error)
{
	recorder->sink = (struct evlist_sink){ take_sample, take_other,
					       end_round, note_failed_audit };
	recorder->writer.output = &recorder->output;
	recorder->evlist = evlist;
	evlist->sink = &recorder->sink;
	return choose_archive(recorder, error) ?:
		       heap_tracker__open(&recorder->heap, evlist, error);
}

int recorder__open_live(struct recorder *recorder, struct evlist *evlist,
			void (*receive)(void *receiver, const void *bytes,
					size_t size),
			void *receiver, struct error *error)
{
	recorder->name = "the live stream";
	recorder->output = (struct output){ .receive = receive,
					    .receiver = receiver,
					    .fd = -1,
					    .is_stream = true };
	return become_sink(recorder, evlist, error);
}

int recorder__open(struct recorder *recorder, struct evlist *evlist,
		   const char *path, struct error *error)
{
	int err = output__open(&recorder->output, path);

	recorder->name = strcmp(path, "-") ? path : "standard output";
	if (err)
		return cannot_replace(recorder, err, error);
	if (isatty(recorder->output.fd))
		return error__set(
			error, -ENOTTY,
			"a recording is not for a terminal: pipe it, or use -o FILE");

	return become_sink(recorder, evlist, error);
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
	struct writer_event event = { evsel__attr(evsel), evsel->id,
				      evsel->name };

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
		TOTALS_SIZE_MAX * (2 + evlist->evsels.nr + evlist->cpus.nr);
	err = writer__begin(&recorder->writer, events.at, events.nr, &notes);
	blob__exit(&notes);
	free(events.at);
	return err;
}

int recorder__begin(struct recorder *recorder, char *const *argv,
		    struct error *error)
{
	const struct evlist *evlist = recorder->evlist;
	int err = binary_tracker__open(&recorder->binary_tracker,
				       samples_kernel(evlist));

	if (err)
		return error__set(error, err, "cannot start a process: %s",
				  strerror(-err));
	/* A live consumer keeps only the last seconds, and these notes are for all time. */
	if (evlist->data_mappings && !recorder->output.receive) {
		recorder->mappings = (struct mapping_tracker){
			.broker = &recorder->binary_tracker.broker,
			.writer = &recorder->writer
		};
		recorder->kernel_pages =
			samples_kernel(evlist) ? kernel_pages__new() : NULL;
	}
	recorder->run.start_time = time(NULL);
	recorder->run.recorder_pid = getpid();
	recorder->run.broker_pid = recorder->binary_tracker.broker.pid;
	recorder->run.alloc_threshold = recorder->heap.totals.threshold;
	features__describe_host(recorder->writer.features, evlist->host, argv);
	err = write_start(recorder);
	if (err != -EFBIG || !recorder->writer.max_size)
		return err ? cannot_write(recorder, err, error) : 0;

	return error__set(
		error, err,
		"--max-size leaves no room for samples: the headers take %llu bytes",
		2 * (u64)recorder->writer.size + recorder->writer.closing_room);
}

void recorder__synthesize(struct recorder *recorder)
{
	const struct evlist *evlist = recorder->evlist;

	if (recorder->binary_tracker.has_kernel && synth__kernel(evlist))
		log__message(
			"kernel samples will have no symbols: /proc/kallsyms shows addresses only with CAP_SYSLOG, and sysctl kernel.kptr_restrict below 2");
	if (evlist->tracker.cgroup)
		synth__cgroups(evlist);
	synth__tasks(evlist);
	writer__flush(&recorder->writer);
}

int recorder__commit(struct recorder *recorder, struct error *error)
{
	struct output *output = &recorder->output;
	int err = output__commit(output);

	if (err)
		return cannot_replace(recorder, err, error);
	err = output->replaced ? archive__retire(output->path) : 0;
	if (err)
		log__message("cannot move the earlier %s aside: %s",
			     recorder->default_archive, strerror(-err));
	return 0;
}

static int report_end(const struct recorder *recorder, int err,
		      struct error *error)
{
	const struct writer *writer = &recorder->writer;

	if (err)
		return cannot_write(recorder, err, error);
	if (!writer->error)
		return 0;
	if (writer->error == -EFBIG && writer->max_size) {
		log__message(
			"stopped: %s has reached --max-size, and lacks the last %llu bytes of records",
			recorder->name, (u64)writer->discarded);
		return 0;
	}
	return error__set(
		error, writer->error,
		"stopped: cannot write %s: %s\nIt is valid, and lacks only the last %llu bytes of records.",
		recorder->name, strerror(-writer->error),
		(u64)writer->discarded);
}

static void describe_cut(struct recorder *recorder, struct blob *notes)
{
	const struct evlist *evlist = recorder->evlist;
	struct writer *writer = &recorder->writer;
	struct meta_gap gap = { .index = evlist->gaps.nr,
				.end_ns = recorder->run.duration_ns,
				.only_samples = 1 };

	writer__flush(writer);
	if (!writer->error)
		return;
	gap.start_ns = MIN(MAX(recorder->whole_until_ns, evlist->start_ns) -
				   evlist->start_ns,
			   gap.end_ns);
	array__for_each(cpu, &evlist->cpus)
		gap.cpu_ns += (u64)((double)cpu->enabled_ns *
				    (double)(gap.end_ns - gap.start_ns) /
				    (double)MAX(gap.end_ns, 1));
	gap.cause = writer->error == -EFBIG && writer->max_size ?
			    strfmt("the file was cut short by --max-size") :
			    strfmt("the file was cut short: %s",
				   strerror(-writer->error));
	describe__gap(notes, &gap);
	free(gap.cause);
}

int recorder__finish(struct recorder *recorder, u64 duration_ns,
		     struct error *error)
{
	struct writer *writer = &recorder->writer;
	struct blob notes = {};
	int err, close_err;

	mapping_tracker__finish(&recorder->mappings);
	binary_tracker__finish(&recorder->binary_tracker,
			       &writer->features[PERF_FEATURE_BUILD_ID]);
	recorder->run.finished = 1;
	recorder->run.duration_ns = duration_ns;
	describe__evlist(&notes, recorder->evlist, recorder->run);
	describe_cut(recorder, &notes);
	heap_tracker__finish(&recorder->heap, &notes);
	err = writer__finish(writer, &notes);
	blob__exit(&notes);

	/* A network file system may report a failed write only now. */
	close_err = output__close(&recorder->output);
	err = report_end(recorder, err ?: close_err, error);

	binary_tracker__archive(&recorder->binary_tracker);
	if (!err && recorder->binary_tracker.keep_all &&
	    recorder->binary_tracker.failed)
		return error__set(error, -EIO,
				  "%s is complete, but its archive %s is not",
				  recorder->name,
				  recorder->binary_tracker.archive_path);
	return err;
}

void recorder__exit(struct recorder *recorder)
{
	mapping_tracker__exit(&recorder->mappings);
	kernel_pages__delete(recorder->kernel_pages);
	binary_tracker__exit(&recorder->binary_tracker);
	heap_tracker__exit(&recorder->heap);
	writer__exit(&recorder->writer);
	if (recorder->name)
		output__close(&recorder->output);
	free(recorder->default_archive);
}
