// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "views/contention.h"

/* Accesses remembered for each line. A store is not pushed out by loads. */
#define HISTORY 4

struct access {
	uint64_t time, ops;
	union toucher toucher;
	const struct object *object;
	struct location *location; /* NULL in an unused slot */
	uint32_t cpu;
	u16 latency;
	bool found_modified, counted;
};

struct history {
	struct access accesses[HISTORY];
};

void contention__init(struct contention *contention, struct report *report)
{
	*contention = (struct contention){
		.report = report,
		.lines = forest__plant(&report->forest, NR_LINE_COSTS),
	};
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

static struct history *find_history(struct contention *contention,
				    uintptr_t space, uint64_t position,
				    uint64_t now)
{
	struct generation *young = &contention->young;
	struct history *history, *earlier;

	if (now > contention->young_since &&
	    now - contention->young_since >
		    contention->report->options->window_ns) {
		generation__exit(&contention->old);
		contention->old = *young;
		*young = (struct generation){};
		contention->young_since = now;
	}

	history = pairmap__get(&young->histories, space, position);
	if (history)
		return history;
	history = pool__new(&young->pool, struct history);
	earlier = pairmap__get(&contention->old.histories, space, position);
	if (earlier)
		*history = *earlier;
	return pairmap__set(&young->histories, space, position, history);
}

static struct line *find_line(struct contention *contention, uintptr_t space,
			      uint64_t position)
{
	struct line *line =
		pairmap__get(&contention->contended, space, position);

	if (line)
		return line;
	line = pool__new(&contention->report->pool, struct line);
	line->position = position;
	return pairmap__set(&contention->contended, space, position, line);
}

static void count_once(struct contention *contention, struct line *line,
		       struct access *access)
{
	struct node *node = contention->lines;
	uint64_t path[4];

	if (access->counted)
		return;
	access->counted = true;

	path[0] = (uintptr_t)line;
	path[1] = access->toucher.number;
	path[2] = (uintptr_t)access->object;
	path[3] = (uintptr_t)location__site(access->location);
	for (size_t i = 0; i < ARRAY_SIZE(path); i++) {
		node = forest__add(&contention->report->forest, node, path[i],
				   CONFLICTING, access->ops, 0);
		cost__add(&node->costs[WAITING], access->ops, access->latency);
		if (access->found_modified)
			cost__add(&node->costs[FOUND_MODIFIED], access->ops, 0);
	}
}

/* Threads that take turns on one CPU share its cache, and move no line. */
static bool conflict(const struct access *old, const struct access *new,
		     uint64_t window_ns)
{
	return old->location && old->toucher.tid != new->toucher.tid &&
	       old->cpu != new->cpu &&
	       (old->toucher.stores || new->toucher.stores) &&
	       MAX(old->time, new->time) - MIN(old->time, new->time) <=
		       window_ns;
}

/* Half the slots are for stores. In each half, a thread keeps to one slot. */
static void remember(struct history *history, const struct access *access)
{
	struct access *half =
		&history->accesses[access->toucher.stores ? HISTORY / 2 : 0];
	struct access *slot = half;

	for (struct access *it = half; it < half + HISTORY / 2; it++) {
		if (!it->location || it->toucher.tid == access->toucher.tid) {
			slot = it;
			break;
		}
		if (it->time < slot->time)
			slot = it;
	}
	*slot = *access;
}

static struct access access_of(struct hit *hit, const struct datum *datum)
{
	u16 kind = hit__op_fact(hit, IBS_FACT_OP_ACCESS);
	uint8_t offset = datum->position % LINE_BYTES;
	const struct sample *sample = hit->sample;
	bool has_cpu = hit->source->stream->attr.sample_type & PERF_SAMPLE_CPU;

	return (struct access){
		.time = sample->time,
		.ops = hit->ops,
		.toucher = { .tid = sample->tid,
			     .offset = offset,
			     .width = MIN(hit__op_fact(hit, IBS_FACT_OP_WIDTH),
					  LINE_BYTES - offset),
			     .loads = kind & IBS_ACCESS_LOAD,
			     .stores = kind & IBS_ACCESS_STORE },
		.object = datum->object,
		.location = hit__location(hit),
		.cpu = has_cpu ? sample->cpu : sample->tid,
		.latency = hit__op_fact(hit, IBS_FACT_OP_MISS_LATENCY),
		.found_modified = hit__op_fact(hit, IBS_FACT_OP_SNOOP) &
				  IBS_SNOOP_MODIFIED,
	};
}

void contention__add(struct contention *contention, struct hit *hit)
{
	const struct datum *datum = hit__datum(hit);
	struct history *history;
	struct line *line = NULL;
	struct access access;
	uint64_t position;

	if (!datum)
		return;
	access = access_of(hit, datum);
	position = datum->position - access.toucher.offset;
	history = find_history(contention, (uintptr_t)datum->space, position,
			       access.time);

	for (size_t i = 0; i < HISTORY; i++) {
		struct access *earlier = &history->accesses[i];

		if (!conflict(earlier, &access,
			      contention->report->options->window_ns))
			continue;
		if (!line)
			line = find_line(contention, (uintptr_t)datum->space,
					 position);
		count_once(contention, line, earlier);
		count_once(contention, line, &access);
	}
	remember(history, &access);
}
