// SPDX-License-Identifier: GPL-2.0
/* A function's disassembly between its source lines, with what each instruction did. */
#include <string.h>
#include <sys/param.h>

#include "symbols/calls.h"
#include "views/annotate/annotate.h"
#include "views/columns.h"

#define CONTEXT_INSNS 2

/* A longer function shows only what is near a sample, unless it was asked for by name. */
#define WHOLE_FUNCTION_INSNS 40

#define DETAIL_COLUMNS 6

void annotate__add_instruction_columns(struct annotate *annotate)
{
	struct table *table = annotate->instructions;

	annotate__add_event_columns(annotate, table);
	table__column(table, "symbol", "Function", COLUMN_TITLE);
	table__column(table, "ip", "Address", COLUMN_OPTIONAL);
	table__column(table, "kind", "", COLUMN_DATA_ONLY);
	table__column(table, "text", "Source and instructions",
		      COLUMN_CODE | COLUMN_TRUNCATE);
	table__column(table, "latency", "Latency", COLUMN_OPTIONAL);
	table__column(table, "source", "Served by", COLUMN_OPTIONAL);
	table__column(table, "field", "Field",
		      COLUMN_OPTIONAL | COLUMN_TRUNCATE);
	table__column(table, "taken_rate", "Taken",
		      COLUMN_PERCENT | COLUMN_OPTIONAL);
	table__column(table, "miss_rate", "Missed",
		      COLUMN_PERCENT | COLUMN_OPTIONAL);
	table__column(table, "targets", "Targets",
		      COLUMN_OPTIONAL | COLUMN_TRUNCATE);
}

static void add_source_row(struct annotate *annotate, struct insn *insn)
{
	const struct srcline *line = insn__srcloc(insn)->line;
	const char *text = source_texts__line(&annotate->texts, line) ?: "";
	struct table *table = annotate->instructions;

	annotate__add_event_cells(annotate, table, NULL);
	table__text(table, function_text(insn->symbol));
	table__blank(table);
	table__text(table, "source");
	table__textf(table, "%s:%d  %s", basename(line->file), line->number,
		     text + strspn(text, " "));
	table__blanks(table, DETAIL_COLUMNS);
}

static const char *disassembly_of(struct annotate *annotate, struct insn *insn)
{
	struct pool *pool = &annotate->view.scratch;
	const struct code_step *step = insn__step(insn);
	struct insn *target = step ? insn__branch_target(insn, step) : NULL;
	struct decoded_insn decoded;
	uint64_t address;
	struct elf_file *file = insn__file(insn, &address);

	if (!file || !elf_file__decode(file, address, &decoded))
		return insn->is_inexact ? "(the hardware lost the address)" :
					  "(the code is not at hand)";
	if (target && target->symbol != insn->symbol)
		return pool__format(pool, "%s <%s>",
				    decoded_insn__text(&decoded, pool),
				    symbol__name(target->symbol));
	return decoded_insn__text(&decoded, pool);
}

static struct cost total_of(const struct cost_node *detail, uint64_t key_bits)
{
	struct cost total = {};

	cost_node__for_each_child(child, detail)
		if ((child->key.number & key_bits) == key_bits)
			cost__merge(&total, child->costs);
	return total;
}

static void add_memory_cells(struct annotate *annotate, struct cost_node *node)
{
	struct cost_tree *tree = &annotate->view.tree;
	const struct cost_node *sources = cost_tree__child(tree, node,
							   DETAIL_SOURCE),
			       *source = cost_node__costliest_child(sources);
	const struct cost_node *field = cost_node__costliest_child(
		cost_tree__child(tree, node, DETAIL_FIELD));
	struct table *table = annotate->instructions;
	struct cost loads = total_of(sources, 0);

	if (source && annotate->accesses.loads->has_denominator) {
		table__number(table,
			      (double)loads.cycles / (double)loads.count);
		table__textf(table, "%s %.0f%%", (char *)source->key.pointer,
			     100.0 * (double)source->costs->count /
				     (double)loads.count);
	} else {
		table__blank(table);
		table__text(table, source ? source->key.pointer : NULL);
	}
	table__text(table,
		    field ? ((struct data_field *)field->key.pointer)->name :
			    NULL);
}

static void add_branch_cells(struct annotate *annotate, struct cost_node *node)
{
	struct cost_tree *tree = &annotate->view.tree;
	const struct cost_node *outcomes =
		cost_tree__child(tree, node, DETAIL_OUTCOME);
	struct table *table = annotate->instructions;
	uint64_t all = total_of(outcomes, 0).count;

	if (all) {
		add_share_cell(table, total_of(outcomes, IBS_TYPE_TAKEN).count,
			       all, annotate->branches->has_denominator);
		add_share_cell(table,
			       total_of(outcomes, IBS_TYPE_MISPREDICTED).count,
			       all, annotate->branches->has_denominator);
	} else {
		table__blanks(table, 2);
	}
	table__text(table, targets_text(tree, cost_tree__child(tree, node,
							       DETAIL_TARGET)));
}

/* @line is the one last shown. */
static void add_insn(struct annotate *annotate, struct cost_node *function,
		     struct insn *insn, const struct srcline **line)
{
	struct cost_node *node = cost_tree__find(&annotate->view.tree, function,
						 (uintptr_t)insn);
	struct table *table = annotate->instructions;

	if (insn__srcloc(insn)->line && insn__srcloc(insn)->line != *line) {
		*line = insn__srcloc(insn)->line;
		add_source_row(annotate, insn);
	}
	annotate__add_event_cells(annotate, table, node);
	table__text(table, function_text(insn->symbol));
	add_insn_address_cell(table, insn);
	table__text(table, "instruction");
	table__textf(table, "    %s", disassembly_of(annotate, insn));
	if (!node) {
		table__blanks(table, DETAIL_COLUMNS);
		return;
	}
	add_memory_cells(annotate, node);
	add_branch_cells(annotate, node);
}

static int compare_addresses(const void *left, const void *right)
{
	const struct insn *a = *(struct insn *const *)left,
			  *b = *(struct insn *const *)right;

	return a->is_inexact != b->is_inexact ?
		       a->is_inexact - b->is_inexact :
		       (a->address > b->address) - (a->address < b->address);
}

void annotate__add_instructions(struct annotate *annotate,
				struct cost_node *function)
{
	ARRAY_OF(struct insn *) shown = {};
	struct insn *any = function->child->key.pointer;
	const struct function_code *code = insn__function_code(any);
	bool is_whole = code && (annotate->view.options->function ||
				 code->nr_steps <= WHOLE_FUNCTION_INSNS);
	const struct srcline *line = NULL;

	for (size_t i = 0; is_whole && i < code->nr_steps; i++)
		*array__push(&shown) =
			insn__at(any, code->steps[i].address - code->shift);
	cost_node__for_each_child(node, function) {
		const struct code_step *step =
			code ? insn__step(node->key.pointer) : NULL;
		size_t at = step ? step - code->steps : 0;

		*array__push(&shown) = node->key.pointer;
		for (size_t i = at - MIN(at, CONTEXT_INSNS);
		     step && i <= at + CONTEXT_INSNS && i < code->nr_steps; i++)
			*array__push(&shown) = insn__at(
				any, code->steps[i].address - code->shift);
	}
	array__sort(&shown, compare_addresses);
	array__for_each(insn, &shown)
		if (insn == shown.at || *insn != insn[-1])
			add_insn(annotate, function, *insn, &line);
	free(shown.at);
}
