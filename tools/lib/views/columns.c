// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include <ibs/facts.h>

#include "views/columns.h"

#define TARGETS_SHOWN 3

void add_srcline_columns(struct table *table)
{
	table__column(table, "srcline", "Line", COLUMN_OPTIONAL);
	table__column(table, "file", "File", COLUMN_DATA_ONLY);
	table__column(table, "line", "Line", COLUMN_DATA_ONLY);
}

void add_srcline_cells(struct table *table, const struct srcline *line)
{
	if (!line) {
		table__blanks(table, 3);
		return;
	}
	table__textf(table, "%s:%d", basename(line->file), line->number);
	table__text(table, line->file);
	table__count(table, line->number);
}

void add_srcloc_columns(struct table *table)
{
	table__column(table, "symbol", "Function", COLUMN_TRUNCATE);
	table__column(table, "inlined", "Inlined",
		      COLUMN_OPTIONAL | COLUMN_TRUNCATE);
	add_srcline_columns(table);
	table__column(table, "dso", "Binary", COLUMN_DATA_ONLY);
}

const char *function_text(struct symbol *symbol)
{
	const struct dso *dso = symbol->dso;

	if (symbol != &dso->unknown || dso->kind == DSO_UNKNOWN)
		return symbol__name(symbol);
	return pool__format(dso->dsos->pool, "[unknown] in %s", dso->name);
}

void add_srcloc_cells(struct table *table, const struct srcloc *srcloc)
{
	table__text(table, srcloc ? function_text(srcloc->symbol) : NULL);
	table__text(table, srcloc ? srcloc->inlined : NULL);
	add_srcline_cells(table, srcloc ? srcloc->line : NULL);
	table__text(table, srcloc ? srcloc->symbol->dso->name : NULL);
}

const char *srcloc__text(const struct srcloc *srcloc)
{
	struct pool *pool = srcloc->symbol->dso->dsos->pool;
	const char *text = function_text(srcloc->symbol);

	if (srcloc->line)
		text = pool__format(pool, "%s (%s:%d)", text,
				    basename(srcloc->line->file),
				    srcloc->line->number);
	return srcloc->caller ? pool__format(pool, "%s, called from %s,", text,
					     srcloc__text(srcloc->caller)) :
				text;
}

void add_site_columns(struct table *table)
{
	table__column(table, "type", "Type", COLUMN_DATA_ONLY);
	table__column(table, "field", "Field",
		      COLUMN_OPTIONAL | COLUMN_TRUNCATE);
	add_srcloc_columns(table);
	table__column(table, "caller", "Called from",
		      COLUMN_OPTIONAL | COLUMN_TRUNCATE);
}

void add_site_cells(struct table *table, const struct srcloc *site)
{
	table__text(table, site && site->field ? site->field->type_name : NULL);
	table__text(table, site && site->field ? site->field->name : NULL);
	add_srcloc_cells(table, site);
	table__text(table,
		    site && site->caller ? srcloc__text(site->caller) : NULL);
}

const char *data_text(struct pool *pool, const struct data_field *field,
		      const struct data_object *object)
{
	if (object && (!field || !field->type))
		return object->name;
	if (!field)
		return NULL;
	if (!object ||
	    !strncmp(field->name, object->name, strlen(object->name)))
		return field->name;
	return pool__format(pool, "%s in %s", field->name, object->name);
}

const char *targets_text(struct cost_tree *tree, struct cost_node *branch)
{
	struct ranking targets =
		cost_tree__rank(tree, branch, 1, 0, TARGETS_SHOWN);
	const char *text = NULL;

	array__for_each(target, &targets)
		text = pool__format(tree->scratch, "%s%s%s", text ?: "",
				    text ? ", " : "",
				    insn__text((*target)->key.pointer));
	return targets.left_out ? pool__format(tree->scratch, "%s and %zu more",
					       text, targets.left_out) :
				  text;
}

void add_insn_address_cell(struct table *table, const struct insn *insn)
{
	if (insn->is_inexact)
		table__number(table, NAN);
	else
		table__address(table, insn->address);
}

void add_object_columns(struct table *table)
{
	table__column(table, "data", "Data", COLUMN_OPTIONAL | COLUMN_TRUNCATE);
	table__column(table, "kind", "Kind", COLUMN_DATA_ONLY);
	table__column(table, "pid", "Pid", COLUMN_OPTIONAL);
}

void add_object_cells(struct table *table, const struct data_object *object)
{
	table__text(table, object ? object->name : NULL);
	table__text(table, object ? object->kind : NULL);
	if (object && object->owner)
		table__count(table, object->pid);
	else
		table__blank(table);
}

void add_cost_columns(struct table *table, const char *heading)
{
	table__column(table, "samples", "Samples", 0);
	table__column(table, "count", heading, COLUMN_LARGE);
	table__column(table, "cycles", "Cycles", COLUMN_LARGE);
	table__column(table, "mean", "Mean", 0);
}

void add_cost_cells(struct table *table, const struct cost *cost,
		    bool has_denominator)
{
	table__count(table, cost->samples);
	table__count(table, cost->count);
	table__count(table, cost->cycles);
	table__number(table, has_denominator ? (double)cost->cycles /
						       (double)cost->count :
					       NAN);
}

void add_share_cell(struct table *table, uint64_t part, uint64_t total,
		    bool is_complete)
{
	table__number(table, is_complete && total && part <= total ?
				     100.0 * (double)part / (double)total :
				     NAN);
}

/* A thinner source that happens to hold none of the rest does not prove 100%. */
bool is_share_valid(const struct query *query, uint64_t part,
		    const struct query *all, uint64_t total)
{
	return query->has_denominator && all->has_denominator &&
	       query->recorded_event->bias == all->recorded_event->bias &&
	       (part < total ||
		query->recorded_event->density <= all->recorded_event->density);
}

void add_part_cell(struct table *table, const struct query *query,
		   uint64_t part, const struct query *all, uint64_t total)
{
	add_share_cell(table, part, total,
		       is_share_valid(query, part, all, total));
}

void add_count_cell(struct table *table, uint64_t count, bool known)
{
	if (known)
		table__count(table, count);
	else
		table__number(table, NAN);
}

const char *event_column_key(struct pool *pool, const char *key, size_t nth)
{
	return nth ? pool__format(pool, "%s_%zu", key, nth + 1) : key;
}

const char *short_event_name(const char *name)
{
	size_t len = strlen("ibs_op:");

	return strncmp(name, "ibs_op:", len) ? name : name + len;
}

void note_event_coverage(struct view *view, struct document *doc)
{
	array__for_each(event, &view->queries->events)
		note_coverage(doc, *event, (*event)->name,
			      pool__format(&view->scratch, "-e %s",
					   (*event)->name));
}

void add_events_table(struct view *view, struct document *doc,
		      const struct cost *totals, unsigned int flags)
{
	struct table *table = document__add_table(doc, "events", NULL, flags);

	table__column(table, "name", "Event", COLUMN_TRUNCATE);
	table__column(table, "samples", "Samples", 0);
	table__column(table, "count", "Count", COLUMN_LARGE);
	table__column(table, "filter", "Recorded with filter", COLUMN_OPTIONAL);
	table__column(table, "biased", "Biased", COLUMN_DATA_ONLY);
	array__for_each(event, &view->queries->events) {
		const struct recorded_event *recorded_event =
			(*event)->recorded_event;

		table__text(table, (*event)->name);
		add_count_cell(table, totals->samples, recorded_event);
		add_count_cell(table, totals->count, (*event)->is_complete);
		table__text(table, recorded_event ?
					   recorded_event->desc->filter :
					   NULL);
		table__flag(table, recorded_event && recorded_event->bias);
		totals++;
	}
	note_event_coverage(view, doc);
}

const char *op_type_name(u16 type)
{
	if (type & IBS_TYPE_RETURN)
		return "return";
	if (type & IBS_TYPE_BRANCH)
		return "branch";
	if (type & IBS_TYPE_PREFETCH)
		return "prefetch";
	if (type & IBS_TYPE_LOAD)
		return type & IBS_TYPE_STORE ? "load_store" : "load";
	if (type & IBS_TYPE_STORE)
		return "store";
	return type ? "other" : NULL;
}

static const char *flag_name(enum ibs_unit unit, unsigned int idx, u16 bits)
{
	const struct ibs_flag *flag = ibs_fact_at(unit, idx)->flags;

	while (flag->name && !(flag->bit & bits))
		flag++;
	return flag->name;
}

const char *data_src_name(u16 data_src)
{
	static const struct {
		u16 kind;
		const char *local, *remote;
	} by_node[] = {
		{ IBS_SOURCE_L3, "l3", "remote_l3" },
		{ IBS_SOURCE_NEAR_CACHE, "near_cache", "remote_near_cache" },
		{ IBS_SOURCE_DRAM, "local_dram", "remote_dram" },
		{ IBS_SOURCE_PMEM, "local_pmem", "remote_pmem" },
		{ IBS_SOURCE_CXL, "local_cxl", "remote_cxl" },
		{ IBS_SOURCE_IO, "local_io", "remote_io" },
		{ IBS_SOURCE_PEER_AGENT, "peer_agent", "remote_peer_agent" },
		{ IBS_SOURCE_UNKNOWN, "unknown", "remote_unknown" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(by_node); i++)
		if (data_src & by_node[i].kind)
			return data_src & IBS_SOURCE_REMOTE ?
				       by_node[i].remote :
				       by_node[i].local;
	return flag_name(IBS_UNIT_OP, IBS_FACT_OP_SOURCE,
			 data_src & IBS_SOURCE_KINDS);
}

/* The fetch unit's list of TLB flags includes the op unit's. */
const char *tlb_outcome_name(u16 tlb)
{
	return flag_name(IBS_UNIT_FETCH, IBS_FACT_FETCH_TLB,
			 tlb & IBS_TLB_OUTCOMES);
}

const char *page_size_name(u16 tlb)
{
	return flag_name(IBS_UNIT_FETCH, IBS_FACT_FETCH_TLB,
			 tlb & IBS_TLB_PAGES);
}

void note_coverage(struct document *doc, const struct query *query,
		   const char *what, const char *ibsrec_options)
{
	if (query->has_denominator)
		return;
	if (query->is_unsupported)
		document__note(doc, "The recording's CPU does not report %s.",
			       what);
	else if (query->is_complete)
		document__note(
			doc,
			"-e or --filter leaves out some %s, so rates and shares of them are n/a.",
			what);
	else
		document__note(
			doc,
			"The recording does not cover %s%s, so figures that need them are n/a or incomplete. Record with `ibsrec %s`.",
			query->recorded_event ? "all " : "", what,
			ibsrec_options);
}
