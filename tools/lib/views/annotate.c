// SPDX-License-Identifier: GPL-2.0
/* The source of the hottest functions, with each line's share of each event. */
#include <string.h>
#include <sys/param.h>

#include "symbols/search.h"
#include "views/columns.h"
#include "views/view.h"

#define EVENTS_SHOWN 6
#define FUNCTIONS_PER_EVENT 3
#define CONTEXT_LINES 2
#define LINE_LENGTH_SHOWN 200
#define TAB_WIDTH 8

/* Says more than where ops were: where they went wrong, and where they waited. */
static const char *const extra_events[] = { "ibs_op:MISPREDICTED_BRANCH",
					    "ibs_op:DC_LOAD_LAT" };

struct annotate {
	struct view view;
	const struct query *events[EVENTS_SHOWN];
	size_t nr_events;
	bool has_more_events;
	struct cost_node *functions; /* symbol, file, then line number */
	struct table *table;
};

static void add_event(struct annotate *annotate, const struct query *event)
{
	if (!event->is_complete)
		return;
	if (annotate->nr_events < EVENTS_SHOWN)
		annotate->events[annotate->nr_events++] = event;
	else
		annotate->has_more_events = true;
}

static void add_extra_event(struct annotate *annotate, const char *name)
{
	for (size_t i = 0; i < annotate->nr_events; i++)
		if (!strcmp(annotate->events[i]->name, name))
			return;
	add_event(annotate, query_set__get_event(annotate->view.queries, name));
}

/* A fetch covers many instructions, and lands on the line of the first. */
static bool is_of_fetches(const struct query *event)
{
	return event->recorded_event->desc->ibs &&
	       event->recorded_event->desc->unit == IBS_UNIT_FETCH;
}

static void annotate__init(struct view *view)
{
	struct annotate *annotate = (struct annotate *)view;
	struct query_set *queries = view->queries;

	array__for_each(event, &queries->events)
		if (queries->has_event_option || !annotate->nr_events ||
		    !is_of_fetches(*event))
			add_event(annotate, *event);
	for (size_t i = 0;
	     !queries->has_event_option && i < ARRAY_SIZE(extra_events); i++)
		add_extra_event(annotate, extra_events[i]);
	annotate->functions =
		cost_tree__new_root(&view->tree, annotate->nr_events);
}

static void annotate__add(struct sample_consumer *consumer,
			  struct sample_ctx *ctx)
{
	struct annotate *annotate = (struct annotate *)consumer;

	for (size_t i = 0; i < annotate->nr_events; i++) {
		uint64_t count = query__count(annotate->events[i], ctx);

		if (count)
			cost_buffer__add(
				&annotate->view.buffer,
				(struct cost_key){
					.words = { (uintptr_t)sample_ctx__srcloc(
							   ctx),
						   i } },
				count, 0);
	}
}

static void annotate__apply(void *view, const struct cost_key *key,
			    const struct cost *cost)
{
	const struct srcloc *srcloc = key->pointers[0];
	struct annotate *annotate = view;
	struct cost_tree *tree = &annotate->view.tree;
	struct cost_node *node = annotate->functions;
	size_t event = key->words[1];

	cost__merge(&node->costs[event], cost);
	if (!srcloc->line)
		return;
	node = cost_tree__merge(tree, node, (uintptr_t)srcloc->symbol, event,
				cost);
	node = cost_tree__merge(tree, node, (uintptr_t)srcloc->line->file,
				event, cost);
	cost_tree__merge(tree, node, srcloc->line->number, event, cost);
}

/* Reads on to line @wanted, and returns it without tabs; NULL past the end. */
static const char *read_line(FILE *source, uint64_t *number, uint64_t wanted,
			     char text[LINE_LENGTH_SHOWN + TAB_WIDTH])
{
	size_t len = 0;

	while (source && *number <= wanted) {
		int c = getc(source);

		if (c == EOF && !len)
			return NULL;
		if (c == '\n' || c == EOF)
			++*number;
		else if (*number < wanted || c == '\r' ||
			 len >= LINE_LENGTH_SHOWN)
			continue;
		else if (c == '\t')
			len += sprintf(text + len, "%*s",
				       (int)(TAB_WIDTH - len % TAB_WIDTH), "");
		else
			text[len++] = (char)c;
	}
	text[len] = '\0';
	return source ? text : NULL;
}

/* @line is NULL for one that is there only as context. */
static void add_row(struct annotate *annotate, const struct cost_node *file,
		    const struct cost_node *line, uint64_t number,
		    const char *text)
{
	struct srcline srcline = { file->key.pointer, (int)number };
	struct table *table = annotate->table;

	for (size_t i = 0; i < annotate->nr_events; i++) {
		if (!line || !line->costs[i].samples) {
			table__blank(table);
			table__blank(table);
			continue;
		}
		add_share_cell(table, line->costs[i].count,
			       annotate->functions->costs[i].count, true);
		table__count(table, line->costs[i].samples);
	}
	table__text(table, symbol__name(file->parent->key.pointer));
	add_srcline_cells(table, &srcline);
	table__text(table, text);
}

static void add_file(struct annotate *annotate, struct cost_node *file,
		     struct document *doc)
{
	struct ranking lines = cost_tree__list(&annotate->view.tree, file);
	FILE *source =
		search__source(&annotate->view.engine->dsos, file->key.pointer);
	char buffer[LINE_LENGTH_SHOWN + TAB_WIDTH];
	uint64_t unread = 1, next = 1;

	if (!source)
		document__note(
			doc,
			"Some source files are not at hand; --symfs names a root to look under.");
	for (size_t i = 0; i < lines.nr; i++) {
		uint64_t hot = lines.at[i]->key.number,
			 last = hot + CONTEXT_LINES;

		if (i + 1 < lines.nr)
			last = MIN(last, lines.at[i + 1]->key.number - 1);
		for (next = MAX(next + CONTEXT_LINES, hot) - CONTEXT_LINES;
		     next <= last; next++) {
			const char *text =
				read_line(source, &unread, next, buffer);

			if (text || next == hot)
				add_row(annotate, file,
					next == hot ? lines.at[i] : NULL, next,
					text);
		}
	}
	if (source)
		fclose(source);
}

static void add_columns(struct annotate *annotate)
{
	struct pool *pool = &annotate->view.scratch;
	struct table *table = annotate->table;

	for (size_t i = 0; i < annotate->nr_events; i++) {
		table__column(table, event_column_key(pool, "share", i),
			      short_event_name(annotate->events[i]->name),
			      COLUMN_PERCENT | COLUMN_BAR | COLUMN_OPTIONAL);
		table__column(table, event_column_key(pool, "samples", i),
			      "Samples", COLUMN_OPTIONAL);
	}
	table__column(table, "symbol", "Function", COLUMN_TITLE);
	add_srcline_columns(table);
	table__column(table, "text", "Source",
		      COLUMN_CODE | COLUMN_TRUNCATE | COLUMN_OPTIONAL);
}

static void add_hottest(struct annotate *annotate, size_t event,
			struct pairmap *shown, struct document *doc)
{
	struct cost_tree *tree = &annotate->view.tree;
	struct ranking functions = cost_tree__rank(tree, annotate->functions, 1,
						   event, FUNCTIONS_PER_EVENT);

	array__for_each(function, &functions) {
		struct ranking files =
			cost_tree__rank(tree, *function, 1, event, SIZE_MAX);

		if (!(*function)->costs[event].samples ||
		    pairmap__get(shown, (uintptr_t)*function, 0))
			continue;
		pairmap__set(shown, (uintptr_t)*function, 0, *function);
		array__for_each(file, &files)
			add_file(annotate, *file, doc);
	}
}

static void annotate__render(struct view *view, struct document *doc)
{
	struct annotate *annotate = (struct annotate *)view;
	struct pairmap shown = {};
	struct table *events;

	annotate->table = document__add_table(doc, "lines", NULL, 0);
	add_columns(annotate);
	events = document__add_table(doc, "events", NULL, TABLE_DATA_ONLY);
	table__column(events, "name", "Event", 0);
	for (size_t i = 0; i < annotate->nr_events; i++) {
		table__text(events, annotate->events[i]->name);
		add_hottest(annotate, i, &shown, doc);
	}

	note_event_coverage(&annotate->view, doc);
	if (annotate->has_more_events)
		document__note(
			doc, "Only %d events are shown. Choose others with -e.",
			EVENTS_SHOWN);
	document__note(
		doc,
		shown.nr ?
			"Source files are shown as they are now, and may have changed since the build." :
			"No sample has a source line. Build with -g, or install the debug files.");
	pairmap__exit(&shown);
}

const struct view_type annotate_view = {
	.name = "annotate",
	.title = "Source",
	.help = "the source of the hottest functions, line by line",
	.size = sizeof(struct annotate),
	.init = annotate__init,
	.add = annotate__add,
	.apply = annotate__apply,
	.render = annotate__render,
};
