// SPDX-License-Identifier: GPL-2.0
/* Samples added up by any keys, with a pair of columns for each event. */
#include "views/columns.h"
#include "views/sort-keys.h"
#include "views/stack-tree.h"

/* Of a row's samples, for a caller to be in its tree unless all rows are asked for. */
#define CALLER_PART_MIN 20

struct top {
	struct view view;
	struct sort_order order;
	size_t nr_events;

	/*
	 * A level for each key. A cost for each event; with --children, first
	 * that with its callees.
	 */
	struct cost_node *root;
	size_t own; /* the index of the first event's own cost */
	/* a row, then the symbols of its callers, outwards */
	struct cost_node *callers;
	bool has_chains;
};

static struct cost_node *find_row(struct top *top, struct sample_ctx *ctx)
{
	return sort_order__row(&top->order, &top->view.tree, top->root, ctx);
}

/* A function that is on the stack twice counts once. */
static void add_to_children(struct top *top, struct sample_ctx *ctx,
			    size_t event, uint64_t count)
{
	const struct call_stack *callers = sample_ctx__callers(ctx);
	struct cost_node *rows[STACK_DEPTH_MAX + 1];
	struct sample_ctx frame = *ctx;

	for (size_t i = 0; i <= callers->nr; i++) {
		size_t first = 0;

		frame.insn = i ? callers->frames[i - 1] : sample_ctx__insn(ctx);
		rows[i] = find_row(top, &frame);
		while (rows[first] != rows[i])
			first++;
		if (first == i)
			cost__add(&rows[i]->costs[event], count, 0);
	}
}

static void add_to_callers(struct top *top, struct sample_ctx *ctx,
			   struct cost_node *row, uint64_t count)
{
	const struct call_stack *callers = sample_ctx__callers(ctx);
	struct cost_node *node = cost_tree__add(&top->view.tree, top->callers,
						(uintptr_t)row, 0, count, 0);

	for (size_t i = 0; i < callers->nr; i++)
		node = cost_tree__add(&top->view.tree, node,
				      (uintptr_t)callers->frames[i]->symbol, 0,
				      count, 0);
}

static void top__add(struct sample_consumer *consumer, struct sample_ctx *ctx)
{
	struct top *top = (struct top *)consumer;
	const struct view_options *options = top->view.options;

	for (size_t i = 0; i < top->nr_events; i++) {
		uint64_t count =
			query__count(top->view.queries->events.at[i], ctx);
		struct cost_node *row;

		if (!count)
			continue;
		cost__add(&top->root->costs[top->own + i], count, 0);
		row = find_row(top, ctx);
		cost__add(&row->costs[top->own + i], count, 0);
		top->has_chains |= sample__has_stack(ctx->sample);
		if (options->children)
			add_to_children(top, ctx, i, count);
		if (options->callers && !i)
			add_to_callers(top, ctx, row, count);
	}
}

static void add_by_insn(struct sample_consumer *consumer, size_t event,
			const struct insn_samples *samples)
{
	struct sample_ctx ctx = { .insn = samples->insn };
	struct top *top = (struct top *)consumer;

	cost__merge(&top->root->costs[event], &samples->cost);
	cost__merge(&find_row(top, &ctx)->costs[event], &samples->cost);
}

static int top__open(struct view *view, struct error *error)
{
	struct top *top = (struct top *)view;

	top->nr_events = view->queries->events.nr;
	top->own = view->options->children ? top->nr_events : 0;
	top->root = cost_tree__new_root(&view->tree, top->own + top->nr_events);
	top->callers = cost_tree__new_root(&view->tree, 1);
	if (sort_order__parse(&top->order, view->options->sort, error))
		return error->code;
	if (!top->order.depends_on_insn_only || view->options->children ||
	    view->options->callers)
		return 0;

	view->consumer.add = NULL;
	view__sum_each_by_insn(view, view->queries->events.at, top->nr_events,
			       (struct insn_sum){ .add = add_by_insn });
	return 0;
}

static void add_columns(struct top *top, struct table *table)
{
	struct pool *pool = &top->view.scratch;

	for (size_t i = 0; i < top->nr_events; i++) {
		const char *name =
			short_event_name(top->view.queries->events.at[i]->name);

		if (top->own)
			table__column(table,
				      event_column_key(pool, "children", i),
				      "Children", COLUMN_PERCENT | COLUMN_BAR);
		table__column(table, event_column_key(pool, "share", i), name,
			      COLUMN_PERCENT | COLUMN_BAR);
		table__column(table, event_column_key(pool, "samples", i),
			      "Samples", 0);
		table__column(
			table, event_column_key(pool, "count", i), "Count",
			top->nr_events > 1 ? COLUMN_DATA_ONLY : COLUMN_LARGE);
	}
	sort_order__add_columns(&top->order, table);
}

static void add_row(struct top *top, struct table *table,
		    const struct cost_node *row)
{
	for (size_t i = 0; i < top->nr_events; i++) {
		const struct query *event = top->view.queries->events.at[i];
		const struct cost *cost = &row->costs[top->own + i];
		uint64_t total = top->root->costs[top->own + i].count;

		if (top->own)
			add_share_cell(table, row->costs[i].count, total,
				       event->is_complete);
		add_share_cell(table, cost->count, total, event->is_complete);
		add_count_cell(table, cost->samples, event->recorded_event);
		add_count_cell(table, cost->count, event->recorded_event);
	}
	sort_order__add_cells(&top->order, table, row);
}

static void add_caller_tree(struct top *top, struct table *table,
			    struct cost_node *node, const char *name,
			    size_t rank, int depth, uint64_t least)
{
	struct ranking callers =
		cost_tree__rank(&top->view.tree, node, 1, 0, SIZE_MAX);

	table__count(table, rank);
	add_share_cell(table, node->costs->count,
		       top->root->costs[top->own].count,
		       top->view.queries->events.at[0]->is_complete);
	table__count(table, node->costs->samples);
	table__count(table, depth);
	table__text(table, name);
	table__textf(table, "%*s%s%s", depth, "", depth ? "<- " : "", name);
	array__for_each(caller, &callers) {
		if ((*caller)->costs->count >= least)
			add_caller_tree(top, table, *caller,
					function_text((*caller)->key.pointer),
					rank, depth + 1, least);
		else
			table->rows_left_out++;
	}
}

static void add_callers(struct top *top, const struct ranking *rows,
			struct document *doc)
{
	struct table *table = document__add_table(doc, "callers", "Callers", 0);

	table__column(table, "rank", "Row", COLUMN_GROUP);
	table__column(table, "share",
		      short_event_name(top->view.queries->events.at[0]->name),
		      COLUMN_PERCENT | COLUMN_BAR);
	table__column(table, "samples", "Samples", 0);
	table__column(table, "depth", "", COLUMN_DATA_ONLY);
	table__column(table, "symbol", "", COLUMN_DATA_ONLY);
	table__column(table, "tree", "Function", COLUMN_CODE | COLUMN_TRUNCATE);
	for (size_t i = 0; i < rows->nr; i++) {
		struct cost_node *node = cost_tree__find(
			&top->view.tree, top->callers, (uintptr_t)rows->at[i]);
		struct symbol *symbol =
			sort_order__symbol(&top->order, rows->at[i]);

		if (node)
			add_caller_tree(
				top, table, node,
				symbol ? function_text(symbol) : "(this row)",
				i + 1, 0,
				top->view.options->limit == SIZE_MAX ?
					0 :
					node->costs->count / CALLER_PART_MIN);
	}
}

static void note_missing_fields(struct top *top, struct document *doc)
{
	array__for_each(event, &top->view.queries->events) {
		const struct recorded_event *recorded_event =
			(*event)->recorded_event;

		for (size_t i = 0; recorded_event && i < top->order.nr; i++) {
			const struct sort_key *key = top->order.keys[i];

			if (key->field &&
			    !(key->field &
			      recorded_event->desc->attr.sample_type))
				document__note(
					doc,
					"The samples do not tell their %s. Record with `%s`.",
					key->name, key->option);
		}
	}
}

static void top__render(struct view *view, struct document *doc)
{
	struct table *table = document__add_table(doc, "rows", NULL, 0);
	struct top *top = (struct top *)view;
	struct ranking rows = cost_tree__rank(
		&view->tree, top->root, top->order.nr, 0, view->options->limit);

	table->rows_left_out = rows.left_out;
	add_columns(top, table);
	array__for_each(row, &rows)
		add_row(top, table, *row);
	if (view->options->callers)
		add_callers(top, &rows, doc);
	add_events_table(view, doc, top->root->costs + top->own,
			 TABLE_DATA_ONLY);
	note_missing_fields(top, doc);
	if (top->order.shows_fields)
		add_type_notes(&view->engine->resolver.fields, doc);
	if (!top->root->child)
		document__note(doc, "No sample matches.");
	else if ((view->options->children || view->options->callers) &&
		 !top->has_chains)
		note_missing_callers(doc);
}

const struct view_type top_view = {
	.name = "top",
	.title = "Top",
	.help = "where the samples fell, by the keys of --sort",
	.size = sizeof(struct top),
	.open = top__open,
	.add = top__add,
	.render = top__render,
};
