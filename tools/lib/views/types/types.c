// SPDX-License-Identifier: GPL-2.0
/* Loads and stores by the type and the field that they touch. */
#include "views/columns.h"
#include "views/types/usage.h"

/* The words of a cost_key. KEY_USES has a bit for each USE_*. */
enum { KEY_FIELD, KEY_USES, KEY_WRITER, KEY_MISSER };

static void types__init(struct view *view)
{
	struct types_view *types = (struct types_view *)view;
	struct cost_tree *tree = &view->tree;

	accesses__init(&types->accesses, view->queries);
	contention__init(&types->contention, view, types_view__take_conflict);
	types->fields = cost_tree__new_root(tree, NR_USES);
	types->writers = cost_tree__new_root(tree, 1);
	types->missers = cost_tree__new_root(tree, 1);
	types->same_bytes = cost_tree__new_root(tree, 1);
	types->between_fields = cost_tree__new_root(tree, 1);
	types->between_elements = cost_tree__new_root(tree, 1);
	types->between_variables = cost_tree__new_root(tree, 1);
}

static bool types__wants(struct sample_consumer *consumer,
			 struct sample_ctx *ctx)
{
	return accesses__take(&((struct types_view *)consumer)->accesses, ctx);
}

static void types__add(struct sample_consumer *consumer, struct sample_ctx *ctx)
{
	struct types_view *types = (struct types_view *)consumer;
	u16 access = sample_ctx__op_fact(ctx, IBS_FACT_OP_ACCESS);
	bool misses = access & IBS_ACCESS_L1_MISS;
	const struct field_ref *ref;
	struct cost_key key = {};

	ref = sample_ctx__field_ref(ctx);
	key.pointers[KEY_FIELD] = (void *)ref->field;
	key.words[KEY_USES] =
		1 << USE_ALL | !!(access & IBS_ACCESS_LOAD) << USE_LOADS |
		!!(access & IBS_ACCESS_STORE) << USE_STORES |
		!!(sample_ctx__op_fact(ctx, IBS_FACT_OP_SOURCE) &
		   IBS_SOURCE_REMOTE)
			<< USE_REMOTE |
		misses << USE_MISSES |
		(misses && ref->is_sequential) << USE_SEQUENTIAL_MISSES;
	if (ref->field->type) {
		key.words[KEY_WRITER] =
			access & IBS_ACCESS_STORE ? ctx->sample->tid : 0;
		key.pointers[KEY_MISSER] =
			misses ? sample_ctx__insn(ctx)->symbol : NULL;
		contention__add(&types->contention, ctx);
	}
	cost_buffer__add(&types->view.buffer, key, ctx->ops,
			 sample_ctx__op_fact(ctx, IBS_FACT_OP_MISS_LATENCY));
}

static void types__apply(void *view, const struct cost_key *key,
			 const struct cost *cost)
{
	const struct data_field *field = key->pointers[KEY_FIELD];
	struct types_view *types = view;
	struct cost_tree *tree = &types->view.tree;
	uintptr_t identity = field->type ? (uintptr_t)field->type :
					   (uintptr_t)field;
	uintptr_t type =
		(uintptr_t)(pairmap__get(&types->types, identity, 0) ?:
				    pairmap__set(&types->types, identity, 0,
						 (void *)field));

	cost__merge(types->fields->costs, cost);
	for (size_t use = 0; use < NR_USES; use++)
		if (key->words[KEY_USES] >> use & 1)
			cost_tree__merge(tree,
					 cost_tree__merge(tree, types->fields,
							  type, use, cost),
					 (uintptr_t)field, use, cost);
	if (key->words[KEY_USES] >> USE_STORES & 1)
		cost_tree__child(
			tree,
			cost_tree__child(tree,
					 cost_tree__child(tree, types->writers,
							  type),
					 field->offset),
			key->words[KEY_WRITER]);
	if (key->words[KEY_MISSER])
		cost_tree__merge(
			tree,
			cost_tree__child(tree,
					 cost_tree__child(tree, types->missers,
							  type),
					 field->offset),
			key->words[KEY_MISSER], 0, cost);
}

void type_usage__sum(const struct cost_node *type, uint64_t offset,
		     uint64_t size, struct cost sums[NR_USES])
{
	for (size_t use = 0; use < NR_USES; use++)
		sums[use] = (struct cost){};
	cost_node__for_each_child(node, type)
		for (size_t use = 0;
		     type_usage__any_field(node)->offset - offset <
			     (size ?: 1) &&
		     use < NR_USES;
		     use++)
			cost__merge(&sums[use], &node->costs[use]);
}

size_t type_usage__writers(struct types_view *view,
			   const struct cost_node *type, uint64_t offset,
			   uint64_t size)
{
	struct pairmap threads = {};
	size_t nr;

	cost_node__for_each_child(field, cost_tree__child(&view->view.tree,
							  view->writers,
							  type->key.number))
		if (field->key.number - offset < (size ?: 1))
			cost_node__for_each_child(thread, field)
				pairmap__set(&threads, thread->key.number, 0,
					     thread);
	nr = threads.nr;
	pairmap__exit(&threads);
	return nr;
}

static void add_types(struct types_view *types, const struct ranking *ranking,
		      struct document *doc)
{
	struct table *table = document__add_table(
		doc, "types", "Types, by the latency of their misses", 0);

	table__column(table, "share", "Of latency",
		      COLUMN_PERCENT | COLUMN_BAR);
	table__column(table, "cycles", "Cycles", COLUMN_LARGE);
	table__column(table, "samples", "Samples", 0);
	table__column(table, "count", "Accesses", COLUMN_LARGE);
	table__column(table, "type", "Type", COLUMN_TRUNCATE);
	table__column(table, "size", "Bytes", COLUMN_LARGE);
	table__column(table, "field", "Costliest field", COLUMN_TRUNCATE);
	table__column(table, "why_unknown", "", COLUMN_DATA_ONLY);
	table->rows_left_out = ranking->left_out;
	array__for_each(node, ranking) {
		const struct data_field *field = type_usage__any_field(
			cost_node__costliest_child(*node));

		add_share_cell(table, (*node)->costs->cycles,
			       types->fields->costs->cycles,
			       types->accesses.miss_latency->has_denominator);
		table__count(table, (*node)->costs->cycles);
		table__count(table, (*node)->costs->samples);
		table__count(table, (*node)->costs->count);
		table__text(table, field->type_name ?: "[unknown]");
		if (field->type)
			table__count(table, field->type->size);
		else
			table__blank(table);
		table__text(table, field->type ? field->name : NULL);
		table__text(table, field->why_unknown);
	}
}

static void types__render(struct view *view, struct document *doc)
{
	struct types_view *types = (struct types_view *)view;
	struct ranking ranking = cost_tree__rank(&view->tree, types->fields, 1,
						 USE_ALL, view->options->limit);

	add_types(types, &ranking, doc);
	types_view__add_layouts(types, &ranking, doc);
	types_view__add_advice(types, &ranking, doc);
	note_coverage(doc, types->accesses.loads, "loads", "--for sharing");
	if (types->accesses.loads->has_denominator)
		note_coverage(doc, types->accesses.stores, "stores",
			      "--for sharing");
}

static void types__exit(struct view *view)
{
	struct types_view *types = (struct types_view *)view;

	contention__exit(&types->contention);
	pairmap__exit(&types->types);
}

const struct view_type types_view = {
	.name = "types",
	.title = "Types",
	.help = "the costliest structs, field by field, and how to lay them out",
	.size = sizeof(struct types_view),
	.shows_fields = true,
	.init = types__init,
	.wants = types__wants,
	.add = types__add,
	.apply = types__apply,
	.render = types__render,
	.exit = types__exit,
};
