/* SPDX-License-Identifier: GPL-2.0 */
/* Call stacks in a cost tree: the command, then each function inwards. Keys are interned names. */
#ifndef TOOLS_VIEWS_STACK_TREE_H
#define TOOLS_VIEWS_STACK_TREE_H

#include "views/view.h"

/* These return the innermost node. A frame is its function, and those inlined there. */
struct cost_node *stack_tree__add_frame(struct view *view,
					struct cost_node *node,
					struct insn *insn);
struct cost_node *stack_tree__descend(struct view *view, struct cost_node *root,
				      struct sample_ctx *ctx);

void note_missing_callers(struct document *doc);

#endif
