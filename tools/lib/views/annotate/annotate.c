// SPDX-License-Identifier: GPL-2.0
/* The hottest functions, by source line and by instruction, with each one's share of each event. */
#include <sys/param.h>

#include "symbols/calls.h"
#include "views/annotate/annotate.h"
#include "views/columns.h"

#define FUNCTIONS_PER_EVENT 3
#define CONTEXT_LINES 2

/* A fused branch is sampled at its compare, and shown at its jump. NULL if none follows. */
static struct insn *branch_at(struct insn *insn)
{
	const struct code_step *step = insn__step(insn);

	if (!step || step->flow != FLOW_NEXT)
		return insn;
	insn = insn__at(insn, insn->address + step->length);
	step = insn__step(insn);
	return step && step->flow == FLOW_CONDITIONAL ? insn : NULL;
}

static struct cost_node *node_of(struct annotate *annotate, struct insn *insn)
{
	struct cost_tree *tree = &annotate->view.tree;

	return cost_tree__child(tree,
				cost_tree__child(tree, annotate->insns,
						 (uintptr_t)insn->symbol),
				(uintptr_t)insn);
}

static void add_event(struct sample_consumer *consumer, size_t event,
		      const struct insn_samples *samples)
{
	const struct srcline *line = insn__srcloc(samples->insn)->line;
	struct annotate *annotate = (struct annotate *)consumer;
	struct cost_node *node = node_of(annotate, samples->insn);
	struct cost_tree *tree = &annotate->view.tree;
	const struct cost *cost = &samples->cost;

	for (; node; node = node->parent)
		cost__merge(&node->costs[event], cost);
	if (!line)
		return;
	node = cost_tree__merge(tree, annotate->functions,
				(uintptr_t)samples->insn->symbol, event, cost);
	node = cost_tree__merge(tree, node, (uintptr_t)line->file, event, cost);
	cost_tree__merge(tree, node, line->number, event, cost);
}

static void add_detail(struct annotate *annotate, struct insn *insn,
		       enum insn_detail what, uint64_t detail,
		       const struct cost *cost)
{
	struct cost_tree *tree = &annotate->view.tree;

	if (what == DETAIL_OUTCOME || what == DETAIL_TARGET)
		insn = branch_at(insn);
	if (insn)
		cost_tree__merge(tree,
				 cost_tree__child(tree, node_of(annotate, insn),
						  what),
				 detail, 0, cost);
}

static void add_outcome(struct sample_consumer *consumer,
			size_t index __attribute__((unused)),
			const struct insn_samples *samples)
{
	u16 type = pattern__fact(samples->pattern, IBS_FACT_OP_TYPE);

	if (samples->is_exact)
		add_detail((struct annotate *)consumer, samples->insn,
			   DETAIL_OUTCOME,
			   type & (IBS_TYPE_TAKEN | IBS_TYPE_MISPREDICTED),
			   &samples->cost);
}

static void add_source(struct sample_consumer *consumer,
		       size_t load_class __attribute__((unused)),
		       const struct insn_samples *samples)
{
	u16 source = pattern__fact(samples->pattern, IBS_FACT_OP_SOURCE);

	if (samples->is_exact)
		add_detail((struct annotate *)consumer, samples->insn,
			   DETAIL_SOURCE, (uintptr_t)data_src_name(source),
			   &samples->cost);
}

static void annotate__init(struct view *view)
{
	struct annotate *annotate = (struct annotate *)view;

	events_shown__init(&annotate->events, view->queries);
	accesses__init(&annotate->accesses, view->queries);
	annotate->branches =
		query_set__get_event(view->queries, "ibs_op:BRANCH_RETIRED");
	annotate->functions =
		cost_tree__new_root(&view->tree, MAX(annotate->events.nr, 1));
	annotate->insns =
		cost_tree__new_root(&view->tree, MAX(annotate->events.nr, 1));

	view__sum_each_by_insn(view, annotate->events.at, annotate->events.nr,
			       (struct insn_sum){ .add = add_event });
	view__sum_by_insn(view, (struct insn_sum){ .query = annotate->branches,
						   .add = add_outcome });
	accesses__sum_loads(&annotate->accesses, view, add_source);
}

/* Only a target or a field differs among the samples of one instruction and pattern. */
static bool annotate__wants(struct sample_consumer *consumer,
			    struct sample_ctx *ctx)
{
	return sample_ctx__op_fact(ctx, IBS_FACT_OP_TYPE) & IBS_TYPE_TAKEN ||
	       accesses__take(&((struct annotate *)consumer)->accesses, ctx);
}

/* The words of a cost_key. */
enum { KEY_INSN, KEY_WHAT, KEY_DETAIL };

static void buffer_detail(struct annotate *annotate, struct sample_ctx *ctx,
			  enum insn_detail what, const void *detail)
{
	if (detail)
		cost_buffer__add(
			&annotate->view.buffer,
			(struct cost_key){
				.words = { (uintptr_t)sample_ctx__insn(ctx),
					   what, (uintptr_t)detail } },
			ctx->ops, 0);
}

static void annotate__add(struct sample_consumer *consumer,
			  struct sample_ctx *ctx)
{
	struct annotate *annotate = (struct annotate *)consumer;
	bool is_taken = sample_ctx__op_fact(ctx, IBS_FACT_OP_TYPE) &
			IBS_TYPE_TAKEN;

	if (!ctx->is_exact)
		return;
	if (is_taken && query__matches(annotate->branches, ctx))
		buffer_detail(annotate, ctx, DETAIL_TARGET,
			      sample_ctx__target(ctx));
	if (!is_taken || accesses__take(&annotate->accesses, ctx))
		buffer_detail(annotate, ctx, DETAIL_FIELD,
			      sample_ctx__field(ctx));
}

static void annotate__apply(void *view, const struct cost_key *key,
			    const struct cost *cost)
{
	add_detail(view, key->pointers[KEY_INSN], key->words[KEY_WHAT],
		   key->words[KEY_DETAIL], cost);
}

void annotate__add_event_columns(struct annotate *annotate, struct table *table)
{
	struct pool *pool = &annotate->view.scratch;

	for (size_t i = 0; i < annotate->events.nr; i++) {
		table__column(table, event_column_key(pool, "share", i),
			      short_event_name(annotate->events.at[i]->name),
			      COLUMN_PERCENT | COLUMN_BAR | COLUMN_OPTIONAL);
		table__column(table, event_column_key(pool, "samples", i),
			      "Samples", COLUMN_OPTIONAL);
	}
}

void annotate__add_event_cells(struct annotate *annotate, struct table *table,
			       const struct cost_node *node)
{
	for (size_t i = 0; i < annotate->events.nr; i++) {
		if (!node || !node->costs[i].samples) {
			table__blanks(table, 2);
			continue;
		}
		add_share_cell(table, node->costs[i].count,
			       annotate->insns->costs[i].count, true);
		table__count(table, node->costs[i].samples);
	}
}

static void add_file(struct annotate *annotate, struct cost_node *file)
{
	struct ranking lines = cost_tree__list(&annotate->view.tree, file);
	struct table *table = annotate->lines;
	uint64_t next = 1;

	for (size_t i = 0; i < lines.nr; i++) {
		uint64_t hot = lines.at[i]->key.number,
			 last = hot + CONTEXT_LINES;

		if (i + 1 < lines.nr)
			last = MIN(last, lines.at[i + 1]->key.number - 1);
		for (next = MAX(next + CONTEXT_LINES, hot) - CONTEXT_LINES;
		     next <= last; next++) {
			struct srcline line = { file->key.pointer, (int)next };
			const char *text =
				source_texts__line(&annotate->texts, &line);

			if (!text && next != hot)
				continue;
			annotate__add_event_cells(annotate, table,
						  next == hot ? lines.at[i] :
								NULL);
			table__text(table,
				    symbol__name(file->parent->key.pointer));
			add_srcline_cells(table, &line);
			table__text(table, text);
		}
	}
}

static void add_function(struct annotate *annotate, struct cost_node *function,
			 size_t event)
{
	struct cost_tree *tree = &annotate->view.tree;
	struct cost_node *by_line = cost_tree__find(tree, annotate->functions,
						    function->key.number);
	struct ranking files =
		by_line ? cost_tree__rank(tree, by_line, 1, event, SIZE_MAX) :
			  (struct ranking){};

	array__for_each(file, &files)
		add_file(annotate, *file);
	annotate__add_instructions(annotate, function);
}

static void add_hottest(struct annotate *annotate, size_t event,
			struct pairmap *shown)
{
	const char *wanted = annotate->view.options->function;
	struct ranking functions =
		cost_tree__rank(&annotate->view.tree, annotate->insns, 1, event,
				wanted ? SIZE_MAX : FUNCTIONS_PER_EVENT);

	array__for_each(function, &functions) {
		if (!(*function)->costs[event].samples ||
		    pairmap__get(shown, (uintptr_t)*function, 0) ||
		    (wanted &&
		     !symbol__is_called((*function)->key.pointer, wanted)))
			continue;
		pairmap__set(shown, (uintptr_t)*function, 0, *function);
		add_function(annotate, *function, event);
	}
}

static void add_notes(struct annotate *annotate, struct document *doc,
		      size_t nr_shown)
{
	const char *wanted = annotate->view.options->function;

	events_shown__add_notes(&annotate->events, &annotate->view, doc);
	if (annotate->texts.lacks_a_file)
		document__note(
			doc,
			"Some source files are not at hand; --symfs names a root to look under.");
	if (wanted && !nr_shown)
		document__note(
			doc,
			"No sample is in a function called %s. `ibsreport top` lists those that have samples.",
			wanted);
	else if (table__rows(annotate->lines))
		document__note(
			doc,
			"Source files are shown as they are now, and may have changed since the build.");
	else
		document__note(
			doc,
			"No sample has a source line. Build with -g, or install the debug files.");
}

static void annotate__render(struct view *view, struct document *doc)
{
	struct annotate *annotate = (struct annotate *)view;
	struct pairmap shown = {};
	struct table *events;

	annotate->texts = (struct source_texts){ .dsos = &view->engine->dsos,
						 .pool = &view->scratch };
	annotate->lines = document__add_table(doc, "lines", NULL, 0);
	annotate__add_event_columns(annotate, annotate->lines);
	table__column(annotate->lines, "symbol", "Function", COLUMN_TITLE);
	add_srcline_columns(annotate->lines);
	table__column(annotate->lines, "text", "Source",
		      COLUMN_CODE | COLUMN_TRUNCATE | COLUMN_OPTIONAL);
	annotate->instructions =
		document__add_table(doc, "instructions", NULL, 0);
	annotate__add_instruction_columns(annotate);
	events = document__add_table(doc, "events", NULL, TABLE_DATA_ONLY);
	table__column(events, "name", "Event", 0);
	for (size_t i = 0; i < annotate->events.nr; i++) {
		table__text(events, annotate->events.at[i]->name);
		add_hottest(annotate, i, &shown);
	}
	add_notes(annotate, doc, shown.nr);
	pairmap__exit(&annotate->texts.files);
	pairmap__exit(&shown);
}

const struct view_type annotate_view = {
	.name = "annotate",
	.title = "Source",
	.help = "the hottest functions, or FUNCTION, by line and by instruction",
	.size = sizeof(struct annotate),
	.init = annotate__init,
	.wants = annotate__wants,
	.add = annotate__add,
	.apply = annotate__apply,
	.render = annotate__render,
};
