// SPDX-License-Identifier: GPL-2.0
/* What a reader must know about a recording before trusting its figures. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "output/audit-table.h"
#include "util/number.h"
#include "util/text.h"
#include "views/view.h"

#define UNNAMED_PARTS_TOLD 3
#define GAPS_TOLD 8
#define REASON_PERCENT_MIN 0.1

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

static void add_audits(const struct recording *recording, struct document *doc)
{
	static const char *const consequences[] = {
		[VERDICT_UNDECIDED] =
			" Until it passes, each interval also covers that of the unfiltered samples.",
		[VERDICT_PASSED] = "",
		[VERDICT_FAILED] =
			" Every figure comes from the unfiltered samples.",
	};
	const struct meta *meta = &recording->meta;
	struct table *table =
		meta->nr_audits ? audit_table__add(doc, TABLE_DATA_ONLY) : NULL;

	for (size_t i = 0; i < meta->nr_audits; i++) {
		char *text = meta_audit__describe(&meta->audits[i]);

		audit_table__add_row(table, &meta->audits[i]);
		/* A live stream tells of an audit only if it fails. */
		if (recording->is_live &&
		    meta__verdict(meta, 1 + i) != VERDICT_FAILED)
			document__note(
				doc,
				"The hardware filter %s is on, and is audited all along.",
				meta->audits[i].filter ?: "");
		else
			document__note(
				doc, "%s.%s", text,
				consequences[meta__verdict(meta, 1 + i)]);
		free(text);
	}
}

static void note_losses(const struct recording *recording, struct document *doc)
{
	uint64_t lost = recording__lost(recording);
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

static void add_gaps(const struct meta *meta, struct document *doc)
{
	struct table *table;

	if (!meta->nr_gaps)
		return;
	table = document__add_table(doc, "gaps", NULL, TABLE_DATA_ONLY);
	table__column(table, "cause", "", 0);
	table__column(table, "start", "", 0);
	table__column(table, "end", "", 0);
	table__column(table, "cpus", "", 0);
	for (size_t i = 0; i < meta->nr_gaps; i++) {
		const struct meta_gap *gap = &meta->gaps[i];
		char *text = meta_gap__describe(gap);

		table__text(table, gap->cause);
		table__number(table, (double)gap->start_ns / NS_PER_SECOND);
		table__number(table, (double)gap->end_ns / NS_PER_SECOND);
		table__text(table, gap->cpus);
		if (i < GAPS_TOLD)
			document__note(
				doc,
				WARNING_PREFIX
				"the recording has a gap, so counts are too low: %s.",
				text);
		free(text);
	}
	if (meta->nr_gaps > GAPS_TOLD)
		document__note(doc,
			       WARNING_PREFIX
			       "it has %zu gaps in all, which --json lists.",
			       meta->nr_gaps);
}

static double percent(uint64_t part, uint64_t whole)
{
	return 100.0 * (double)part / (double)MAX(whole, 1);
}

static void note_overhead(const struct engine *engine, struct document *doc)
{
	char *shares = NULL;

	array__for_each(it, &engine->recording.events)
		if ((*it)->own_samples && !(*it)->is_twin)
			text__append(&shares, ", ", "%.3g%% of %s",
				     percent((*it)->own_count, (*it)->count),
				     (*it)->name);
	if (shares)
		document__note(
			doc,
			"Overhead: %s%s made %s. Every figure leaves that out.",
			engine->recording.is_live ? "ibstop" : "ibsrec",
			engine->queries.has_preload_samples ?
				" and its --alloc" :
				" itself",
			shares);
	free(shares);
}

static int most_unnamed_first(const void *left, const void *right)
{
	const struct dso *a = *(struct dso *const *)left,
			 *b = *(struct dso *const *)right;

	if (a->unnamed_samples != b->unnamed_samples)
		return a->unnamed_samples > b->unnamed_samples ? -1 : 1;
	return strcmp(a->path, b->path);
}

static void note_unnamed_code(const struct dsos *dsos, struct document *doc)
{
	ARRAY_OF(struct dso *) parts = {};
	uint64_t unnamed = 0;

	array__for_each(dso, &dsos->all) {
		unnamed += (*dso)->unnamed_samples;
		if ((*dso)->unnamed_samples)
			*array__push(&parts) = *dso;
	}
	array__sort(&parts, most_unnamed_first);
	if (unnamed)
		document__note(doc,
			       "%.3g%% of the samples have no function name.",
			       percent(unnamed, dsos->nr_samples_looked_up));
	for (size_t i = 0; i < MIN(parts.nr, UNNAMED_PARTS_TOLD); i++)
		document__note(doc, "%.3g%% are in %s: %s.",
			       percent(parts.at[i]->unnamed_samples,
				       dsos->nr_samples_looked_up),
			       parts.at[i]->name,
			       parts.at[i]->why_unnamed ?:
				       "no symbol covers those addresses");
	free(parts.at);
}

static int compare_untracked(const void *left, const void *right)
{
	const struct untracked_process *a = left, *b = right;

	return strcmp(a->why, b->why) ?: (a->pid > b->pid) - (a->pid < b->pid);
}

static void add_untracked(const struct data_resolver *resolver,
			  struct document *doc)
{
	ARRAY_OF(struct untracked_process) all = {};
	struct table *table;

	pairmap__for_each(slot, &resolver->untracked)
		if (((struct untracked_process *)slot->value)->why)
			*array__push(&all) =
				*(struct untracked_process *)slot->value;
	if (!all.nr)
		return;
	array__sort(&all, compare_untracked);
	table = document__add_table(doc, "untracked",
				    "Processes that --alloc did not track", 0);
	table__column(table, "pid", "Pid", 0);
	table__column(table, "comm", "Command", 0);
	table__column(table, "reason", "Because", 0);
	array__for_each(process, &all) {
		table__count(table, process->pid);
		table__text(table, process->comm);
		table__text(table, process->why);
	}
	free(all.at);
}

void add_type_notes(const struct field_counts *counts, struct document *doc)
{
	uint64_t all = counts->typed + counts->compilers;
	char *reasons = NULL;

	for (size_t i = 0; i < NR_UNKNOWN_FIELDS; i++)
		all += counts->untyped[i];
	for (size_t i = 0; i < NR_UNKNOWN_FIELDS; i++)
		if (counts->untyped[i] &&
		    percent(counts->untyped[i], all) >= REASON_PERCENT_MIN)
			text__append(&reasons, "", " For %.3g%%, %s.",
				     percent(counts->untyped[i], all),
				     unknown_fields[i].why_unknown);
	if (all)
		document__note(
			doc,
			"Of the sampled accesses that were looked up, %.3g%% have a type, and %.3g%% are the compiler's own, such as spills.%s",
			percent(counts->typed, all),
			percent(counts->compilers, all), reasons ?: "");
	free(reasons);
}

static void note_stacks(const struct stack_walker *walker, struct document *doc)
{
	static const char *const reasons[NR_STACK_FLAWS] = {
		[STACK_NO_FRAME_POINTER] =
			"a function has no frame pointer; record with `ibsrec --call-graph dwarf`",
		[STACK_COPY_TOO_SHORT] =
			"the stack is deeper than its copy; record with a larger SIZE in `ibsrec --call-graph dwarf,SIZE`",
		[STACK_NO_FRAME_RULE] =
			"some code has no call frame information, or is not at hand",
		[STACK_SKID] =
			"the function had returned by the time of the interrupt, and the code does not show who had called it",
	};
	uint64_t all = 0;

	for (size_t i = 0; i < NR_STACK_FLAWS; i++)
		all += walker->nr_stacks[i];
	for (size_t i = STACK_WHOLE + 1; i < NR_STACK_FLAWS; i++)
		if (walker->nr_stacks[i])
			document__note(
				doc,
				"%.3g%% of the stacks are cut short, or have an [unknown caller]: %s.",
				percent(walker->nr_stacks[i], all), reasons[i]);
}

void add_data_notes(const struct engine *engine, struct document *doc)
{
	const struct data_resolver *resolver = &engine->resolver;

	if (!engine->tasks.has_data_maps && engine->nr_ibs_samples)
		document__note(
			doc,
			"The recording has no data mappings, so only variables have names. Record with `ibsrec`, or add -d to `perf record`.");
	else if (resolver->nr_unmapped)
		document__note(
			doc,
			"%.3g%% of the sampled accesses lie in no known mapping: it grew or moved, which the kernel does not report.",
			percent(resolver->nr_unmapped, resolver->nr_resolved));
	if (resolver->nr_anonymous)
		document__note(
			doc,
			"%.3g%% of the sampled accesses are to heap or anonymous memory that has no name. %s, or use --regions.",
			percent(resolver->nr_anonymous, resolver->nr_resolved),
			resolver->expects_allocations ?
				"Lower the threshold of `ibsrec --alloc=SIZE`" :
				"Record with `ibsrec --alloc`");
	add_untracked(resolver, doc);
}

void add_recording_notes(const struct engine *engine, struct document *doc)
{
	const struct query_set *queries = &engine->queries;

	if (!engine->nr_ibs_samples)
		document__note(
			doc, "%s",
			engine->recording.is_live ?
				"No sample came in this interval." :
				"The recording holds no IBS samples: its events never matched. Record for longer.");
	array__for_each(recorded_event, &queries->recorded_events)
		note_bias(*recorded_event, doc);
	add_audits(&engine->recording, doc);
	note_losses(&engine->recording, doc);
	add_gaps(&engine->recording.meta, doc);
	note_overhead(engine, doc);
	note_unnamed_code(&engine->dsos, doc);
	note_stacks(&engine->walker, doc);

	if (queries->modes != MODE_BOTH)
		document__note(doc, "Only %s mode was recorded.",
			       queries->modes == MODE_USER ? "user" : "kernel");
	if (queries->scope_text)
		document__note(doc, "Only samples with `%s` were recorded.",
			       queries->scope_text);
	if (queries->filter_text && !queries->has_event_option)
		document__note(doc, "Only samples with `%s` are counted.",
			       queries->filter_text);
	if (engine->narrowing.text)
		document__note(doc,
			       "Every figure is of the samples with `%s` only.",
			       engine->narrowing.text);
}
