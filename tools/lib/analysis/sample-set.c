// SPDX-License-Identifier: GPL-2.0
#include "analysis/sample-ctx.h"
#include "analysis/sample-set.h"
#include "events/hardware-filter.h"

#define WHO_AND_WHERE                                         \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU | \
	 PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR)

/* Only to compare a period with a frequency. */
#define TYPICAL_OPS_PER_SECOND 1e9
#define TYPICAL_FILTER_GAIN 32

static struct filter *new_filter(struct query_set *queries, enum ibs_unit unit)
{
	return *array__push(&queries->filters) = filter__new(unit);
}

static void select_probes(struct sample_set *set, struct query_set *queries)
{
	struct probe_samples **probes = &queries->probes[set->unit];

	if (!*probes) {
		*probes = pool__new(queries->recording->pool,
				    struct probe_samples);
		probe_samples__init(*probes, &queries->recording->cpu,
				    set->unit);
	}
	probe_samples__select(*probes, &set->words, set->user_filter,
			      &set->probes);
}

int sample_set__init(struct sample_set *set, struct query_set *queries,
		     enum ibs_unit unit, u64 config, u64 config1, u64 config2)
{
	const struct ibs_cpu *cpu = &queries->recording->cpu;
	int err;

	*set = (struct sample_set){ .unit = unit, .modes = MODE_BOTH };
	set->combined = new_filter(queries, unit);
	config &= IBS_CONFIG_MASK(SUM) | IBS_CONFIG_MASK(LATENCY);
	err = ibs_filter_compile(&set->words, cpu, unit, config, config1,
				 config2);
	if (err)
		return err;
	select_probes(set, queries);
	return filter__add_words(set->combined, cpu, config, config1, config2);
}

int sample_set__add_text(struct sample_set *set, struct query_set *queries,
			 const char *text, struct error *error)
{
	int err;

	if (!text)
		return 0;
	if (!set->user_filter)
		set->user_filter = new_filter(queries, set->unit);
	err = filter__parse(set->user_filter, text, error);
	if (err)
		return err;
	select_probes(set, queries);
	return filter__parse(set->combined, text, error);
}

bool sample_set__match(const struct sample_set *set, struct sample_ctx *ctx)
{
	unsigned int mode = ibs_is_kernel_address(ctx->sample->ip) ?
				    MODE_KERNEL :
				    MODE_USER;

	if (!(set->modes & mode) || !ibs_filter_match(&set->words, &ctx->image))
		return false;
	return !set->user_filter ||
	       filter__match(set->user_filter, ctx->sample,
			     ctx->sample->raw ? &ctx->image : NULL);
}

bool sample_set__is_decided_by_pattern(const struct sample_set *set)
{
	return !set->user_filter && pattern__decides(&set->words, set->unit);
}

bool sample_set__is_testable(const struct sample_set *set,
			     const struct event_desc *desc)
{
	uint64_t has = desc->attr.sample_type;

	if (has & PERF_SAMPLE_WEIGHT_TYPE)
		has |= PERF_SAMPLE_WEIGHT_TYPE;
	if (set->user_filter && !(has & PERF_SAMPLE_RAW) &&
	    filter__sample_type(set->user_filter) & ~(has | PERF_SAMPLE_PERIOD))
		return false;
	return !event_desc__lacks(desc, &set->words);
}

const struct sample_set *sample_set__scope(const struct sample_set *set,
					   struct query_set *queries)
{
	struct sample_set *scope;

	if (!set->user_filter ||
	    filter__sample_type(set->user_filter) & ~WHO_AND_WHERE)
		return NULL;
	scope = pool__new(queries->recording->pool, struct sample_set);
	*scope = (struct sample_set){ .unit = set->unit,
				      .modes = MODE_BOTH,
				      .user_filter = set->user_filter,
				      .combined = set->user_filter };
	select_probes(scope, queries);
	return scope;
}

static enum bias bias_of(const struct event_desc *desc,
			 const struct ibs_cpu *cpu)
{
	if (desc->config & IBS_CONFIG_FILTERS && desc->in_tree && desc->freq)
		return BIAS_STEERED_FILTER;
	if (desc->unit == IBS_UNIT_OP &&
	    (IBS_CONFIG_GET(CYCLES, desc->config) ||
	     !(cpu->caps & IBS_CAP_COUNT_OPS)))
		return BIAS_CYCLES;
	return BIAS_NONE;
}

static double density_of(const struct event_desc *desc)
{
	double density = (double)desc->freq;

	if (!desc->freq)
		density = TYPICAL_OPS_PER_SECOND /
			  (double)(desc->period ?: IBS_PERIOD_DEFAULT);
	else if (desc->config & IBS_CONFIG_FILTERS)
		density *= TYPICAL_FILTER_GAIN;
	return IBS_CONFIG_GET(SHORT_TURNS, desc->config) ?
		       density / IBS_SHORT_TURN_WEIGHT :
		       density;
}

/* A hardware filter is one more clause of what the event recorded. */
static int add_hardware_filter(struct recorded_event *event,
			       struct query_set *queries, struct error *error)
{
	const struct ibs_cpu *cpu = &queries->recording->cpu;
	struct sample_set *recorded = &event->recorded;
	const struct event_desc *desc = event->desc;
	unsigned int modes = recorded->modes;
	char *text = hardware_filter__passes(cpu, desc->unit, desc->config);
	struct filter *passes = new_filter(queries, desc->unit);
	int err = text ? filter__parse(passes, text, error) : 0;

	if (!err && !filter__implies(recorded->combined, passes, cpu)) {
		event->is_partial = true;
		err = sample_set__add_text(recorded, queries, text, error);
	}
	free(text);
	recorded->modes &=
		modes_without(IBS_CONFIG_GET(KERNELONLY, desc->config),
			      IBS_CONFIG_GET(USERONLY, desc->config));
	event->is_partial |= recorded->modes != modes;
	return err;
}

bool recorded_event__init(struct recorded_event *event,
			  struct query_set *queries,
			  const struct event_desc *desc)
{
	struct sample_set *recorded = &event->recorded;
	struct error error = {};
	int err;

	*event = (struct recorded_event){ .desc = desc };
	if (!desc->ibs)
		return true;

	event->bias = bias_of(desc, &queries->recording->cpu);
	event->density = density_of(desc);
	err = sample_set__init(recorded, queries, desc->unit,
			       desc->config & IBS_CONFIG_MASK(SUM),
			       desc->config1, desc->config2);
	if (!err)
		err = sample_set__add_text(recorded, queries, desc->filter,
					   &error);
	recorded->modes =
		modes_without(desc->exclude_user, desc->exclude_kernel);
	err = err ?: add_hardware_filter(event, queries, &error);
	error__exit(&error);
	return !err;
}
