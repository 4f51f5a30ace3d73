// SPDX-License-Identifier: GPL-2.0
#include "views/attribution.h"
#include "views/columns.h"

void attribution__init(struct attribution *attribution, struct view *view,
		       const char *heading, bool has_denominator)
{
	*attribution = (struct attribution){
		.view = view,
		.code = cost_tree__new_root(&view->tree, 1),
		.data = cost_tree__new_root(&view->tree, 1),
		.heading = heading,
		.has_denominator = has_denominator,
	};
}

void attribution__add(struct attribution *attribution, struct sample_ctx *ctx,
		      uint64_t latency)
{
	struct cost_tree *tree = &attribution->view->tree;
	const struct data_ref *ref = sample_ctx__data_ref(ctx);
	uintptr_t srcloc = (uintptr_t)sample_ctx__site(ctx), object;
	struct cost_node *node;

	cost__add(attribution->code->costs, ctx->ops, latency);
	node = cost_tree__add(tree, attribution->code, srcloc, 0, ctx->ops,
			      latency);
	if (!ref)
		return;

	object = (uintptr_t)ref->object;
	cost_tree__add(tree, node, object, 0, ctx->ops, latency);
	node = cost_tree__add(tree, attribution->data, object, 0, ctx->ops,
			      latency);
	cost_tree__add(tree, node, srcloc, 0, ctx->ops, latency);
}

static void *largest_partner(const struct cost_node *node)
{
	const struct cost_node *partner = cost_node__costliest_child(node);

	return partner ? partner->key.pointer : NULL;
}

static struct table *add_table(const struct attribution *attribution,
			       struct document *doc, const char *key,
			       const char *title)
{
	struct table *table = document__add_table(doc, key, title, 0);

	table__column(table, "share", "Share", COLUMN_PERCENT | COLUMN_BAR);
	add_cost_columns(table, attribution->heading);
	return table;
}

/* Some CPUs report no latency for a kind of cost; then counts must do. */
static void add_figures(const struct attribution *attribution,
			struct table *table, const struct cost *cost)
{
	const struct cost *total = attribution->code->costs;

	if (total->cycles)
		add_share_cell(table, cost->cycles, total->cycles,
			       attribution->has_denominator);
	else
		add_share_cell(table, cost->count, total->count,
			       attribution->has_denominator);
	add_cost_cells(table, cost,
		       attribution->has_denominator && total->cycles);
}

static struct ranking rank(const struct attribution *attribution,
			   struct cost_node *root)
{
	return cost_tree__rank(&attribution->view->tree, root, 1, 0,
			       attribution->view->options->limit);
}

void attribution__add_code_table(const struct attribution *attribution,
				 struct document *doc, const char *key,
				 const char *title)
{
	struct table *table = add_table(attribution, doc, key, title);
	struct ranking srclocs = rank(attribution, attribution->code);

	table->rows_left_out = srclocs.left_out;
	add_site_columns(table);
	add_object_columns(table);
	array__for_each(srcloc, &srclocs) {
		add_figures(attribution, table, (*srcloc)->costs);
		add_site_cells(table, (*srcloc)->key.pointer);
		add_object_cells(table, largest_partner(*srcloc));
	}
}

void attribution__add_data_table(const struct attribution *attribution,
				 struct document *doc, const char *key,
				 const char *title)
{
	struct table *table = add_table(attribution, doc, key, title);
	struct ranking objects = rank(attribution, attribution->data);

	table->rows_left_out = objects.left_out;
	add_object_columns(table);
	add_site_columns(table);
	array__for_each(object, &objects) {
		add_figures(attribution, table, (*object)->costs);
		add_object_cells(table, (*object)->key.pointer);
		add_site_cells(table, largest_partner(*object));
	}
}

struct finding *attribution__add_finding(const struct attribution *attribution,
					 struct findings *findings,
					 const char *does)
{
	const struct cost_node *srcloc =
		cost_node__costliest_child(attribution->code);
	struct view *view = attribution->view;
	const struct data_object *object;
	const struct srcloc *site;

	if (!srcloc)
		return NULL;
	site = srcloc->key.pointer;
	object = largest_partner(srcloc);
	*array__push(findings) = (struct finding){
		.view = view->type->name,
		.cost = srcloc->costs[0],
		.srcloc = site,
		.object = object,
		.function = symbol__name(site->symbol),
		.text = pool__format(&view->scratch, "%s %s%s%s",
				     srcloc__text(site), does,
				     object ? ", mostly on " : "",
				     object ? data_text(&view->scratch,
							site->field, object) :
					      ""),
	};
	return &findings->at[findings->nr - 1];
}
