// SPDX-License-Identifier: GPL-2.0
/* Adds up the conflicts by cache line, and ranks the lines. */
#include "views/sharing/sharing.h"

/* A line whose conflicts are all far apart in time must change hands this often. */
#define HANDOVERS_MIN 3

/* The words of a cost_key. */
enum { KEY_LINE, KEY_ACCESSOR, KEY_PLACE, KEY_CODE };

static void add_below_line(void *context, const struct cost_key *key,
			   const struct cost *cost)
{
	const struct cost untimed = { cost->samples, cost->count, 0 };
	const struct cache_line *line = key->pointers[KEY_LINE];
	struct sharing *sharing = context;
	struct cost_node *node = line->node;

	for (size_t i = KEY_ACCESSOR; i <= KEY_CODE; i++) {
		node = cost_tree__merge(&sharing->view.tree, node,
					key->words[i], CONFLICTING, &untimed);
		cost__merge(&node->costs[WAITING], cost);
	}
}

static const struct object_place *find_place(struct sharing *sharing,
					     struct cache_line *line,
					     const struct line_access *access)
{
	uint64_t offset = access->object_offset - access->accessor.offset;
	struct object_place *place;

	if (line->last_place && line->last_place->object == access->object &&
	    line->last_place->offset == offset)
		return line->last_place;
	place = pairmap__get(&sharing->known_places, (uintptr_t)access->object, offset) ?:
			pairmap__set(&sharing->known_places,
				     (uintptr_t)access->object, offset,
				     pool__new(&sharing->view.pool,
					       struct object_place));
	*place = (struct object_place){ access->object, offset };
	line->last_place = place;
	return place;
}

/* A site takes DWARF. Where it can be found later, the instruction with IS_INSN stands for it. */
static uintptr_t code_of(struct sharing *sharing, struct line_access *access,
			 const struct conflict *conflict)
{
	struct insn *insn = line_access__insn(access);
	const struct data_field *field;

	if (site__can_wait(access->object, access->caller))
		return (uintptr_t)insn | IS_INSN;
	field = line_access__field(access, conflict).field;
	field_counts__add(&sharing->fields, field, 1);
	return (uintptr_t)insn__site(insn, field, access->caller);
}

static void count_access(struct sharing *sharing, struct cache_line *line,
			 struct line_access *access,
			 const struct conflict *conflict)
{
	line->handovers += line->last_tid &&
			   line->last_tid != access->accessor.tid;
	line->last_tid = access->accessor.tid;
	line->found_modified += access->found_modified;
	line->was_transferred |= access->transferred;
	cost__add(&line->node->costs[CONFLICTING], access->ops, 0);
	cost__add(&line->node->costs[WAITING], access->ops, access->latency);
	cost_tree__add(&sharing->view.tree, line->ccxs,
		       env__ccx_of_cpu(&sharing->view.engine->recording.env,
				       access->cpu),
		       0, access->ops, 0);
	cost_buffer__add(&sharing->pending, (struct cost_key){ .words = {
		[KEY_LINE] = (uintptr_t)line,
		[KEY_ACCESSOR] = access->accessor.number,
		[KEY_PLACE] = (uintptr_t)find_place(sharing, line, access),
		[KEY_CODE] = code_of(sharing, access, conflict),
	} }, access->ops, access->latency);
}

/*
 * The hardware does not name the cache that a line came from; the last sampled
 * store stands for it.
 */
static void count_transfer(struct sharing *sharing,
			   const struct conflict *conflict)
{
	const struct env *env = &sharing->view.engine->recording.env;
	int from = env__ccx_of_cpu(env, conflict->earlier->cpu),
	    to = env__ccx_of_cpu(env, conflict->later->cpu);
	struct cost_tree *tree = &sharing->view.tree;

	if (from != ENV_UNKNOWN && to != ENV_UNKNOWN &&
	    (from == to ?
		     conflict->later->latency && !conflict->later->transferred :
		     conflict->later->latency || conflict->later->transferred))
		cost_tree__add(tree,
			       cost_tree__child(tree, sharing->transfers, from),
			       to, 0, conflict->later->ops, 0);
}

static void take_conflict(struct view *view, const struct conflict *conflict)
{
	struct sharing *sharing = (struct sharing *)view;
	struct cache_line *line = pairmap__get(
		&sharing->known_lines, conflict->space, conflict->position);

	if (!line) {
		line = pairmap__set(&sharing->known_lines, conflict->space,
				    conflict->position,
				    pool__new(&view->pool, struct cache_line));
		line->position = conflict->position;
		line->node = cost_tree__add_child(&view->tree, sharing->lines,
						  (uintptr_t)line);
		line->ccxs = cost_tree__new_root(&view->tree, 1);
	}
	line->has_close_conflict |= conflict->is_close;
	if (line_access__count_once(conflict->earlier))
		count_access(sharing, line, conflict->earlier, conflict);
	if (line_access__count_once(conflict->later))
		count_access(sharing, line, conflict->later, conflict);
	if (conflict->earlier->accessor.stores &&
	    sharing->last_transfer != sharing->contention.nr_accesses) {
		sharing->last_transfer = sharing->contention.nr_accesses;
		count_transfer(sharing, conflict);
	}
}

void sharing__init(struct view *view)
{
	struct sharing *sharing = (struct sharing *)view;

	accesses__init(&sharing->accesses, view->queries);
	contention__init(&sharing->contention, view, take_conflict);
	view->consumer.needs_no_insns = true;
	sharing->pending.apply = add_below_line;
	sharing->pending.context = sharing;
	sharing->lines = cost_tree__new_root(&view->tree, NR_LINE_COSTS);
	sharing->transfers = cost_tree__new_root(&view->tree, 1);
}

bool sharing__wants(struct sample_consumer *consumer, struct sample_ctx *ctx)
{
	return accesses__take(&((struct sharing *)consumer)->accesses, ctx);
}

void sharing__add(struct sample_consumer *consumer, struct sample_ctx *ctx)
{
	contention__add(&((struct sharing *)consumer)->contention, ctx);
}

void sharing__exit(struct view *view)
{
	struct sharing *sharing = (struct sharing *)view;

	contention__exit(&sharing->contention);
	cost_buffer__exit(&sharing->pending);
	pairmap__exit(&sharing->known_lines);
	pairmap__exit(&sharing->known_places);
}

static bool is_contended(const struct cost_node *node)
{
	const struct cache_line *line = node->key.pointer;

	return node->costs->samples >= SAMPLES_MIN &&
	       (line->has_close_conflict || line->handovers >= HANDOVERS_MIN);
}

static bool is_of_shown_line(void *context __attribute__((unused)),
			     const struct cost_key *key)
{
	return ((const struct cache_line *)key->pointers[KEY_LINE])->is_shown;
}

struct ranking sharing__rank_lines(struct sharing *sharing, size_t limit,
				   size_t *nr_doubtful)
{
	struct ranking all = cost_tree__rank(
		&sharing->view.tree, sharing->lines, 1, CONFLICTING, SIZE_MAX);
	struct ranking shown = { .at = all.at };

	array__for_each(line, &all) {
		if (!is_contended(*line))
			continue;
		if (shown.nr == limit) {
			shown.left_out++;
			continue;
		}
		line_of(*line)->is_shown = true;
		shown.at[shown.nr++] = *line;
	}
	*nr_doubtful = all.nr - shown.nr - shown.left_out;
	cost_buffer__flush_some(&sharing->pending, is_of_shown_line);
	return shown;
}
