// SPDX-License-Identifier: GPL-2.0
/* Which processes, cgroups, functions and data wait, and for what. */
#include "views/columns.h"
#include "views/contention.h"
#include "views/sort-keys.h"

enum { MEMORY, REMOTE, WALKS, MISPREDICTS, CONTENDED, NR_WAITS };

static const struct {
	const char *key, *heading, *event;
} kinds[NR_WAITS] = {
	[MEMORY] = { "memory", "Memory", "ibs_op:DC_LOAD_LAT" },
	[REMOTE] = { "remote", "Remote", "ibs_op:NB_REMOTE_ONLY" },
	[WALKS] = { "page_walks", "Walks", "ibs_op:L1_L2_DTLB_MISS" },
	[MISPREDICTS] = { "mispredicts", "Branch",
			  "ibs_op:MISPREDICTED_BRANCH" },
	[CONTENDED] = { "contended", "Shared", "ibs_op:ALL_LOAD_STORE" },
};

static const struct {
	const char *key, *title, *sort;
} subjects[] = {
	{ "processes", "Processes", "pid,comm" },
	{ "cgroups", "Cgroups", "cgroup" },
	{ "functions", "Functions", "symbol,dso" },
	{ "data", "Data", "data" },
};

struct waits {
	struct view view;
	const struct query *events[NR_WAITS];
	struct contention contention;
	struct sort_order orders[ARRAY_SIZE(subjects)];
	struct cost_node *roots[ARRAY_SIZE(subjects)];
	struct cost totals[NR_WAITS];
};

static void waits__init(struct view *view)
{
	struct waits *waits = (struct waits *)view;
	struct error error = {};

	contention__init(&waits->contention, view, NULL);
	for (size_t i = 0; i < NR_WAITS; i++)
		waits->events[i] =
			query_set__get_event(view->queries, kinds[i].event);
	for (size_t i = 0; i < ARRAY_SIZE(subjects); i++) {
		sort_order__parse(&waits->orders[i], subjects[i].sort, &error);
		waits->roots[i] = cost_tree__new_root(&view->tree, NR_WAITS);
	}
}

static void waits__add(struct sample_consumer *consumer, struct sample_ctx *ctx)
{
	struct waits *waits = (struct waits *)consumer;

	for (size_t kind = 0; kind < NR_WAITS; kind++) {
		uint64_t count = query__count(waits->events[kind], ctx);

		if (!count || (kind == CONTENDED &&
			       !contention__add(&waits->contention, ctx)))
			continue;
		cost__add(&waits->totals[kind], count, 0);
		for (size_t i = 0; i < ARRAY_SIZE(subjects); i++)
			cost__add(&sort_order__row(&waits->orders[i],
						   &waits->view.tree,
						   waits->roots[i], ctx)
					   ->costs[kind],
				  count, 0);
	}
}

/* Each kind of wait weighs the same, so that no kind's leader is left out. */
static int compare_rows(const void *left, const void *right, void *context)
{
	const struct cost_node *a = *(struct cost_node *const *)left,
			       *b = *(struct cost_node *const *)right;
	const struct waits *waits = context;
	double difference = 0;

	for (size_t i = 0; i < NR_WAITS; i++)
		if (waits->totals[i].count)
			difference += ((double)b->costs[i].count -
				       (double)a->costs[i].count) /
				      (double)waits->totals[i].count;
	return difference ? (difference > 0) - (difference < 0) :
			    (a->serial > b->serial) - (a->serial < b->serial);
}

static void add_table(struct waits *waits, size_t subject, struct document *doc)
{
	struct table *table = document__add_table(doc, subjects[subject].key,
						  subjects[subject].title, 0);
	const struct sort_order *order = &waits->orders[subject];
	struct ranking rows = cost_tree__rank(
		&waits->view.tree, waits->roots[subject], order->nr, 0, 0);

	for (size_t i = 0; i < NR_WAITS; i++)
		table__column(table, kinds[i].key, kinds[i].heading,
			      COLUMN_PERCENT | COLUMN_BAR);
	table__column(table, "samples", "Samples", 0);
	sort_order__add_columns(order, table);
	rows.nr = rows.left_out;
	qsort_r(rows.at, rows.nr, sizeof(void *), compare_rows, waits);
	array__for_each(row, &rows) {
		uint64_t samples = 0;

		/* A branch touches no data, and a recording of one task tells no cgroup. */
		if (order->nr == 1 && !(*row)->key.number)
			continue;
		if (table__rows(table) == waits->view.options->limit) {
			table->rows_left_out++;
			continue;
		}
		for (size_t i = 0; i < NR_WAITS; i++) {
			samples += (*row)->costs[i].samples;
			if ((*row)->costs[i].samples ||
			    !waits->events[i]->is_complete)
				add_share_cell(table, (*row)->costs[i].count,
					       waits->totals[i].count,
					       waits->events[i]->is_complete);
			else
				table__blank(table);
		}
		table__count(table, samples);
		sort_order__add_cells(order, table, *row);
	}
}

static void waits__render(struct view *view, struct document *doc)
{
	for (size_t i = 0; i < ARRAY_SIZE(subjects); i++)
		add_table((struct waits *)view, i, doc);
	document__note(
		doc,
		"Each column is a share of one cost: miss latency, remote loads, page walks, mispredicted branches, and accesses to contended lines.");
}

static void waits__exit(struct view *view)
{
	contention__exit(&((struct waits *)view)->contention);
}

const struct view_type waits_view = {
	.name = "waits",
	.title = "Waits",
	.help = "which processes, cgroups, functions and data wait, and for what",
	.size = sizeof(struct waits),
	.only_on_request = true,
	.init = waits__init,
	.add = waits__add,
	.render = waits__render,
	.exit = waits__exit,
};
