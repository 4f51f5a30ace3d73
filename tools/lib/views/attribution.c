// SPDX-License-Identifier: GPL-2.0
#include "views/attribution.h"
#include "views/columns.h"

/*
 * The words of a cost_key. KEY_SITE is NULL if it is left for later; KEY_ACCESS
 * then has the position modulo TYPE_ALIGNMENT_MAX, and the flags.
 */
enum { KEY_INSN, KEY_OBJECT, KEY_SITE, KEY_ACCESS };
enum { LOADS = TYPE_ALIGNMENT_MAX, IS_FIELD_COUNTED = 2 * TYPE_ALIGNMENT_MAX };

static const struct srcloc *site_of(struct attribution *attribution,
				    const struct cost_key *key, uint64_t nr)
{
	uint64_t access = key->words[KEY_ACCESS];

	if (key->pointers[KEY_SITE])
		return key->pointers[KEY_SITE];
	return insn__late_site(key->pointers[KEY_INSN], access & LOADS,
			       key->pointers[KEY_OBJECT],
			       access % TYPE_ALIGNMENT_MAX,
			       &attribution->view->engine->resolver.fields,
			       access & IS_FIELD_COUNTED ? 0 : nr);
}

static void add_to_site(void *context, const struct cost_key *key,
			const struct cost *cost)
{
	struct attribution *attribution = context;
	uintptr_t site = (uintptr_t)site_of(attribution, key, cost->samples);
	struct cost_tree *tree = &attribution->view->tree;
	struct cost_node *node =
		cost_tree__merge(tree, attribution->code, site, 0, cost);
	uintptr_t object = key->words[KEY_OBJECT];

	if (!object)
		return;
	cost_tree__merge(tree, node, object, 0, cost);
	cost_tree__merge(tree,
			 cost_tree__child(tree, attribution->data, object),
			 site, 0, cost);
}

void attribution__init(struct attribution *attribution, struct view *view,
		       const char *heading, bool has_denominator)
{
	*attribution = (struct attribution){
		.view = view,
		.code = cost_tree__new_root(&view->tree, 1),
		.data = cost_tree__new_root(&view->tree, 1),
		.pending = { .apply = add_to_site, .context = attribution },
		.functions = cost_tree__new_root(&view->tree, 1),
		.heading = heading,
		.has_denominator = has_denominator,
	};
}

void attribution__exit(struct attribution *attribution)
{
	cost_buffer__exit(&attribution->pending);
}

void attribution__add(struct attribution *attribution, struct sample_ctx *ctx,
		      uint64_t latency)
{
	u16 access = sample_ctx__op_fact(ctx, IBS_FACT_OP_ACCESS);
	struct cost_tree *tree = &attribution->view->tree;
	const struct data_ref *ref = sample_ctx__data_ref(ctx);
	struct insn *insn = sample_ctx__insn(ctx);
	struct cost_key key = { .pointers[KEY_INSN] = insn };

	cost__add(attribution->code->costs, ctx->ops, latency);
	if (attribution->view->findings_only)
		cost_tree__add(tree, attribution->functions,
			       (uintptr_t)insn->symbol, 0, ctx->ops, latency);
	if (ref) {
		key.words[KEY_OBJECT] = (uintptr_t)ref->object;
		cost_tree__add(tree, attribution->data, key.words[KEY_OBJECT],
			       0, ctx->ops, latency);
	}
	if (!ref ||
	    !site__can_wait(ref->object, sample_ctx__site_caller(ctx))) {
		key.words[KEY_SITE] = (uintptr_t)sample_ctx__site(ctx);
	} else {
		key.words[KEY_ACCESS] =
			ref->position % TYPE_ALIGNMENT_MAX |
			(access & IBS_ACCESS_LOAD ? LOADS : 0) |
			(ctx->is_field_counted ? IS_FIELD_COUNTED : 0);
		ctx->is_field_counted = true;
	}
	cost_buffer__add(&attribution->pending, key, ctx->ops, latency);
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

static struct ranking rank(struct attribution *attribution,
			   struct cost_node *root)
{
	cost_buffer__flush(&attribution->pending);
	return cost_tree__rank(&attribution->view->tree, root, 1, 0,
			       attribution->view->options->limit);
}

void attribution__add_code_table(struct attribution *attribution,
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

void attribution__add_data_table(struct attribution *attribution,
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

static bool is_in_costly_function(void *context, const struct cost_key *key)
{
	const struct insn *insn = key->pointers[KEY_INSN];
	struct attribution *attribution = context;
	const struct cost_node *function = cost_tree__find(
		&attribution->view->tree, attribution->functions,
		(uintptr_t)insn->symbol);

	return cost__compare(function->costs, &attribution->least_wanted) <= 0;
}

static void add_sites_of_functions(struct attribution *attribution,
				   const struct cost_node *least)
{
	attribution->least_wanted = least->costs[0];
	cost_buffer__flush_some(&attribution->pending, is_in_costly_function);
}

/*
 * No site costs more than its function. So the costliest function's sites set a
 * bound, and the DWARF of the functions below that need not be read.
 */
static const struct cost_node *costliest_site(struct attribution *attribution)
{
	if (!attribution->functions->child) {
		cost_buffer__flush(&attribution->pending);
		return cost_node__costliest_child(attribution->code);
	}
	add_sites_of_functions(attribution, cost_node__costliest_child(
						    attribution->functions));
	add_sites_of_functions(attribution,
			       cost_node__costliest_child(attribution->code));
	return cost_node__costliest_child(attribution->code);
}

struct finding *attribution__add_finding(struct attribution *attribution,
					 struct findings *findings,
					 const char *does)
{
	const struct cost_node *srcloc = costliest_site(attribution);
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
