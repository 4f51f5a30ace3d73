/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of the annotate view. */
#ifndef TOOLS_VIEWS_ANNOTATE_H
#define TOOLS_VIEWS_ANNOTATE_H

#include "views/accesses.h"
#include "views/events-shown.h"
#include "views/source-text.h"

/* The children of an instruction. Their own children's keys are given here. */
enum insn_detail {
	DETAIL_SOURCE =
		EVENTS_SHOWN, /* a data source's name, with the latency */
	DETAIL_FIELD,
	DETAIL_OUTCOME, /* IBS_TYPE_TAKEN and IBS_TYPE_MISPREDICTED */
	DETAIL_TARGET, /* an insn */
};

struct annotate {
	struct view view;
	struct events_shown events;
	struct accesses accesses;
	const struct query *branches;

	/* Each has a cost for each event. */
	struct cost_node *functions; /* symbol, file, then line number */
	struct cost_node *insns; /* symbol, then insn */

	/* While it is rendered. */
	struct table *lines, *instructions;
	struct source_texts texts;
};

void annotate__add_event_columns(struct annotate *annotate,
				 struct table *table);
/* Blank if @node is NULL. */
void annotate__add_event_cells(struct annotate *annotate, struct table *table,
			       const struct cost_node *node);

/* instructions.c */
void annotate__add_instruction_columns(struct annotate *annotate);
/* @function is a child of annotate.insns. */
void annotate__add_instructions(struct annotate *annotate,
				struct cost_node *function);

#endif
