// SPDX-License-Identifier: GPL-2.0
/* Samples added up by any keys, with a pair of columns for each event. */
#include "analysis/sort-keys.h"
#include "views/columns.h"
#include "views/views.h"

struct top {
	struct report *report;
	const struct sort_key *keys[SORT_KEYS_MAX];
	size_t nr_keys;
	bool by_location; /* all keys are, so a location can remember its row */
	struct node *root; /* a level for each key, a cost for each event */
};

static void *top__start(struct report *report)
{
	struct top *top = pool__new(&report->pool, struct top);

	top->report = report;
	top->nr_keys = sort_keys__parse(report->options->sort ?: "symbol,dso",
					top->keys);
	top->by_location = true;
	for (size_t i = 0; i < top->nr_keys; i++)
		top->by_location &= top->keys[i]->by_location;
	top->root = forest__plant(&report->forest, report->selection.events.nr);
	return top;
}

static struct node *find_row(struct top *top, struct hit *hit)
{
	struct node *node = top->root;

	if (top->by_location && hit__location(hit)->memo)
		return hit->location->memo;
	for (size_t i = 0; i < top->nr_keys; i++)
		node = forest__child(&top->report->forest, node,
				     top->keys[i]->of(hit));
	if (top->by_location)
		hit->location->memo = node;
	return node;
}

static void top__add(void *state, struct hit *hit)
{
	struct top *top = state;
	const struct selection *selection = &top->report->selection;
	struct node *row = NULL;

	for (size_t i = 0; i < selection->events.nr; i++) {
		uint64_t count = question__count(selection->events.at[i], hit);

		if (!count)
			continue;
		row = row ?: find_row(top, hit);
		cost__add(&row->costs[i], count, 0);
		cost__add(&top->root->costs[i], count, 0);
	}
}

static void add_key_cells(const struct top *top, struct table *table,
			  const struct node *node, size_t depth)
{
	if (!depth)
		return;
	add_key_cells(top, table, node->parent, depth - 1);
	top->keys[depth - 1]->add_cells(table, node);
}

static void add_columns(const struct top *top, struct table *table)
{
	const struct selection *selection = &top->report->selection;
	struct pool *pool = &top->report->pool;

	for (size_t i = 0; i < selection->events.nr; i++) {
		const char *name = selection->events.at[i]->name;

		table__column(table, event_column_key(pool, "share", i),
			      short_event_name(name),
			      COLUMN_PERCENT | COLUMN_BAR);
		table__column(table, event_column_key(pool, "samples", i),
			      "Samples", 0);
		table__column(table, event_column_key(pool, "count", i),
			      "Count",
			      selection->events.nr > 1 ? COLUMN_DATA_ONLY :
							 COLUMN_LARGE);
	}
	for (size_t i = 0; i < top->nr_keys; i++) {
		const struct sort_key *key = top->keys[i];

		if (key->add_columns)
			key->add_columns(table);
		else
			table__column(table, key->name, key->heading,
				      COLUMN_TRUNCATE);
	}
}

static void add_rows(const struct top *top, struct document *doc)
{
	struct table *table = document__add_table(doc, "rows", NULL, 0);
	struct report *report = top->report;
	struct ranking rows = forest__rank(&report->forest, top->root,
					   top->nr_keys, 0,
					   report->options->limit);

	add_columns(top, table);
	array__for_each(row, &rows) {
		for (size_t i = 0; i < report->selection.events.nr; i++) {
			const struct question *event =
				report->selection.events.at[i];
			const struct cost *cost = &(*row)->costs[i];

			add_share_cell(table, cost->count,
				       top->root->costs[i].count,
				       event->covered);
			add_count_cell(table, cost->samples, event->source);
			add_count_cell(table, cost->count, event->source);
		}
		add_key_cells(top, table, *row, top->nr_keys);
	}
}

static void note_missing_fields(const struct top *top, struct document *doc)
{
	array__for_each(event, &top->report->selection.events) {
		const struct source *source = (*event)->source;

		for (size_t i = 0; source && i < top->nr_keys; i++)
			if (top->keys[i]->field &
			    ~source->stream->attr.sample_type)
				document__note(
					doc,
					"The samples do not tell their %s. Record with `%s`.",
					top->keys[i]->name,
					top->keys[i]->option);
	}
}

static void top__finish(void *state, struct document *doc)
{
	struct top *top = state;

	add_rows(top, doc);
	add_events_table(top->report, doc, top->root->costs, TABLE_DATA_ONLY);
	note_missing_fields(top, doc);
	if (!top->root->child)
		document__note(doc, "No sample matches.");
}

const struct view top_view = {
	.name = "top",
	.title = "Top",
	.help = "where the samples fell, by the keys of --sort",
	.start = top__start,
	.add = top__add,
	.finish = top__finish,
};
