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

#define UNREAD_LISTED_MAX 3

struct process {
	u32 pid;

	ARRAY_OF(struct binary *) binaries;
	struct jit *jit;
};

/* Rings are read one after another, so changes wait to be put in order. */
struct change {
	u64 time;
	u32 type; /* PERF_RECORD_MMAP2, _FORK or _EXIT */
	u32 pid, parent;
	struct binary *binary;
	bool ripe; /* it has waited a round, for all that came before it */
};

int catalog__open(struct catalog *catalog, bool has_kernel)
{
	catalog->sampled = zalloc(sizeof(*catalog->sampled));
	catalog->binaries.porter = &catalog->porter;
	catalog->binaries.keep_all = catalog->keep_all;
	catalog->archive = -1;
	catalog->has_kernel = has_kernel;

	/* Whether it shows addresses depends on who opened it. */
	catalog->kallsyms = -1;
	if (has_kernel && catalog->keep_all)
		catalog->kallsyms =
			open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
	return porter__start(&catalog->porter, catalog->archive_path);
}

/* The folder is made only when there is something to put in it. */
static bool open_archive(struct catalog *catalog, const char *what)
{
	if (catalog->archive >= 0 || catalog->failed)
		return catalog->archive >= 0;

	if (catalog->archive_path)
		catalog->archive = porter__open_archive(&catalog->porter);
	if (catalog->archive >= 0)
		return true;

	catalog->failed = true;
	if (catalog->archive_path)
		message("cannot create %s: %s", catalog->archive_path,
			strerror(-catalog->archive));
	else
		message("a report will not find %s: keep such files with --archive=DIR",
			what);
	return false;
}

static void count_copy(struct catalog *catalog, const char *what, int err)
{
	if (err)
		message("cannot copy %s to %s: %s", what, catalog->archive_path,
			strerror(-err));
	catalog->nr_archived += !err;
	catalog->failed |= !!err;
}

static int compare_processes(const void *left, const void *right)
{
	const struct process *a = left, *b = right;

	return (a->pid > b->pid) - (a->pid < b->pid);
}

static struct process *find_process(struct catalog *catalog, u32 pid)
{
	struct process key = { .pid = pid }, **found;

	found = must(tsearch(&key, &catalog->processes, compare_processes));
	if (*found == &key)
		*found = memcpy(zalloc(sizeof(key)), &key, sizeof(key));
	return *found;
}

static void process__map(struct process *process, struct binary *binary)
{
	array__for_each(known, &process->binaries)
		if (*known == binary)
			return;
	*array__push(&process->binaries) = binary;
}

static void keep_jit_map(struct catalog *catalog, struct jit *jit)
{
	char *what = strfmt("the JIT map of process %d", jit->pid);

	jit__look(jit);
	if (jit->fd >= 0 && (catalog->keep_all || !jit__host_has(jit)) &&
	    open_archive(catalog, what))
		count_copy(catalog, what, jit__archive(jit, catalog->archive));
	free(what);
}

static void forget_jit(struct catalog *catalog, struct process *process)
{
	array__for_each(entry, &catalog->jits)
		if (*entry == process)
			*entry = catalog->jits.at[--catalog->jits.nr];
	jit__delete(process->jit);
}

static void retire(struct catalog *catalog, struct process *process)
{
	if (pidset__has(catalog->sampled, process->pid)) {
		array__for_each(binary, &process->binaries)
			(*binary)->sampled = true;
		if (process->jit)
			keep_jit_map(catalog, process->jit);
	}
	pidset__put(catalog->sampled, process->pid, false);
	if (process->jit)
		forget_jit(catalog, process);

	tdelete(process, &catalog->processes, compare_processes);
	free(process->binaries.at);
	free(process);
}

static void apply(struct catalog *catalog, const struct change *change)
{
	struct process *process = find_process(catalog, change->pid), *parent;

	if (change->type == PERF_RECORD_MMAP2) {
		process__map(process, change->binary);
	} else if (change->type == PERF_RECORD_FORK) {
		parent = find_process(catalog, change->parent);
		array__for_each(binary, &parent->binaries)
			process__map(process, *binary);
	} else {
		retire(catalog, process);
	}
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

static void apply_ripe_changes(struct catalog *catalog)
{
	size_t due = 0, left = 0;

	array__sort(&catalog->changes, compare_changes);
	for (size_t i = 0; i < catalog->changes.nr; i++)
		if (catalog->changes.at[i].ripe)
			due = i + 1;

	for (size_t i = 0; i < catalog->changes.nr; i++) {
		struct change *change = &catalog->changes.at[i];

		change->ripe = true;
		if (i < due)
			apply(catalog, change);
		else
			catalog->changes.at[left++] = *change;
	}
	catalog->changes.nr = left;
}

static struct change *add_change(struct catalog *catalog,
				 const struct perf_event_header *record,
				 u32 pid)
{
	struct change *change = array__push(&catalog->changes);

	change->time = record__tail(record)->time;
	change->type = record->type;
	change->pid = pid;
	return change;
}

static void notice_jit(struct catalog *catalog, u32 pid)
{
	struct process *process = find_process(catalog, pid);

	if (process->jit)
		return;
	process->jit = jit__new(&catalog->porter, (pid_t)pid);
	if (process->jit)
		*array__push(&catalog->jits) = process;
}

static void notice_code(struct catalog *catalog, struct perf_record_mmap2 *mmap)
{
	struct binary *binary = binaries__find(&catalog->binaries, mmap);

	if (binary) {
		elf_id__stamp(&binary->id, mmap);
		add_change(catalog, &mmap->header, mmap->pid)->binary = binary;
	}
	/* Not the pages that the kernel provides: [vsyscall], [vdso]. */
	if (binary ? !binary->id.size : strncmp(mmap->filename, "[v", 2) != 0)
		notice_jit(catalog, mmap->pid);
}

void catalog__record(struct catalog *catalog, struct perf_event_header *record)
{
	const struct perf_record_task *task = (const void *)record;
	u16 mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (record->type == PERF_RECORD_MMAP2 &&
	    mode == PERF_RECORD_MISC_USER) {
		/* Another tool's event may have left this flag on the record. */
		record->misc &= ~PERF_RECORD_MISC_MMAP_BUILD_ID;
		if (!(record->misc & PERF_RECORD_MISC_MMAP_DATA))
			notice_code(catalog, (void *)record);
	} else if ((record->type == PERF_RECORD_FORK ||
		    record->type == PERF_RECORD_EXIT) &&
		   task->pid == task->tid) {
		add_change(catalog, record, task->pid)->parent = task->ppid;
	}
}

void catalog__end_round(struct catalog *catalog)
{
	array__for_each(process, &catalog->jits)
		if ((*process)->jit->fd < 0)
			jit__look((*process)->jit);
	apply_ripe_changes(catalog);
}

static void retire_all(struct catalog *catalog)
{
	while (catalog->processes)
		retire(catalog, *(struct process **)catalog->processes);
}

void catalog__finish(struct catalog *catalog, struct blob *build_ids)
{
	struct elf_id kernel = elf_id__of_notes(KERNEL_NOTES);

	while (catalog->changes.nr)
		apply_ripe_changes(catalog);
	retire_all(catalog);

	if (catalog->has_kernel)
		build_id_table__add(build_ids, PERF_KERNEL_NAME, &kernel,
				    PERF_RECORD_MISC_KERNEL);
	binaries__list_ids(&catalog->binaries, build_ids);
}

static void name_unread(const struct catalog *catalog)
{
	size_t count = 0;

	array__for_each(entry, &catalog->binaries.all) {
		const struct binary *binary = *entry;
		bool gone = binary->error == -ENOENT ||
			    binary->error == -ESTALE;

		if (binary->sampled && binary->error &&
		    count++ < UNREAD_LISTED_MAX)
			message("could not read %s, so it may have no symbols: %s",
				binary->path,
				gone ? "it, or the mount namespace that had it, was gone too soon" :
				       strerror(-binary->error));
	}
	if (count > UNREAD_LISTED_MAX)
		message("nor %zu more binaries", count - UNREAD_LISTED_MAX);
}

void catalog__archive(struct catalog *catalog)
{
	struct elf_id kernel = elf_id__of_notes(KERNEL_NOTES);

	name_unread(catalog);
	array__for_each(entry, &catalog->binaries.all) {
		const struct binary *binary = *entry;

		if (binary->sampled && binary->fd >= 0 &&
		    open_archive(catalog, binary->path))
			count_copy(catalog, binary->path,
				   binary__archive(binary, catalog->archive));
	}
	if (catalog->kallsyms >= 0 && kernel.size &&
	    open_archive(catalog, PERF_KERNEL_NAME))
		count_copy(catalog, "the kernel's symbols",
			   archive__add_by_id(catalog->archive,
					      PERF_KERNEL_NAME, &kernel,
					      "kallsyms", catalog->kallsyms));
}

void catalog__exit(struct catalog *catalog)
{
	if (!catalog->sampled)
		return;

	memset(catalog->sampled, 0, sizeof(*catalog->sampled));
	retire_all(catalog);
	porter__stop(&catalog->porter);
	binaries__exit(&catalog->binaries);
	if (catalog->kallsyms >= 0)
		close(catalog->kallsyms);
	if (catalog->archive >= 0)
		close(catalog->archive);
	free(catalog->jits.at);
	free(catalog->changes.at);
	free(catalog->sampled);
}
