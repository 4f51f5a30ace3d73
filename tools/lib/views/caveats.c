// SPDX-License-Identifier: GPL-2.0
/* What a reader must know about a recording before trusting its figures. */
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/engine.h"

/* Under one sample in so many, a missing name is not worth a note. */
#define NOTABLE_PART 20

static void note_bias(const struct source *source, struct document *doc)
{
	const struct stream *stream = source->stream;

	if (source->bias == BIAS_CYCLES)
		document__note(
			doc,
			"%s is biased: it was sampled by cycles, so slow ops weigh more, and counts are no estimate of how often things happened. Record with `ibsrec`, or `perf record -e ibs_op/cnt_ctl=1/ -R`.",
			stream->name);
	if (source->bias == BIAS_HARDWARE_FILTER)
		document__note(
			doc,
			"%s is biased: a hardware filter dropped samples without counting them, so its counts are too low.",
			stream->name);
	if (stream->ibs && !(stream->attr.sample_type & PERF_SAMPLE_RAW))
		document__note(
			doc,
			"%s was recorded without raw registers, so most events cannot be asked of it. Add -R to `perf record`.",
			stream->name);
}

static void note_losses(const struct recording *recording, struct document *doc)
{
	uint64_t lost =
		MAX(MAX(recording->lost_records, recording->lost_samples),
		    recording->meta.run.lost_records);
	uint64_t waiting = 0, enabled = 0;

	for (size_t i = 0; i < recording->meta.nr_cpus; i++) {
		waiting += recording->meta.cpus[i].waiting_ns;
		enabled += recording->meta.cpus[i].enabled_ns;
	}
	if (lost)
		document__note(
			doc,
			"%" PRIu64
			" records were lost, so figures made from samples are too low. Record with a larger -m, or less often.",
			lost);
	if (waiting && waiting >= enabled / 1000)
		document__note(
			doc,
			"Another user held the IBS unit for %.1f%% of the time, which the counts leave out. `ibsreport counts` shows on which CPUs.",
			100.0 * (double)waiting /
				(double)MAX(enabled, waiting));
	if (recording->throttles)
		document__note(
			doc,
			"The kernel throttled sampling %" PRIu64
			" times, so the counts are too low. Record less often.",
			recording->throttles);
}

static void note_stripped(const struct report *report, struct document *doc)
{
	array__for_each(dso, &report->dsos.all)
		if ((*dso)->unnamed_samples * NOTABLE_PART >
		    report->nr_ibs_samples)
			document__note(
				doc,
				"%s is stripped, so some functions go by their address. Install its debug symbols, or set DEBUGINFOD_URLS.",
				(*dso)->name);
}

void report__add_caveats(struct report *report, struct document *doc)
{
	const struct selection *selection = &report->selection;

	if (!report->nr_ibs_samples)
		document__note(
			doc,
			"The recording holds no IBS samples: its events never matched. Record for longer.");
	array__for_each(source, &selection->sources)
		note_bias(*source, doc);
	note_losses(&report->recording, doc);
	note_stripped(report, doc);

	if (selection->modes != MODE_BOTH)
		document__note(doc, "Only %s mode was recorded.",
			       selection->modes == MODE_USER ? "user" :
							       "kernel");
	if (selection->scope_text)
		document__note(doc, "Only samples with `%s` were recorded.",
			       selection->scope_text);
	array__for_each(filter, &report->options->selectors)
		if (!selection->has_event_option)
			document__note(doc,
				       "Only samples with `%s` are counted.",
				       filter->text);
}
