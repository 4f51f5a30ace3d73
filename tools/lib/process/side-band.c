// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "evlist/evlist.h"
#include "process/side-band.h"
#include "symbols/maps.h"

#define MAPPINGS_BEFORE_PRUNING 256
#define CGROUPS_MAX 65536

/* A forked task shares its parent's. The ids in it are set at each replay. */
struct kept_record {
	size_t users;
	struct perf_event_header header[];
};

struct kept_process {
	size_t nr_threads;
	size_t nr_after_pruning;

	/* a later one replaces what it overlaps */
	ARRAY_OF(struct kept_record *) mappings;
};

static struct kept_record *keep(const struct perf_event_header *record)
{
	struct kept_record *kept = must(malloc(sizeof(*kept) + record->size));

	kept->users = 1;
	memcpy(kept->header, record, record->size);
	record__tail(kept->header)->time = 0;
	return kept;
}

static struct kept_record *share(struct kept_record *kept)
{
	kept->users++;
	return kept;
}

static void release(struct kept_record *kept)
{
	if (kept && !--kept->users)
		free(kept);
}

/* @kept may be NULL. Returns whether there was one before. */
static bool replace(struct pairmap *map, uint64_t a, uint64_t b,
		    struct kept_record *kept)
{
	struct kept_record *old = pairmap__get(map, a, b);
	bool had_one = old;

	if (kept)
		pairmap__set(map, a, b, kept);
	else if (old)
		pairmap__remove(map, a, b);
	release(old);
	return had_one;
}

static struct kept_process *process_of(struct side_band *side_band,
				       uint32_t pid)
{
	return pairmap__get(&side_band->processes, pid, 0) ?:
		       pairmap__set(&side_band->processes, pid, 0,
				    zalloc(sizeof(struct kept_process)));
}

static void clear_mappings(struct kept_process *process)
{
	array__for_each(mapping, &process->mappings)
		release(*mapping);
	free(process->mappings.at);
	*process = (struct kept_process){ .nr_threads = process->nr_threads };
}

static void mark_visible(const struct map *map, void *is_visible)
{
	((bool *)is_visible)[map->base] = true;
}

static void prune_mappings(struct kept_process *process)
{
	bool *is_visible = zalloc(process->mappings.nr);
	struct maps maps = {};
	size_t nr = 0;

	for (size_t i = 0; i < process->mappings.nr; i++) {
		const struct perf_record_mmap2 *mmap =
			(const void *)process->mappings.at[i]->header;

		if (mmap->start + mmap->len > mmap->start)
			maps__insert(&maps, &(struct map){ .start = mmap->start,
							   .end = mmap->start +
								  mmap->len,
							   .base = i });
	}
	maps__walk(&maps, mark_visible, is_visible);
	for (size_t i = 0; i < process->mappings.nr; i++) {
		if (is_visible[i])
			process->mappings.at[nr++] = process->mappings.at[i];
		else
			release(process->mappings.at[i]);
	}
	process->mappings.nr = nr;
	process->nr_after_pruning = nr;
	maps__exit(&maps);
	free(is_visible);
}

static void add_mapping(struct side_band *side_band,
			const struct perf_record_mmap2 *mmap)
{
	struct kept_process *process = process_of(side_band, mmap->pid);

	*array__push(&process->mappings) = keep(&mmap->header);
	if (process->mappings.nr >
	    2 * process->nr_after_pruning + MAPPINGS_BEFORE_PRUNING)
		prune_mappings(process);
}

static void name_thread(struct side_band *side_band, uint32_t pid, uint32_t tid,
			struct kept_record *comm)
{
	process_of(side_band, pid)->nr_threads +=
		!replace(&side_band->threads, pid, tid, comm);
}

static void fork_task(struct side_band *side_band,
		      const struct perf_record_task *task)
{
	struct kept_record *comm =
		pairmap__get(&side_band->threads, task->ppid, task->ptid);
	const struct kept_process *parent =
		pairmap__get(&side_band->processes, task->ppid, 0);
	struct kept_process *child;

	if (comm)
		name_thread(side_band, task->pid, task->tid, share(comm));
	if (!parent || task->pid == task->ppid)
		return;
	child = process_of(side_band, task->pid);
	clear_mappings(child);
	array__for_each(mapping, &parent->mappings)
		*array__push(&child->mappings) = share(*mapping);
}

static void exit_task(struct side_band *side_band,
		      const struct perf_record_task *task)
{
	struct kept_process *process = process_of(side_band, task->pid);

	process->nr_threads -=
		replace(&side_band->threads, task->pid, task->tid, NULL);
	if (process->nr_threads)
		return;
	pairmap__remove(&side_band->processes, task->pid, 0);
	clear_mappings(process);
	free(process);
}

/*
 * No record tells of a cgroup's end. Past the limit, the first half stays, and
 * the latest of the rest.
 */
static void add_cgroup(struct side_band *side_band,
		       const struct perf_record_cgroup *cgroup)
{
	size_t nth = side_band->nr_cgroups++;

	replace(&side_band->others, PERF_RECORD_CGROUP,
		nth < CGROUPS_MAX / 2 ?
			nth :
			CGROUPS_MAX / 2 + nth % (CGROUPS_MAX / 2),
		keep(&cgroup->header));
}

void side_band__update(struct side_band *side_band,
		       const struct perf_event_header *record)
{
	const struct perf_record_ksymbol *ksymbol = (const void *)record;
	const struct perf_record_comm *comm = (const void *)record;

	switch (record->type) {
	case PERF_RECORD_MMAP2:
		add_mapping(side_band, (const void *)record);
		break;
	case PERF_RECORD_COMM:
		name_thread(side_band, comm->pid, comm->tid, keep(record));
		if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
			clear_mappings(process_of(side_band, comm->pid));
		break;
	case PERF_RECORD_FORK:
		fork_task(side_band, (const void *)record);
		break;
	case PERF_RECORD_EXIT:
		exit_task(side_band, (const void *)record);
		break;
	case PERF_RECORD_CGROUP:
		add_cgroup(side_band, (const void *)record);
		break;
	case PERF_RECORD_KSYMBOL:
		replace(&side_band->others, record->type, ksymbol->address,
			ksymbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER ?
				NULL :
				keep(record));
		break;
	default:
		break;
	}
}

/* Both kinds of record start with a pid and a tid. */
static void replay_for(struct kept_record *kept, uint32_t pid, uint32_t tid,
		       receive_fn receive, void *receiver)
{
	struct perf_record_comm *record = (void *)kept->header;

	record->pid = pid;
	record->tid = tid;
	if (record->header.type == PERF_RECORD_COMM)
		record->header.misc &= ~PERF_RECORD_MISC_COMM_EXEC;
	receive(receiver, record, record->header.size);
}

void side_band__replay(const struct side_band *side_band, receive_fn receive,
		       void *receiver)
{
	pairmap__for_each(slot, &side_band->threads)
		replay_for(slot->value, slot->a, slot->b, receive, receiver);
	pairmap__for_each(slot, &side_band->processes)
		array__for_each(mapping,
				&((struct kept_process *)slot->value)->mappings)
			replay_for(*mapping, slot->a, slot->a, receive,
				   receiver);
	pairmap__for_each(slot, &side_band->others) {
		const struct kept_record *kept = slot->value;

		receive(receiver, kept->header, kept->header->size);
	}
}

void side_band__exit(struct side_band *side_band)
{
	pairmap__for_each(slot, &side_band->processes) {
		clear_mappings(slot->value);
		free(slot->value);
	}
	pairmap__for_each(slot, &side_band->threads)
		release(slot->value);
	pairmap__for_each(slot, &side_band->others)
		release(slot->value);
	pairmap__exit(&side_band->processes);
	pairmap__exit(&side_band->threads);
	pairmap__exit(&side_band->others);
}
