// SPDX-License-Identifier: GPL-2.0
/* Branch instructions, ranked by their mispredictions. */
#include "symbols/disasm.h"
#include "views/columns.h"
#include "views/view.h"

/*
 * MISSED comes from the best recorded event for mispredictions, and so does STALLED,
 * which adds their cycles from tagging to retirement. The others come from the
 * best one for all branches, which may be a thinner one.
 */
enum { MISSED, STALLED, RETIRED, PREDICTED, TAKEN, NR_COSTS };

struct branches {
	struct view view;
	const struct query *missed, *retired;
	struct cost_node *insns; /* the branch, then its target */
};

static void branches__init(struct view *view)
{
	struct branches *branches = (struct branches *)view;
	struct query_set *queries = view->queries;

	branches->missed =
		query_set__get_event(queries, "ibs_op:MISPREDICTED_BRANCH");
	branches->retired =
		query_set__get_event(queries, "ibs_op:BRANCH_RETIRED");
	branches->insns = cost_tree__new_root(&view->tree, NR_COSTS);
}

/* The words of a cost_key, and the bits of KEY_FLAGS. */
enum { KEY_BRANCH, KEY_TARGET, KEY_FLAGS };
enum { IS_MISSED = 1, IS_RETIRED = 2, IS_PREDICTED = 4, IS_TAKEN = 8 };

static struct insn *target_of(struct view *view, struct sample_ctx *ctx)
{
	uint64_t target = view->findings_only || !ctx->is_exact ||
					  sample__is_of_guest(ctx->sample) ?
				  0 :
				  ibs_image_target(&ctx->image);

	return target ? tasks__insn(&view->engine->tasks, ctx->thread->process,
				    target) :
			NULL;
}

static void branches__add(struct sample_consumer *consumer,
			  struct sample_ctx *ctx)
{
	struct branches *branches = (struct branches *)consumer;
	u16 type = sample_ctx__op_fact(ctx, IBS_FACT_OP_TYPE);
	struct cost_key key = {};
	bool missed, retired;

	if (!(type & IBS_TYPE_BRANCH))
		return;
	missed = query__matches(branches->missed, ctx);
	retired = query__matches(branches->retired, ctx);
	if (!missed && !retired)
		return;
	/* A microcoded op that is no branch can be reported as one. */
	if (type & IBS_TYPE_MICROCODE &&
	    !insn__find_branch(sample_ctx__insn(ctx), false,
			       &(struct code_step){}))
		return;

	key.pointers[KEY_BRANCH] = sample_ctx__insn(ctx);
	key.words[KEY_FLAGS] =
		(missed ? IS_MISSED : 0) | (retired ? IS_RETIRED : 0) |
		(type & IBS_TYPE_MISPREDICTED ? 0 : IS_PREDICTED) |
		(type & IBS_TYPE_TAKEN ? IS_TAKEN : 0);
	if (type & IBS_TYPE_TAKEN &&
	    (type & IBS_TYPE_MISPREDICTED ? missed : retired))
		key.pointers[KEY_TARGET] = target_of(&branches->view, ctx);
	cost_buffer__add(
		&branches->view.buffer, key, ctx->ops,
		missed ? sample_ctx__op_fact(ctx, IBS_FACT_OP_TAG_TO_RETIRE) :
			 0);
}

static void branches__apply(void *view, const struct cost_key *key,
			    const struct cost *cost)
{
	const struct cost untimed = { cost->samples, cost->count, 0 };
	uint64_t flags = key->words[KEY_FLAGS];
	struct branches *branches = view;
	struct cost_tree *tree = &branches->view.tree;
	struct cost_node *branch =
		cost_tree__child(tree, branches->insns, key->words[KEY_BRANCH]);

	if (flags & IS_MISSED) {
		cost__merge(&branch->costs[MISSED], &untimed);
		cost__merge(&branches->insns->costs[MISSED], &untimed);
		cost__merge(&branch->costs[STALLED], cost);
	}
	if (flags & IS_RETIRED)
		cost__merge(&branch->costs[RETIRED], &untimed);
	if (flags & IS_RETIRED && flags & IS_PREDICTED)
		cost__merge(&branch->costs[PREDICTED], &untimed);
	if (flags & IS_RETIRED && flags & IS_TAKEN)
		cost__merge(&branch->costs[TAKEN], &untimed);
	if (key->words[KEY_TARGET])
		cost_tree__merge(tree, branch, key->words[KEY_TARGET], 0,
				 &untimed);
}

static bool has_miss_rate(struct branches *branches,
			  const struct cost_node *branch)
{
	uint64_t missed = branch->costs[MISSED].count;

	return is_share_valid(branches->missed, missed, branches->retired,
			      missed + branch->costs[PREDICTED].count);
}

static void add_row(struct branches *branches, struct table *table,
		    struct cost_node *branch)
{
	struct insn *insn = branch->key.pointer;
	const struct cost *costs = branch->costs;
	bool has_denominator = branches->retired->has_denominator;

	add_share_cell(table, costs[MISSED].count,
		       branches->insns->costs[MISSED].count,
		       branches->missed->has_denominator);
	table__count(table, costs[MISSED].samples);
	table__count(table, costs[MISSED].count);
	add_share_cell(table, costs[MISSED].count,
		       costs[MISSED].count + costs[PREDICTED].count,
		       has_miss_rate(branches, branch));
	add_share_cell(table, costs[TAKEN].count, costs[RETIRED].count,
		       has_denominator);
	add_count_cell(table, costs[RETIRED].samples, has_denominator);
	add_srcloc_cells(table, insn__srcloc(insn));
	add_insn_address_cell(table, insn);
	table__text(table, targets_text(&branches->view.tree, branch));
}

static void add_finding(struct branches *branches, const struct cost_node *node,
			struct findings *findings)
{
	const struct srcloc *srcloc = insn__srcloc(node->key.pointer);
	const struct cost *costs = node->costs;
	struct view *view = &branches->view;
	const char *rate = "";

	if (has_miss_rate(branches, node))
		rate = pool__format(&view->scratch, " %.3g%% of the time",
				    100.0 * (double)costs[MISSED].count /
					    (double)(costs[MISSED].count +
						     costs[PREDICTED].count));
	*array__push(findings) = (struct finding){
		.view = "branches",
		.function = symbol__name(srcloc->symbol),
		.cost = costs[STALLED],
		.srcloc = srcloc,
		.text = pool__format(&view->scratch,
				     "A branch in %s is mispredicted%s",
				     srcloc__text(srcloc), rate),
	};
}

static void branches__render(struct view *view, struct document *doc)
{
	struct table *table =
		document__add_table(doc, "sites", "Mispredicted branches", 0);
	struct branches *branches = (struct branches *)view;
	struct ranking insns = cost_tree__rank(&view->tree, branches->insns, 1,
					       MISSED, view->options->limit);

	table__column(table, "share", "Share", COLUMN_PERCENT | COLUMN_BAR);
	table__column(table, "samples", "Samples", 0);
	table__column(table, "count", "Mispredicted", COLUMN_LARGE);
	table__column(table, "miss_rate", "Miss rate", COLUMN_PERCENT);
	table__column(table, "taken_rate", "Taken", COLUMN_PERCENT);
	table__column(table, "branch_samples", "Of samples", 0);
	add_srcloc_columns(table);
	table__column(table, "ip", "Address", 0);
	table__column(table, "targets", "Targets",
		      COLUMN_OPTIONAL | COLUMN_TRUNCATE);
	array__for_each(branch, &insns)
		if ((*branch)->costs[MISSED].samples)
			add_row(branches, table, *branch);
	for (size_t i = 0; i < insns.left_out; i++)
		table->rows_left_out +=
			!!insns.at[insns.nr + i]->costs[MISSED].samples;

	if (!table__rows(table) && branches->missed->is_complete)
		document__note(doc, "No sampled branch was mispredicted.");
	note_coverage(doc, branches->retired, "branches", "--for branches");
}

static void branches__add_findings(struct view *view, struct findings *findings)
{
	struct branches *branches = (struct branches *)view;

	struct ranking top =
		cost_tree__rank(&view->tree, branches->insns, 1, MISSED, 1);

	if (top.nr && top.at[0]->costs[MISSED].samples)
		add_finding(branches, top.at[0], findings);
}

const struct view_type branches_view = {
	.name = "branches",
	.title = "Branches",
	.help = "branches ranked by mispredictions, with rates and targets",
	.size = sizeof(struct branches),
	.init = branches__init,
	.add = branches__add,
	.apply = branches__apply,
	.render = branches__render,
	.add_findings = branches__add_findings,
};
