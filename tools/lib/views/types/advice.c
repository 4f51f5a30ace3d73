// SPDX-License-Identifier: GPL-2.0
/* Layouts that the samples speak for. Documentation/types.md has the rules. */
#include <inttypes.h>
#include <sys/param.h>

#include "views/columns.h"
#include "views/types/usage.h"

/* In percent. */
#define CYCLES_OF_ALL_MIN \
	5 /* of all miss cycles, for a type to be worth a change */
#define HOT_MIN 5 /* of a type's misses or accesses, for a member to be hot */
#define HOT_COVERS 90 /* of a type's misses, by its hot members together */
#define LINE_MIN 15 /* of a type's misses, for a cache line to count */
#define SEQUENTIAL_MIN 80
#define MINOR_MAX \
	10 /* of the commonest conflict, for another to be left alone */

/* An array is split if its hot members take no more than this part of an element. */
#define SPLIT_PART 4

struct adviser {
	struct types_view *view;
	struct pool *pool;
	struct table *advice, *proposal;
};

static bool is_percent(uint64_t part, unsigned int percent, uint64_t whole)
{
	return part && (double)part * 100 >= (double)whole * percent;
}

static const struct type_member *member_at(const struct data_type *type,
					   uint64_t offset)
{
	const struct type_member *found = NULL;

	for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->nr_members &&
			   type->members[i].offset <= offset;
	     i++)
		found = &type->members[i];
	return found;
}

/*
 * Counts it for the innermost struct in which the two are different members.
 * False if there is none.
 */
static bool add_between_fields(struct types_view *view,
			       const struct data_type *type, uint64_t a,
			       uint64_t b, uint64_t ops)
{
	const struct type_member *x = member_at(type, MIN(a, b)),
				 *y = member_at(type, MAX(a, b));
	struct cost_tree *tree = &view->view.tree;

	if (type->kind == TYPE_ARRAY)
		return add_between_fields(view, type->target, a, b, ops);
	if (!x)
		return false;
	if (x == y)
		return add_between_fields(view, x->type, a - x->offset,
					  b - x->offset, ops);
	cost_tree__add(tree,
		       cost_tree__add(tree, view->between_fields,
				      (uintptr_t)type, 0, ops, 0),
		       (uint64_t)(x - type->members) << 32 |
			       (y - type->members),
		       0, ops, 0);
	return true;
}

static void add_same_bytes(struct types_view *view,
			   const struct data_type *type, uint64_t offset)
{
	struct cost_tree *tree = &view->view.tree;

	for (const struct type_member *member;
	     (member = member_at(type, offset)); type = member->type) {
		cost_tree__add(tree,
			       cost_tree__child(tree, view->same_bytes,
						(uintptr_t)type),
			       member - type->members, 0, 1, 0);
		offset -= member->offset;
	}
}

void types_view__take_conflict(struct view *base,
			       const struct conflict *conflict)
{
	struct line_access *earlier = conflict->earlier,
			   *later = conflict->later;
	struct field_ref a = line_access__field(earlier, conflict),
			 b = line_access__field(later, conflict);
	struct types_view *view = (struct types_view *)base;
	struct cost_tree *tree = &base->tree;

	if (!a.field->type || !b.field->type)
		return;
	if (accessor__bytes(earlier->accessor) &
	    accessor__bytes(later->accessor)) {
		add_same_bytes(view, a.field->type, a.field->offset);
	} else if (!line_access__count_once(conflict->later)) {
		return;
	} else if (earlier->object != later->object) {
		if (earlier->object->variable && later->object->variable)
			cost_tree__add(
				tree,
				cost_tree__child(tree, view->between_variables,
						 MIN((uintptr_t)earlier->object,
						     (uintptr_t)later->object)),
				MAX((uintptr_t)earlier->object,
				    (uintptr_t)later->object),
				0, later->ops, 0);
	} else if (a.field->type == b.field->type &&
		   ((a.instance && b.instance && a.instance != b.instance) ||
		    !add_between_fields(view, a.field->type, a.field->offset,
					b.field->offset, later->ops))) {
		cost_tree__add(tree, view->between_elements,
			       (uintptr_t)(earlier->accessor.stores ? a.field :
								      b.field),
			       0, later->ops, 0);
	}
}

static void add_advice(struct adviser *adviser, const char *kind,
		       const char *type, uint64_t samples, const char *text)
{
	struct table *table = adviser->advice;

	table__text(table, kind);
	table__text(table, type);
	table__count(table, samples);
	table__textf(table, "%s (%" PRIu64 " samples).", text, samples);
}

static void propose(struct adviser *adviser, const char *title,
		    const char *part, const struct data_type *type,
		    size_t index, bool is_aligned)
{
	const struct type_member *member = &type->members[index];
	struct table *table = adviser->proposal;

	table__textf(table, "Proposed: %s%s", type->name, title);
	table__text(table, type->name);
	table__text(table, part);
	table__text(table, member->name);
	table__flag(table, is_aligned);
	table__textf(table, "%s%s;",
		     type_member__declaration(member, "", adviser->pool),
		     is_aligned ? " __attribute__((aligned(64)))" : "");
}

/* Base classes stay first, and an open array last. */
static bool is_movable(const struct data_type *type, size_t index)
{
	return !type->members[index].is_base &&
	       !(type->has_open_end && index + 1 == type->nr_members);
}

/*
 * Members in order of their group. The first group starts a cache line, and
 * with @aligns_all each does.
 */
static void propose_groups(struct adviser *adviser,
			   const struct data_type *type, const size_t *groups,
			   size_t nr_groups, bool aligns_all)
{
	for (size_t i = 0; i < type->nr_members && type->members[i].is_base;
	     i++)
		propose(adviser, "", NULL, type, i, false);
	for (size_t group = 0; group < nr_groups; group++) {
		bool is_aligned = aligns_all || !group;

		for (size_t i = 0; i < type->nr_members; i++) {
			if (groups[i] != group || !is_movable(type, i))
				continue;
			propose(adviser, "", NULL, type, i, is_aligned);
			is_aligned = false;
		}
	}
	if (type->has_open_end)
		propose(adviser, "", NULL, type, type->nr_members - 1,
			aligns_all);
}

static const char *with_name(struct adviser *adviser, const char *list,
			     const struct type_member *member)
{
	return pool__format(adviser->pool, "%s%s%s", list ?: "",
			    list ? ", " : "",
			    member->name ?: member->type_name);
}

/* Fields that all threads write gain nothing from lines of their own. */
static bool is_worth_separating(struct adviser *adviser,
				const struct cost_node *type,
				const struct cost_node *pair)
{
	struct cost_tree *tree = &adviser->view->view.tree;
	struct cost_node *shared = cost_tree__child(
		tree, adviser->view->same_bytes, type->key.number);
	uint64_t samples = pair->costs->samples;

	return samples >= ADVICE_SAMPLES_MIN &&
	       is_percent(samples, MINOR_MAX,
			  cost_node__costliest_child(type)->costs->samples) &&
	       !is_percent(MIN(cost_tree__child(tree, shared,
						pair->key.number >> 32)
				       ->costs->samples,
			       cost_tree__child(tree, shared,
						(uint32_t)pair->key.number)
				       ->costs->samples),
			   MINOR_MAX, samples);
}

/* Each member goes to the first group after those of the earlier members that it conflicts with. */
static void advise_separating(struct adviser *adviser, struct cost_node *node)
{
	const struct data_type *type = node->key.pointer;
	size_t *groups = pool__alloc(adviser->pool,
				     type->nr_members * sizeof(*groups)),
	       nr_groups = 1;
	struct ranking pairs = cost_tree__list(&adviser->view->view.tree, node);
	const char *text = NULL;
	uint64_t samples = 0;

	array__for_each(pair, &pairs) {
		size_t first = (*pair)->key.number >> 32,
		       second = (uint32_t)(*pair)->key.number;

		if (!is_worth_separating(adviser, node, *pair))
			continue;
		groups[second] = MAX(groups[second], groups[first] + 1);
		nr_groups = MAX(nr_groups, groups[second] + 1);
		samples += (*pair)->costs->samples;
		text = pool__format(
			adviser->pool, "%s from %s",
			with_name(adviser, text, &type->members[first]),
			with_name(adviser, NULL, &type->members[second]));
	}
	if (!samples)
		return;
	add_advice(
		adviser, "separate", type->name, samples,
		pool__format(
			adviser->pool,
			"In %s, separate %s: threads contend for their cache line, but use different fields of it",
			type->name, text));
	propose_groups(adviser, type, groups, nr_groups, true);
}

static void advise_padding(struct adviser *adviser,
			   const struct cost_node *node)
{
	const struct data_field *field = node->key.pointer;

	if (node->costs->samples >= ADVICE_SAMPLES_MIN)
		add_advice(
			adviser, "pad", field->type_name, node->costs->samples,
			pool__format(
				adviser->pool,
				"Give each %s a cache line of its own, in a struct with __attribute__((aligned(64))): different threads use neighbours",
				field->name));
}

static void advise_aligning(struct adviser *adviser,
			    const struct cost_node *node)
{
	const struct data_object *a = node->parent->key.pointer,
				 *b = node->key.pointer;

	if (node->costs->samples >= ADVICE_SAMPLES_MIN)
		add_advice(
			adviser, "align", NULL, node->costs->samples,
			pool__format(
				adviser->pool,
				"Declare %s and %s with __attribute__((aligned(64))): different threads use them, and they share a cache line",
				a->name, b->name));
}

struct hot_members {
	size_t *groups; /* 0 for a hot member, else 1 */
	const char *names;
	uint64_t bytes, misses;
	size_t nr_lines, nr_written;
	bool miss_in_one_function;
};

static const void *usual_misser(struct adviser *adviser,
				const struct cost_node *type,
				const struct type_member *member)
{
	struct cost_node *offsets = cost_tree__child(&adviser->view->view.tree,
						     adviser->view->missers,
						     type->key.number);

	cost_node__for_each_child(offset, offsets)
		if (offset->key.number - member->offset < member->size)
			return cost_node__costliest_child(offset)->key.pointer;
	return NULL;
}

static struct hot_members find_hot_members(struct adviser *adviser,
					   const struct cost_node *node)
{
	const struct data_type *type = type_usage__any_field(node)->type;
	struct hot_members hot = {
		pool__alloc(adviser->pool, type->nr_members * sizeof(size_t)),
		.miss_in_one_function = true
	};
	uint64_t misses = node->costs[USE_MISSES].samples, line = UINT64_MAX;
	const void *function = NULL;

	for (size_t i = 0; i < type->nr_members; i++) {
		const struct type_member *member = &type->members[i];
		struct cost sums[NR_USES];

		type_usage__sum(node, member->offset, member->size, sums);
		hot.groups[i] =
			!is_percent(sums[USE_MISSES].samples, HOT_MIN,
				    misses) &&
			!is_percent(sums->count, HOT_MIN, node->costs->count);
		if (hot.groups[i])
			continue;
		hot.names = with_name(adviser, hot.names, member);
		hot.bytes = roundup(hot.bytes, member->type->alignment) +
			    (is_movable(type, i) ? member->size : type->size);
		hot.misses += sums[USE_MISSES].samples;
		hot.nr_written += !!sums[USE_STORES].samples;
		if (!is_percent(sums[USE_MISSES].samples, LINE_MIN, misses) ||
		    member->offset / LINE_BYTES == line)
			continue;
		line = member->offset / LINE_BYTES;
		hot.nr_lines++;
		hot.miss_in_one_function &=
			!function ||
			function == usual_misser(adviser, node, member);
		function = usual_misser(adviser, node, member);
	}
	return hot;
}

static void advise_packing(struct adviser *adviser,
			   const struct cost_node *node)
{
	const struct data_type *type = type_usage__any_field(node)->type;
	uint64_t misses = node->costs[USE_MISSES].samples;
	struct hot_members hot;

	if (!type || type->kind != TYPE_STRUCT || misses < ADVICE_SAMPLES_MIN ||
	    !adviser->view->accesses.loads->has_denominator ||
	    !is_percent(node->costs->cycles, CYCLES_OF_ALL_MIN,
			adviser->view->fields->costs->cycles))
		return;
	hot = find_hot_members(adviser, node);
	/* Packing fields that several threads write would make them share a line. */
	if (!is_percent(hot.misses, HOT_COVERS, misses) ||
	    (hot.nr_written &&
	     type_usage__writers(adviser->view, node, 0, type->size) > 1))
		return;

	if (hot.bytes * SPLIT_PART <= type->size &&
	    is_percent(node->costs[USE_SEQUENTIAL_MISSES].samples,
		       SEQUENTIAL_MIN, misses)) {
		add_advice(
			adviser, "split", type->name, misses,
			pool__format(
				adviser->pool,
				"Split the array of %s, and keep %s in an array apart: a loop steps through it, and uses %" PRIu64
				" of each %" PRIu64 " bytes",
				type->name, hot.names, hot.bytes, type->size));
		for (size_t group = 0; group < 2; group++)
			for (size_t i = 0; i < type->nr_members; i++)
				if (hot.groups[i] == group)
					propose(adviser,
						group ? ", the rest" :
							", the hot part",
						group ? "cold" : "hot", type, i,
						false);
	} else if (hot.nr_lines > howmany(hot.bytes, LINE_BYTES) &&
		   hot.miss_in_one_function) {
		add_advice(
			adviser, "gather", type->name, misses,
			pool__format(
				adviser->pool,
				"In %s, bring %s together: they take %" PRIu64
				" bytes, and one function misses on %zu cache lines for them",
				type->name, hot.names, hot.bytes,
				hot.nr_lines));
		propose_groups(adviser, type, hot.groups, 2, false);
	}
}

void types_view__add_advice(struct types_view *view,
			    const struct ranking *types, struct document *doc)
{
	struct adviser adviser = { view, &view->view.scratch,
				   document__add_table(doc, "advice",
						       "What to change",
						       TABLE_PROSE),
				   NULL };
	struct cost_tree *tree = &view->view.tree;
	struct ranking ranking;

	table__column(adviser.advice, "kind", "", 0);
	table__column(adviser.advice, "type", "", 0);
	table__column(adviser.advice, "samples", "", 0);
	table__column(adviser.advice, "text", "Advice", 0);
	adviser.proposal = document__add_table(doc, "proposals", NULL, 0);
	table__column(adviser.proposal, "title", "", COLUMN_TITLE);
	table__column(adviser.proposal, "type", "", COLUMN_DATA_ONLY);
	table__column(adviser.proposal, "part", "", COLUMN_DATA_ONLY);
	table__column(adviser.proposal, "member", "", COLUMN_DATA_ONLY);
	table__column(adviser.proposal, "aligned", "", COLUMN_DATA_ONLY);
	table__column(adviser.proposal, "declaration", "Field", COLUMN_CODE);

	ranking = cost_tree__rank(tree, view->between_fields, 1, 0, SIZE_MAX);
	array__for_each(node, &ranking)
		advise_separating(&adviser, *node);
	ranking = cost_tree__rank(tree, view->between_elements, 1, 0, SIZE_MAX);
	array__for_each(node, &ranking)
		advise_padding(&adviser, *node);
	ranking =
		cost_tree__rank(tree, view->between_variables, 2, 0, SIZE_MAX);
	array__for_each(node, &ranking)
		advise_aligning(&adviser, *node);
	array__for_each(node, types)
		advise_packing(&adviser, *node);
}
