// SPDX-License-Identifier: GPL-2.0
#include "evlist/audit.h"
#include "recorder/describe.h"

static void add_note(struct blob *notes, struct note *note)
{
	/* @note is NULL if it would exceed a record, as with a name of 64 KiB. */
	if (note)
		blob__add(notes, note, note->header.size);
	free(note);
}

static void describe_run(struct blob *notes, const struct evlist *evlist,
			 struct meta_run *run)
{
	const struct host *host = evlist->host;
	bool module = evlist->backend == BACKEND_MODULE;

	run->backend =
		(char *)backend__name(module ? BACKEND_MODULE : BACKEND_KERNEL);
	run->target = evlist->target->description;
	run->family = host->family;
	run->model = host->model;
	run->stepping = host->stepping;
	run->caps = host->has_ibs ? host->cpu.caps : 0;
	array__for_each(cpu, &evlist->cpus)
		run->lost_records += cpu->lost_records;
	add_note(notes, meta_run__encode(run));
}

static void describe_ibs(struct meta_event *event, const struct evsel *evsel,
			 const struct ibs_cpu *cpu)
{
	const struct event_spec *spec = evsel->spec;
	u64 config = evsel->attr.config;
	bool op = spec->unit == IBS_UNIT_OP;

	event->unit = op ? "op" : "fetch";
	event->event = spec->event ? event__name(spec->event) : NULL;
	event->config1 = spec->attr.config1;
	event->config2 = spec->attr.config2;
	event->filter = spec->filter_text;
	event->sum = IBS_CONFIG_GET(SUM, config);
	event->cycles = IBS_CONFIG_GET(CYCLES, config) ||
			(op && !(cpu->caps & IBS_CAP_COUNT_OPS));
	event->l3missonly = IBS_CONFIG_GET(L3MISSONLY, config);
	event->ldlat = IBS_CONFIG_GET(LATENCY, config);
	event->useronly = IBS_CONFIG_GET(USERONLY, config);
	event->kernelonly = IBS_CONFIG_GET(KERNELONLY, config);
	event->short_turns = IBS_CONFIG_GET(SHORT_TURNS, config);
}

static size_t index_of_audit(const struct evlist *evlist,
			     const struct filter_audit *audit)
{
	size_t index = 0;

	while (evlist->audits.at[index] != audit)
		index++;
	return index;
}

void describe__audit(struct blob *notes, const struct evlist *evlist,
		     const struct filter_audit *audit)
{
	struct meta_audit note = filter_audit__to_note(audit);

	note.index = index_of_audit(evlist, audit);
	add_note(notes, meta_audit__encode(&note));
	free(note.filter);
}

static void describe_event(struct blob *notes, const struct evlist *evlist,
			   const struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->attr;
	const struct counts *total = &evsel->total;
	struct meta_event event = {
		.index = evsel - evlist->evsels.at,
		.id = evsel->id,
		.name = evsel->name,
		.exclude_user = attr->exclude_user,
		.exclude_kernel = attr->exclude_kernel,
		.period = attr->freq ? 0 : attr->sample_period,
		.freq = attr->freq ? attr->sample_freq : 0,
		.from_samples = evsel__is_counted_by_us(evsel),
		.count = total->count,
		.squares = total->squares,
		.seen = total->seen,
		.kept = total->kept,
		.lost = total->lost,
		.enabled_ns = total->enabled_ns,
		.running_ns = total->running_ns,
	};

	if (evsel->spec->ibs)
		describe_ibs(&event, evsel, &evlist->host->cpu);
	if (evsel->kind == EVSEL_TWIN)
		event.twin_of = 1 + evsel->twin;
	else if (evsel->audit)
		event.audit = 1 + index_of_audit(evlist, evsel->audit);
	add_note(notes, meta_event__encode(&event));
	free(event.event);
}

void describe__gap(struct blob *notes, const struct meta_gap *gap)
{
	add_note(notes, meta_gap__encode(gap));
}

void describe__evlist(struct blob *notes, const struct evlist *evlist,
		      struct meta_run run)
{
	describe_run(notes, evlist, &run);
	array__for_each(evsel, &evlist->evsels)
		if (evsel->kind != EVSEL_AUDIT)
			describe_event(notes, evlist, evsel);
	array__for_each(audit, &evlist->audits)
		describe__audit(notes, evlist, *audit);
	if (!run.finished)
		return;

	array__for_each(gap, &evlist->gaps)
		describe__gap(notes, gap);
	array__for_each(cpu, &evlist->cpus) {
		struct meta_cpu totals = {
			.cpu = cpu->cpu,
			.lost_records = cpu->lost_records,
			.enabled_ns = cpu->enabled_ns,
			.waiting_ns = cpu->waiting_ns,
		};

		add_note(notes, meta_cpu__encode(&totals));
	}
}
