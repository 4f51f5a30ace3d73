// SPDX-License-Identifier: GPL-2.0
#include "views/attribution.h"
#include "views/columns.h"

void blame__init(struct blame *blame, struct report *report,
		 const char *heading, bool whole)
{
	*blame = (struct blame){
		.report = report,
		.code = forest__plant(&report->forest, 1),
		.data = forest__plant(&report->forest, 1),
		.heading = heading,
		.whole = whole,
	};
}

void blame__add(struct blame *blame, struct hit *hit, uint64_t latency)
{
	struct forest *forest = &blame->report->forest;
	const struct datum *datum = hit__datum(hit);
	uintptr_t site = (uintptr_t)hit__site(hit), object;
	struct node *node;

	cost__add(blame->code->costs, hit->ops, latency);
	node = forest__add(forest, blame->code, site, 0, hit->ops, latency);
	if (!datum)
		return;

	object = (uintptr_t)datum->object;
	forest__add(forest, node, object, 0, hit->ops, latency);
	node = forest__add(forest, blame->data, object, 0, hit->ops, latency);
	forest__add(forest, node, site, 0, hit->ops, latency);
}

static void *largest_partner(const struct node *node)
{
	const struct node *partner = node__dearest(node);

	return partner ? partner->key.pointer : NULL;
}

static struct table *add_table(const struct blame *blame, struct document *doc,
			       const char *key, const char *title)
{
	struct table *table = document__add_table(doc, key, title, 0);

	table__column(table, "share", "Share", COLUMN_PERCENT | COLUMN_BAR);
	add_cost_columns(table, blame->heading);
	return table;
}

/* Some CPUs report no latency for a kind of cost; then counts must do. */
static void add_figures(const struct blame *blame, struct table *table,
			const struct cost *cost)
{
	const struct cost *total = blame->code->costs;

	if (total->cycles)
		add_share_cell(table, cost->cycles, total->cycles,
			       blame->whole);
	else
		add_share_cell(table, cost->count, total->count, blame->whole);
	add_cost_cells(table, cost, blame->whole && total->cycles);
}

static struct ranking rank(const struct blame *blame, struct node *root)
{
	return forest__rank(&blame->report->forest, root, 1, 0,
			    blame->report->options->limit);
}

void blame__add_code_table(const struct blame *blame, struct document *doc,
			   const char *key, const char *title)
{
	struct table *table = add_table(blame, doc, key, title);
	struct ranking sites = rank(blame, blame->code);

	add_site_columns(table);
	add_object_columns(table);
	array__for_each(site, &sites) {
		add_figures(blame, table, (*site)->costs);
		add_site_cells(table, (*site)->key.pointer);
		add_object_cells(table, largest_partner(*site));
	}
}

void blame__add_data_table(const struct blame *blame, struct document *doc,
			   const char *key, const char *title)
{
	struct table *table = add_table(blame, doc, key, title);
	struct ranking objects = rank(blame, blame->data);

	add_object_columns(table);
	add_site_columns(table);
	array__for_each(object, &objects) {
		add_figures(blame, table, (*object)->costs);
		add_object_cells(table, (*object)->key.pointer);
		add_site_cells(table, largest_partner(*object));
	}
}

void blame__add_finding(const struct blame *blame, const char *view,
			const char *does)
{
	const struct node *site = node__dearest(blame->code);
	struct report *report = blame->report;
	const struct object *object;

	if (!site)
		return;
	object = largest_partner(site);
	*array__push(&report->findings) = (struct finding){
		.view = view,
		.cost = site->costs[0],
		.site = site->key.pointer,
		.object = object,
		.text = pool__format(&report->pool, "%s %s%s%s",
				     site__text(site->key.pointer), does,
				     object ? ", mostly on " : "",
				     object ? object->name : ""),
	};
}

void note_missing_data_maps(const struct report *report, struct document *doc)
{
	if (!report->tasks.has_data_maps && report->nr_ibs_samples)
		document__note(
			doc,
			"The recording has no data mappings, so only variables have names. Record with `ibsrec`, or add -d to `perf record`.");
}
