/* SPDX-License-Identifier: GPL-2.0 */
/* Columns and words that several views have, so that all spell them alike. */
#ifndef TOOLS_VIEWS_COLUMNS_H
#define TOOLS_VIEWS_COLUMNS_H

#include "views/view.h"

/* srcline, and for programs its file and line apart. */
void add_srcline_columns(struct table *table);
void add_srcline_cells(struct table *table, const struct srcline *line);

/* symbol, the line columns and dso. Blank for NULL. */
void add_srcloc_columns(struct table *table);
void add_srcloc_cells(struct table *table, const struct srcloc *srcloc);

/* type, field, the srcloc's columns and caller; for what sample_ctx__site() gives. */
void add_site_columns(struct table *table);
void add_site_cells(struct table *table, const struct srcloc *site);

/* The commonest of the children of @branch, whose keys are insns; NULL if it has none. */
const char *targets_text(struct cost_tree *tree, struct cost_node *branch);

/* "n/a" if the hardware lost it. */
void add_insn_address_cell(struct table *table, const struct insn *insn);

/* data, kind and pid. Blank for NULL. */
void add_object_columns(struct table *table);
void add_object_cells(struct table *table, const struct data_object *object);

/* samples, count under @heading, cycles and their mean. */
void add_cost_columns(struct table *table, const char *heading);
void add_cost_cells(struct table *table, const struct cost *cost,
		    bool has_denominator);

/* "n/a" unless the recording covers the denominator. */
void add_share_cell(struct table *table, uint64_t part, uint64_t total,
		    bool is_complete);
/* The same, where @total adds up several queries that make up @all. */
void add_part_cell(struct table *table, const struct query *query,
		   uint64_t part, const struct query *all, uint64_t total);
bool is_share_valid(const struct query *query, uint64_t part,
		    const struct query *all, uint64_t total);
void add_count_cell(struct table *table, uint64_t count, bool known);

/* With several events side by side: "samples", "samples_2", ... */
const char *event_column_key(struct pool *pool, const char *key, size_t nth);
const char *short_event_name(const char *name);

/* The selection's events with their @totals, and notes on any not covered. */
void add_events_table(struct view *view, struct document *doc,
		      const struct cost *totals, unsigned int flags);
void note_event_coverage(struct view *view, struct document *doc);

/* @symbol's name, or else "[unknown] in libc.so.6". */
const char *function_text(struct symbol *symbol);
/* For sentences: "walk (memory.c:12)". */
const char *srcloc__text(const struct srcloc *srcloc);

/* For sentences: "struct row.key in [heap]". Either may be NULL, but not both. */
const char *data_text(struct pool *pool, const struct data_field *field,
		      const struct data_object *object);

/* These take a fact of <ibs/abi.h>, and return NULL if it is 0. */
const char *op_type_name(u16 type);
const char *data_src_name(u16 data_src);
const char *tlb_outcome_name(u16 tlb);
const char *page_size_name(u16 tlb);

/*
 * Notes why figures on @what are missing or n/a, unless @query has a
 * denominator.
 */
void note_coverage(struct document *doc, const struct query *query,
		   const char *what, const char *ibsrec_options);

#endif
