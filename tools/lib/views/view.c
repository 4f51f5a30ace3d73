// SPDX-License-Identifier: GPL-2.0
#include "views/view.h"

const struct view_type *const view_types[] = {
	&summary_view, &counts_view,   &top_view,      &memory_view,
	&tlb_view,     &data_view,     &types_view,    &numa_view,
	&sharing_view, &locks_view,    &branches_view, &annotate_view,
	&stacks_view,  &timeline_view, &waits_view,    &diff_view,
	NULL
};

static struct view *make_view(const struct view_type *type,
			      struct engine *engine,
			      const struct view_options *options,
			      bool findings_only)
{
	struct view *view = zalloc(type->size);

	view->consumer.add = type->add;
	view->consumer.wants = type->wants;
	view->type = type;
	view->engine = engine;
	view->queries = &engine->queries;
	view->options = options;
	view->users = 1;
	view->findings_only = findings_only;
	view->tree.pool = &view->pool;
	view->tree.scratch = &view->scratch;
	view->buffer.apply = type->apply;
	view->buffer.context = view;
	if (type->init)
		type->init(view);
	engine__attach(engine, &view->consumer);
	return view;
}

struct view *view__new(const struct view_type *type, struct engine *engine,
		       const struct view_options *options, struct error *error)
{
	struct view *view = make_view(type, engine, options, false);

	if (!type->open || !type->open(view, error))
		return view;
	view__delete(view);
	return NULL;
}

struct view *view__get_for_findings(const struct view_type *type,
				    const struct view *user)
{
	struct engine *engine = user->engine;

	/* A view that has seen samples already would count more than @user. */
	array__for_each(consumer, &engine->consumers) {
		struct view *view = (struct view *)*consumer;

		if (!engine->nr_ibs_samples && (*consumer)->add == type->add &&
		    view->options == user->options) {
			view->users++;
			return view;
		}
	}
	return make_view(type, engine, user->options, true);
}

void view__delete(struct view *view)
{
	if (!view || --view->users)
		return;
	engine__detach(view->engine, &view->consumer);
	if (view->type->exit)
		view->type->exit(view);
	free(view->consumer.insn_sums.at);
	cost_buffer__exit(&view->buffer);
	cost_tree__exit(&view->tree);
	pool__exit(&view->scratch);
	pool__exit(&view->pool);
	free(view);
}

void view__sum_each_by_insn(struct view *view,
			    const struct query *const *queries, size_t nr,
			    struct insn_sum sum)
{
	for (sum.index = 0; sum.index < nr; sum.index++) {
		sum.query = queries[sum.index];
		if (sum.query)
			view__sum_by_insn(view, sum);
	}
}

void view__add_findings(struct view *view, struct findings *findings)
{
	pool__exit(&view->scratch);
	cost_buffer__flush(&view->buffer);
	view->type->add_findings(view, findings);
}

void view__render(struct view *view, struct document *doc)
{
	cost_buffer__flush(&view->buffer);
	doc->name = view->type->name;
	doc->title = view->type->title;
	view->type->render(view, doc);
	if (view->type->shows_fields)
		add_type_notes(&view->engine->resolver.fields, doc);
	if (!view->type->adds_own_notes)
		add_recording_notes(view->engine, doc);
	pool__exit(&view->scratch);
}
