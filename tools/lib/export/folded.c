// SPDX-License-Identifier: GPL-2.0
/* Call stacks in the form that flame graph tools read: "comm;main;walk 4096". */
#include <inttypes.h>

#include "util/escape.h"
#include "views/columns.h"
#include "views/views.h"

#define CALLERS_MAX 1024

struct folded {
	struct report *report;
	struct node *root; /* keyed by interned names */
	size_t nr_events;
	bool has_chains;
};

static void *folded__start(struct report *report)
{
	struct folded *folded = pool__new(&report->pool, struct folded);
	const struct selection *selection = &report->selection;

	folded->report = report;
	folded->root = forest__plant(&report->forest, 1);
	folded->nr_events = selection->has_event_option ? selection->events.nr :
							  1;
	return folded;
}

static struct node *descend(struct folded *folded, struct node *node,
			    const char *name)
{
	struct report *report = folded->report;

	return forest__child(&report->forest, node,
			     (uintptr_t)pool__intern(&report->pool, name,
						     SIZE_MAX));
}

static struct node *add_frames(struct folded *folded, struct node *node,
			       struct location *location)
{
	node = descend(folded, node,
		       function_text(location__site(location)->symbol));
	for (const char **name = location->inlined; *name; name++)
		node = descend(folded, node, *name);
	return node;
}

static void add_stack(struct folded *folded, struct node *node, struct hit *hit,
		      uint64_t count)
{
	struct location *callers[CALLERS_MAX];
	size_t nr = hit__callers(hit, callers, CALLERS_MAX);

	folded->has_chains |= nr > 0;
	node = descend(folded, node, hit->thread->comm);
	while (nr--)
		node = add_frames(folded, node, callers[nr]);
	node = add_frames(folded, node, hit__location(hit));
	cost__add(node->costs, count, 0);
}

static void folded__add(void *state, struct hit *hit)
{
	struct folded *folded = state;

	for (size_t i = 0; i < folded->nr_events; i++) {
		const struct question *event =
			folded->report->selection.events.at[i];
		uint64_t count = question__count(event, hit);

		if (count)
			add_stack(folded,
				  folded->nr_events > 1 ?
					  descend(folded, folded->root,
						  event->name) :
					  folded->root,
				  hit, count);
	}
}

static void print_path(const struct node *node)
{
	char *name = escape__printable(node->key.pointer);

	if (node->parent->parent) {
		print_path(node->parent);
		putchar(';');
	}
	for (const char *c = name; *c; c++)
		putchar(*c == ';' ? ':' : *c);
	free(name);
}

static void print_stacks(const struct node *node)
{
	if (node->costs->samples) {
		print_path(node);
		printf(" %" PRIu64 "\n", node->costs->count);
	}
	node__for_each_child(child, node)
		print_stacks(child);
}

static void folded__finish(void *state, struct document *doc)
{
	struct folded *folded = state;
	const struct selection *selection = &folded->report->selection;

	print_stacks(folded->root);
	note_event_coverage(folded->report, doc);
	if (folded->nr_events < selection->events.nr)
		document__note(
			doc,
			"These are the stacks of %s. Choose another event with -e.",
			selection->events.at[0]->name);
	if (!folded->has_chains && folded->root->child)
		document__note(
			doc,
			"The samples do not tell their callers. Record with `ibsrec -g`.");
}

const struct view folded_view = {
	.start = folded__start,
	.add = folded__add,
	.finish = folded__finish,
};
