// SPDX-License-Identifier: GPL-2.0
/* top -M: rows ranked by a metric. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "events/metrics.h"
#include "util/text.h"
#include "views/columns.h"
#include "views/sort-keys.h"

struct metric_row {
	const struct cost_node *node;
	double value;
	struct interval interval;
	struct accumulator sums[];
};

struct top_metric {
	struct view view;
	struct sort_order order;
	const struct metric *metric;
	struct metric_events events;
	struct query queries[METRIC_EVENTS_MAX];
	struct accumulator totals[METRIC_EVENTS_MAX];
	bool is_known, has_same_samples;

	struct cost_node *root;
	struct pairmap by_node;

	ARRAY_OF(struct metric_row *) rows;
	const struct metric_row *row; /* in hand */
};

static int find_metric(struct top_metric *top, const char *name,
		       struct error *error)
{
	struct suggester suggester = { .word = name, .len = strlen(name) };
	char *text;

	for_each_metric(metric) {
		suggester__offer(&suggester, metric->name);
		if (!strcasecmp(metric->name, name))
			top->metric = metric;
	}
	text = top->metric ?
		       metric__why_unsupported(
			       top->metric, &top->view.engine->recording.cpu) :
		       suggester__text(&suggester, "ibslist lists them");
	if (text && top->metric)
		error__set(error, -EOPNOTSUPP, "-M %s: %s", name, text);
	else if (text)
		error__set(error, -EINVAL, "-M: no metric is called %s; %s",
			   name, text);
	free(text);
	return error->code ?: metric__events(top->metric, &top->events, error);
}

static int top_metric__open(struct view *view, struct error *error)
{
	struct top_metric *top = (struct top_metric *)view;

	if (sort_order__parse(&top->order, view->options->sort, error) ||
	    find_metric(top, view->options->metric, error))
		return error->code;
	top->root = cost_tree__new_root(&view->tree, 0);
	top->is_known = true;
	top->has_same_samples = true;
	for (size_t i = 0; i < top->events.nr; i++) {
		char *name = event__name(top->events.at[i]);
		struct query *query = &top->queries[i];

		*query = *query_set__get_event(view->queries, name);
		free(name);
		top->is_known &= query->has_denominator &&
				 query->recorded_event->bias ==
					 top->queries->recorded_event->bias;
		top->has_same_samples &=
			top->is_known &&
			query->recorded_event->density ==
				top->queries->recorded_event->density;
		if (!top->is_known)
			break;
	}
	return 0;
}

static struct metric_row *find_row(struct top_metric *top,
				   struct sample_ctx *ctx)
{
	const struct cost_node *node =
		sort_order__row(&top->order, &top->view.tree, top->root, ctx);
	struct metric_row *row =
		pairmap__get(&top->by_node, (uintptr_t)node, 0);

	if (row)
		return row;
	row = pool__alloc(&top->view.pool,
			  sizeof(*row) + top->events.nr * sizeof(*row->sums));
	row->node = node;
	*array__push(&top->rows) = row;
	return pairmap__set(&top->by_node, (uintptr_t)node, 0, row);
}

static void top_metric__add(struct sample_consumer *consumer,
			    struct sample_ctx *ctx)
{
	struct top_metric *top = (struct top_metric *)consumer;
	struct metric_row *row = NULL;

	for (size_t i = 0; top->is_known && i < top->events.nr; i++) {
		uint64_t count = query__count(&top->queries[i], ctx);

		if (!count)
			continue;
		row = row ?: find_row(top, ctx);
		sample_ctx__accumulate(ctx, count, &row->sums[i]);
		sample_ctx__accumulate(ctx, count, &top->totals[i]);
	}
}

static struct estimate estimate_of(const struct ibs_event *event, void *context)
{
	const struct top_metric *top = context;
	size_t i = 0;

	while (top->events.at[i] != event)
		i++;
	return accumulator__estimate(&top->row->sums[i],
				     accumulator__period(&top->totals[i]));
}

static double count_of(const struct ibs_event *event, void *context)
{
	return estimate_of(event, context).count;
}

/* By the low end of the interval, so that 1 sample of 1 does not lead. */
static int compare_rows(const void *left, const void *right)
{
	const struct metric_row *a = *(struct metric_row *const *)left,
				*b = *(struct metric_row *const *)right;
	double x = fmax(a->interval.low, -1), y = fmax(b->interval.low, -1);

	return x != y ? (x < y) - (x > y) :
			(a->node->serial > b->node->serial) -
				(a->node->serial < b->node->serial);
}

static void top_metric__render(struct view *view, struct document *doc)
{
	struct table *table = document__add_table(doc, "rows", NULL, 0);
	struct top_metric *top = (struct top_metric *)view;
	const char *wanted = NULL;

	table__column(table, "value",
		      pool__format(&view->scratch, "%s, %s", top->metric->name,
				   top->metric->unit),
		      0);
	table__column(table, "low", "95% from", 0);
	table__column(table, "high", "to", 0);
	table__column(table, "samples", "Samples", 0);
	sort_order__add_columns(&top->order, table);
	array__for_each(row, &top->rows) {
		top->row = *row;
		(*row)->value = metric__value(top->metric, count_of, top);
		(*row)->interval = metric__interval(top->metric, estimate_of,
						    top, top->has_same_samples);
	}
	array__sort(&top->rows, compare_rows);
	array__for_each(row, &top->rows) {
		uint64_t samples = 0;

		if (isnan((*row)->value) ||
		    table__rows(table) == view->options->limit) {
			table->rows_left_out += !isnan((*row)->value);
			continue;
		}
		for (size_t i = 0; i < top->events.nr; i++)
			samples = MAX(samples, (*row)->sums[i].samples);
		table__number(table, *top->metric->unit == '%' ?
					     fmin((*row)->value, 100) :
					     (*row)->value);
		table__number(table, (*row)->interval.low);
		table__number(table, (*row)->interval.high);
		table__count(table, samples);
		sort_order__add_cells(&top->order, table, (*row)->node);
	}
	for (size_t i = 0; i < top->events.nr; i++)
		wanted = pool__format(&view->scratch, "%s%s%s:%s", wanted ?: "",
				      wanted ? "," : "",
				      ibs_unit_name(top->events.at[i]->unit),
				      top->events.at[i]->name);
	if (top->is_known)
		document__note(
			doc,
			"Rows are ranked by the low end of their interval.");
	else
		document__note(
			doc,
			"The recording, or -e or --filter, leaves out samples that %s needs. Record with `ibsrec -e %s`.",
			top->metric->name, wanted);
}

static void top_metric__exit(struct view *view)
{
	struct top_metric *top = (struct top_metric *)view;

	pairmap__exit(&top->by_node);
	free(top->rows.at);
}

const struct view_type top_metric_view = {
	.name = "top",
	.title = "Top",
	.size = sizeof(struct top_metric),
	.open = top_metric__open,
	.add = top_metric__add,
	.render = top_metric__render,
	.exit = top_metric__exit,
};
