// SPDX-License-Identifier: GPL-2.0
/* Call stacks in the form that flame graph tools read: "comm;main;walk 4096". */
#include <inttypes.h>

#include "export/exporter.h"
#include "util/escape.h"
#include "views/columns.h"
#include "views/stack-tree.h"

struct folded {
	struct export_view export;
	struct cost_node *root; /* keyed by interned names */
	size_t nr_events;
	bool has_chains;
};

static void folded__init(struct view *view)
{
	struct folded *folded = (struct folded *)view;
	const struct query_set *queries = view->queries;

	folded->root = cost_tree__new_root(&view->tree, 1);
	folded->nr_events = queries->has_event_option ? queries->events.nr : 1;
}

static void folded__add(struct sample_consumer *consumer,
			struct sample_ctx *ctx)
{
	struct folded *folded = (struct folded *)consumer;
	struct view *view = &folded->export.view;

	for (size_t i = 0; i < folded->nr_events; i++) {
		const struct query *event = view->queries->events.at[i];
		uint64_t count = query__count(event, ctx);
		struct cost_node *root = folded->root;

		if (!count)
			continue;
		if (folded->nr_events > 1)
			root = cost_tree__child(&view->tree, root,
						(uintptr_t)event->name);
		folded->has_chains |= sample__has_stack(ctx->sample);
		cost__add(stack_tree__descend(view, root, ctx)->costs, count,
			  0);
	}
}

static void print_path(const struct cost_node *node, FILE *out)
{
	char *name = escape__printable(node->key.pointer);

	if (node->parent->parent) {
		print_path(node->parent, out);
		putc(';', out);
	}
	for (const char *c = name; *c; c++)
		putc(*c == ';' ? ':' : *c, out);
	free(name);
}

static void print_stacks(const struct cost_node *node, FILE *out)
{
	if (node->costs->samples) {
		print_path(node, out);
		fprintf(out, " %" PRIu64 "\n", node->costs->count);
	}
	cost_node__for_each_child(child, node)
		print_stacks(child, out);
}

static void folded__render(struct view *view, struct document *doc)
{
	struct folded *folded = (struct folded *)view;
	const struct query_set *queries = folded->export.view.queries;

	print_stacks(folded->root, folded->export.out);
	note_event_coverage(&folded->export.view, doc);
	if (folded->nr_events < queries->events.nr)
		document__note(
			doc,
			"These are the stacks of %s. Choose another event with -e.",
			queries->events.at[0]->name);
	if (!folded->has_chains && folded->root->child)
		note_missing_callers(doc);
}

const struct exporter folded_exporter = {
	.type = {
	.name = "folded",
	.size = sizeof(struct folded),
	.init = folded__init,
	.add = folded__add,
	.render = folded__render,
	},
};
