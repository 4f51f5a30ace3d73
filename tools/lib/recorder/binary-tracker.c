// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "recorder/archive.h"
#include "recorder/binary-tracker.h"
#include "recorder/jit.h"
#include "recorder/synth.h"
#include "util/log.h"

#define UNREAD_LISTED_MAX 3

struct tracked_process {
	u32 pid;

	ARRAY_OF(struct mapped_binary *) binaries;
	struct jit *jit;
};

/* Rings are read one after another, so changes wait to be put in order. */
struct process_change {
	u64 time;
	u32 type; /* PERF_RECORD_MMAP2, _FORK or _EXIT */
	u32 pid, parent;
	struct mapped_binary *binary;
	bool ripe; /* it has waited a round, for all that came before it */
};

int binary_tracker__open(struct binary_tracker *tracker, bool has_kernel)
{
	tracker->sampled = zalloc(sizeof(*tracker->sampled));
	tracker->binaries.broker = &tracker->broker;
	tracker->binaries.keep_all = tracker->keep_all;
	tracker->archive = -1;
	tracker->has_kernel = has_kernel;

	/* Whether it shows addresses depends on who opened it. */
	tracker->kallsyms = -1;
	if (has_kernel && tracker->keep_all)
		tracker->kallsyms =
			open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
	return fd_broker__start(&tracker->broker, tracker->archive_path);
}

/* The folder is made only when there is something to put in it. */
static bool open_archive(struct binary_tracker *tracker, const char *what)
{
	if (tracker->archive >= 0 || tracker->failed)
		return tracker->archive >= 0;

	if (tracker->archive_path)
		tracker->archive = fd_broker__open_archive(&tracker->broker);
	if (tracker->archive >= 0)
		return true;

	tracker->failed = true;
	if (tracker->archive_path)
		log__message("cannot create %s: %s", tracker->archive_path,
			     strerror(-tracker->archive));
	else
		log__message(
			"a report will not find %s: keep such files with --archive=DIR",
			what);
	return false;
}

static void count_copy(struct binary_tracker *tracker, const char *what,
		       int err)
{
	if (err)
		log__message("cannot copy %s to %s: %s", what,
			     tracker->archive_path, strerror(-err));
	tracker->nr_archived += !err;
	tracker->failed |= !!err;
}

static int compare_processes(const void *left, const void *right)
{
	const struct tracked_process *a = left, *b = right;

	return (a->pid > b->pid) - (a->pid < b->pid);
}

static struct tracked_process *find_process(struct binary_tracker *tracker,
					    u32 pid)
{
	struct tracked_process key = { .pid = pid }, **found;

	found = must(tsearch(&key, &tracker->processes, compare_processes));
	if (*found == &key)
		*found = memcpy(zalloc(sizeof(key)), &key, sizeof(key));
	return *found;
}

static void tracked_process__map(struct tracked_process *process,
				 struct mapped_binary *binary)
{
	array__for_each(known, &process->binaries)
		if (*known == binary)
			return;
	*array__push(&process->binaries) = binary;
}

static void keep_jit_map(struct binary_tracker *tracker, struct jit *jit)
{
	char *what = strfmt("the JIT map of process %d", jit->pid);

	jit__look(jit);
	if (jit->fd >= 0 && (tracker->keep_all || !jit__host_has(jit)) &&
	    open_archive(tracker, what))
		count_copy(tracker, what, jit__archive(jit, tracker->archive));
	free(what);
}

static void forget_jit(struct binary_tracker *tracker,
		       struct tracked_process *process)
{
	array__for_each(entry, &tracker->jits)
		if (*entry == process)
			*entry = tracker->jits.at[--tracker->jits.nr];
	jit__delete(process->jit);
}

static void retire(struct binary_tracker *tracker,
		   struct tracked_process *process)
{
	if (pidset__has(tracker->sampled, process->pid)) {
		array__for_each(binary, &process->binaries)
			(*binary)->sampled = true;
		if (process->jit)
			keep_jit_map(tracker, process->jit);
	}
	pidset__put(tracker->sampled, process->pid, false);
	if (process->jit)
		forget_jit(tracker, process);

	tdelete(process, &tracker->processes, compare_processes);
	free(process->binaries.at);
	free(process);
}

static void apply(struct binary_tracker *tracker,
		  const struct process_change *change)
{
	struct tracked_process *process = find_process(tracker, change->pid),
			       *parent;

	if (change->type == PERF_RECORD_MMAP2) {
		tracked_process__map(process, change->binary);
	} else if (change->type == PERF_RECORD_FORK) {
		parent = find_process(tracker, change->parent);
		array__for_each(binary, &parent->binaries)
			tracked_process__map(process, *binary);
	} else {
		retire(tracker, process);
	}
}

static int compare_changes(const void *left, const void *right)
{
	const struct process_change *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

static void apply_ripe_changes(struct binary_tracker *tracker)
{
	size_t due = 0, left = 0;

	array__sort(&tracker->changes, compare_changes);
	for (size_t i = 0; i < tracker->changes.nr; i++)
		if (tracker->changes.at[i].ripe)
			due = i + 1;

	for (size_t i = 0; i < tracker->changes.nr; i++) {
		struct process_change *change = &tracker->changes.at[i];

		change->ripe = true;
		if (i < due)
			apply(tracker, change);
		else
			tracker->changes.at[left++] = *change;
	}
	tracker->changes.nr = left;
}

static struct process_change *add_change(struct binary_tracker *tracker,
					 const struct perf_event_header *record,
					 u32 pid)
{
	struct process_change *change = array__push(&tracker->changes);

	change->time = record__tail(record)->time;
	change->type = record->type;
	change->pid = pid;
	return change;
}

static void notice_jit(struct binary_tracker *tracker, u32 pid)
{
	struct tracked_process *process = find_process(tracker, pid);

	if (process->jit)
		return;
	process->jit = jit__new(&tracker->broker, (pid_t)pid);
	if (process->jit)
		*array__push(&tracker->jits) = process;
}

static void notice_code(struct binary_tracker *tracker,
			struct perf_record_mmap2 *mmap)
{
	struct mapped_binary *binary = binaries__find(&tracker->binaries, mmap);

	if (binary) {
		build_id__stamp(&binary->id, mmap);
		add_change(tracker, &mmap->header, mmap->pid)->binary = binary;
	}
	/* Not the pages that the kernel provides: [vsyscall], [vdso]. */
	if (binary ? !binary->id.size : strncmp(mmap->filename, "[v", 2) != 0)
		notice_jit(tracker, mmap->pid);
}

void binary_tracker__record(struct binary_tracker *tracker,
			    struct perf_event_header *record)
{
	const struct perf_record_task *task = (const void *)record;
	u16 mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (record->type == PERF_RECORD_MMAP2 &&
	    mode == PERF_RECORD_MISC_USER) {
		/* Another tool's event may have left this flag on the record. */
		record->misc &= ~PERF_RECORD_MISC_MMAP_BUILD_ID;
		if (!(record->misc & PERF_RECORD_MISC_MMAP_DATA))
			notice_code(tracker, (void *)record);
	} else if ((record->type == PERF_RECORD_FORK ||
		    record->type == PERF_RECORD_EXIT) &&
		   task->pid == task->tid) {
		add_change(tracker, record, task->pid)->parent = task->ppid;
	}
}

void binary_tracker__end_round(struct binary_tracker *tracker)
{
	array__for_each(process, &tracker->jits)
		if ((*process)->jit->fd < 0)
			jit__look((*process)->jit);
	apply_ripe_changes(tracker);
}

static void retire_all(struct binary_tracker *tracker)
{
	while (tracker->processes)
		retire(tracker, *(struct tracked_process **)tracker->processes);
}

void binary_tracker__finish(struct binary_tracker *tracker,
			    struct blob *build_ids)
{
	struct build_id kernel = build_id__of_notes(KERNEL_NOTES);

	while (tracker->changes.nr)
		apply_ripe_changes(tracker);
	retire_all(tracker);

	if (tracker->has_kernel)
		build_id_table__add(build_ids, PERF_KERNEL_NAME, &kernel,
				    PERF_RECORD_MISC_KERNEL);
	binaries__list_ids(&tracker->binaries, build_ids);
}

static void name_unread(const struct binary_tracker *tracker)
{
	size_t count = 0;

	array__for_each(entry, &tracker->binaries.all) {
		const struct mapped_binary *binary = *entry;
		bool gone = binary->error == -ENOENT ||
			    binary->error == -ESTALE;

		if (binary->sampled && binary->error &&
		    count++ < UNREAD_LISTED_MAX)
			log__message(
				"could not read %s, so it may have no symbols: %s",
				binary->path,
				gone ? "it, or the mount namespace that had it, was gone too soon" :
				       strerror(-binary->error));
	}
	if (count > UNREAD_LISTED_MAX)
		log__message("nor %zu more binaries",
			     count - UNREAD_LISTED_MAX);
}

void binary_tracker__archive(struct binary_tracker *tracker)
{
	struct build_id kernel = build_id__of_notes(KERNEL_NOTES);

	name_unread(tracker);
	array__for_each(entry, &tracker->binaries.all) {
		const struct mapped_binary *binary = *entry;

		if (binary->sampled && binary->fd >= 0 &&
		    open_archive(tracker, binary->path))
			count_copy(tracker, binary->path,
				   mapped_binary__archive(binary,
							  tracker->archive));
	}
	if (tracker->kallsyms >= 0 && kernel.size &&
	    open_archive(tracker, PERF_KERNEL_NAME))
		count_copy(tracker, "the kernel's symbols",
			   archive__add_by_id(tracker->archive,
					      PERF_KERNEL_NAME, &kernel,
					      "kallsyms", tracker->kallsyms));
}

void binary_tracker__exit(struct binary_tracker *tracker)
{
	if (!tracker->sampled)
		return;

	memset(tracker->sampled, 0, sizeof(*tracker->sampled));
	retire_all(tracker);
	fd_broker__stop(&tracker->broker);
	binaries__exit(&tracker->binaries);
	if (tracker->kallsyms >= 0)
		close(tracker->kallsyms);
	if (tracker->archive >= 0)
		close(tracker->archive);
	free(tracker->jits.at);
	free(tracker->changes.at);
	free(tracker->sampled);
}
