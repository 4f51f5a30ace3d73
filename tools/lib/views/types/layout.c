// SPDX-License-Identifier: GPL-2.0
/* A struct as pahole lays it out, with each field's samples. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "views/columns.h"
#include "views/types/usage.h"

#define NESTING_SHOWN 4
#define LAYOUTS_PER_LIMIT 4
#define LAYOUTS_MAX 100

/* With a limit on rows, a struct with more members shows only the sampled ones. */
#define MEMBERS_PER_LIMIT 3

struct type_layout {
	struct types_view *view;
	const struct cost_node *type;
	struct table *table;
	bool only_sampled;
	uint64_t end; /* of what is laid out so far */
	uint64_t line; /* the cache line last announced */
};

const char *type_member__declaration(const struct type_member *member,
				     const char *prefix, struct pool *pool)
{
	const char *type = member->type_name, *bounds = type + strlen(type);

	if (member->is_base)
		return pool__format(pool, "%s (base class)", type);
	if (member->type->kind == TYPE_ARRAY && type == member->type->name)
		for (const struct data_type *array = member->type;
		     array->kind == TYPE_ARRAY; array = array->target)
			bounds = memrchr(type, '[', bounds - type);
	return pool__format(pool, "%.*s%s%s%s%s%s%.0u", (int)(bounds - type),
			    type, bounds > type && bounds[-1] == '*' ? "" : " ",
			    prefix, member->name ?: "", bounds,
			    member->bits ? ":" : "", member->bits);
}

static void add_row(struct type_layout *layout, const char *kind,
		    uint64_t offset, uint64_t size, const char *name,
		    const char *text)
{
	const struct accesses *accesses = &layout->view->accesses;
	struct table *table = layout->table;
	struct cost sums[NR_USES] = {};

	if (name)
		type_usage__sum(layout->type, offset, size, sums);
	if (name && layout->only_sampled && !sums->samples) {
		table->rows_left_out++;
		return;
	}
	table__text(table, type_usage__any_field(layout->type)->type_name);
	table__text(table, kind);
	table__count(table, offset);
	table__count(table, size);
	table__text(table, name);
	table__text(table, text);
	if (!sums->samples) {
		table__blanks(table, 6);
		return;
	}
	table__count(table, sums->samples);
	table__count(table, sums[USE_LOADS].count);
	add_count_cell(table, sums[USE_STORES].count,
		       accesses->stores->is_complete);
	table__count(table, sums->cycles);
	table__count(table, sums[USE_REMOTE].count);
	add_count_cell(table,
		       type_usage__writers(layout->view, layout->type, offset,
					   size),
		       accesses->stores->is_complete);
}

static void advance_to(struct type_layout *layout, uint64_t offset,
		       const char *gap)
{
	struct pool *pool = &layout->view->view.scratch;

	if (offset > layout->end && !layout->only_sampled)
		add_row(layout, gap, layout->end, offset - layout->end, NULL,
			pool__format(pool, "/* %s */", gap));
	layout->end = MAX(layout->end, offset);
}

static void add_members(struct type_layout *layout,
			const struct data_type *type, uint64_t base,
			const char *prefix, int depth)
{
	struct pool *pool = &layout->view->view.scratch;

	for (const struct type_member *member = type->members;
	     member < type->members + type->nr_members; member++) {
		const char *name =
			pool__format(pool, "%s%s", prefix, member->name ?: "");
		uint64_t offset = base + member->offset;
		struct cost sums[NR_USES];

		advance_to(layout, offset, "hole");
		type_usage__sum(layout->type, offset, member->size, sums);
		if (member->type->kind == TYPE_STRUCT &&
		    depth < NESTING_SHOWN && (sums->samples || !member->name)) {
			add_members(layout, member->type, offset,
				    member->name ?
					    pool__format(pool, "%s.", name) :
					    prefix,
				    depth + 1);
			continue;
		}
		if (offset / LINE_BYTES > layout->line &&
		    (sums->samples || !layout->only_sampled)) {
			layout->line = offset / LINE_BYTES;
			add_row(layout, "cache_line", layout->line * LINE_BYTES,
				LINE_BYTES, NULL,
				pool__format(pool,
					     "/* cache line %" PRIu64 " */",
					     layout->line));
		}
		add_row(layout, "member", offset, member->size, name,
			type_member__declaration(member, prefix, pool));
		layout->end = MAX(layout->end, offset + member->size);
	}
}

void types_view__add_layouts(struct types_view *view,
			     const struct ranking *types, struct document *doc)
{
	struct table *table = document__add_table(doc, "fields", NULL, 0);
	size_t limit = view->view.options->limit;
	size_t left = limit == SIZE_MAX ? limit :
					  MIN(MAX(limit / LAYOUTS_PER_LIMIT, 1),
					      LAYOUTS_MAX);

	table__column(table, "type", "Type", COLUMN_TITLE);
	table__column(table, "kind", "", COLUMN_DATA_ONLY);
	table__column(table, "offset", "Offset", 0);
	table__column(table, "size", "Size", 0);
	table__column(table, "member", "", COLUMN_DATA_ONLY);
	table__column(table, "declaration", "Field", COLUMN_TRUNCATE);
	table__column(table, "samples", "Samples", COLUMN_BAR);
	table__column(table, "loads", "Loads", COLUMN_LARGE);
	table__column(table, "stores", "Stores", COLUMN_LARGE);
	table__column(table, "cycles", "Miss cycles", COLUMN_LARGE);
	table__column(table, "remote_loads", "Remote loads", COLUMN_LARGE);
	table__column(table, "writers", "Writers", 0);
	array__for_each(node, types) {
		const struct data_type *type =
			type_usage__any_field(*node)->type;
		struct type_layout layout = { .view = view,
					      .type = *node,
					      .table = table };

		if (!type || !data_type__has_members(type) || !left)
			continue;
		left--;
		layout.only_sampled = type->nr_members / MEMBERS_PER_LIMIT >
				      limit;
		add_members(&layout, type, 0, "", 0);
		advance_to(&layout, type->size, "padding");
	}
}
