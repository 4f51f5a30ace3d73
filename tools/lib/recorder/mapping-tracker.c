// SPDX-License-Identifier: GPL-2.0
#include "recorder/mapping-tracker.h"

#define FIRST_LOOK_SAMPLES 16
#define GROWTH 4
#define LOOKS_AT_ONCE 64

struct sampled_process {
	uint64_t samples, samples_at_look;
	bool is_due;
};

void mapping_tracker__sample(struct mapping_tracker *tracker, uint32_t pid)
{
	struct sampled_process *process =
		pairmap__get(&tracker->processes, pid, 0) ?:
			pairmap__set(&tracker->processes, pid, 0,
				     zalloc(sizeof(*process)));

	if (++process->samples < FIRST_LOOK_SAMPLES ||
	    process->samples < GROWTH * process->samples_at_look ||
	    process->is_due)
		return;
	process->is_due = true;
	*array__push(&tracker->due) = pid;
}

void mapping_tracker__record(struct mapping_tracker *tracker,
			     const struct perf_event_header *record)
{
	const struct perf_record_task *task = (const void *)record;
	struct sampled_process *process;

	if (record->type != PERF_RECORD_EXIT || task->pid != task->tid)
		return;
	process = pairmap__get(&tracker->processes, task->pid, 0);
	if (process)
		pairmap__remove(&tracker->processes, task->pid, 0);
	free(process);
}

static FILE *open_proc_file(struct mapping_tracker *tracker, uint32_t pid,
			    const char *name)
{
	char *path = strfmt("/proc/%u/%s", pid, name);
	int fd = fd_broker__open_file(tracker->broker, 0, path);

	free(path);
	return fd < 0 ? NULL : must(fdopen(fd, "r"));
}

static void *make_looks(void *data)
{
	struct mapping_tracker *tracker = data;

	array__for_each(look, &tracker->looks)
		smaps__read(&look->smaps, look->smaps_file,
			    look->numa_maps_file);
	return NULL;
}

static void note_looks(struct mapping_tracker *tracker)
{
	array__for_each(look, &tracker->looks) {
		array__for_each(mapping, &look->smaps) {
			mapping->pid = look->pid;
			mapping->index = tracker->nr_notes;
			if (tracker->nr_notes++ < META_MAPPINGS_MAX)
				writer__take_note(
					tracker->writer,
					meta_mapping__encode(mapping));
		}
		smaps__exit(&look->smaps);
		fclose(look->smaps_file);
		if (look->numa_maps_file)
			fclose(look->numa_maps_file);
	}
	tracker->looks.nr = 0;
}

static void open_looks(struct mapping_tracker *tracker)
{
	while (tracker->due.nr && tracker->looks.nr < LOOKS_AT_ONCE) {
		uint32_t pid = tracker->due.at[--tracker->due.nr];
		struct sampled_process *process =
			pairmap__get(&tracker->processes, pid, 0);
		FILE *smaps;

		if (!process || !process->is_due)
			continue;
		process->is_due = false;
		process->samples_at_look = process->samples;
		smaps = tracker->nr_notes < META_MAPPINGS_MAX ?
				open_proc_file(tracker, pid, "smaps") :
				NULL;
		if (smaps)
			*array__push(&tracker->looks) = (struct mapping_look){
				.pid = pid,
				.smaps_file = smaps,
				.numa_maps_file = open_proc_file(tracker, pid,
								 "numa_maps")
			};
	}
}

void mapping_tracker__end_round(struct mapping_tracker *tracker)
{
	if (tracker->looks.nr && pthread_tryjoin_np(tracker->thread, NULL))
		return;
	note_looks(tracker);
	open_looks(tracker);
	if (tracker->looks.nr &&
	    pthread_create(&tracker->thread, NULL, make_looks, tracker))
		note_looks(tracker);
}

static void wait_for_looks(struct mapping_tracker *tracker)
{
	if (tracker->looks.nr)
		pthread_join(tracker->thread, NULL);
	note_looks(tracker);
}

void mapping_tracker__finish(struct mapping_tracker *tracker)
{
	wait_for_looks(tracker);
	pairmap__for_each(slot, &tracker->processes) {
		struct sampled_process *process = slot->value;

		process->is_due = process->samples > process->samples_at_look;
		*array__push(&tracker->due) = slot->a;
	}
	while (tracker->due.nr) {
		open_looks(tracker);
		make_looks(tracker);
		note_looks(tracker);
	}
}

void mapping_tracker__exit(struct mapping_tracker *tracker)
{
	tracker->nr_notes = META_MAPPINGS_MAX;
	wait_for_looks(tracker);
	pairmap__for_each(slot, &tracker->processes)
		free(slot->value);
	pairmap__exit(&tracker->processes);
	free(tracker->due.at);
	free(tracker->looks.at);
}
