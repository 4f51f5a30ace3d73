// SPDX-License-Identifier: GPL-2.0
/* Locks and atomics: which they are, who takes them, and how far their lines travel. */
#include <sys/param.h>

#include "analysis/lock-names.h"
#include "analysis/locked-op.h"
#include "views/columns.h"
#include "views/view.h"

#define TAKERS_SHOWN_MIN 3

enum { ALL, SAME_CORE, SAME_CCX, SAME_NODE, OTHER_NODE, FROM_MEMORY, NR_COSTS };

/* The children of an address, and of a lock. */
enum { FIELDS, TAKERS, THREADS, ADDRESSES };

/* The word that a locked instruction works on. */
struct lock_address {
	const struct data_object *object;
	uint64_t position, offset;
};

struct locks {
	struct view view;
	const struct query *locked;
	struct cost_node *addresses; /* struct lock_address */
	struct pairmap known;
};

static void locks__init(struct view *view)
{
	struct locks *locks = (struct locks *)view;

	locks->locked = query_set__get_event(view->queries, "ibs_op:LOCKED");
	locks->addresses = cost_tree__new_root(&view->tree, NR_COSTS);
}

static size_t distance_of(struct sample_ctx *ctx)
{
	u16 source = sample_ctx__op_fact(ctx, IBS_FACT_OP_SOURCE);

	if (source & IBS_SOURCE_L3)
		return SAME_CCX;
	if (source & (IBS_SOURCE_NEAR_CACHE | IBS_SOURCE_FAR_CACHE))
		return source & IBS_SOURCE_REMOTE ? OTHER_NODE : SAME_NODE;
	return source & SOURCES_IN_MEMORY ? FROM_MEMORY : SAME_CORE;
}

static struct lock_address *find_address(struct locks *locks,
					 const struct data_ref *ref)
{
	struct lock_address *address =
		pairmap__get(&locks->known, ref->space, ref->position);

	if (address)
		return address;
	address = pool__new(&locks->view.pool, struct lock_address);
	*address = (struct lock_address){ ref->object, ref->position,
					  ref->offset };
	return pairmap__set(&locks->known, ref->space, ref->position, address);
}

static bool locks__wants(struct sample_consumer *consumer
			 __attribute__((unused)),
			 struct sample_ctx *ctx)
{
	return sample_ctx__is_locked(ctx);
}

static void locks__add(struct sample_consumer *consumer, struct sample_ctx *ctx)
{
	struct locks *locks = (struct locks *)consumer;
	struct cost_tree *tree = &locks->view.tree;
	struct cost_node *node;
	struct locked_op op;
	u16 cycles;

	if (!query__matches(locks->locked, ctx) || !locked_op__init(&op, ctx))
		return;

	cycles = MAX(sample_ctx__op_fact(ctx, IBS_FACT_OP_TAG_TO_RETIRE),
		     sample_ctx__op_fact(ctx, IBS_FACT_OP_MISS_LATENCY));
	cost__add(locks->addresses->costs, ctx->ops, cycles);
	node = cost_tree__add(tree, locks->addresses,
			      (uintptr_t)find_address(locks, op.ref), ALL,
			      ctx->ops, cycles);
	cost__add(&node->costs[distance_of(ctx)], ctx->ops, 0);
	cost_tree__add(tree, cost_tree__child(tree, node, TAKERS),
		       (uintptr_t)op.taker, ALL, ctx->ops, cycles);
	cost_tree__child(tree, cost_tree__child(tree, node, THREADS),
			 ctx->sample->tid);
	if (op.field)
		cost_tree__add(tree, cost_tree__child(tree, node, FIELDS),
			       (uintptr_t)op.field, ALL, 1, 0);
}

/* A lock as it is shown: all addresses of one field in one object, or else one address. */
struct lock_row {
	const struct data_field *field;
	const struct data_object *object;
};

struct lock_ranking {
	struct cost_tree tree;
	struct pairmap rows;
	struct cost_node *root; /* struct lock_row */
};

/* The function that asked for the lock, past the lock's own inlined ones. */
static const struct srcloc *srcloc_of_taker(struct lock_ranking *ranking,
					    struct insn *insn)
{
	struct srcloc taker = *insn__srcloc(insn), *known;
	size_t depth = 0;

	while (insn->inlined[depth] &&
	       !is_lock_function_name(insn->inlined[depth]))
		depth++;
	if (insn->inlined[depth]) {
		taker.inlined = depth ? insn->inlined[depth - 1] : NULL;
		taker.line = insn->inlined_at[depth];
	}
	known = pairmap__get(&ranking->rows, (uintptr_t)taker.symbol, (uintptr_t)taker.line) ?:
		pairmap__set(&ranking->rows, (uintptr_t)taker.symbol, (uintptr_t)taker.line, pool__new(ranking->tree.pool, struct srcloc));
	*known = taker;
	return known;
}

static void merge_address(struct locks *locks, struct lock_ranking *ranking,
			  struct cost_node *node)
{
	const struct cost_node *named = cost_node__costliest_child(
		cost_tree__child(&locks->view.tree, node, FIELDS));
	const struct lock_address *address = node->key.pointer;
	uintptr_t key = named ? named->key.number : (uintptr_t)address;
	struct cost_tree *tree = &ranking->tree;
	struct lock_row *row =
		pairmap__get(&ranking->rows, key, (uintptr_t)address->object) ?:
			pairmap__set(&ranking->rows, key,
				     (uintptr_t)address->object,
				     pool__new(tree->pool, struct lock_row));
	struct cost_node *lock =
		cost_tree__child(tree, ranking->root, (uintptr_t)row);

	*row = (struct lock_row){ named ? named->key.pointer : NULL,
				  address->object };
	for (size_t i = 0; i < NR_COSTS; i++)
		cost__merge(&lock->costs[i], &node->costs[i]);
	cost_tree__merge(tree, cost_tree__child(tree, lock, ADDRESSES),
			 (uintptr_t)address, ALL, node->costs);
	cost_node__for_each_child(taker, cost_tree__child(&locks->view.tree,
							  node, TAKERS))
		cost_tree__merge(tree, cost_tree__child(tree, lock, TAKERS),
				 (uintptr_t)srcloc_of_taker(ranking,
							    taker->key.pointer),
				 ALL, taker->costs);
	cost_node__for_each_child(thread, cost_tree__child(&locks->view.tree,
							   node, THREADS))
		cost_tree__child(tree, cost_tree__child(tree, lock, THREADS),
				 thread->key.number);
}

static struct ranking rank_locks(struct locks *locks,
				 struct lock_ranking *ranking, size_t limit)
{
	struct pool *scratch = &locks->view.scratch;

	*ranking = (struct lock_ranking){ .tree = { .pool = scratch,
						    .scratch = scratch } };
	ranking->root = cost_tree__new_root(&ranking->tree, NR_COSTS);
	cost_node__for_each_child(node, locks->addresses)
		merge_address(locks, ranking, node);
	return cost_tree__rank(&ranking->tree, ranking->root, 1, ALL, limit);
}

static void lock_ranking__exit(struct lock_ranking *ranking)
{
	pairmap__exit(&ranking->rows);
	cost_tree__exit(&ranking->tree);
}

static struct ranking parts_of(struct lock_ranking *ranking,
			       struct cost_node *lock, uint64_t kind,
			       size_t limit)
{
	return cost_tree__rank(&ranking->tree,
			       cost_tree__child(&ranking->tree, lock, kind), 1,
			       ALL, limit);
}

static const char *name_of(struct locks *locks, struct lock_ranking *ranking,
			   struct cost_node *lock)
{
	const struct lock_address *address =
		parts_of(ranking, lock, ADDRESSES, 1).at[0]->key.pointer;
	const struct lock_row *row = lock->key.pointer;

	if (row->field)
		return row->field->name;
	if (row->object->size && !address->offset)
		return row->object->name;
	return pool__format(&locks->view.scratch, "%s%s%#lx", row->object->name,
			    address->offset == address->position ? " at " : "+",
			    address->offset);
}

static struct table *add_locks_table(struct document *doc)
{
	struct table *table = document__add_table(
		doc, "locks",
		"Locks and atomics, by the cycles of their locked instructions",
		0);

	table__column(table, "rank", "#", 0);
	table__column(table, "share", "Share", COLUMN_PERCENT | COLUMN_BAR);
	add_cost_columns(table, "Ops");
	table__column(table, "threads", "Threads", 0);
	table__column(table, "same_core", "Own core", COLUMN_PERCENT);
	table__column(table, "same_ccx", "CCX", COLUMN_PERCENT);
	table__column(table, "same_node", "Node", COLUMN_PERCENT);
	table__column(table, "other_node", "Remote", COLUMN_PERCENT);
	table__column(table, "from_memory", "Memory",
		      COLUMN_PERCENT | COLUMN_DATA_ONLY);
	table__column(table, "lock", "Lock", COLUMN_TRUNCATE);
	table__column(table, "addresses", "Copies", 0);
	table__column(table, "address", "Busiest", 0);
	add_object_columns(table);
	return table;
}

static void add_lock(struct locks *locks, struct table *table,
		     struct lock_ranking *ranking, struct cost_node *lock)
{
	struct ranking addresses = parts_of(ranking, lock, ADDRESSES, 1);
	bool is_whole = locks->locked->has_denominator;

	table__count(table, table__rows(table) + 1);
	add_share_cell(table, lock->costs->cycles,
		       locks->addresses->costs->cycles, is_whole);
	add_cost_cells(table, lock->costs, is_whole);
	table__count(table, parts_of(ranking, lock, THREADS, 0).left_out);
	for (size_t i = SAME_CORE; i < NR_COSTS; i++)
		add_share_cell(table, lock->costs[i].count, lock->costs->count,
			       is_whole);
	table__text(table, name_of(locks, ranking, lock));
	table__count(table, addresses.nr + addresses.left_out);
	table__address(
		table,
		((struct lock_address *)addresses.at[0]->key.pointer)->position);
	add_object_cells(table, ((struct lock_row *)lock->key.pointer)->object);
}

static void add_takers(struct locks *locks, struct table *table,
		       struct lock_ranking *ranking, struct cost_node *lock,
		       size_t rank)
{
	struct ranking takers =
		parts_of(ranking, lock, TAKERS,
			 MAX(locks->view.options->limit / 3, TAKERS_SHOWN_MIN));

	table->rows_left_out += takers.left_out;
	array__for_each(taker, &takers) {
		table__count(table, rank);
		table__text(table, name_of(locks, ranking, lock));
		add_share_cell(table, (*taker)->costs->cycles,
			       lock->costs->cycles,
			       locks->locked->has_denominator);
		table__count(table, (*taker)->costs->samples);
		table__count(table, (*taker)->costs->cycles);
		add_srcloc_cells(table, (*taker)->key.pointer);
	}
}

static void locks__render(struct view *view, struct document *doc)
{
	struct table *table = add_locks_table(doc);
	struct table *takers =
		document__add_table(doc, "callers", "Who takes them", 0);
	struct locks *locks = (struct locks *)view;
	const struct recorded_event *event = locks->locked->recorded_event;
	struct lock_ranking ranking;
	struct ranking rows = rank_locks(locks, &ranking, view->options->limit);

	table__column(takers, "rank", "#", COLUMN_GROUP);
	table__column(takers, "lock", "Lock", COLUMN_DATA_ONLY);
	table__column(takers, "share", "Of the lock",
		      COLUMN_PERCENT | COLUMN_BAR);
	table__column(takers, "samples", "Samples", 0);
	table__column(takers, "cycles", "Cycles", COLUMN_LARGE);
	add_srcloc_columns(takers);
	table->rows_left_out = rows.left_out;
	array__for_each(lock, &rows) {
		add_lock(locks, table, &ranking, *lock);
		add_takers(locks, takers, &ranking, *lock, table__rows(table));
	}
	lock_ranking__exit(&ranking);

	if (!rows.nr && locks->locked->is_complete)
		document__note(
			doc,
			"No locked instruction was sampled. Record with `ibsrec --for locks`, or for longer.");
	else if (event &&
		 !(event->desc->attr.sample_type & PERF_SAMPLE_STACK_USER))
		document__note(
			doc,
			"A library's mutex gets its field and its callers only from a copy of the stack. Record with `ibsrec --for locks`.");
	note_coverage(doc, locks->locked, "locked instructions", "--for locks");
	document__note(
		doc,
		"IBS sees only instructions that run, so time asleep on a lock is not here. `perf lock contention` and `perf sched` show it.");
}

static void locks__add_findings(struct view *view, struct findings *findings)
{
	struct locks *locks = (struct locks *)view;
	struct lock_ranking ranking;
	struct ranking rows = rank_locks(locks, &ranking, 1);
	size_t threads =
		rows.nr ? parts_of(&ranking, rows.at[0], THREADS, 0).left_out :
			  0;

	/* A lock that stays in one core's cache is not contended. */
	if (threads > 1 &&
	    rows.at[0]->costs[SAME_CORE].samples < rows.at[0]->costs->samples) {
		const struct srcloc *taker =
			parts_of(&ranking, rows.at[0], TAKERS, 1)
				.at[0]
				->key.pointer;

		*array__push(findings) = (struct finding){
			.view = "locks",
			.cost = rows.at[0]->costs[ALL],
			.srcloc = taker,
			.object = ((struct lock_row *)rows.at[0]->key.pointer)
					  ->object,
			.text = pool__format(
				&view->scratch,
				"%zu threads take turns at %s, mostly in %s",
				threads, name_of(locks, &ranking, rows.at[0]),
				srcloc__text(taker)),
		};
	}
	lock_ranking__exit(&ranking);
}

static void locks__exit(struct view *view)
{
	pairmap__exit(&((struct locks *)view)->known);
}

const struct view_type locks_view = {
	.name = "locks",
	.title = "Locks",
	.help = "locks and atomics by field, with the callers that take them",
	.size = sizeof(struct locks),
	.init = locks__init,
	.wants = locks__wants,
	.add = locks__add,
	.render = locks__render,
	.add_findings = locks__add_findings,
	.exit = locks__exit,
};
