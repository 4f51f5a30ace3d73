// SPDX-License-Identifier: GPL-2.0
/* A profile for `go tool pprof`, Parca and Pyroscope. */
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "export/exporter.h"
#include "export/pprof/writer.h"
#include "util/number.h"
#include "views/columns.h"
#include "views/events-shown.h"

enum {
	LABEL_PID,
	LABEL_TID,
	LABEL_THREAD,
	LABEL_SOURCE,
	LABEL_FIELD,
	NR_LABELS
};

static const char *const label_names[NR_LABELS] = { "pid", "tid", "thread",
						    "data_source", "field" };

struct pprof {
	struct export_view export;
	struct events_shown shown;
	const struct query *const *events;
	size_t nr_events;
	/* a level for each label, then the frames from the outermost */
	struct cost_node *root;
	struct pprof_writer writer;
};

static void pprof__init(struct view *view)
{
	struct pprof *pprof = (struct pprof *)view;

	events_shown__init(&pprof->shown, view->queries);
	pprof->events =
		pprof->shown.has_more ?
			(const struct query *const *)view->queries->events.at :
			pprof->shown.at;
	pprof->nr_events = pprof->shown.has_more ? view->queries->events.nr :
						   pprof->shown.nr;
	pprof->root = cost_tree__new_root(&view->tree, pprof->nr_events);
}

static struct cost_node *find_leaf(struct pprof *pprof, struct sample_ctx *ctx)
{
	const struct call_stack *callers = sample_ctx__callers(ctx);
	const struct data_field *field = sample_ctx__field(ctx);
	struct cost_tree *tree = &pprof->export.view.tree;
	const uint64_t labels[NR_LABELS] = {
		ctx->sample->pid,
		ctx->sample->tid,
		(uintptr_t)ctx->thread->comm,
		(uintptr_t)data_src_name(
			sample_ctx__op_fact(ctx, IBS_FACT_OP_SOURCE)),
		(uintptr_t)(field ? field->name : NULL),
	};
	struct cost_node *node = pprof->root;

	for (size_t i = 0; i < NR_LABELS; i++)
		node = cost_tree__child(tree, node, labels[i]);
	for (size_t i = callers->nr; i--;)
		node = cost_tree__child(tree, node,
					(uintptr_t)callers->frames[i]);
	return cost_tree__child(tree, node, (uintptr_t)sample_ctx__insn(ctx));
}

static void pprof__add(struct sample_consumer *consumer, struct sample_ctx *ctx)
{
	struct pprof *pprof = (struct pprof *)consumer;
	struct cost_node *leaf = NULL;

	for (size_t i = 0; i < pprof->nr_events; i++) {
		uint64_t count = query__count(pprof->events[i], ctx);

		if (!count)
			continue;
		leaf = leaf ?: find_leaf(pprof, ctx);
		cost__add(&leaf->costs[i], count, 0);
	}
}

/* Pyroscope splits a type's name at ':', and takes one with "cpu" in it for CPU time. */
static int64_t type_name(struct pprof *pprof, const char *event)
{
	struct pool *pool = &pprof->export.view.scratch;
	char *name = memcpy(pool__alloc(pool, strlen(event) + 1), event,
			    strlen(event));
	const char *text = name, *cpu;

	for (char *c = name; *c; c++)
		*c = (char)(isalnum((unsigned char)*c) ? tolower(*c) : '_');
	while ((cpu = strstr(text, "cpu")))
		text = pool__format(pool, "%.*score%s", (int)(cpu - text), text,
				    cpu + strlen("cpu"));
	return pprof_writer__string(&pprof->writer, text);
}

static void write_types(struct pprof *pprof)
{
	const struct engine *engine = pprof->export.view.engine;
	const struct meta_run *run = &engine->recording.meta.run;
	struct pprof_writer *writer = &pprof->writer;
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT, *types = &type;
	Pprof__Profile piece = { .n_sample_type = 1, .sample_type = &types };

	for (size_t i = 0; i < pprof->nr_events; i++) {
		type.type = type_name(pprof, pprof->events[i]->name);
		type.unit = pprof_writer__string(
			writer, pprof->events[i]->wanted.words.sum ? "cycles" :
								     "count");
		pprof_writer__add(writer, piece);
	}
	/* The values are estimates already, so nothing is to scale them. */
	type.type = pprof_writer__string(writer, "events");
	type.unit = pprof_writer__string(writer, "count");
	pprof_writer__add(
		writer,
		(struct Pprof__Profile){
			.period_type = &type,
			.period = 1,
			.default_sample_type =
				type_name(pprof, pprof->events[0]->name),
			.time_nanos =
				(int64_t)(run->start_time * NS_PER_SECOND),
			.duration_nanos =
				(int64_t)(run->duration_ns ?:
							     engine->last_time -
							  engine->first_time),
		});
}

static void write_sample(struct pprof *pprof, const struct cost_node *node,
			 size_t nr_frames, int64_t *values)
{
	Pprof__Label labels[NR_LABELS], *pointers[NR_LABELS];
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	struct pprof_writer *writer = &pprof->writer;
	uint64_t locations[STACK_DEPTH_MAX + 1];

	for (; sample.n_location_id < nr_frames; node = node->parent)
		locations[sample.n_location_id++] =
			pprof_writer__location(writer, node->key.pointer);
	for (size_t i = NR_LABELS; i--; node = node->parent) {
		const char *text = i > LABEL_TID ?
					   node->key.pointer :
					   pool__format(&writer->pool, "%d",
							(int)node->key.number);

		if (!text)
			continue;
		labels[i] = (Pprof__Label)PPROF__LABEL__INIT;
		labels[i].key = pprof_writer__string(writer, label_names[i]);
		labels[i].str = pprof_writer__string(writer, text);
		pointers[sample.n_label++] = &labels[i];
	}
	sample.location_id = locations;
	sample.label = pointers;
	sample.n_value = pprof->nr_events;
	sample.value = values;
	pprof_writer__add(writer, (struct Pprof__Profile){
					  .n_sample = 1,
					  .sample = &(struct Pprof__Sample *){
						  &sample } });
}

static void write_samples(struct pprof *pprof, const struct cost_node *node,
			  size_t depth, int64_t *values)
{
	bool has_samples = false;

	for (size_t i = 0; i < pprof->nr_events; i++) {
		values[i] = (int64_t)node->costs[i].count;
		has_samples |= values[i];
	}
	if (has_samples)
		write_sample(pprof, node, depth - NR_LABELS, values);
	cost_node__for_each_child(child, node)
		write_samples(pprof, child, depth + 1, values);
}

static void pprof__render(struct view *view, struct document *doc)
{
	struct pprof *pprof = (struct pprof *)view;

	pprof_writer__open(&pprof->writer, fileno(pprof->export.out));
	write_types(pprof);
	write_samples(pprof, pprof->root, 0,
		      pool__alloc(&view->scratch,
				  pprof->nr_events * sizeof(int64_t)));
	if (!pprof_writer__close(&pprof->writer))
		error__set(pprof->export.error, -EIO,
			   "cannot write the profile: %s", strerror(errno));
	note_event_coverage(view, doc);
}

const struct exporter pprof_exporter = {
	.type = {
		.name = "pprof",
		.size = sizeof(struct pprof),
		.init = pprof__init,
		.add = pprof__add,
		.render = pprof__render,
	},
};
