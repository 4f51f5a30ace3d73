// SPDX-License-Identifier: GPL-2.0
/*
 * An expression is evaluated as it is read.
 *
 * sum     := product { ( '+' | '-' ) product }
 * product := factor { ( '*' | '/' ) factor }
 * factor  := number | metric | event | '(' sum ')'
 */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include <ibs/filter.h>

#include "events/metrics.h"
#include "filter/event-names.h"
#include "util/alloc.h"

struct evaluation {
	struct scanner scanner;
	metric_count_fn count;
	void *context;
	unsigned int depth;
};

static const struct metric *find_metric(struct word name)
{
	for_each_metric(metric)
		if (word__is(name, metric->name))
			return metric;
	return NULL;
}

static int evaluate(struct evaluation *e, const char *text, double *value);
static int scan_sum(struct evaluation *e, double *value);

static int scan_name(struct evaluation *e, double *value)
{
	struct scanner start = e->scanner;
	struct word word = scanner__word(&e->scanner, ".");
	struct suggester suggester = { .word = word.at, .len = word.len };
	const struct metric *metric = find_metric(word);
	const struct ibs_event *event;
	char *end;

	if (metric) {
		struct evaluation inner = *e;

		return evaluate(&inner, metric->expression, value);
	}
	if (event__lookup(word, ANY_UNIT) ||
	    event__unit_named(word) != ANY_UNIT) {
		e->scanner = start;
		if (event__scan(&e->scanner, ANY_UNIT, &event))
			return -EINVAL;
		*value = e->count(event, e->context);
		return 0;
	}
	if (!word.len)
		return scanner__expected(&e->scanner,
					 "an event, a metric or a number");
	if (isdigit(*word.at) || *word.at == '.') {
		*value = strtod(word.at, &end);
		if (end == word.at + word.len)
			return 0;
	}
	for_each_metric(other)
		suggester__offer(&suggester, other->name);
	return event__unknown(&e->scanner, word, ANY_UNIT, &suggester);
}

static int scan_factor(struct evaluation *e, double *value)
{
	const char *start = e->scanner.at;

	if (!scanner__accept(&e->scanner, "("))
		return scan_name(e, value);
	if (++e->depth > METRIC_NESTING_MAX)
		return scanner__fail(&e->scanner, start,
				     "a metric nests at most %d deep",
				     METRIC_NESTING_MAX);
	if (scan_sum(e, value))
		return -EINVAL;
	e->depth--;
	if (!scanner__accept(&e->scanner, ")"))
		return scanner__expected(&e->scanner, "an operator or ')'");
	return 0;
}

static int scan_product(struct evaluation *e, double *value)
{
	int err = scan_factor(e, value);

	while (!err) {
		bool divides = scanner__accept(&e->scanner, "/");
		double operand = 0;

		if (!divides && !scanner__accept(&e->scanner, "*"))
			break;
		err = scan_factor(e, &operand);
		if (divides)
			*value = operand != 0 ? *value / operand : NAN;
		else
			*value *= operand;
	}
	return err;
}

static int scan_sum(struct evaluation *e, double *value)
{
	int err = scan_product(e, value);

	while (!err) {
		bool subtracts = scanner__accept(&e->scanner, "-");
		double operand = 0;

		if (!subtracts && !scanner__accept(&e->scanner, "+"))
			break;
		err = scan_product(e, &operand);
		*value += subtracts ? -operand : operand;
	}
	return err;
}

static int evaluate(struct evaluation *e, const char *text, double *value)
{
	if (scanner__init(&e->scanner, text, METRIC_TEXT_MAX, "a metric",
			  e->scanner.error) ||
	    scan_sum(e, value))
		return -EINVAL;
	if (*e->scanner.at)
		return scanner__expected(&e->scanner, "an operator: + - * /");
	return 0;
}

double metric__value(const struct metric *metric, metric_count_fn count,
		     void *context)
{
	struct error error = {};
	struct evaluation e = { .scanner.error = &error,
				.count = count,
				.context = context };
	double value = 0;
	int err = evaluate(&e, metric->expression, &value);

	error__exit(&error);
	return err || !isfinite(value) ? NAN : value;
}

/* Counts on past the limit, so that the caller can tell. */
static double collect(const struct ibs_event *event, void *context)
{
	struct metric_events *events = context;

	for (size_t i = 0; i < events->nr && i < METRIC_EVENTS_MAX; i++)
		if (events->at[i] == event)
			return 1;
	if (events->nr < METRIC_EVENTS_MAX)
		events->at[events->nr] = event;
	events->nr++;
	return 1;
}

int metric__events(const struct metric *metric, struct metric_events *events,
		   struct error *error)
{
	struct evaluation e = { .scanner.error = error,
				.count = collect,
				.context = events };
	double value = 0;
	int err;

	events->nr = 0;
	err = evaluate(&e, metric->expression, &value);
	if (!err && (!events->nr || events->nr > METRIC_EVENTS_MAX))
		err = error__set(error, -EINVAL,
				 "a metric takes 1 to %d events",
				 METRIC_EVENTS_MAX);
	if (err)
		events->nr = 0;
	return err;
}

const struct ibs_event *metric__missing(const struct metric *metric,
					const struct ibs_cpu *cpu)
{
	struct metric_events events;
	struct error error = {};

	metric__events(metric, &events, &error);
	error__exit(&error);
	for (size_t i = 0; i < events.nr; i++)
		if (ibs_event_lacks(events.at[i], cpu))
			return events.at[i];
	return NULL;
}

char *metric__why_unsupported(const struct metric *metric,
			      const struct ibs_cpu *cpu)
{
	const struct ibs_event *event = metric__missing(metric, cpu);

	if (!event)
		return NULL;
	return strfmt("%s:%s is missing: %s", ibs_unit_name(event->unit),
		      event->name,
		      ibs_feature_reason(ibs_event_lacks(event, cpu)));
}
