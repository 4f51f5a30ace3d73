/* SPDX-License-Identifier: GPL-2.0 */
/* What samples can be added up by. */
#ifndef TOOLS_VIEWS_SORT_KEYS_H
#define TOOLS_VIEWS_SORT_KEYS_H

#include "views/view.h"

#define SORT_KEYS_MAX 24

struct sort_key {
	const char *name, *alias, *heading;
	uint64_t (*of)(struct sample_ctx *ctx);
	void (*add_cells)(struct table *table, const struct cost_node *node);
	/* NULL for one column, of this name and heading. */
	void (*add_columns)(struct table *table);
	bool depends_on_insn_only; /* the same for all samples of one instruction */
	bool shows_fields;
	/* The sample fields of which it needs one, and the option that records it. */
	uint64_t field;
	const char *option;
};

/* Ends with a NULL name. */
extern const struct sort_key sort_keys[];

struct sort_order {
	const struct sort_key *keys[SORT_KEYS_MAX];
	size_t nr;
	bool depends_on_insn_only; /* as all keys do */
	bool shows_fields; /* as some key does */
};

/* From a comma list; NULL means "symbol,dso". Returns 0 or -EINVAL. */
int sort_order__parse(struct sort_order *order, const char *text,
		      struct error *error);

/* The sample's node under @root, which has a level for each key. */
struct cost_node *sort_order__row(const struct sort_order *order,
				  struct cost_tree *tree,
				  struct cost_node *root,
				  struct sample_ctx *ctx);
void sort_order__add_columns(const struct sort_order *order,
			     struct table *table);
void sort_order__add_cells(const struct sort_order *order, struct table *table,
			   const struct cost_node *row);
/* NULL unless the symbol is one of the keys. */
struct symbol *sort_order__symbol(const struct sort_order *order,
				  const struct cost_node *row);

#endif
