// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "evlist/audit.h"
#include "evlist/source.h"
#include "util/log.h"

#define SHORT_TURNS IBS_CONFIG_MASK(SHORT_TURNS)

static struct filter_audit *find_audit(const struct evlist *evlist,
				       enum ibs_unit unit, u64 config)
{
	array__for_each(audit, &evlist->audits)
		if ((*audit)->unit == unit && (*audit)->config == config)
			return *audit;
	return NULL;
}

/*
 * The parts take @model's rate, so that they need no interrupt of their own.
 * They leave out the idle task, whose wake-ups follow the module's own timer.
 */
static int make_specs(struct filter_audit *audit, const struct evlist *evlist,
		      const struct event_spec *model, struct error *error)
{
	const struct ibs_cpu *cpu = &evlist->host->cpu;

	for (enum audit_part part = 0; part < NR_AUDIT_PARTS; part++) {
		struct event_spec *spec =
			event_list__add(&audit->specs, event__all(audit->unit));
		struct perf_event_attr *attr = &spec->attr;

		attr->config |= model->attr.config & IBS_UNIT_MODE &
				~IBS_CONFIG_FILTERS;
		attr->freq = model->attr.freq;
		attr->sample_period = model->attr.sample_period;
		attr->exclude_guest = model->attr.exclude_guest;
		if (part == AUDIT_PERIOD_REFERENCE)
			continue;

		spec->filter_text = hardware_filter__passes(cpu, audit->unit,
							    audit->config);
		attr->exclude_idle = 1;
		attr->exclude_kernel = IBS_CONFIG_GET(USERONLY, audit->config);
		attr->exclude_user = IBS_CONFIG_GET(KERNELONLY, audit->config);
	}
	return event_list__resolve(&audit->specs, cpu,
				   host__allows(evlist->host, HOST_KERNEL),
				   error);
}

static int add_audit(struct evlist *evlist, const struct event_spec *model,
		     struct error *error)
{
	struct filter_audit *audit = zalloc(sizeof(*audit));

	audit->unit = model->unit;
	audit->config = event_spec__hardware_filter(model);
	*array__push(&evlist->audits) = audit;
	return make_specs(audit, evlist, model, error);
}

static void add_twin(struct evlist *evlist, size_t index)
{
	struct evsel filtered = evlist->evsels.at[index];
	const struct event_spec *spec = filtered.spec;
	struct evsel *twin = evlist__add(evlist, spec, filtered.use);

	twin->kind = EVSEL_TWIN;
	twin->mode = SHORT_TURNS;
	twin->audit = filtered.audit;
	twin->twin = index;
	free(twin->name);
	twin->name = strfmt("%s (unfiltered)", spec->name);

	evlist->evsels.at[index].twin = twin - evlist->evsels.at;
	evlist->evsels.at[index].equals_twin =
		spec->chosen_filter ||
		hardware_filter__is_implied(
			spec, filtered.mode, &evlist->host->cpu,
			host__allows(evlist->host, HOST_KERNEL));
}

static void add_parts(struct evlist *evlist, struct filter_audit *audit)
{
	audit->first_evsel = evlist->evsels.nr;
	for (enum audit_part part = 0; part < NR_AUDIT_PARTS; part++) {
		struct evsel *evsel = evlist__add(
			evlist, &audit->specs.at[part], EVSEL_COUNT);

		evsel->kind = EVSEL_AUDIT;
		evsel->audit = audit;
		evsel->mode = part == AUDIT_FILTERED ? audit->config :
						       SHORT_TURNS;
	}
}

static bool is_audited(const struct evlist *evlist, enum ibs_unit unit)
{
	array__for_each(audit, &evlist->audits)
		if ((*audit)->unit == unit)
			return true;
	return false;
}

int evlist__add_audits(struct evlist *evlist, struct error *error)
{
	size_t nr_given = evlist->evsels.nr;

	for (size_t i = 0; i < nr_given; i++) {
		struct evsel *evsel = &evlist->evsels.at[i];
		const struct event_spec *spec = evsel->spec;

		if (!evsel->mode || !spec->can_take_turns)
			continue;
		if (!find_audit(evlist, spec->unit, evsel->mode) &&
		    add_audit(evlist, spec, error))
			return error->code;
		evsel->audit = find_audit(evlist, spec->unit, evsel->mode);
		add_twin(evlist, i);
	}
	for (size_t i = 0; i < nr_given; i++) {
		struct evsel *evsel = &evlist->evsels.at[i];

		if (evsel->spec->role == EVENT_DENOMINATOR && !evsel->mode &&
		    is_audited(evlist, evsel->spec->unit))
			evsel->mode = SHORT_TURNS;
	}
	array__for_each(audit, &evlist->audits)
		add_parts(evlist, *audit);
	return 0;
}

static double mean_period(const struct counts *counts, double otherwise)
{
	return counts->kept && counts->count ?
		       (double)counts->count / (double)counts->kept :
		       otherwise;
}

static void add_gain(struct accumulator *sum, const struct counts *gain,
		     double period)
{
	accumulator__add_totals(sum, gain->kept, gain->count, gain->count,
				period);
}

/*
 * A slice with no unfiltered sample does not show what one would have weighed.
 * It stays open, and becomes part of the next.
 */
static void add_slice(struct filter_audit *audit, const struct evsel *parts,
		      size_t cpu)
{
	const struct perf_event_attr *attr = &parts[AUDIT_FILTERED].attr;
	struct counts *previous = &audit->previous[cpu * NR_AUDIT_PARTS];
	struct counts gains[NR_AUDIT_PARTS];
	struct agreement_slice slice;

	if (parts[AUDIT_PERIOD_REFERENCE].counts[cpu].kept <=
	    previous[AUDIT_PERIOD_REFERENCE].kept)
		return;
	for (enum audit_part part = 0; part < NR_AUDIT_PARTS; part++)
		gains[part] = counts__take_gain(&previous[part],
						&parts[part].counts[cpu]);

	slice = (struct agreement_slice){
		.filtered = (double)gains[AUDIT_FILTERED].count,
		.unfiltered = (double)gains[AUDIT_UNFILTERED].count,
		.filtered_period =
			mean_period(&gains[AUDIT_FILTERED],
				    attr->freq ? IBS_PERIOD_MIN_FILTERED :
						 (double)attr->sample_period),
		.unfiltered_period =
			fmax(mean_period(&gains[AUDIT_UNFILTERED], 1),
			     mean_period(&gains[AUDIT_PERIOD_REFERENCE], 1)),
	};
	agreement__add(&audit->agreement, &slice);
	add_gain(&audit->filtered, &gains[AUDIT_FILTERED],
		 slice.filtered_period);
	add_gain(&audit->unfiltered, &gains[AUDIT_UNFILTERED],
		 slice.unfiltered_period);
}

static void stop_filtering(struct evlist *evlist,
			   const struct filter_audit *audit)
{
	char *text = filter_audit__describe(audit);

	array__for_each(evsel, &evlist->evsels)
		if (evsel->audit == audit && evsel->mode & IBS_CONFIG_FILTERS)
			source__retire(evsel->source);
	in_tree__end_turns(evlist, audit->unit);
	log__message(
		"%s\nThe filter is now off, and every figure comes from the unfiltered samples. Please send us the output of 'make check-hw'.",
		text);
	free(text);
	if (evlist->sink && evlist->sink->audit_failed)
		evlist->sink->audit_failed(evlist->sink, audit);
}

static void run_audit(struct evlist *evlist, struct filter_audit *audit)
{
	struct evsel *parts = &evlist->evsels.at[audit->first_evsel];

	if (!audit->previous)
		audit->previous = zalloc(evlist->cpus.nr * NR_AUDIT_PARTS *
					 sizeof(*audit->previous));
	evlist__read_some(evlist, parts, NR_AUDIT_PARTS);
	for (size_t cpu = 0; cpu < evlist->cpus.nr; cpu++)
		add_slice(audit, parts, cpu);

	audit->verdict = agreement__verdict(&audit->agreement);
	if (audit->verdict == VERDICT_FAILED)
		stop_filtering(evlist, audit);
}

void evlist__audit(struct evlist *evlist)
{
	array__for_each(audit, &evlist->audits)
		if ((*audit)->verdict != VERDICT_FAILED)
			run_audit(evlist, *audit);
}

struct meta_audit filter_audit__to_note(const struct filter_audit *audit)
{
	return (struct meta_audit){
		.pmu = (char *)ibs_unit_name(audit->unit),
		.filter = hardware_filter__name(audit->unit, audit->config),
		.verdict = (char *)verdict__name(audit->verdict),
		.filtered = audit->filtered.count,
		.filtered_samples = audit->filtered.samples,
		.unfiltered = audit->unfiltered.count,
		.unfiltered_samples = audit->unfiltered.samples,
	};
}

char *filter_audit__describe(const struct filter_audit *audit)
{
	struct meta_audit note = filter_audit__to_note(audit);
	char *text = meta_audit__describe(&note);

	free(note.filter);
	return text;
}

void filter_audit__delete(struct filter_audit *audit)
{
	event_list__exit(&audit->specs);
	free(audit->previous);
	free(audit);
}

const struct evsel *evlist__trusted_evsel(const struct evlist *evlist,
					  const struct evsel *evsel)
{
	if (evsel->kind == EVSEL_GIVEN && evsel->audit &&
	    evsel->audit->verdict == VERDICT_FAILED)
		return &evlist->evsels.at[evsel->twin];
	return evsel;
}
