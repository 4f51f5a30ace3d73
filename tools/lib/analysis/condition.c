// SPDX-License-Identifier: GPL-2.0
#include "analysis/condition.h"
#include "analysis/engine.h"

#define WHO_AND_WHERE                                         \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU | \
	 PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR)

/* Only to compare a period with a frequency. */
#define TYPICAL_OPS_PER_SECOND 1e9

static struct filter *new_filter(struct selection *selection,
				 enum ibs_unit unit)
{
	return *array__push(&selection->filters) = filter__new(unit);
}

static void find_witnesses(struct condition *condition,
			   struct selection *selection)
{
	struct witnesses **witnesses = &selection->witnesses[condition->unit];

	if (!*witnesses) {
		*witnesses =
			pool__new(selection->recording->pool, struct witnesses);
		witnesses__init(*witnesses, &selection->recording->cpu,
				condition->unit);
	}
	witnesses__select(*witnesses, &condition->words, condition->text,
			  &condition->witnesses);
}

int condition__init(struct condition *condition, struct selection *selection,
		    enum ibs_unit unit, u64 config, u64 config1, u64 config2)
{
	const struct ibs_cpu *cpu = &selection->recording->cpu;
	int err;

	*condition = (struct condition){ .unit = unit, .modes = MODE_BOTH };
	condition->whole = new_filter(selection, unit);
	config &= IBS_CONFIG_MASK(SUM) | IBS_CONFIG_MASK(LATENCY);
	err = ibs_filter_compile(&condition->words, cpu, unit, config, config1,
				 config2);
	if (err)
		return err;
	find_witnesses(condition, selection);
	return filter__add_words(condition->whole, cpu, config, config1,
				 config2);
}

int condition__add_text(struct condition *condition,
			struct selection *selection, const char *text,
			struct error *error)
{
	int err;

	if (!text)
		return 0;
	if (!condition->text)
		condition->text = new_filter(selection, condition->unit);
	err = filter__parse(condition->text, text, error);
	if (err)
		return err;
	find_witnesses(condition, selection);
	return filter__parse(condition->whole, text, error);
}

bool condition__match(const struct condition *condition, struct hit *hit)
{
	unsigned int mode = ibs_is_kernel_address(hit->sample->ip) ?
				    MODE_KERNEL :
				    MODE_USER;

	if (!(condition->modes & mode) ||
	    !ibs_filter_match(&condition->words, &hit->image))
		return false;
	return !condition->text ||
	       filter__match(condition->text, hit->sample,
			     hit->sample->raw ? &hit->image : NULL);
}

bool condition__is_testable(const struct condition *condition,
			    const struct stream *stream)
{
	uint64_t has = stream->attr.sample_type;

	if (has & PERF_SAMPLE_WEIGHT_TYPE)
		has |= PERF_SAMPLE_WEIGHT_TYPE;
	if (condition->text && !(has & PERF_SAMPLE_RAW) &&
	    filter__sample_type(condition->text) & ~(has | PERF_SAMPLE_PERIOD))
		return false;
	return !stream__lacks(stream, &condition->words);
}

const struct condition *condition__scope(const struct condition *condition,
					 struct selection *selection)
{
	struct condition *scope;

	if (!condition->text ||
	    filter__sample_type(condition->text) & ~WHO_AND_WHERE)
		return NULL;
	scope = pool__new(selection->recording->pool, struct condition);
	*scope = (struct condition){ .unit = condition->unit,
				     .modes = MODE_BOTH,
				     .text = condition->text,
				     .whole = condition->text };
	find_witnesses(scope, selection);
	return scope;
}

static enum bias bias_of(const struct stream *stream, const struct ibs_cpu *cpu)
{
	if (stream->config &
	    (IBS_CONFIG_MASK(L3MISSONLY) | IBS_CONFIG_MASK(LATENCY)))
		return BIAS_HARDWARE_FILTER;
	if (stream->unit == IBS_UNIT_OP &&
	    (IBS_CONFIG_GET(CYCLES, stream->config) ||
	     !(cpu->caps & IBS_CAP_COUNT_OPS)))
		return BIAS_CYCLES;
	return BIAS_NONE;
}

bool source__init(struct source *source, struct selection *selection,
		  const struct stream *stream)
{
	struct condition *holds = &source->holds;
	struct error error = {};
	int err;

	*source = (struct source){ .stream = stream };
	if (!stream->ibs)
		return true;

	source->bias = bias_of(stream, &selection->recording->cpu);
	source->density =
		stream->freq ?
			(double)stream->freq :
			TYPICAL_OPS_PER_SECOND /
				(double)(stream->period ?: IBS_PERIOD_DEFAULT);
	/* The latency threshold is in the bias; older CPUs ignore it. */
	err = condition__init(holds, selection, stream->unit,
			      stream->config & IBS_CONFIG_MASK(SUM),
			      stream->config1, stream->config2);
	if (!err)
		err = condition__add_text(holds, selection, stream->filter,
					  &error);
	holds->modes =
		modes_without(stream->exclude_user, stream->exclude_kernel);
	error__exit(&error);
	return !err;
}
