// SPDX-License-Identifier: GPL-2.0
/* Contended cache lines: who touches which bytes, and whether they must. */
#include <sys/param.h>

#include "views/accesses.h"

#include "views/columns.h"
#include "views/contention.h"
#include "views/view.h"

/* Handing data over once makes a conflict or two, and is no contention. */
#define SAMPLES_MIN 4

/* A line is "true" or "false" if under a tenth of its accesses disagree. */
#define MINORITY 10

#define ACCESSES_SHOWN_MIN 4 /* for each line */

struct sharing {
	struct view view;
	struct accesses accesses;
	struct contention contention;
};

struct line_kind {
	const char *name;
	uint64_t threads, readers, writers;
	uint64_t offsets; /* a bit for each at which an access starts */
	const struct data_object *object;
	const struct srcloc *srcloc;
};

static void sharing__init(struct view *view)
{
	struct sharing *sharing = (struct sharing *)view;

	view->consumer.needs_time_order = true;
	accesses__init(&sharing->accesses, view->queries);
	contention__init(&sharing->contention, view);
}

static void sharing__add(struct sample_consumer *consumer,
			 struct sample_ctx *ctx)
{
	struct sharing *sharing = (struct sharing *)consumer;

	if (sample_ctx__op_fact(ctx, IBS_FACT_OP_ACCESS) &&
	    accesses__take(&sharing->accesses, ctx))
		contention__add(&sharing->contention, ctx);
}

static union accessor accessor_of(const struct cost_node *node)
{
	return (union accessor){ .number = node->key.number };
}

static uint64_t bytes_of(union accessor accessor)
{
	return UINT64_MAX >> (LINE_BYTES - (accessor.width ?: 1))
				     << accessor.offset;
}

struct footprint {
	uint64_t read, written; /* a bit for each byte of the line */
};

/* Returns the bytes that one thread writes and another touches. */
static uint64_t find_shared_bytes(const struct cost_node *line,
				  struct line_kind *kind)
{
	uint64_t touched = 0, touched_twice = 0, written = 0;
	struct pairmap by_tid = {};
	struct pool pool = {};

	cost_node__for_each_child(node, line) {
		union accessor accessor = accessor_of(node);
		struct footprint *own =
			pairmap__get(&by_tid, accessor.tid, 0) ?:
				pairmap__set(&by_tid, accessor.tid, 0,
					     pool__new(&pool,
						       struct footprint));
		uint64_t bytes = bytes_of(accessor);

		touched_twice |= bytes & touched & ~(own->read | own->written);
		touched |= bytes;
		kind->readers += accessor.loads && !own->read;
		kind->writers += accessor.stores && !own->written;
		own->read |= accessor.loads ? bytes : 0;
		own->written |= accessor.stores ? bytes : 0;
		written |= own->written;
	}
	kind->threads = by_tid.nr;
	pairmap__exit(&by_tid);
	pool__exit(&pool);
	return touched_twice & written;
}

static struct line_kind classify_line(const struct cost_node *line)
{
	uint64_t all = line->costs->samples, on_shared_bytes = 0;
	const struct cost_node *object =
		cost_node__costliest_child(cost_node__costliest_child(line));
	struct line_kind kind = {
		.object = object->key.pointer,
		.srcloc = cost_node__costliest_child(object)->key.pointer,
	};
	uint64_t shared_bytes = find_shared_bytes(line, &kind);

	cost_node__for_each_child(node, line) {
		kind.offsets |= 1ULL << accessor_of(node).offset;
		if (bytes_of(accessor_of(node)) & shared_bytes)
			on_shared_bytes += node->costs->samples;
	}
	if (on_shared_bytes * MINORITY < all)
		kind.name = "false";
	else
		kind.name = (all - on_shared_bytes) * MINORITY < all ? "true" :
								       "mixed";
	return kind;
}

static const char *offsets_text(struct pool *pool, uint64_t offsets)
{
	const char *text = "";

	for (; offsets; offsets &= offsets - 1)
		text = pool__format(pool, "%s%s%d", text, *text ? " " : "",
				    __builtin_ctzll(offsets));
	return text;
}

static uint64_t position_of(const struct cost_node *line)
{
	return ((const struct cache_line *)line->key.pointer)->position;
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
	table__column(table, "address", "Cache line", 0);
	table__column(table, "offsets", "Offsets", COLUMN_TRUNCATE);
	add_object_columns(table);
	add_srcloc_columns(table);
	return table;
}

static void add_line(struct sharing *sharing, struct table *table,
		     const struct cost_node *line, const struct line_kind *kind)
{
	uint64_t modified = line->costs[FOUND_MODIFIED].samples;
	struct view *view = &sharing->view;

	table__count(table, table__rows(table) + 1);
	table__text(table, kind->name);
	table__text(table, line->costs[TRANSFERRED].samples ? "confirmed" :
							      "suspected");
	table__count(table, line->costs->samples);
	add_count_cell(table, modified,
		       ibs_cpu_has(&view->engine->recording.cpu,
				   IBS_HAS_HIT_STATE));
	table__count(table, line->costs->count);
	table__count(table, line->costs[WAITING].cycles);
	table__count(table, kind->threads);
	table__count(table, kind->readers);
	table__count(table, kind->writers);
	table__address(table, position_of(line));
	table__text(table, offsets_text(&view->scratch, kind->offsets));
	add_object_cells(table, kind->object);
	add_srcloc_cells(table, kind->srcloc);
}

static struct table *add_accesses_table(struct document *doc)
{
	struct table *table =
		document__add_table(doc, "accesses", "Who touches them", 0);

	table__column(table, "rank", "#", COLUMN_GROUP);
	table__column(table, "offset", "Offset", 0);
	table__column(table, "width", "Width", 0);
	table__column(table, "tid", "Tid", 0);
	table__column(table, "op", "Op", 0);
	table__column(table, "samples", "Samples", COLUMN_BAR);
	table__column(table, "cycles", "Cycles", COLUMN_LARGE);
	add_object_columns(table);
	add_srcloc_columns(table);
	return table;
}

/* Many readers must not hide the one thread that writes. */
static void show_a_writer(struct ranking *srclocs)
{
	for (size_t i = 0; i < srclocs->nr + srclocs->left_out; i++) {
		if (!accessor_of(srclocs->at[i]->parent->parent).stores)
			continue;
		if (i >= srclocs->nr)
			srclocs->at[srclocs->nr - 1] = srclocs->at[i];
		return;
	}
}

static void add_accesses(struct sharing *sharing, struct table *table,
			 struct cost_node *line, size_t rank)
{
	size_t limit =
		MAX(sharing->view.options->limit / 3, ACCESSES_SHOWN_MIN);
	struct ranking srclocs = cost_tree__rank(&sharing->view.tree, line, 3,
						 CONFLICTING, limit);

	show_a_writer(&srclocs);
	table->rows_left_out += srclocs.left_out;
	array__for_each(srcloc, &srclocs) {
		const struct cost_node *object = (*srcloc)->parent;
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
		add_object_cells(table, object->key.pointer);
		add_srcloc_cells(table, (*srcloc)->key.pointer);
	}
}

static void add_finding(struct view *view, const struct cost_node *line,
			const struct line_kind *kind, struct findings *findings)
{
	*array__push(findings) = (struct finding){
		.view = "sharing",
		.cost = line->costs[WAITING],
		.srcloc = kind->srcloc,
		.object = kind->object,
		.text = pool__format(
			&view->scratch,
			"%d threads contend for a cache line of %s in %s, by %s%s sharing",
			(int)kind->threads, kind->object->name,
			srcloc__text(kind->srcloc),
			line->costs[TRANSFERRED].samples ? "" : "suspected ",
			kind->name),
	};
}

static void add_notes(struct sharing *sharing, struct document *doc, bool found)
{
	const struct accesses *accesses = &sharing->accesses;

	if (!found && accesses->stores->recorded_event)
		document__note(doc, "No cache line was seen to be contended.");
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

static struct ranking rank_lines(struct sharing *sharing)
{
	return cost_tree__rank(&sharing->view.tree, sharing->contention.lines,
			       1, CONFLICTING, SIZE_MAX);
}

static void sharing__render(struct view *view, struct document *doc)
{
	struct table *lines = add_lines_table(doc);
	struct table *accesses = add_accesses_table(doc);
	struct sharing *sharing = (struct sharing *)view;
	struct ranking ranking = rank_lines(sharing);

	array__for_each(line, &ranking) {
		struct line_kind kind;

		if ((*line)->costs->samples < SAMPLES_MIN)
			continue;
		if (table__rows(lines) == view->options->limit) {
			lines->rows_left_out++;
			continue;
		}
		kind = classify_line(*line);

		add_line(sharing, lines, *line, &kind);
		add_accesses(sharing, accesses, *line, table__rows(lines));
	}
	add_notes(sharing, doc, table__rows(lines));
}

static void sharing__exit(struct view *view)
{
	contention__exit(&((struct sharing *)view)->contention);
}

static void sharing__add_findings(struct view *view, struct findings *findings)
{
	struct sharing *sharing = (struct sharing *)view;

	struct ranking ranking = rank_lines(sharing);

	array__for_each(line, &ranking) {
		if ((*line)->costs->samples >= SAMPLES_MIN) {
			struct line_kind kind = classify_line(*line);

			add_finding(view, *line, &kind, findings);
			return;
		}
	}
}

const struct view_type sharing_view = {
	.name = "sharing",
	.title = "Sharing",
	.help = "contended cache lines, telling false from true sharing",
	.size = sizeof(struct sharing),
	.init = sharing__init,
	.add = sharing__add,
	.render = sharing__render,
	.exit = sharing__exit,
	.add_findings = sharing__add_findings,
};
