/* SPDX-License-Identifier: GPL-2.0 */
/* What samples can be added up by. */
#ifndef TOOLS_VIEWS_SORT_KEYS_H
#define TOOLS_VIEWS_SORT_KEYS_H

#include "views/view.h"

#define SORT_KEYS_MAX 16

struct sort_key {
	const char *name, *alias, *heading;
	uint64_t (*of)(struct sample_ctx *ctx);
	void (*add_cells)(struct table *table, const struct cost_node *node);
	/* NULL for one column, of this name and heading. */
	void (*add_columns)(struct table *table);
	bool depends_on_insn_only; /* the same for all samples of one instruction */
	/* A sample field that it needs, and the option that records it. */
	uint64_t field;
	const char *option;
};

/* Ends with a NULL name. */
extern const struct sort_key sort_keys[];

/* Fills @keys from a comma list and returns their number; 0 with @error set. */
size_t sort_keys__parse(const char *text, const struct sort_key **keys,
			struct error *error);

#endif
