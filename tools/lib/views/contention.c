// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "views/contention.h"

#define WINDOW_NS_DEFAULT 20000000

/* Moving lines are remembered by their number, so the sparser the samples, the longer. */
#define MOVING_LINES_PER_GENERATION 16384

static uint64_t window_ns(const struct contention *contention)
{
	return contention->view->options->window_ns ?: WINDOW_NS_DEFAULT;
}

void contention__init(struct contention *contention, struct view *view,
		      void (*take)(struct view *view,
				   const struct conflict *conflict))
{
	*contention = (struct contention){ .view = view, .take = take };
	view->consumer.needs_time_order = true;
	view->engine->tasks.grace_ns =
		MAX(view->engine->tasks.grace_ns, window_ns(contention));
}

void contention__exit(struct contention *contention)
{
	line_table__exit(&contention->recent);
	line_table__exit(&contention->moving);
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
static bool can_conflict(const struct line_access *old,
			 const struct line_access *new)
{
	return old->accessor.tid != new->accessor.tid && old->cpu != new->cpu;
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

static void read_access(struct line_access *access, struct sample_ctx *ctx,
			const struct data_ref *ref)
{
	u16 kind = sample_ctx__op_fact(ctx, IBS_FACT_OP_ACCESS);
	uint8_t offset = ref->position % LINE_BYTES;
	const struct sample *sample = ctx->sample;
	bool has_cpu = ctx->recorded_event->desc->attr.sample_type &
		       PERF_SAMPLE_CPU;

	access->time = sample->time;
	access->ops = ctx->ops;
	access->accessor = (union accessor){
		.tid = sample->tid,
		.offset = offset,
		.width = MIN(sample_ctx__op_fact(ctx, IBS_FACT_OP_WIDTH),
			     LINE_BYTES - offset),
		.loads = kind & IBS_ACCESS_LOAD,
		.stores = kind & IBS_ACCESS_STORE,
	};
	access->object = ref->object;
	access->object_offset = ref->offset;
	access->caller = sample_ctx__site_caller(ctx);
	access->code = ctx->dso_offset;
	access->is_exact = ctx->is_exact;
	access->is_insn_counted = ctx->is_insn_counted;
	access->cpu = has_cpu ? sample->cpu : sample->tid;
	access->pid = sample->pid;
	access->latency = sample_ctx__op_fact(ctx, IBS_FACT_OP_MISS_LATENCY);
	access->found_modified = sample_ctx__op_fact(ctx, IBS_FACT_OP_SNOOP) &
				 IBS_SNOOP_MODIFIED;
	access->transferred = came_from_other_ccx(ctx, kind);
	access->is_locked = kind & IBS_ACCESS_LOCKED;
	access->counted = false;
}

static __attribute__((noinline)) bool
find_conflicts(struct contention *contention, struct sample_ctx *ctx,
	       struct line_history *history, struct line_access *access,
	       bool both_move)
{
	struct conflict conflict = { history->space, history->position,
				     .later = access };
	unsigned int slots =
		history->used &
		(access->accessor.stores ? ~0U : ~HISTORY_LOAD_SLOTS);
	bool found = false;

	if (!both_move &&
	    access->time > history->latest + window_ns(contention))
		return false;
	for (; slots; slots &= slots - 1) {
		conflict.earlier = &history->accesses[__builtin_ctz(slots)];
		conflict.is_close =
			MAX(conflict.earlier->time, conflict.later->time) -
				MIN(conflict.earlier->time,
				    conflict.later->time) <=
			window_ns(contention);
		if (!can_conflict(conflict.earlier, conflict.later) ||
		    !(conflict.is_close || both_move) ||
		    !lived_together(ctx->resolver->tasks, conflict.earlier,
				    ctx->thread))
			continue;
		found = true;
		if (contention->take)
			contention->take(contention->view, &conflict);
	}
	return found;
}

/*
 * Zen 1 to 3 do not tell whose cache it was, and within a CCX no CPU does; a
 * locked miss will do.
 */
static bool shows_movement(const struct contention *contention,
			   struct sample_ctx *ctx,
			   const struct line_access *access)
{
	return !contention->view->options->window_ns &&
	       (access->transferred ||
		(access->is_locked &&
		 ibs_image_line_source(&ctx->image) & SOURCES_IN_CACHES));
}

bool contention__add(struct contention *contention, struct sample_ctx *ctx)
{
	const struct data_ref *ref = sample_ctx__data_ref(ctx);
	struct line_history *recent, *moving = NULL;
	struct line_access access;
	struct line_key line;
	uint64_t *last_moved;
	bool moves, found;

	/* The processes of a guest have addresses in common, and no thread ids. */
	if (!ref || sample__is_of_guest(ctx->sample))
		return false;
	contention->nr_accesses++;
	read_access(&access, ctx, ref);
	line = line_key__of(ref->space, ref->position - access.accessor.offset);
	moves = shows_movement(contention, ctx, &access);
	if (access.time > contention->recent_since + window_ns(contention)) {
		line_table__age(&contention->recent);
		contention->recent_since = access.time;
	}
	if (contention->moving.young.nr == MOVING_LINES_PER_GENERATION)
		line_table__age(&contention->moving);

	recent = line_table__find(&contention->recent, &line);
	last_moved =
		&contention->last_moved[(line.hash >> 32) % LAST_MOVED_SLOTS];
	if (moves)
		*last_moved = MAX(*last_moved, access.time);
	if (access.time <= *last_moved + window_ns(contention))
		moving = line_table__find(&contention->moving, &line);
	found = recent &&
		find_conflicts(contention, ctx, recent, &access, false);
	found |= moving &&
		 find_conflicts(contention, ctx, moving, &access, moves);
	line_table__remember(moves ? &contention->moving : &contention->recent,
			     &line, moves ? moving : recent, &access);
	return found;
}

struct insn *line_access__insn(struct line_access *access)
{
	bool is_counted = access->is_insn_counted;

	access->is_insn_counted = true;
	return insn__take_samples(dso_offset__insn(access->code),
				  access->is_exact, !is_counted);
}

struct field_ref line_access__field(struct line_access *access,
				    const struct conflict *conflict)
{
	return field_ref__resolve(line_access__insn(access),
				  access->accessor.loads, access->object,
				  access->object_offset,
				  conflict->position + access->accessor.offset);
}

const struct srcloc *line_access__site(struct line_access *access,
				       const struct conflict *conflict)
{
	return insn__site(line_access__insn(access),
			  line_access__field(access, conflict).field,
			  access->caller);
}
