// SPDX-License-Identifier: GPL-2.0
/* Samples added up by any keys, with a pair of columns for each event. */
#include "views/sort-keys.h"
#include "views/columns.h"
#include "views/view.h"

struct top {
	struct view view;
	const struct sort_key *keys[SORT_KEYS_MAX];
	size_t nr_keys;
	bool depends_on_insn_only; /* as all keys do */

	struct cost_node *root; /* a level for each key, a cost for each event */
};

static void top__init(struct view *view)
{
	((struct top *)view)->root =
		cost_tree__new_root(&view->tree, view->queries->events.nr);
}

static int top__open(struct view *view, struct error *error)
{
	struct top *top = (struct top *)view;

	top->nr_keys = sort_keys__parse(view->options->sort ?: "symbol,dso",
					top->keys, error);
	top->depends_on_insn_only = true;
	for (size_t i = 0; i < top->nr_keys; i++)
		top->depends_on_insn_only &= top->keys[i]->depends_on_insn_only;
	return top->nr_keys ? 0 : error->code;
}

static struct cost_node *find_row(struct top *top, struct sample_ctx *ctx)
{
	struct cost_node *node = top->root;

	for (size_t i = 0; i < top->nr_keys; i++)
		node = cost_tree__child(&top->view.tree, node,
					top->keys[i]->of(ctx));
	return node;
}

static void top__add(struct sample_consumer *consumer, struct sample_ctx *ctx)
{
	struct top *top = (struct top *)consumer;
	const struct query_set *queries = top->view.queries;

	for (size_t i = 0; i < queries->events.nr; i++) {
		uint64_t count = query__count(queries->events.at[i], ctx);

		if (!count)
			continue;
		cost__add(&top->root->costs[i], count, 0);
		if (top->depends_on_insn_only)
			cost_buffer__add(
				&top->view.buffer,
				(struct cost_key){
					.words = { (uintptr_t)sample_ctx__insn(
							   ctx),
						   i } },
				count, 0);
		else
			cost__add(&find_row(top, ctx)->costs[i], count, 0);
	}
}

static void top__apply(void *view, const struct cost_key *key,
		       const struct cost *cost)
{
	struct sample_ctx ctx = { .insn = key->pointers[0] };

	cost__merge(&find_row(view, &ctx)->costs[key->words[1]], cost);
}

static void add_key_cells(struct top *top, struct table *table,
			  const struct cost_node *node, size_t depth)
{
	if (!depth)
		return;
	add_key_cells(top, table, node->parent, depth - 1);
	top->keys[depth - 1]->add_cells(table, node);
}

static void add_columns(struct top *top, struct table *table)
{
	const struct query_set *queries = top->view.queries;
	struct pool *pool = &top->view.scratch;

	for (size_t i = 0; i < queries->events.nr; i++) {
		const char *name = queries->events.at[i]->name;

		table__column(table, event_column_key(pool, "share", i),
			      short_event_name(name),
			      COLUMN_PERCENT | COLUMN_BAR);
		table__column(table, event_column_key(pool, "samples", i),
			      "Samples", 0);
		table__column(table, event_column_key(pool, "count", i),
			      "Count",
			      queries->events.nr > 1 ? COLUMN_DATA_ONLY :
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

static void add_rows(struct top *top, struct document *doc)
{
	struct table *table = document__add_table(doc, "rows", NULL, 0);
	struct view *view = &top->view;
	struct ranking rows = cost_tree__rank(
		&view->tree, top->root, top->nr_keys, 0, view->options->limit);

	table->rows_left_out = rows.left_out;
	add_columns(top, table);
	array__for_each(row, &rows) {
		for (size_t i = 0; i < view->queries->events.nr; i++) {
			const struct query *event = view->queries->events.at[i];
			const struct cost *cost = &(*row)->costs[i];

			add_share_cell(table, cost->count,
				       top->root->costs[i].count,
				       event->is_complete);
			add_count_cell(table, cost->samples,
				       event->recorded_event);
			add_count_cell(table, cost->count,
				       event->recorded_event);
		}
		add_key_cells(top, table, *row, top->nr_keys);
	}
}

static void note_missing_fields(struct top *top, struct document *doc)
{
	array__for_each(event, &top->view.queries->events) {
		const struct recorded_event *recorded_event =
			(*event)->recorded_event;

		for (size_t i = 0; recorded_event && i < top->nr_keys; i++)
			if (top->keys[i]->field &
			    ~recorded_event->desc->attr.sample_type)
				document__note(
					doc,
					"The samples do not tell their %s. Record with `%s`.",
					top->keys[i]->name,
					top->keys[i]->option);
	}
}

static void top__render(struct view *view, struct document *doc)
{
	struct top *top = (struct top *)view;

	add_rows(top, doc);
	add_events_table(&top->view, doc, top->root->costs, TABLE_DATA_ONLY);
	note_missing_fields(top, doc);
	if (!top->root->child)
		document__note(doc, "No sample matches.");
}

const struct view_type top_view = {
	.name = "top",
	.title = "Top",
	.help = "where the samples fell, by the keys of --sort",
	.size = sizeof(struct top),
	.init = top__init,
	.open = top__open,

	.add = top__add,
	.apply = top__apply,
	.render = top__render,
};
