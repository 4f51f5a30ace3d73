// SPDX-License-Identifier: GPL-2.0
/* What a reader must know about a recording before trusting its figures. */
#include <inttypes.h>
#include <sys/param.h>

#include "output/audit-table.h"
#include "views/view.h"

/* Under one sample in so many, a missing name is not worth a note. */
#define NOTABLE_PART 20

static void note_bias(const struct recorded_event *recorded_event,
		      struct document *doc)
{
	const struct event_desc *desc = recorded_event->desc;

	if (recorded_event->bias == BIAS_CYCLES)
		document__note(
			doc,
			"%s is biased: it was sampled by cycles, so slow ops weigh more, and counts are no estimate of how often things happened. Record with `ibsrec`, or `perf record -e ibs_op/cnt_ctl=1/ -R`.",
			desc->name);
	if (recorded_event->bias == BIAS_STEERED_FILTER)
		document__note(
			doc,
			"%s is biased: at a frequency, the in-tree driver counts too high under a hardware filter. Record with `ibsrec`, or with `perf record -c`.",
			desc->name);
	if (recorded_event->is_partial)
		document__note(doc,
			       "%s holds only what passed its hardware filter.",
			       desc->name);
	if (desc->config & IBS_CONFIG_FILTERS && !desc->audit)
		document__note(
			doc,
			"The hardware filter of %s was not checked against unfiltered samples. `ibsrec` does that.",
			desc->name);
	if (desc->ibs && !(desc->attr.sample_type & PERF_SAMPLE_RAW))
		document__note(
			doc,
			"%s was recorded without raw registers, so most events cannot be asked of it. Add -R to `perf record`.",
			desc->name);
}

static void add_audits(const struct meta *meta, struct document *doc)
{
	static const char *const consequences[] = {
		[VERDICT_UNDECIDED] =
			" Until it passes, each interval also covers that of the unfiltered samples.",
		[VERDICT_PASSED] = "",
		[VERDICT_FAILED] =
			" Every figure comes from the unfiltered samples.",
	};
	struct table *table =
		meta->nr_audits ? audit_table__add(doc, TABLE_DATA_ONLY) : NULL;

	for (size_t i = 0; i < meta->nr_audits; i++) {
		char *text = meta_audit__describe(&meta->audits[i]);

		audit_table__add_row(table, &meta->audits[i]);
		document__note(doc, "%s.%s", text,
			       consequences[meta__verdict(meta, 1 + i)]);
		free(text);
	}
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

static void note_stripped(const struct engine *engine, struct document *doc)
{
	array__for_each(dso, &engine->dsos.all)
		if ((*dso)->unnamed_samples * NOTABLE_PART >
		    engine->nr_ibs_samples)
			document__note(
				doc,
				"%s is stripped, so some functions go by their address. Install its debug symbols, or set DEBUGINFOD_URLS.",
				(*dso)->name);
}

void add_recording_notes(const struct engine *engine, struct document *doc)
{
	const struct query_set *queries = &engine->queries;

	if (!engine->nr_ibs_samples)
		document__note(
			doc,
			"The recording holds no IBS samples: its events never matched. Record for longer.");
	array__for_each(recorded_event, &queries->recorded_events)
		note_bias(*recorded_event, doc);
	add_audits(&engine->recording.meta, doc);
	note_losses(&engine->recording, doc);
	note_stripped(engine, doc);

	if (queries->modes != MODE_BOTH)
		document__note(doc, "Only %s mode was recorded.",
			       queries->modes == MODE_USER ? "user" : "kernel");
	if (queries->scope_text)
		document__note(doc, "Only samples with `%s` were recorded.",
			       queries->scope_text);
	array__for_each(filter, &engine->options->selectors)
		if (!queries->has_event_option)
			document__note(doc,
				       "Only samples with `%s` are counted.",
				       filter->text);
}
