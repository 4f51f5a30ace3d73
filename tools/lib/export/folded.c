// SPDX-License-Identifier: GPL-2.0
/* Call stacks in the form that flame graph tools read: "comm;main;walk 4096". */
#include <inttypes.h>

#include "export/exporter.h"
#include "util/escape.h"
#include "views/columns.h"

#define CALLERS_MAX 1024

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

static struct cost_node *descend(struct folded *folded, struct cost_node *node,
				 const char *name)
{
	struct view *view = &folded->export.view;

	return cost_tree__child(&view->tree, node,
				(uintptr_t)pool__intern(&view->pool, name,
							SIZE_MAX));
}

static struct cost_node *add_frames(struct folded *folded,
				    struct cost_node *node, struct insn *insn)
{
	node = descend(folded, node, function_text(insn__srcloc(insn)->symbol));
	for (const char **name = insn->inlined; *name; name++)
		node = descend(folded, node, *name);
	return node;
}

static void add_stack(struct folded *folded, struct cost_node *node,
		      struct sample_ctx *ctx, uint64_t count)
{
	struct insn *callers[CALLERS_MAX];
	size_t nr = sample_ctx__callers(ctx, callers, CALLERS_MAX);

	folded->has_chains |= nr > 0;
	node = descend(folded, node, ctx->thread->comm);
	while (nr--)
		node = add_frames(folded, node, callers[nr]);
	node = add_frames(folded, node, sample_ctx__insn(ctx));
	cost__add(node->costs, count, 0);
}

static void folded__add(struct sample_consumer *consumer,
			struct sample_ctx *ctx)
{
	struct folded *folded = (struct folded *)consumer;

	for (size_t i = 0; i < folded->nr_events; i++) {
		const struct query *event =
			folded->export.view.queries->events.at[i];
		uint64_t count = query__count(event, ctx);

		if (count)
			add_stack(folded,
				  folded->nr_events > 1 ?
					  descend(folded, folded->root,
						  event->name) :
					  folded->root,
				  ctx, count);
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
		document__note(
			doc,
			"The samples do not tell their callers. Record with `ibsrec -g`.");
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
