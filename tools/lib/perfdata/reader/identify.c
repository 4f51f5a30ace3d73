// SPDX-License-Identifier: GPL-2.0
/*
 * Which events of a recording are IBS, and of which CPU. ibsrec says so in its
 * notes, perf in features. A file that lost its end has neither, but its raw
 * registers still tell.
 */
#include <string.h>

#include "perfdata/reader/header.h"

/* config1 of the in-tree PMUs: ldlat, fetchlat. */
#define IN_TREE_LATENCY IBS_BITS(11, 0)

static const struct meta_event *find_note(const struct recording *recording,
					  const struct stream *stream)
{
	for (size_t i = 0; i < recording->meta.nr_events; i++) {
		const struct meta_event *event = &recording->meta.events[i];

		if (event->id && pairmap__get(&recording->stream_by_id,
					      event->id, 0) == stream)
			return event;
	}
	return NULL;
}

static const char *pmu_of(const struct recording *recording,
			  const struct stream *stream)
{
	return pairmap__get(&recording->origin.pmu_names, stream->attr.type, 0);
}

static bool find_unit(const char *pmu, const char *(*name_of)(enum ibs_unit),
		      enum ibs_unit *unit)
{
	for (*unit = 0; pmu && *unit < IBS_NR_UNITS; (*unit)++)
		if (!strcmp(pmu, name_of(*unit)))
			return true;
	return false;
}

static bool registers_look_valid(const struct sample *sample,
				 enum ibs_unit unit)
{
	uint64_t ctl;

	if (sample->raw_size % sizeof(uint64_t) != sizeof(uint32_t) ||
	    sample->raw_size < IBS_REG_FETCH_EXTD * sizeof(uint64_t) ||
	    sample->raw_size > (IBS_REGS_MAX + 1) * sizeof(uint64_t))
		return false;
	memcpy(&ctl, (const char *)sample->raw + sizeof(uint32_t), sizeof(ctl));
	return ctl & (unit == IBS_UNIT_OP ? IBS_OPCTL_VAL : IBS_FETCHCTL_VAL);
}

static enum ibs_unit unit_by_size(const struct sample *sample)
{
	return sample->raw_size > IBS_REG_OP_TARGET * sizeof(uint64_t) ?
		       IBS_UNIT_OP :
		       IBS_UNIT_FETCH;
}

bool identify__sample(const struct recording *recording, struct stream *stream,
		      const struct perf_event_header *record)
{
	const char *pmu = pmu_of(recording, stream);
	enum ibs_unit unit;
	struct sample sample;
	bool named = find_unit(pmu, ibs_unit_name, &unit) ||
		     find_unit(pmu, ibs_unit_pmu_name, &unit);

	if (stream->attr.type < PERF_TYPE_MAX || (pmu && !named) ||
	    sample__parse(&sample, &stream->attr, record))
		return false;

	stream->raw_unit = unit_by_size(&sample);
	if (named ? sample.raw_size >= sizeof(stream->caps) :
		    registers_look_valid(&sample, stream->raw_unit))
		memcpy(&stream->caps, sample.raw, sizeof(stream->caps));
	return stream->caps ||
	       (named && !(stream->attr.sample_type & PERF_SAMPLE_RAW));
}

bool identify__awaits_sample(const struct recording *recording,
			     const struct stream *stream)
{
	return !stream->caps && !recording->meta.nr_events &&
	       !recording->origin.pmu_names.nr &&
	       stream->attr.type >= PERF_TYPE_MAX &&
	       stream->attr.sample_type & PERF_SAMPLE_RAW;
}

void stream__from_note(struct stream *stream, const struct meta_event *note)
{
	stream->name = note->name ?: stream->name;
	if (!note->unit)
		return;

	stream->ibs = true;
	stream->unit = strcmp(note->unit, "op") ? IBS_UNIT_FETCH : IBS_UNIT_OP;
	stream->config = IBS_CONFIG(SUM, note->sum) |
			 IBS_CONFIG(CYCLES, !!note->cycles) |
			 IBS_CONFIG(L3MISSONLY, !!note->l3missonly) |
			 IBS_CONFIG(LATENCY, note->ldlat);
	stream->config1 = note->config1;
	stream->config2 = note->config2;
	stream->filter = note->filter;
	stream->exclude_user = note->exclude_user;
	stream->exclude_kernel = note->exclude_kernel;
	stream->period = note->period;
	stream->freq = note->freq;
}

/* The note's own strings go when the one with the totals replaces it. */
static void set_up_from_note(struct recording *recording, struct stream *stream,
			     const struct meta_event *note)
{
	stream__from_note(stream, note);
	if (stream->name)
		stream->name =
			pool__intern(recording->pool, stream->name, SIZE_MAX);
	if (stream->filter)
		stream->filter =
			pool__intern(recording->pool, stream->filter, SIZE_MAX);
}

/* The in-tree PMUs take the bits of the control register itself. */
static uint64_t config_of_in_tree(const struct perf_event_attr *attr,
				  enum ibs_unit unit)
{
	uint64_t latency = attr->config1 & IN_TREE_LATENCY;
	bool op = unit == IBS_UNIT_OP;
	bool l3 = attr->config &
		  (op ? IBS_OPCTL_L3_MISS_ONLY : IBS_FETCHCTL_L3_MISS_ONLY);

	return IBS_CONFIG(CYCLES, op && !(attr->config & IBS_OPCTL_COUNT_OPS)) |
	       IBS_CONFIG(L3MISSONLY, l3) |
	       IBS_CONFIG(LATENCY, latency >= IBS_LATENCY_MIN ? latency : 0);
}

static void set_up_from_attr(struct recording *recording, struct stream *stream)
{
	const struct perf_event_attr *attr = &stream->attr;
	const char *pmu = pmu_of(recording, stream);
	bool ours = find_unit(pmu, ibs_unit_pmu_name, &stream->unit);

	if (!ours && !find_unit(pmu, ibs_unit_name, &stream->unit)) {
		if (!stream->caps)
			return;
		/* The in-tree PMUs' config1 is never wider than a u16. */
		ours = attr->config1 > UINT16_MAX ||
		       IBS_CONFIG_GET(SUM, attr->config) >= IBS_FACTS_START;
		stream->unit = stream->raw_unit;
	}

	stream->ibs = true;
	stream->config = ours ? attr->config :
				config_of_in_tree(attr, stream->unit);
	stream->config1 = ours ? attr->config1 : 0;
	stream->config2 = ours ? attr->config2 : 0;
	stream->exclude_user = attr->exclude_user;
	stream->exclude_kernel = attr->exclude_kernel;
}

static void set_up_stream(struct recording *recording, struct stream *stream)
{
	const struct meta_event *note = find_note(recording, stream);

	stream->freq = stream->attr.freq ? stream->attr.sample_freq : 0;
	stream->period = stream->attr.freq ? 0 : stream->attr.sample_period;
	if (note)
		set_up_from_note(recording, stream, note);
	else
		set_up_from_attr(recording, stream);

	if (!stream->name && stream->ibs)
		stream->name = ibs_unit_name(stream->unit);
	if (!stream->name)
		stream->name =
			pool__format(recording->pool, "type %u, config 0x%llx",
				     stream->attr.type, stream->attr.config);
}

/* The latest generation that fits what is known, for what is not. */
static const struct ibs_generation *nearest(const struct origin *origin,
					    uint32_t caps)
{
	const struct ibs_generation *found = ibs_generations;

	for (const struct ibs_generation *it = found; it->name; it++) {
		bool zen4 = it->caps & IBS_CAP_ZEN4;

		if (caps ? !(it->caps & ~(caps | IBS_CAP_FETCH)) :
			   it->family <= origin->family &&
				    (!zen4 || origin->has_zen4_ibs) &&
				    !(it->caps & IBS_CAP_CTL2))
			found = it;
	}
	return found;
}

static void identify_cpu(struct recording *recording)
{
	const struct origin *origin = &recording->origin;
	const struct meta_run *run = &recording->meta.run;
	const struct ibs_generation *guess;
	uint32_t caps = 0;

	if (run->backend && run->caps) {
		ibs_cpu_init(&recording->cpu, run->family, run->model,
			     run->caps);
		return;
	}

	array__for_each(stream, &recording->streams)
		caps = caps ?: (*stream)->caps;
	guess = nearest(origin, caps);
	if (origin->has_cpuid) {
		ibs_cpu_init(&recording->cpu, origin->family, origin->model,
			     caps ?: guess->caps);
		return;
	}

	ibs_cpu_init(&recording->cpu, guess->family, guess->model,
		     caps ?: guess->caps);
	if (recording->has_ibs_sample)
		warnings__add(
			recording->warnings,
			"the recording does not name its CPU; decoding as %s, unless --cpu says otherwise",
			guess->name);
}

void identify__recording(struct recording *recording, const struct ibs_cpu *cpu)
{
	if (cpu)
		recording->cpu = *cpu;
	else
		identify_cpu(recording);
	array__for_each(stream, &recording->streams)
		set_up_stream(recording, *stream);
}
