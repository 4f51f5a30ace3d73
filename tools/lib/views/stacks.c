// SPDX-License-Identifier: GPL-2.0
/* Each event's call stacks as a tree from the outermost frame: on a page, a flame graph. */
#include <sys/param.h>

#include "views/columns.h"
#include "views/events-shown.h"
#include "views/stack-tree.h"

/* A frame is shown if it has 1 part in so many, for each row that a ranking may have. */
#define PARTS_PER_ROW 10
#define PARTS_MAX 5000

struct stacks {
	struct view view;
	struct events_shown events;
	struct cost_node *root; /* as for stack_tree__descend() */
	bool has_chains;
};

static void add_to_path(struct cost_node *node, size_t event,
			const struct cost *cost)
{
	for (; node; node = node->parent)
		cost__merge(&node->costs[event], cost);
}

static void add_without_stack(struct sample_consumer *consumer, size_t event,
			      const struct insn_samples *samples)
{
	struct stacks *stacks = (struct stacks *)consumer;
	struct view *view = &stacks->view;
	struct cost_node *node;

	if (samples->has_stack)
		return;
	node = cost_tree__child(&view->tree, stacks->root,
				(uintptr_t)samples->comm);
	add_to_path(stack_tree__add_frame(view, node, samples->insn), event,
		    &samples->cost);
}

static void stacks__init(struct view *view)
{
	struct stacks *stacks = (struct stacks *)view;

	events_shown__init(&stacks->events, view->queries);
	stacks->root = cost_tree__new_root(&view->tree, stacks->events.nr);
	view__sum_each_by_insn(view, stacks->events.at, stacks->events.nr,
			       (struct insn_sum){ .add = add_without_stack,
						  .by_comm = true });
}

static bool stacks__wants(struct sample_consumer *consumer
			  __attribute__((unused)),
			  struct sample_ctx *ctx)
{
	return ctx->recorded_event->desc->attr.sample_type &
	       (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

static void stacks__add(struct sample_consumer *consumer,
			struct sample_ctx *ctx)
{
	struct stacks *stacks = (struct stacks *)consumer;
	struct cost_node *leaf = NULL;

	if (!sample__has_stack(ctx->sample))
		return;
	for (size_t i = 0; i < stacks->events.nr; i++) {
		uint64_t count = query__count(stacks->events.at[i], ctx);

		if (!count)
			continue;
		stacks->has_chains = true;
		leaf = leaf  ?:
			       stack_tree__descend(&stacks->view, stacks->root,
						   ctx);
		add_to_path(leaf, i, &(struct cost){ 1, count, 0 });
	}
}

static void add_frames(struct stacks *stacks, struct table *table,
		       struct cost_node *parent, size_t event, int depth)
{
	size_t limit = stacks->view.options->limit;
	uint64_t total = stacks->root->costs[event].count;
	uint64_t least = limit == SIZE_MAX ?
				 0 :
				 total / MIN(limit * PARTS_PER_ROW, PARTS_MAX);
	struct ranking frames =
		cost_tree__rank(&stacks->view.tree, parent, 1, event, SIZE_MAX);

	array__for_each(frame, &frames) {
		const struct cost *cost = &(*frame)->costs[event];

		table->rows_left_out += cost->count && cost->count <= least;
		if (cost->count <= least)
			continue;
		table__text(table, stacks->events.at[event]->name);
		add_share_cell(table, cost->count, total, true);
		table__count(table, cost->samples);
		table__count(table, cost->count);
		table__count(table, depth);
		table__text(table, (*frame)->key.pointer);
		table__textf(table, "%*s%s", depth, "",
			     (char *)(*frame)->key.pointer);
		add_frames(stacks, table, *frame, event, depth + 1);
	}
}

static void stacks__render(struct view *view, struct document *doc)
{
	struct table *table =
		document__add_table(doc, "frames", NULL, TABLE_FLAME_GRAPH);
	struct stacks *stacks = (struct stacks *)view;

	table__column(table, "event", "Event", COLUMN_TITLE);
	table__column(table, "share", "Share", COLUMN_PERCENT);
	table__column(table, "samples", "Samples", 0);
	table__column(table, "count", "Count", COLUMN_LARGE);
	table__column(table, "depth", "", COLUMN_DATA_ONLY);
	table__column(table, "name", "", COLUMN_DATA_ONLY);
	table__column(table, "tree", "Command, and what it called",
		      COLUMN_CODE | COLUMN_TRUNCATE);
	for (size_t i = 0; i < stacks->events.nr; i++)
		add_frames(stacks, table, stacks->root, i, 0);
	events_shown__add_notes(&stacks->events, view, doc);
	if (!stacks->has_chains && stacks->root->child)
		note_missing_callers(doc);
}

const struct view_type stacks_view = {
	.name = "stacks",
	.title = "Flame graph",
	.help = "call stacks as a tree; on a page, a flame graph",
	.size = sizeof(struct stacks),
	.init = stacks__init,
	.wants = stacks__wants,
	.add = stacks__add,
	.render = stacks__render,
};
