// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "views/contention.h"

/* Accesses remembered for each line. A store is not pushed out by loads. */
#define HISTORY 4

struct line_access {
	uint64_t time, ops;
	union accessor accessor;
	const struct data_object *object;
	struct insn *insn; /* NULL in an unused slot */
	uint32_t cpu;
	u16 latency;
	uint32_t pid;
	bool found_modified, transferred, counted;
};

struct line_history {
	struct line_access accesses[HISTORY];
};

void contention__init(struct contention *contention, struct view *view)
{
	*contention = (struct contention){
		.view = view,
		.lines = cost_tree__new_root(&view->tree, NR_LINE_COSTS),
	};
	view->engine->tasks.grace_ns =
		MAX(view->engine->tasks.grace_ns, view->options->window_ns);
}

static void generation__exit(struct generation *generation)
{
	pairmap__exit(&generation->histories);
	pool__exit(&generation->pool);
}

void contention__exit(struct contention *contention)
{
	generation__exit(&contention->young);
	generation__exit(&contention->old);
	pairmap__exit(&contention->contended);
}

static struct line_history *find_history(struct contention *contention,
					 uintptr_t space, uint64_t position,
					 uint64_t now)
{
	struct generation *young = &contention->young;
	struct line_history *history, *earlier;

	if (now > contention->young_since &&
	    now - contention->young_since >
		    contention->view->options->window_ns) {
		generation__exit(&contention->old);
		contention->old = *young;
		*young = (struct generation){};
		contention->young_since = now;
	}

	history = pairmap__get(&young->histories, space, position);
	if (history)
		return history;
	history = pool__new(&young->pool, struct line_history);
	earlier = pairmap__get(&contention->old.histories, space, position);
	if (earlier)
		*history = *earlier;
	return pairmap__set(&young->histories, space, position, history);
}

static struct cache_line *find_line(struct contention *contention,
				    uintptr_t space, uint64_t position)
{
	struct cache_line *line =
		pairmap__get(&contention->contended, space, position);

	if (line)
		return line;
	line = pool__new(&contention->view->pool, struct cache_line);
	line->position = position;
	return pairmap__set(&contention->contended, space, position, line);
}

static void count_once(struct contention *contention, struct cache_line *line,
		       struct line_access *access)
{
	struct cost_node *node = contention->lines;
	uint64_t path[4];

	if (access->counted)
		return;
	access->counted = true;
	if (contention->count) {
		contention->count(contention->view, access->insn, access->ops);
		return;
	}

	path[0] = (uintptr_t)line;
	path[1] = access->accessor.number;
	path[2] = (uintptr_t)access->object;
	path[3] = (uintptr_t)insn__srcloc(access->insn);
	for (size_t i = 0; i < ARRAY_SIZE(path); i++) {
		node = cost_tree__add(&contention->view->tree, node, path[i],
				      CONFLICTING, access->ops, 0);
		cost__add(&node->costs[WAITING], access->ops, access->latency);
		if (access->found_modified)
			cost__add(&node->costs[FOUND_MODIFIED], access->ops, 0);
		if (access->transferred)
			cost__add(&node->costs[TRANSFERRED], access->ops, 0);
	}
}

/* A stack or a block that a new thread takes over from a dead one is not shared. */
static bool lived_together(const struct tasks *tasks,
			   const struct line_access *old,
			   const struct thread *new)
{
	const struct thread *earlier =
		pairmap__get(&tasks->threads, old->pid, old->accessor.tid);

	return earlier && earlier->born <= old->time &&
	       (!earlier->exited || earlier->died > new->born);
}

/* Threads that take turns on one CPU share its cache, and move no line. */
static bool conflict(const struct line_access *old,
		     const struct line_access *new, uint64_t window_ns)
{
	return old->insn && old->accessor.tid != new->accessor.tid &&
	       old->cpu != new->cpu &&
	       (old->accessor.stores || new->accessor.stores) &&
	       MAX(old->time, new->time) - MIN(old->time, new->time) <=
		       window_ns;
}

/* Half the slots are for stores. In each half, a thread keeps to one slot. */
static void remember(struct line_history *history,
		     const struct line_access *access)
{
	struct line_access *half =
		&history->accesses[access->accessor.stores ? HISTORY / 2 : 0];
	struct line_access *slot = half;

	for (struct line_access *it = half; it < half + HISTORY / 2; it++) {
		if (!it->insn || it->accessor.tid == access->accessor.tid) {
			slot = it;
			break;
		}
		if (it->time < slot->time)
			slot = it;
	}
	*slot = *access;
}

/*
 * HITM from the own CCX shows nothing: a line that this core wrote and evicted
 * has it too. Zen 1 to 3 have one code for that and for their node's other CCXs.
 */
static bool came_from_other_ccx(struct sample_ctx *ctx, u16 access)
{
	const struct ibs_cpu *cpu = ctx->image.cpu;
	u16 elsewhere = IBS_SOURCE_FAR_CACHE |
			(ibs_cpu_has(cpu, IBS_HAS_L3_SOURCE) ?
				 IBS_SOURCE_NEAR_CACHE :
				 0);

	return access & IBS_ACCESS_L1_MISS &&
	       ibs_image_line_source(&ctx->image) & elsewhere &&
	       (access & IBS_ACCESS_STORE ||
		sample_ctx__op_fact(ctx, IBS_FACT_OP_SNOOP) &
			IBS_SNOOP_MODIFIED);
}

static struct line_access access_of(struct sample_ctx *ctx,
				    const struct data_ref *ref)
{
	u16 kind = sample_ctx__op_fact(ctx, IBS_FACT_OP_ACCESS);
	uint8_t offset = ref->position % LINE_BYTES;
	const struct sample *sample = ctx->sample;
	bool has_cpu = ctx->recorded_event->desc->attr.sample_type &
		       PERF_SAMPLE_CPU;

	return (struct line_access){
		.time = sample->time,
		.ops = ctx->ops,
		.accessor = { .tid = sample->tid,
			      .offset = offset,
			      .width = MIN(sample_ctx__op_fact(
						   ctx, IBS_FACT_OP_WIDTH),
					   LINE_BYTES - offset),
			      .loads = kind & IBS_ACCESS_LOAD,
			      .stores = kind & IBS_ACCESS_STORE },
		.object = ref->object,
		.insn = sample_ctx__insn(ctx),
		.cpu = has_cpu ? sample->cpu : sample->tid,
		.latency = sample_ctx__op_fact(ctx, IBS_FACT_OP_MISS_LATENCY),
		.pid = sample->pid,
		.transferred = came_from_other_ccx(ctx, kind),
		.found_modified = sample_ctx__op_fact(ctx, IBS_FACT_OP_SNOOP) &
				  IBS_SNOOP_MODIFIED,
	};
}

void contention__add(struct contention *contention, struct sample_ctx *ctx)
{
	const struct data_ref *ref = sample_ctx__data_ref(ctx);
	struct line_history *history;
	struct cache_line *line = NULL;
	struct line_access access;
	uint64_t position;

	/* The processes of a guest have addresses in common, and no thread ids. */
	if (!ref || sample__is_of_guest(ctx->sample))
		return;
	access = access_of(ctx, ref);
	position = ref->position - access.accessor.offset;
	history = find_history(contention, ref->space, position, access.time);

	for (size_t i = 0; i < HISTORY; i++) {
		struct line_access *earlier = &history->accesses[i];

		if (!conflict(earlier, &access,
			      contention->view->options->window_ns) ||
		    !lived_together(ctx->resolver->tasks, earlier, ctx->thread))
			continue;
		if (!line)
			line = find_line(contention, ref->space, position);
		count_once(contention, line, earlier);
		count_once(contention, line, &access);
	}
	remember(history, &access);
}
