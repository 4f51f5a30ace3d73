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

/* A microcoded op that is no branch can be reported as one. */
static bool is_branch(struct insn *insn, u16 type)
{
	return !(type & IBS_TYPE_MICROCODE) ||
	       insn__find_branch(insn, false, &(struct code_step){});
}

/* @which is MISSED or RETIRED. */
static void add_by_insn(struct sample_consumer *consumer, size_t which,
			const struct insn_samples *samples)
{
	const struct cost untimed = { samples->cost.samples,
				      samples->cost.count, 0 };
	u16 type = pattern__fact(samples->pattern, IBS_FACT_OP_TYPE);
	struct branches *branches = (struct branches *)consumer;
	struct cost_node *branch;

	if (!is_branch(samples->insn, type))
		return;
	branch = cost_tree__merge(&branches->view.tree, branches->insns,
				  (uintptr_t)samples->insn, which, &untimed);
	if (which == MISSED) {
		cost__merge(&branches->insns->costs[MISSED], &untimed);
		cost__merge(&branch->costs[STALLED], &samples->cost);
		return;
	}
	if (!(type & IBS_TYPE_MISPREDICTED))
		cost__merge(&branch->costs[PREDICTED], &untimed);
	if (type & IBS_TYPE_TAKEN)
		cost__merge(&branch->costs[TAKEN], &untimed);
}

static void branches__init(struct view *view)
{
	struct branches *branches = (struct branches *)view;
	struct query_set *queries = view->queries;

	branches->missed =
		query_set__get_event(queries, "ibs_op:MISPREDICTED_BRANCH");
	branches->retired =
		query_set__get_event(queries, "ibs_op:BRANCH_RETIRED");
	branches->insns = cost_tree__new_root(&view->tree, NR_COSTS);
	view__sum_by_insn(
		view, (struct insn_sum){ .query = branches->missed,
					 .add = add_by_insn,
					 .index = MISSED,
					 .cycles = IBS_FACT_OP_TAG_TO_RETIRE });
	view__sum_by_insn(view, (struct insn_sum){ .query = branches->retired,
						   .add = add_by_insn,
						   .index = RETIRED });
}

/* Only a target differs among the samples of one branch and pattern. */
static bool branches__wants(struct sample_consumer *consumer,
			    struct sample_ctx *ctx)
{
	return !((struct view *)consumer)->findings_only &&
	       sample_ctx__op_fact(ctx, IBS_FACT_OP_TYPE) & IBS_TYPE_TAKEN;
}

/* The words of a cost_key. */
enum { KEY_BRANCH, KEY_TARGET };

static void branches__add(struct sample_consumer *consumer,
			  struct sample_ctx *ctx)
{
	struct branches *branches = (struct branches *)consumer;
	u16 type = sample_ctx__op_fact(ctx, IBS_FACT_OP_TYPE);
	struct cost_key key = {};

	if (!query__matches(type & IBS_TYPE_MISPREDICTED ? branches->missed :
							   branches->retired,
			    ctx))
		return;
	key.pointers[KEY_BRANCH] = sample_ctx__insn(ctx);
	key.pointers[KEY_TARGET] = sample_ctx__target(ctx);
	if (key.pointers[KEY_TARGET] && is_branch(sample_ctx__insn(ctx), type))
		cost_buffer__add(&branches->view.buffer, key, ctx->ops, 0);
}

static void branches__apply(void *view, const struct cost_key *key,
			    const struct cost *cost)
{
	struct branches *branches = view;
	struct cost_tree *tree = &branches->view.tree;

	cost_tree__merge(tree,
			 cost_tree__child(tree, branches->insns,
					  key->words[KEY_BRANCH]),
			 key->words[KEY_TARGET], 0, cost);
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
	.wants = branches__wants,
	.add = branches__add,
	.apply = branches__apply,
	.render = branches__render,
	.add_findings = branches__add_findings,
};
