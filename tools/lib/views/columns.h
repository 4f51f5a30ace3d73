/* SPDX-License-Identifier: GPL-2.0 */
/* Columns and words that several views have, so that all spell them alike. */
#ifndef TOOLS_VIEWS_COLUMNS_H
#define TOOLS_VIEWS_COLUMNS_H

#include "analysis/engine.h"

/* srcline, and for programs its file and line apart. */
void add_line_columns(struct table *table);
void add_line_cells(struct table *table, const struct source_line *line);

/* symbol, the line columns and dso. Blank for NULL. */
void add_site_columns(struct table *table);
void add_site_cells(struct table *table, const struct site *site);

/* data, kind and pid. Blank for NULL. */
void add_object_columns(struct table *table);
void add_object_cells(struct table *table, const struct object *object);

/* samples, count under @heading, cycles and their mean. */
void add_cost_columns(struct table *table, const char *heading);
void add_cost_cells(struct table *table, const struct cost *cost, bool whole);

/* "n/a" unless the recording covers the denominator. */
void add_share_cell(struct table *table, uint64_t part, uint64_t total,
		    bool covered);
/* The same, where @total adds up several questions that make up @all. */
void add_part_cell(struct table *table, const struct question *question,
		   uint64_t part, const struct question *all, uint64_t total);
bool is_sound_part(const struct question *question, uint64_t part,
		   const struct question *all, uint64_t total);
void add_count_cell(struct table *table, uint64_t count, bool known);

/* With several events side by side: "samples", "samples_2", ... */
const char *event_column_key(struct pool *pool, const char *key, size_t nth);
const char *short_event_name(const char *name);

/* The selection's events with their @totals, and notes on any not covered. */
void add_events_table(struct report *report, struct document *doc,
		      const struct cost *totals, unsigned int flags);
void note_event_coverage(struct report *report, struct document *doc);

/* Its name, or else "[unknown] in libc.so.6". */
const char *function_text(struct symbol *symbol);
/* For sentences: "walk (memory.c:12)". */
const char *site__text(const struct site *site);

/* These take a fact of <ibs/abi.h>, and return NULL if it is 0. */
const char *op_type_name(u16 type);
const char *source_name(u16 source);
const char *tlb_outcome_name(u16 tlb);
const char *page_size_name(u16 tlb);

/* Says why figures on @what are missing or n/a, unless @question is whole. */
void note_coverage(struct document *doc, const struct question *question,
		   const char *what, const char *ibsrec_options);

#endif
