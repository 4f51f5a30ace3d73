// SPDX-License-Identifier: GPL-2.0
/* How far sampling error may have moved a metric. */
#include <math.h>

#include "events/metrics.h"

/* Few samples understate the spread of latencies. Found by simulation. */
#define UNSEEN_TAIL 6

enum quantity { COUNT, SQUARES, VARIANCE };

struct metric_sample {
	struct metric_events events;
	struct estimate estimates[METRIC_EVENTS_MAX];
	enum quantity quantity;
};

static double look_up(const struct ibs_event *event, void *context)
{
	const struct metric_sample *sample = context;
	const struct estimate *estimate = sample->estimates;

	while (sample->events.at[estimate - sample->estimates] != event)
		estimate++;
	if (sample->quantity == COUNT)
		return estimate->count;
	return estimate->squares *
	       (sample->quantity == VARIANCE && estimate->squares ?
			estimate->period :
			1);
}

static double evaluate(struct metric_sample *sample, const char *expression,
		       enum quantity quantity)
{
	sample->quantity = quantity;
	return metric__value(&(struct metric){ .expression = expression },
			     look_up, sample);
}

/* Wilson's interval, among as many equal samples as the whole is worth. */
static struct interval of_share(const struct metric *metric,
				struct metric_sample *sample)
{
	double part = evaluate(sample, metric->part, COUNT);
	double whole = evaluate(sample, metric->whole, COUNT);
	double weight = fmax(evaluate(sample, metric->whole, VARIANCE) / whole,
			     evaluate(sample, metric->part, VARIANCE) / part);
	struct interval counts = estimate__interval(
		&(struct estimate){ part, part, weight, whole / weight });

	if (!(weight > 0))
		return (struct interval){ NAN, NAN };
	return (struct interval){ metric->scale * counts.low / whole,
				  metric->scale * counts.high / whole };
}

static struct interval of_mean(const struct metric *metric,
			       struct metric_sample *sample, double mean)
{
	double whole = evaluate(sample, metric->whole, COUNT);
	double samples =
		whole * whole / evaluate(sample, metric->whole, VARIANCE);
	double spread = evaluate(sample, metric->part, SQUARES) / whole /
				(mean * mean) -
			1;
	double factor =
		exp(Z_95 *
		    sqrt((fmax(spread, 0) + UNSEEN_TAIL / samples) / samples));

	return (struct interval){ mean / factor, mean * factor };
}

/* Each event by itself goes to either end of its interval; the effects add as squares. */
static struct interval of_independent_events(const struct metric *metric,
					     struct metric_sample *sample,
					     double value)
{
	double down = 0, up = 0;

	for (size_t i = 0; i < sample->events.nr; i++) {
		struct estimate *estimate = &sample->estimates[i];
		struct interval ends = estimate__interval(estimate);
		double count = estimate->count, a, b;

		if (isnan(estimate->period))
			return (struct interval){ NAN, NAN };
		estimate->count = ends.low;
		a = evaluate(sample, metric->expression, COUNT) - value;
		estimate->count = ends.high;
		b = evaluate(sample, metric->expression, COUNT) - value;
		estimate->count = count;
		down = hypot(down, fmin(fmin(a, b), 0));
		up = isnan(a + b) ? NAN : hypot(up, fmax(fmax(a, b), 0));
	}
	if (!metric->part)
		return (struct interval){ value - down, value + up };
	return (struct interval){
		fmax(value - down, 0),
		metric->scale ? fmin(value + up, fmax(metric->scale, value)) :
				value + up
	};
}

struct interval metric__interval(const struct metric *metric,
				 metric_estimate_fn estimate, void *context,
				 bool same_samples)
{
	struct metric_sample sample;
	struct error error = {};
	double period = NAN, value;

	metric__events(metric, &sample.events, &error);
	error__exit(&error);
	for (size_t i = 0; i < sample.events.nr; i++) {
		sample.estimates[i] = estimate(sample.events.at[i], context);
		period = fmax(period, sample.estimates[i].period);
	}
	for (size_t i = 0; i < sample.events.nr; i++)
		if (!(sample.estimates[i].period > 0))
			sample.estimates[i].period =
				same_samples && period > 0 ? period : NAN;

	value = evaluate(&sample, metric->expression, COUNT);
	if (isnan(value))
		return (struct interval){ NAN, NAN };
	if (!same_samples || !metric->part)
		return of_independent_events(metric, &sample, value);
	return metric->scale ? of_share(metric, &sample) :
			       of_mean(metric, &sample, value);
}
