// SPDX-License-Identifier: GPL-2.0
/* Loads and stores by the variable, mapping and page that they touch. */
#include <sys/param.h>

#include "views/accesses.h"
#include "views/attribution.h"
#include "views/columns.h"
#include "views/views.h"

#define PAGE_MASK_4K 0xfffULL
#define LINES_PER_OBJECT 3

enum { ALL, STORES, NR_COSTS };

struct data {
	struct report *report;
	struct accesses accesses;
	struct cost total;

	/* In each, the last level is the site. */
	struct node *objects;
	struct node *mappings;
	struct node *pages; /* mapping, then position */
};

static void *data__start(struct report *report)
{
	struct data *data = pool__new(&report->pool, struct data);

	data->report = report;
	accesses__init(&data->accesses, &report->selection);
	data->objects = forest__plant(&report->forest, NR_COSTS);
	data->mappings = forest__plant(&report->forest, NR_COSTS);
	data->pages = forest__plant(&report->forest, NR_COSTS);
	return data;
}

static struct node *add_to(struct node *parent, uint64_t key, struct hit *hit)
{
	struct node *node =
		forest__add(&hit->report->forest, parent, key, ALL, hit->ops,
			    hit__op_fact(hit, IBS_FACT_OP_MISS_LATENCY));

	if (hit__op_fact(hit, IBS_FACT_OP_ACCESS) & IBS_ACCESS_STORE)
		cost__add(&node->costs[STORES], hit->ops, 0);
	return node;
}

static void data__add(void *state, struct hit *hit)
{
	struct data *data = state;
	const struct datum *datum;
	uintptr_t site, mapping;
	struct node *pages;

	if (!accesses__take(&data->accesses, hit))
		return;
	cost__add(&data->total, hit->ops,
		  hit__op_fact(hit, IBS_FACT_OP_MISS_LATENCY));
	datum = hit__datum(hit);
	if (!datum)
		return;

	site = (uintptr_t)hit__site(hit);
	mapping = (uintptr_t)datum->mapping;
	add_to(add_to(data->objects, (uintptr_t)datum->object, hit), site, hit);
	add_to(add_to(data->mappings, mapping, hit), site, hit);
	pages = forest__child(&data->report->forest, data->pages, mapping);
	add_to(add_to(pages, datum->position & ~PAGE_MASK_4K, hit), site, hit);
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

static void start_row(const struct data *data, struct table *table,
		      const struct node *node, const struct object *object)
{
	const struct cost *all = &node->costs[ALL];

	add_share_cell(table, all->cycles, data->total.cycles,
		       data->accesses.miss_latency->whole);
	table__count(table, all->cycles);
	table__count(table, all->samples);
	table__count(table, all->count);
	add_count_cell(table, node->costs[STORES].count,
		       data->accesses.stores->covered);
	add_object_cells(table, object);
}

static struct ranking rank(const struct data *data, struct node *root,
			   size_t depth)
{
	return forest__rank(&data->report->forest, root, depth, ALL,
			    data->report->options->limit);
}

static void add_objects(const struct data *data, struct table *table,
			struct node *root)
{
	struct ranking nodes = rank(data, root, 1);

	table__column(table, "size", "Bytes", COLUMN_LARGE);
	add_site_columns(table);
	array__for_each(node, &nodes) {
		const struct object *object = (*node)->key.pointer;

		start_row(data, table, *node, object);
		add_count_cell(table, object->size, object->size);
		add_site_cells(table, node__dearest(*node)->key.pointer);
	}
}

static void add_lines(const struct data *data, struct table *table)
{
	size_t limit = data->report->options->limit;
	struct ranking objects = rank(data, data->objects, 1);

	add_site_columns(table);
	array__for_each(object, &objects) {
		struct ranking sites = forest__rank(
			&data->report->forest, *object, 1, ALL,
			MAX(LINES_PER_OBJECT, limit / LINES_PER_OBJECT));

		array__for_each(site, &sites) {
			if (table__rows(table) == limit)
				return;
			start_row(data, table, *site, (*object)->key.pointer);
			add_site_cells(table, (*site)->key.pointer);
		}
	}
}

static void add_pages(const struct data *data, struct table *table)
{
	struct ranking pages = rank(data, data->pages, 2);

	table__column(table, "page", "Page", 0);
	add_site_columns(table);
	array__for_each(page, &pages) {
		start_row(data, table, *page, (*page)->parent->key.pointer);
		table__address(table, (*page)->key.number);
		add_site_cells(table, node__dearest(*page)->key.pointer);
	}
}

static void data__finish(void *state, struct document *doc)
{
	struct data *data = state;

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
	note_missing_data_maps(data->report, doc);
}

const struct view data_view = {
	.name = "data",
	.title = "Data",
	.help = "accesses by variable, mapping and page, with their source lines",
	.start = data__start,
	.add = data__add,
	.finish = data__finish,
};
