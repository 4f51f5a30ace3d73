// SPDX-License-Identifier: GPL-2.0
/* The list for programs. Its keys are a promise: add, but never rename. */
#include "events/events.h"
#include "ibslist.h"
#include "output/table.h"
#include "util/text.h"

static struct table *add_table(struct document *doc, const char *key,
			       unsigned int flags, const char *const *columns)
{
	struct table *table = document__add_table(doc, key, NULL, flags);

	for (; *columns; columns++)
		table__column(table, *columns, *columns, 0);
	return table;
}

static void take_text(struct table *table, char *text)
{
	table__text(table, text);
	free(text);
}

static void add_support(struct table *table, char *why_not)
{
	table__flag(table, !why_not);
	take_text(table, why_not);
}

static void add_cpu(struct document *doc, const struct listing *listing)
{
	static const char *const columns[] = { "name", "family", "model",
					       "caps", NULL };
	struct table *table = add_table(doc, "cpu", TABLE_RECORD, columns);

	table__text(table, listing->cpu_name);
	table__count(table, listing->cpu->family);
	table__count(table, listing->cpu->model);
	table__address(table, listing->cpu->caps);
}

static void add_events(struct document *doc, const struct listing *listing)
{
	static const char *const columns[] = {
		"id",	      "name",	 "supported", "reason", "config",
		"config1",    "config2", "unit",      "topic",	"description",
		"derivation", "perf",	 NULL
	};
	struct table *table = add_table(doc, "events", 0, columns);

	array__for_each(item, &listing->events) {
		const struct ibs_event *event = *item;
		char alias[IBS_ALIAS_MAX];

		ibs_event_alias(event, alias);
		table__textf(table, "%04X", event->id);
		take_text(table, event__name(event));
		add_support(table, listing__why_no_event(listing, event));
		table__address(table, ibs_event_config(event));
		table__address(table, ibs_event_config1(event));
		table__address(table, 0);
		table__text(table, ibs_unit_name(event->unit));
		table__text(table, event->topic);
		table__text(table, event->description);
		table__text(table, event->derivation);
		table__textf(table, "%s/%s/", ibs_unit_pmu_name(event->unit),
			     alias);
	}
}

static char *event_names(const struct metric *metric)
{
	struct metric_events events;
	struct error error = {};
	char *names = NULL;

	if (metric__events(metric, &events, &error))
		error__die(&error);
	for (size_t i = 0; i < events.nr; i++) {
		char *name = event__name(events.at[i]);

		text__append(&names, ",", "%s", name);
		free(name);
	}
	return names;
}

static void add_metrics(struct document *doc, const struct listing *listing)
{
	static const char *const columns[] = {
		"name",	       "supported",  "reason", "group", "unit",
		"description", "expression", "events", NULL
	};
	struct table *table = add_table(doc, "metrics", 0, columns);

	array__for_each(item, &listing->metrics) {
		const struct metric *metric = *item;

		table__text(table, metric->name);
		add_support(table, listing__why_no_metric(listing, metric));
		table__text(table, metric->group);
		table__text(table, metric->unit);
		table__text(table, metric->description);
		table__text(table, metric->expression);
		take_text(table, event_names(metric));
	}
}

void listing__print_json(const struct listing *listing)
{
	struct document doc = {};

	if (listing->cpu)
		add_cpu(&doc, listing);
	add_events(&doc, listing);
	add_metrics(&doc, listing);
	document__print_json(&doc, stdout);
	document__exit(&doc);
}
