// SPDX-License-Identifier: GPL-2.0
/* When each event happened, by thread and by CPU. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "util/number.h"
#include "util/text.h"
#include "views/columns.h"
#include "views/events-shown.h"

#define SLICES 64
#define FIRST_SLICE_SHIFT 16
#define SHADES " .:-=+*#%@"
#define THREADS_MAX 200

enum timeline_axis { BY_THREAD, BY_CPU, NR_AXES };

struct timeline_row {
	struct cost total;
	const char *comm;

	uint64_t counts[SLICES];
};

struct timeline {
	struct view view;
	struct events_shown events;
	struct cost_node *roots[EVENTS_SHOWN][NR_AXES]; /* by tid or CPU */
	struct memo events_by_pattern;
	struct pairmap rows; /* by root and key */
	uint64_t start, end, last_slice;
	unsigned int shift; /* of a time, for its slice */
};

static void timeline__init(struct view *view)
{
	struct timeline *timeline = (struct timeline *)view;

	view->consumer.needs_time_order = true;
	view->consumer.needs_no_insns = true;
	timeline->shift = FIRST_SLICE_SHIFT;
	events_shown__init(&timeline->events, view->queries);
	for (size_t i = 0; i < timeline->events.nr; i++)
		for (enum timeline_axis axis = 0; axis < NR_AXES; axis++)
			timeline->roots[i][axis] =
				cost_tree__new_root(&view->tree, 1);
}

/* The slices double in length whenever the run outgrows them. */
static void merge_slices(struct timeline_row *row)
{
	for (size_t i = 0; i < SLICES; i++)
		row->counts[i] =
			i < SLICES / 2 ?
				row->counts[2 * i] + row->counts[2 * i + 1] :
				0;
}

static struct timeline_row *add_row(struct timeline *timeline,
				    struct cost_node *root, uint64_t key)
{
	struct timeline_row *row =
		pool__new(&timeline->view.pool, struct timeline_row);

	cost_tree__child(&timeline->view.tree, root, key);

	return pairmap__set(&timeline->rows, (uintptr_t)root, key, row);
}

static struct timeline_row *row_of(const struct timeline *timeline,
				   const struct cost_node *node)
{
	return pairmap__get(&timeline->rows, (uintptr_t)node->parent,
			    node->key.number);
}

static void lengthen_slices(struct timeline *timeline)
{
	timeline->shift++;
	pairmap__for_each(slot, &timeline->rows)
		merge_slices(slot->value);
}

/*
 * The words of a cost_key. KEY_TASK has the CPU above the tid, and KEY_CELL the
 * event above the slice. With KEY_NAMINGS, a thread's latest name is applied last.
 */
enum { KEY_TASK, KEY_COMM, KEY_NAMINGS, KEY_CELL };

static void timeline__apply(void *view, const struct cost_key *key,
			    const struct cost *cost)
{
	const uint64_t ids[NR_AXES] = { (uint32_t)key->words[KEY_TASK],
					(int)(key->words[KEY_TASK] >> 32) };
	struct timeline *timeline = view;

	for (enum timeline_axis axis = 0;
	     axis < NR_AXES && ids[axis] != (uint64_t)ENV_UNKNOWN; axis++) {
		struct cost_node *root =
			timeline->roots[key->words[KEY_CELL] / SLICES][axis];
		struct timeline_row *row =
			pairmap__get(&timeline->rows, (uintptr_t)root, ids[axis]) ?:
				add_row(timeline, root, ids[axis]);

		cost__merge(&row->total, cost);
		row->comm = key->pointers[KEY_COMM];
		row->counts[key->words[KEY_CELL] % SLICES] += cost->count;
	}
}

/* The flush keeps the buffer small, and all of its keys by one timeline.shift. */
static __attribute__((noinline)) void enter_slice(struct timeline *timeline,
						  uint64_t elapsed)
{
	cost_buffer__flush(&timeline->view.buffer);
	while (elapsed >> timeline->shift >= SLICES)
		lengthen_slices(timeline);
	timeline->last_slice = elapsed >> timeline->shift;
}

/* A bit for each event that the pattern of @ctx may count for. */
static unsigned int events_of(struct timeline *timeline, struct sample_ctx *ctx)
{
	void **known =
		memo__at(&timeline->events_by_pattern, ctx->pattern->index);

	if (!*known) {
		unsigned int *events =
			pool__new(&timeline->view.pool, unsigned int);

		for (size_t i = 0; i < timeline->events.nr; i++)
			*events |= query__may_match(timeline->events.at[i], ctx)
				   << i;
		*known = events;
	}
	return *(unsigned int *)*known;
}

static void timeline__add(struct sample_consumer *consumer,
			  struct sample_ctx *ctx)
{
	struct timeline *timeline = (struct timeline *)consumer;
	uint64_t task = (uint64_t)sample_ctx__cpu(ctx) << 32 | ctx->sample->tid;
	uint64_t time = ctx->sample->time, elapsed;

	timeline->start = timeline->start ?: time;
	timeline->end = MAX(timeline->end, time);
	elapsed = MAX(time, timeline->start) - timeline->start;
	if (elapsed >> timeline->shift > timeline->last_slice)
		enter_slice(timeline, elapsed);
	for (unsigned int events = events_of(timeline, ctx); events;
	     events &= events - 1) {
		size_t i = __builtin_ctz(events);
		uint64_t count = query__count(timeline->events.at[i], ctx);

		if (count)
			cost_buffer__add(&timeline->view.buffer, (struct cost_key){ .words = {
				[KEY_TASK] = task,
				[KEY_COMM] = (uintptr_t)ctx->thread->comm,
				[KEY_NAMINGS] = timeline->view.engine->tasks.nr_namings,
				[KEY_CELL] = i * SLICES + (elapsed >> timeline->shift),
			} }, count, 0);
	}
}

static size_t slices_used(const struct timeline *timeline)
{
	return ((timeline->end - timeline->start) >> timeline->shift) + 1;
}

static void add_rows(struct timeline *timeline, struct table *table,
		     size_t event, enum timeline_axis axis)
{
	size_t limit = timeline->view.options->limit;
	struct cost_node *root = timeline->roots[event][axis];
	struct ranking nodes =
		axis == BY_CPU && limit >= THREADS_MAX ?
			cost_tree__list(&timeline->view.tree, root) :
			cost_tree__rank(&timeline->view.tree, root, 1, 0,
					limit == SIZE_MAX ?
						limit :
						MIN(limit, THREADS_MAX));
	uint64_t largest = 1;

	table->rows_left_out += nodes.left_out;
	array__for_each(node, &nodes)
		for (size_t i = 0; i < SLICES; i++)
			largest = MAX(largest,
				      row_of(timeline, *node)->counts[i]);
	array__for_each(node, &nodes) {
		const struct timeline_row *row = row_of(timeline, *node);
		char shades[SLICES + 1] = "", *counts = NULL;

		for (size_t i = 0; i < slices_used(timeline); i++) {
			shades[i] = SHADES
				[row->counts[i] ?
					 1 + (size_t)((double)row->counts[i] /
						      (double)largest *
						      (strlen(SHADES) - 2)) :
					 0];
			text__append(&counts, " ", "%" PRIu64, row->counts[i]);
		}
		table__text(table, timeline->events.at[event]->name);
		table__text(table, axis == BY_CPU ? "cpu" : "thread");
		table__count(table, (*node)->key.number);
		table__text(table, axis == BY_CPU ? NULL : row->comm);
		table__count(table, (*node)->costs->samples);
		table__text(table, counts);
		table__number(table, (double)(1ULL << timeline->shift) /
					     NS_PER_SECOND);
		table__textf(table, "|%s|", shades);
		free(counts);
	}
}

static void timeline__render(struct view *view, struct document *doc)
{
	struct table *table =
		document__add_table(doc, "rows", NULL, TABLE_TIMELINE);
	struct timeline *timeline = (struct timeline *)view;

	pairmap__for_each(slot, &timeline->rows)
		*cost_tree__find(&view->tree, (void *)slot->a, slot->b)->costs =
			((struct timeline_row *)slot->value)->total;
	table__column(table, "event", "Event", COLUMN_TITLE);
	table__column(table, "by", "By", 0);
	table__column(table, "id", "Id", 0);
	table__column(table, "comm", "Command", COLUMN_TRUNCATE);
	table__column(table, "samples", "Samples", 0);
	table__column(table, "counts", "", COLUMN_DATA_ONLY);
	table__column(table, "slice_seconds", "", COLUMN_DATA_ONLY);
	table__column(table, "shades", "Time", COLUMN_CODE);
	for (size_t i = 0; i < timeline->events.nr; i++)
		for (enum timeline_axis axis = 0; axis < NR_AXES; axis++)
			add_rows(timeline, table, i, axis);
	document__note(
		doc,
		"Time runs from the first sample, in %zu slices of %.4g ms. `ibsreport --time 0.5s,1s` narrows any view to a part.",
		slices_used(timeline),
		(double)(1ULL << timeline->shift) / NS_PER_MS);
	events_shown__add_notes(&timeline->events, view, doc);
}

static void timeline__exit(struct view *view)
{
	pairmap__exit(&((struct timeline *)view)->rows);
	free(((struct timeline *)view)->events_by_pattern.at);
}

const struct view_type timeline_view = {
	.name = "timeline",
	.title = "Timeline",
	.help = "when each event happened, by thread and by CPU",
	.size = sizeof(struct timeline),
	.init = timeline__init,
	.add = timeline__add,
	.apply = timeline__apply,
	.render = timeline__render,
	.exit = timeline__exit,
};
