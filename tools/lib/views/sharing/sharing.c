// SPDX-License-Identifier: GPL-2.0
/* Contended cache lines: who touches which bytes, and whether they must. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "views/columns.h"
#include "views/sharing/sharing.h"

#define ACCESSES_SHOWN_MIN 4 /* for each line */

/* In percent of all accesses: the least of a line that a report should not miss. */
#define LINE_SHARE_WANTED 0.1

static const char *offsets_text(struct pool *pool, uint64_t offsets)
{
	const char *text = "";

	for (; offsets; offsets &= offsets - 1)
		text = pool__format(pool, "%s%s%d", text, *text ? " " : "",
				    __builtin_ctzll(offsets));
	return text;
}

static struct table *add_lines_table(struct document *doc)
{
	struct table *table =
		document__add_table(doc, "lines", "Contended cache lines", 0);

	table__column(table, "rank", "#", 0);
	table__column(table, "sharing", "Sharing", 0);
	table__column(table, "evidence", "Evidence", 0);
	table__column(table, "samples", "Samples", COLUMN_BAR);
	table__column(table, "hitm_samples", "HITM", 0);
	table__column(table, "count", "Accesses", COLUMN_DATA_ONLY);
	table__column(table, "cycles", "Cycles", COLUMN_LARGE);
	table__column(table, "threads", "Threads", COLUMN_DATA_ONLY);
	table__column(table, "readers", "Readers", 0);
	table__column(table, "writers", "Writers", 0);
	table__column(table, "address", "Cache line", COLUMN_DATA_ONLY);
	table__column(table, "offsets", "In line", COLUMN_TRUNCATE);
	add_object_columns(table);
	table__column(table, "data_offset", "At", 0);
	add_site_columns(table);
	return table;
}

static void add_place_cells(struct table *table, const struct cost_node *node)
{
	const struct object_place *place = node->key.pointer;

	add_object_cells(table, place->object);
	add_count_cell(table, place->offset + accessor_of(node->parent).offset,
		       place->object->size);
}

static void add_line(struct sharing *sharing, struct table *table,
		     const struct cost_node *line,
		     const struct line_access_kind *kind)
{
	struct view *view = &sharing->view;

	table__count(table, table__rows(table) + 1);
	table__text(table, kind->name);
	table__text(table,
		    line_of(line)->was_transferred ? "confirmed" : "suspected");
	table__count(table, line->costs->samples);
	add_count_cell(table, line_of(line)->found_modified,
		       ibs_cpu_has(&view->engine->recording.cpu,
				   IBS_HAS_HIT_STATE));
	table__count(table, line->costs->count);
	table__count(table, line->costs[WAITING].cycles);
	table__count(table, kind->threads);
	table__count(table, kind->readers);
	table__count(table, kind->writers);
	table__address(table, line_of(line)->position);
	table__text(table, offsets_text(&view->scratch, kind->offsets));
	add_place_cells(table, kind->place);
	add_site_cells(table, kind->srcloc);
}

static struct table *add_accesses_table(struct document *doc)
{
	struct table *table =
		document__add_table(doc, "accesses", "Who touches them", 0);

	table__column(table, "rank", "#", COLUMN_GROUP);
	table__column(table, "offset", "In line", 0);
	table__column(table, "width", "Width", 0);
	table__column(table, "tid", "Tid", 0);
	table__column(table, "op", "Op", 0);
	table__column(table, "samples", "Samples", COLUMN_BAR);
	table__column(table, "cycles", "Cycles", COLUMN_LARGE);
	add_object_columns(table);
	table__column(table, "data_offset", "At", 0);
	add_site_columns(table);
	return table;
}

static const struct cost_node *place_of(const struct cost_node *site)
{
	return site->parent->key.pointer;
}

/* Many readers must not hide the one thread that writes. */
static void show_a_writer(struct ranking *srclocs)
{
	for (size_t i = 0; i < srclocs->nr + srclocs->left_out; i++) {
		if (!accessor_of(place_of(srclocs->at[i])->parent).stores)
			continue;
		if (i >= srclocs->nr)
			srclocs->at[srclocs->nr - 1] = srclocs->at[i];
		return;
	}
}

static void add_accesses(struct sharing *sharing, struct table *table,
			 struct shown_sites *sites, struct cost_node *line,
			 struct cost_node *root, size_t rank)
{
	size_t limit =
		MAX(sharing->view.options->limit / 3, ACCESSES_SHOWN_MIN);
	struct ranking places =
		cost_tree__rank(&sites->tree, line, 2, CONFLICTING, SIZE_MAX);
	struct ranking srclocs;

	array__for_each(place, &places)
		shown_sites__add(sites, root, *place);
	srclocs = cost_tree__rank(&sites->tree, root, 2, CONFLICTING, limit);
	show_a_writer(&srclocs);
	table->rows_left_out += srclocs.left_out;
	array__for_each(srcloc, &srclocs) {
		const struct cost_node *object = place_of(*srcloc);
		union accessor accessor = accessor_of(object->parent);

		table__count(table, rank);
		table__count(table, accessor.offset);
		add_count_cell(table, accessor.width, accessor.width);
		table__count(table, accessor.tid);
		table__text(
			table,
			op_type_name((accessor.loads ? IBS_TYPE_LOAD : 0) |
				     (accessor.stores ? IBS_TYPE_STORE : 0)));
		table__count(table, (*srcloc)->costs->samples);
		table__count(table, (*srcloc)->costs[WAITING].cycles);
		add_place_cells(table, object);
		add_site_cells(table, (*srcloc)->key.pointer);
	}
}

static const char *advice_for(struct view *view, const struct cost_node *line,
			      const struct line_access_kind *kind)
{
	const struct cost_node *ccxs = line_of(line)->ccxs;
	int ccx = (int)cost_node__costliest_child(ccxs)->key.number;
	const struct env *env = &view->engine->recording.env;

	if (line->costs->samples < ADVICE_SAMPLES_MIN)
		return NULL;
	if (!strcmp(kind->name, "false"))
		return kind->srcloc->field ?
			       "a cache line for each thread's data; `ibsreport types` has the layout" :
			       "a cache line for each thread's data";
	if (!ccxs->child->sibling || ccx == ENV_UNKNOWN ||
	    kind->threads > THREADS_NAMED)
		return NULL;
	return pool__format(
		&view->scratch,
		"one CCX for these threads, by `for t in %s; do taskset -pc %s $t; done`",
		kind->tids, env->ccxs.at[ccx]);
}

static void add_finding(struct view *view, const struct cost_node *line,
			const struct line_access_kind *kind,
			struct findings *findings)
{
	*array__push(findings) = (struct finding){
		.view = "sharing",
		.cost = line->costs[WAITING],
		.srcloc = kind->srcloc,
		.object = object_of(kind->place),
		.advice = advice_for(view, line, kind),
		.most_gain = line->costs[WAITING].cycles,
		.text = pool__format(
			&view->scratch,
			"%d threads contend for the cache line of %s in %s, by %s%s sharing",
			(int)kind->threads,
			data_text(&view->scratch, kind->srcloc->field,
				  object_of(kind->place)),
			srcloc__text(kind->srcloc),
			line_of(line)->was_transferred ? "" : "suspected ",
			kind->name),
	};
}

static void add_notes(struct sharing *sharing, struct document *doc, bool found)
{
	const struct accesses *accesses = &sharing->accesses;

	if (found && !ibs_cpu_has(&sharing->view.engine->recording.cpu,
				  IBS_HAS_HIT_STATE))
		document__note(
			doc,
			"This CPU does not say whether a load found its line modified, so only a store from another node confirms sharing.");
	if (!accesses->stores->is_complete)
		note_coverage(doc, accesses->stores, "stores", "--for sharing");
	else if (!accesses->loads->is_complete)
		note_coverage(doc, accesses->loads, "loads", "--for sharing");
	add_data_notes(sharing->view.engine, doc);
}

static void note_too_few(struct sharing *sharing, struct document *doc,
			 size_t nr_doubtful)
{
	/* Chance must leave a line its samples, and they must fall on two threads. */
	uint64_t wanted = (uint64_t)(2 * SAMPLES_MIN * 100 / LINE_SHARE_WANTED),
		 seen = sharing->contention.nr_accesses;

	document__note(doc, "No cache line was seen to be contended.");
	if (nr_doubtful)
		document__note(
			doc,
			"%zu lines had a conflict, but too few to tell from handing data over.",
			nr_doubtful);
	if (seen < wanted)
		document__note(
			doc,
			"That rests on %" PRIu64
			" samples of loads and stores. To show a line that has %g%% of them takes %" PRIu64
			" more: record with `ibsrec --for sharing --samples %" PRIu64
			"`.",
			seen, LINE_SHARE_WANTED, wanted - seen, wanted);
}

static void add_transfers(struct sharing *sharing, struct document *doc)
{
	struct table *table = document__add_table(
		doc, "transfers",
		"Line transfers: from the CCX that wrote, to the one that missed",
		0);
	struct cost_tree *tree = &sharing->view.tree;
	struct cost_tree seen = { .pool = tree->scratch,
				  .scratch = tree->scratch };
	struct cost_node *all = cost_tree__new_root(&seen, 1);
	struct ranking ccxs;

	cost_node__for_each_child(from, sharing->transfers) {
		cost_tree__child(&seen, all, from->key.number);
		cost_node__for_each_child(to, from)
			cost_tree__child(&seen, all, to->key.number);
	}
	ccxs = cost_tree__list(&seen, all);
	table__column(table, "from_ccx", "From CCX", 0);
	table__column(table, "cpus", "CPUs", COLUMN_TRUNCATE);
	array__for_each(to, &ccxs)
		table__column(table,
			      pool__format(tree->scratch, "ccx_%" PRIu64,
					   (*to)->key.number),
			      pool__format(tree->scratch, "To %" PRIu64,
					   (*to)->key.number),
			      COLUMN_HEAT | COLUMN_LARGE);
	array__for_each(from, &ccxs) {
		const struct cost_node *row = cost_tree__find(
			tree, sharing->transfers, (*from)->key.number);

		table__count(table, (*from)->key.number);
		table__text(table, sharing->view.engine->recording.env.ccxs
					   .at[(*from)->key.number]);
		array__for_each(to, &ccxs) {
			const struct cost_node *cell =
				cost_tree__find(tree, row, (*to)->key.number);

			table__count(table, cell ? cell->costs->count : 0);
		}
	}
	cost_tree__exit(&seen);
}

static void sharing__render(struct view *view, struct document *doc)
{
	struct table *lines = add_lines_table(doc);
	struct table *accesses = add_accesses_table(doc);
	struct sharing *sharing = (struct sharing *)view;
	size_t nr_doubtful;
	struct ranking ranking = sharing__rank_lines(
		sharing, view->options->limit, &nr_doubtful);
	struct shown_sites sites;

	shown_sites__init(&sites, sharing);
	lines->rows_left_out = ranking.left_out;
	array__for_each(line, &ranking) {
		struct line_access_kind kind = classify_line(&sites, *line);

		add_line(sharing, lines, *line, &kind);
		add_accesses(sharing, accesses, &sites, *line, kind.sites,
			     table__rows(lines));
	}
	add_transfers(sharing, doc);
	if (!table__rows(lines) && sharing->accesses.stores->recorded_event)
		note_too_few(sharing, doc, nr_doubtful);
	add_notes(sharing, doc, table__rows(lines));
	add_type_notes(&sites.fields, doc);
	cost_tree__exit(&sites.tree);
}

static void sharing__add_findings(struct view *view, struct findings *findings)
{
	struct sharing *sharing = (struct sharing *)view;
	size_t nr_doubtful;
	struct ranking ranking = sharing__rank_lines(sharing, 1, &nr_doubtful);
	struct line_access_kind kind;
	struct shown_sites sites;

	if (!ranking.nr)
		return;
	shown_sites__init(&sites, sharing);
	kind = classify_line(&sites, ranking.at[0]);
	add_finding(view, ranking.at[0], &kind, findings);
	cost_tree__exit(&sites.tree);
}

const struct view_type sharing_view = {
	.name = "sharing",
	.title = "Sharing",
	.help = "contended cache lines, telling false from true sharing",
	.size = sizeof(struct sharing),
	.init = sharing__init,
	.wants = sharing__wants,
	.add = sharing__add,
	.render = sharing__render,
	.exit = sharing__exit,
	.add_findings = sharing__add_findings,
};
