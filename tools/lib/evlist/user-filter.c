// SPDX-License-Identifier: GPL-2.0
/* In user space, what the module does for each event in its handler. */
#include <ibs/exclude.h>
#include <ibs/memsrc.h>
#include <string.h>

#include "evlist/source.h"

struct candidate {
	const struct perf_event_header *record;
	const struct source *source;
	struct sample sample;
	struct ibs_image image;
	size_t cpu;
};

static bool is_excluded(const struct evlist *evlist, const struct evsel *evsel,
			struct candidate *candidate)
{
	if (IBS_CONFIG_GET(EXCLUDE_SELF, evsel->attr.config) &&
	    candidate->sample.pid == (u32)evlist->own_pid)
		return true;
	if (evsel->attr.exclude_idle && !candidate->sample.pid)
		return true;
	return ibs_mode_excluded(&candidate->image,
				 ibs_is_kernel_address(candidate->sample.ip),
				 evsel->attr.exclude_kernel,
				 evsel->attr.exclude_user);
}

/*
 * An event that is slower than its source looks at some samples only, and each
 * then weighs for those passed over. Returns that weight, or 0.
 */
static u64 subsample(struct user_filter_state *user_filter,
		     const struct perf_event_attr *own,
		     const struct perf_event_attr *source, u64 period)
{
	u64 price = source->freq ? source->sample_freq : own->sample_period;
	u64 weight;

	if (own->freq != source->freq)
		return period;

	user_filter->weight += period;
	user_filter->credit += own->freq ? own->sample_freq : period;
	if (user_filter->credit < price)
		return 0;

	weight = user_filter->weight;
	user_filter->weight = 0;
	user_filter->credit %= price;
	return weight;
}

/* The in-tree driver passes on stale addresses, and knows fewer sources. */
static void sanitize_raw(struct perf_event_header *record,
			 struct candidate *candidate)
{
	const struct sample *sample = &candidate->sample;
	struct ibs_image *image = &candidate->image;
	size_t offset = (const char *)sample->raw + sizeof(u32) -
			(const char *)candidate->record;

	for (unsigned int reg = 0;
	     reg < image->nr_source_regs && reg < IBS_REGS_MAX; reg++) {
		u64 value = ibs_image_reg(image, reg);

		memcpy((char *)record + offset + reg * sizeof(value), &value,
		       sizeof(value));
	}
	if (image->unit == IBS_UNIT_OP)
		sample__set_data_src(record, &candidate->source->attr,
				     ibs_image_data_src(image));
}

static void deliver(struct evlist *evlist, struct evsel *evsel,
		    struct candidate *candidate)
{
	const struct perf_event_header *record = candidate->record;
	union record_buffer copy;

	if (candidate->source->role == SOURCE_SHARED) {
		memcpy(&copy, record, record->size);
		sample__set_period(&copy.header, &candidate->source->attr,
				   candidate->sample.period);
		sanitize_raw(&copy.header, candidate);
		record = &copy.header;
	}
	evsel->delivered++;
	evlist->sink->sample(evlist->sink, evsel, record);
}

/* The sample's period must be what it adds to the count. */
static void keep(struct evlist *evlist, struct evsel *evsel,
		 struct candidate *candidate, u16 value)
{
	struct counts *counts = &evsel->user_filter[candidate->cpu].counts;

	counts->kept++;
	counts->count += candidate->sample.period;
	counts->squares += candidate->sample.period * value;
	if (evsel->use == EVSEL_SAMPLE)
		deliver(evlist, evsel, candidate);
}

static void filter_shared(struct evlist *evlist, struct evsel *evsel,
			  struct candidate *candidate, u64 period)
{
	struct user_filter_state *user_filter =
		&evsel->user_filter[candidate->cpu];
	u64 weight = subsample(user_filter, &evsel->attr,
			       &candidate->source->attr, period);
	u16 value;

	if (!weight)
		return;
	weight = (u64)((double)weight * candidate->source->weight);
	user_filter->counts.seen++;
	if (!ibs_filter_match(&evsel->words, &candidate->image) ||
	    is_excluded(evlist, evsel, candidate))
		return;

	value = ibs_filter_value(&evsel->words, &candidate->image);
	candidate->sample.period = weight * value;
	if (!evsel->spec->filter_text ||
	    filter__match(evsel->spec->filter, &candidate->sample,
			  &candidate->image))
		keep(evlist, evsel, candidate, value);
}

/* The module has applied the words; matching them again fetches the sum. */
static void filter_remainder(struct evlist *evlist, struct evsel *evsel,
			     struct candidate *candidate)
{
	if (ibs_filter_match(&evsel->words, &candidate->image) &&
	    filter__match(evsel->spec->split.remainder, &candidate->sample,
			  &candidate->image))
		keep(evlist, evsel, candidate,
		     ibs_filter_value(&evsel->words, &candidate->image));
}

void source__filter_sample(const struct source *source, struct evlist *evlist,
			   size_t cpu, const struct perf_event_header *record)
{
	const struct event_spec *spec = source->evsel->spec;
	struct candidate candidate;
	struct sample *sample = &candidate.sample;
	struct perf_event_attr attr;
	u64 period;

	candidate.record = record;
	candidate.source = source;
	candidate.cpu = cpu;
	attr = evsel__attr(source->evsel);
	if (sample__parse(sample, &attr, record))
		return;
	if (!spec->ibs) {
		source->evsel->user_filter[cpu].counts.seen++;
		keep(evlist, source->evsel, &candidate, 1);
		return;
	}

	if (ibs_image_from_raw(&candidate.image, &evlist->host->cpu, spec->unit,
			       sample->raw, sample->raw_size) ||
	    ibs_image_bogus(&candidate.image))
		return;
	if (source->role == SOURCE_OWN) {
		filter_remainder(evlist, source->evsel, &candidate);
		return;
	}
	period = sample->period;
	array__for_each(evsel, &evlist->evsels)
		if (evsel->source == source)
			filter_shared(evlist, evsel, &candidate, period);
}

u16 evsel__value(const struct evsel *evsel, const struct evlist *evlist,
		 const struct sample *sample)
{
	struct ibs_image image;

	if (!evsel->words.sum ||
	    ibs_image_from_raw(&image, &evlist->host->cpu, evsel->spec->unit,
			       sample->raw, sample->raw_size) ||
	    !ibs_filter_match(&evsel->words, &image))
		return 1;
	return ibs_filter_value(&evsel->words, &image);
}
