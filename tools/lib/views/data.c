// SPDX-License-Identifier: GPL-2.0
/* Loads and stores by the variable, mapping and page that they touch. */
#include <sys/param.h>

#include "views/accesses.h"
#include "views/attribution.h"
#include "views/columns.h"
#include "views/view.h"

#define PAGE_MASK_4K 0xfffULL
#define LINES_PER_OBJECT 3

enum { ALL, STORES, NR_COSTS };

struct data {
	struct view view;
	struct accesses accesses;
	struct cost total;

	/* In each, the last level is the srcloc. */
	struct cost_node *objects;
	struct cost_node *mappings;
	struct cost_node *pages; /* mapping, then position */
};

static void data__init(struct view *view)
{
	struct data *data = (struct data *)view;

	accesses__init(&data->accesses, view->queries);
	data->objects = cost_tree__new_root(&view->tree, NR_COSTS);
	data->mappings = cost_tree__new_root(&view->tree, NR_COSTS);
	data->pages = cost_tree__new_root(&view->tree, NR_COSTS);
}

/* The words of a cost_key. A page's low bit says that the op stores. */
enum { KEY_OBJECT, KEY_MAPPING, KEY_PAGE, KEY_SRCLOC };

static bool data__wants(struct sample_consumer *consumer,
			struct sample_ctx *ctx)
{
	return accesses__take(&((struct data *)consumer)->accesses, ctx);
}

static void data__add(struct sample_consumer *consumer, struct sample_ctx *ctx)
{
	struct data *data = (struct data *)consumer;
	const struct data_ref *ref;
	bool stores;
	u16 latency;

	latency = sample_ctx__op_fact(ctx, IBS_FACT_OP_MISS_LATENCY);
	cost__add(&data->total, ctx->ops, latency);
	ref = sample_ctx__data_ref(ctx);
	if (!ref)
		return;

	stores = sample_ctx__op_fact(ctx, IBS_FACT_OP_ACCESS) &
		 IBS_ACCESS_STORE;
	cost_buffer__add(&data->view.buffer, (struct cost_key){ .words = {
		[KEY_OBJECT] = (uintptr_t)ref->object,
		[KEY_MAPPING] = (uintptr_t)ref->mapping,
		[KEY_PAGE] = (ref->position & ~PAGE_MASK_4K) | stores,
		[KEY_SRCLOC] = (uintptr_t)sample_ctx__site(ctx),
	} }, ctx->ops, latency);
}

/* Adds to the child of @parent that has @name, and to that child's srcloc. */
static void add_to(struct data *data, struct cost_node *parent, uint64_t name,
		   const struct cost_key *key, const struct cost *cost)
{
	const uint64_t path[] = { name, key->words[KEY_SRCLOC] };

	for (size_t i = 0; i < ARRAY_SIZE(path); i++) {
		parent = cost_tree__merge(&data->view.tree, parent, path[i],
					  ALL, cost);
		if (key->words[KEY_PAGE] & 1)
			cost__merge(&parent->costs[STORES],
				    &(struct cost){ cost->samples, cost->count,
						    0 });
	}
}

static void data__apply(void *view, const struct cost_key *key,
			const struct cost *cost)
{
	uint64_t mapping = key->words[KEY_MAPPING];
	struct data *data = view;

	add_to(data, data->objects, key->words[KEY_OBJECT], key, cost);
	add_to(data, data->mappings, mapping, key, cost);
	add_to(data, cost_tree__child(&data->view.tree, data->pages, mapping),
	       key->words[KEY_PAGE] & ~PAGE_MASK_4K, key, cost);
}

static struct table *add_table(struct document *doc, const char *key,
			       const char *title)
{
	struct table *table = document__add_table(doc, key, title, 0);

	table__column(table, "share", "Of latency",
		      COLUMN_PERCENT | COLUMN_BAR);
	table__column(table, "cycles", "Cycles", COLUMN_LARGE);
	table__column(table, "samples", "Samples", 0);
	table__column(table, "count", "Accesses", COLUMN_LARGE);
	table__column(table, "stores", "Stores", COLUMN_LARGE);
	add_object_columns(table);
	return table;
}

static void start_row(struct data *data, struct table *table,
		      const struct cost_node *node,
		      const struct data_object *object)
{
	const struct cost *all = &node->costs[ALL];

	add_share_cell(table, all->cycles, data->total.cycles,
		       data->accesses.miss_latency->has_denominator);
	table__count(table, all->cycles);
	table__count(table, all->samples);
	table__count(table, all->count);
	add_count_cell(table, node->costs[STORES].count,
		       data->accesses.stores->is_complete);
	add_object_cells(table, object);
}

static struct ranking rank(struct data *data, struct cost_node *root,
			   size_t depth)
{
	return cost_tree__rank(&data->view.tree, root, depth, ALL,
			       data->view.options->limit);
}

static void add_details(struct table *table, const struct meta_mapping *details)
{
	if (!details) {
		table__blanks(table, 4);
		return;
	}
	table__count(table, details->resident);
	add_share_cell(table, details->huge, details->resident, true);
	table__text(table, details->policy);
	table__text(table, details->pages_by_node);
}

static void add_objects(struct data *data, struct table *table,
			struct cost_node *root)
{
	struct ranking nodes = rank(data, root, 1);

	table->rows_left_out = nodes.left_out;
	table__column(table, "size", "Bytes", COLUMN_LARGE);
	if (root == data->mappings) {
		table__column(table, "resident", "Resident",
			      COLUMN_LARGE | COLUMN_OPTIONAL);
		table__column(table, "huge_share", "Huge",
			      COLUMN_PERCENT | COLUMN_OPTIONAL);
		table__column(table, "policy", "Policy", COLUMN_OPTIONAL);
		table__column(table, "pages_by_node", "Pages by node",
			      COLUMN_OPTIONAL);
	}
	add_site_columns(table);
	array__for_each(node, &nodes) {
		const struct data_object *object = (*node)->key.pointer;

		start_row(data, table, *node, object);
		add_count_cell(table, object->size, object->size);
		if (root == data->mappings)
			add_details(table, object->details);
		add_site_cells(table,
			       cost_node__costliest_child(*node)->key.pointer);
	}
}

static void add_lines(struct data *data, struct table *table)
{
	size_t limit = data->view.options->limit;
	struct ranking objects = rank(data, data->objects, 1);

	add_site_columns(table);
	for (size_t i = 0; i < objects.nr + objects.left_out; i++) {
		struct cost_node *object = objects.at[i];
		struct ranking srclocs = cost_tree__rank(
			&data->view.tree, object, 1, ALL,
			MIN(MAX(LINES_PER_OBJECT, limit / LINES_PER_OBJECT),
			    limit - table__rows(table)));

		table->rows_left_out += srclocs.left_out;
		array__for_each(srcloc, &srclocs) {
			start_row(data, table, *srcloc, object->key.pointer);
			add_site_cells(table, (*srcloc)->key.pointer);
		}
	}
}

static void add_pages(struct data *data, struct table *table)
{
	struct ranking pages = rank(data, data->pages, 2);

	table->rows_left_out = pages.left_out;
	table__column(table, "page", "Page", 0);
	add_site_columns(table);
	array__for_each(page, &pages) {
		start_row(data, table, *page, (*page)->parent->key.pointer);
		table__address(table, (*page)->key.number);
		add_site_cells(table,
			       cost_node__costliest_child(*page)->key.pointer);
	}
}

static void data__render(struct view *view, struct document *doc)
{
	struct data *data = (struct data *)view;

	add_objects(data,
		    add_table(doc, "objects",
			      "Data, by the latency of its misses"),
		    data->objects);
	add_lines(data, add_table(doc, "lines", "The lines that touch it"));
	add_objects(data, add_table(doc, "mappings", "Mappings"),
		    data->mappings);
	add_pages(data, add_table(doc, "pages",
				  "Pages: by address, or if shared by offset"));

	note_coverage(doc, data->accesses.loads, "loads", "--for memory");
	add_data_notes(data->view.engine, doc);
}

const struct view_type data_view = {
	.name = "data",
	.title = "Data",
	.help = "accesses by variable, mapping and page, with their source lines",
	.size = sizeof(struct data),
	.shows_fields = true,
	.init = data__init,
	.wants = data__wants,
	.add = data__add,
	.apply = data__apply,
	.render = data__render,
};
