// SPDX-License-Identifier: GPL-2.0
#include "views/columns.h"
#include "views/stack-tree.h"

struct cost_node *stack_tree__add_frame(struct view *view,
					struct cost_node *node,
					struct insn *insn)
{
	struct symbol *symbol = insn__srcloc(insn)->symbol;

	symbol->text = symbol->text ?:
				      pool__intern(symbol->dso->dsos->pool,
						   function_text(symbol), SIZE_MAX);
	node = cost_tree__child(&view->tree, node, (uintptr_t)symbol->text);
	for (const char **name = insn->inlined; *name; name++)
		node = cost_tree__child(&view->tree, node, (uintptr_t)*name);
	return node;
}

struct cost_node *stack_tree__descend(struct view *view, struct cost_node *root,
				      struct sample_ctx *ctx)
{
	struct cost_node *node = cost_tree__child(&view->tree, root,
						  (uintptr_t)ctx->thread->comm);
	const struct call_stack *callers = sample_ctx__callers(ctx);

	for (size_t i = callers->nr; i--;)
		node = stack_tree__add_frame(view, node, callers->frames[i]);
	return stack_tree__add_frame(view, node, sample_ctx__insn(ctx));
}

void note_missing_callers(struct document *doc)
{
	document__note(
		doc,
		"The samples do not tell their callers. Record with `ibsrec -g`, or without frame pointers `ibsrec --call-graph dwarf`.");
}
