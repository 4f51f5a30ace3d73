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

/* Core events, as in core_pmu_ibs_config() of arch/x86/events/amd/ibs.c. */
#define RAW_CYCLES 0x76
#define RAW_RETIRED_OPS 0xc1

static const struct meta_event *find_note(const struct recording *recording,
					  const struct event_desc *desc)
{
	for (size_t i = 0; i < recording->meta.nr_events; i++) {
		const struct meta_event *event = &recording->meta.events[i];

		if (event->id &&
		    pairmap__get(&recording->event_by_id, event->id, 0) == desc)
			return event;
	}
	return NULL;
}

static const char *pmu_of(const struct recording *recording,
			  const struct event_desc *desc)
{
	return pairmap__get(&recording->env.pmu_names, desc->attr.type, 0);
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

/* On AMD, the kernel serves these from the op unit if they are precise. */
static bool is_forwarded(const struct perf_event_attr *attr)
{
	if (!attr->precise_ip || !(attr->sample_type & PERF_SAMPLE_RAW))
		return false;
	if (attr->type == PERF_TYPE_HARDWARE)
		return (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES;
	return attr->type == PERF_TYPE_RAW &&
	       (attr->config == RAW_CYCLES || attr->config == RAW_RETIRED_OPS);
}

bool identify__sample(const struct recording *recording,
		      struct event_desc *desc,
		      const struct perf_event_header *record)
{
	const char *pmu = pmu_of(recording, desc);
	enum ibs_unit unit;
	struct sample sample;
	bool named = find_unit(pmu, ibs_unit_name, &unit) ||
		     find_unit(pmu, ibs_unit_pmu_name, &unit);

	if ((!is_forwarded(&desc->attr) &&
	     (desc->attr.type < PERF_TYPE_MAX || (pmu && !named))) ||
	    sample__parse(&sample, &desc->attr, record))
		return false;

	desc->raw_unit = unit_by_size(&sample);
	if (named ? sample.raw_size >= sizeof(desc->caps) :
		    registers_look_valid(&sample, desc->raw_unit))
		memcpy(&desc->caps, sample.raw, sizeof(desc->caps));
	return desc->caps ||
	       (named && !(desc->attr.sample_type & PERF_SAMPLE_RAW));
}

bool identify__awaits_sample(const struct recording *recording,
			     const struct event_desc *desc)
{
	if (is_forwarded(&desc->attr))
		return !desc->caps;
	return !desc->caps && !recording->meta.nr_events &&
	       !recording->env.pmu_names.nr &&
	       desc->attr.type >= PERF_TYPE_MAX &&
	       desc->attr.sample_type & PERF_SAMPLE_RAW;
}

void event_desc__from_note(struct event_desc *desc,
			   const struct meta_event *note)
{
	desc->name = note->name ?: desc->name;
	if (!note->unit)
		return;

	desc->ibs = true;
	desc->unit = strcmp(note->unit, "op") ? IBS_UNIT_FETCH : IBS_UNIT_OP;
	desc->config = IBS_CONFIG(SUM, note->sum) |
		       IBS_CONFIG(CYCLES, !!note->cycles) |
		       IBS_CONFIG(L3MISSONLY, !!note->l3missonly) |
		       IBS_CONFIG(USERONLY, !!note->useronly) |
		       IBS_CONFIG(KERNELONLY, !!note->kernelonly) |
		       IBS_CONFIG(SHORT_TURNS, !!note->short_turns) |
		       IBS_CONFIG(LATENCY, note->ldlat);
	desc->audit = note->audit;
	desc->is_twin = note->twin_of;
	desc->config1 = note->config1;
	desc->config2 = note->config2;
	desc->filter = note->filter;
	desc->exclude_user = note->exclude_user;
	desc->exclude_kernel = note->exclude_kernel;
	desc->period = note->period;
	desc->freq = note->freq;
}

/* The note's own strings go when the one with the totals replaces it. */
static void set_up_from_note(struct recording *recording,
			     struct event_desc *desc,
			     const struct meta_event *note)
{
	event_desc__from_note(desc, note);
	desc->in_tree = !strcmp(recording->meta.run.backend ?: "", "kernel");
	if (note->twin_of && note->twin_of <= recording->meta.nr_events)
		desc->twin = pairmap__get(
			&recording->event_by_id,
			recording->meta.events[note->twin_of - 1].id, 0);
	if (desc->twin)
		desc->twin->twin = desc;
	if (desc->name)
		desc->name =
			pool__intern(recording->pool, desc->name, SIZE_MAX);
	if (desc->filter)
		desc->filter =
			pool__intern(recording->pool, desc->filter, SIZE_MAX);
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

static void set_up_from_attr(struct recording *recording,
			     struct event_desc *desc)
{
	const struct perf_event_attr *attr = &desc->attr;
	const char *pmu = pmu_of(recording, desc);
	bool ours = find_unit(pmu, ibs_unit_pmu_name, &desc->unit);

	if (!ours && !find_unit(pmu, ibs_unit_name, &desc->unit)) {
		if (!desc->caps)
			return;
		/* The in-tree PMUs' config1 is never wider than a u16. */
		ours = !is_forwarded(attr) &&
		       (attr->config1 > UINT16_MAX ||
			IBS_CONFIG_GET(SUM, attr->config) >= IBS_FACTS_START);
		desc->unit = desc->raw_unit;
	}

	desc->ibs = true;
	desc->in_tree = !ours;
	desc->config = ours ? attr->config :
			      config_of_in_tree(attr, desc->unit);
	if (is_forwarded(attr))
		desc->config =
			IBS_CONFIG(CYCLES, attr->config != RAW_RETIRED_OPS);
	desc->config1 = ours ? attr->config1 : 0;
	desc->config2 = ours ? attr->config2 : 0;
	desc->exclude_user = attr->exclude_user;
	desc->exclude_kernel = attr->exclude_kernel;
}

static void set_up_event(struct recording *recording, struct event_desc *desc)
{
	const struct meta_event *note = find_note(recording, desc);

	desc->freq = desc->attr.freq ? desc->attr.sample_freq : 0;
	desc->period = desc->attr.freq ? 0 : desc->attr.sample_period;
	if (note)
		set_up_from_note(recording, desc, note);
	else
		set_up_from_attr(recording, desc);

	if (!desc->name && desc->ibs)
		desc->name = ibs_unit_name(desc->unit);
	if (!desc->name)
		desc->name = pool__format(recording->pool,
					  "type %u, config 0x%llx",
					  desc->attr.type, desc->attr.config);
}

/* The latest generation that fits what is known, for what is not. */
static const struct ibs_generation *nearest(const struct env *env,
					    uint32_t caps)
{
	const struct ibs_generation *found = ibs_generations;

	for (const struct ibs_generation *it = found; it->name; it++) {
		bool zen4 = it->caps & IBS_CAP_ZEN4;

		if (caps ? !(it->caps & ~(caps | IBS_CAP_FETCH)) :
			   it->family <= env->family &&
				    (!zen4 || env->has_zen4_ibs) &&
				    !(it->caps & IBS_CAP_CTL2))
			found = it;
	}
	return found;
}

static void identify_cpu(struct recording *recording)
{
	const struct env *env = &recording->env;
	const struct meta_run *run = &recording->meta.run;
	const struct ibs_generation *guess;
	uint32_t caps = 0;

	if (run->backend && run->caps) {
		ibs_cpu_init(&recording->cpu, run->family, run->model,
			     run->caps);
		return;
	}

	array__for_each(desc, &recording->events)
		caps = caps ?: (*desc)->caps;
	guess = nearest(env, caps);
	if (env->has_cpuid) {
		ibs_cpu_init(&recording->cpu, env->family, env->model,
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
	array__for_each(desc, &recording->events)
		set_up_event(recording, *desc);
}
