// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "host/procfs.h"
#include "host/sysfs.h"
#include "perfdata/build-id.h"
#include "perfdata/writer/blob.h"
#include "recorder/synth.h"
#include "util/log.h"

#define KERNEL_PID ((u32)-1)
#define KERNEL_IMAGE_LIMIT 0xffffffffc0000000

/* Sends the fixed part of a record, followed by @name. */
static void emit(const struct evlist *evlist, const void *start, size_t size,
		 const char *name)
{
	struct sample_tail tail = { .id = evlist->tracker_id };
	struct blob record = {};

	if (strlen(name) >= PATH_MAX)
		name = "//toolong";
	blob__add(&record, start, size);
	blob__add_name(&record, name);
	blob__add(&record, &tail, sizeof(tail));
	blob__end_record(&record, 0);
	evlist->sink->other(evlist->sink, evlist->tracker_id,
			    (const void *)record.data);
	blob__exit(&record);
}

/* A line without its newline, or NULL at the end. */
struct lines {
	FILE *file;
	char *line;
	size_t size;
};

static char *lines__next(struct lines *lines)
{
	if (!lines->file ||
	    getline(&lines->line, &lines->size, lines->file) < 0)
		return NULL;
	*strchrnul(lines->line, '\n') = '\0';
	return lines->line;
}

static void lines__close(struct lines *lines)
{
	if (lines->file)
		fclose(lines->file);
	free(lines->line);
}

static void emit_kernel_map(const struct evlist *evlist, const char *name,
			    struct perf_record_mmap2 *mmap, const char *notes)
{
	struct build_id id = build_id__of_notes(notes);

	mmap->header.type = PERF_RECORD_MMAP2;
	mmap->header.misc = PERF_RECORD_MISC_KERNEL;
	mmap->pid = KERNEL_PID;
	mmap->prot = PROT_READ | PROT_EXEC;
	build_id__stamp(&id, mmap);
	emit(evlist, mmap, sizeof(*mmap), name);
}

/* Cuts the next word off @rest. Past the last, words are empty. */
static char *next_word(char **rest)
{
	return strtok_r(*rest, " ", rest) ?: "";
}

static u64 next_number(char **rest, int base)
{
	return strtoull(next_word(rest), NULL, base);
}

/* In a line of /proc/modules; 0 if hidden. */
static u64 module_address(const char *line)
{
	const char *address = strstr(line, " 0x");

	return address ? strtoull(address, NULL, 16) : 0;
}

static void emit_modules(const struct evlist *evlist)
{
	struct lines lines = { .file = fopen("/proc/modules", "re") };
	char *line;

	while ((line = lines__next(&lines))) {
		struct perf_record_mmap2 mmap = { .start = module_address(
							  line) };
		const char *module = next_word(&line);
		char *name, *notes;

		if (!mmap.start)
			continue;
		mmap.len = next_number(&line, 10);
		name = strfmt("[%s]", module);
		notes = strfmt("/sys/module/%s/notes/.note.gnu.build-id",
			       module);
		emit_kernel_map(evlist, name, &mmap, notes);
		free(name);
		free(notes);
	}
	lines__close(&lines);
}

/* On x86-64, the kernel's image lies below the modules. */
static u64 kernel_end(void)
{
	struct lines lines = { .file = fopen("/proc/modules", "re") };
	u64 end = KERNEL_IMAGE_LIMIT;
	const char *line;

	while ((line = lines__next(&lines)))
		end = MIN(end, module_address(line) ?: end);
	lines__close(&lines);
	return end;
}

/* _text comes early. Reading on to _etext would take a good part of a second. */
static u64 kernel_start(void)
{
	struct lines lines = { .file = fopen("/proc/kallsyms", "re") };
	u64 address = 0;
	char *line;

	while ((line = lines__next(&lines))) {
		const char *name = strrchr(line, ' ');

		if (name && !strcmp(name, " _text")) {
			address = next_number(&line, 16);
			break;
		}
	}
	lines__close(&lines);
	return address;
}

int synth__kernel(const struct evlist *evlist)
{
	struct perf_record_mmap2 mmap = { .start = kernel_start() };

	if (!mmap.start)
		return -EACCES;

	mmap.len = kernel_end() - mmap.start;
	mmap.pgoff = mmap.start;
	emit_kernel_map(evlist, PERF_KERNEL_NAME "_text", &mmap, KERNEL_NOTES);
	emit_modules(evlist);
	return 0;
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE  NAME". Returns the name. */
static const char *parse_mapping(struct perf_record_mmap2 *mmap, char *line)
{
	const char *mode;

	mmap->start = strtoull(line, &line, 16);
	line += *line == '-';
	mmap->len = next_number(&line, 16) - mmap->start;
	mode = next_word(&line);
	mmap->pgoff = next_number(&line, 16);
	mmap->maj = strtoul(line, &line, 16);
	line += *line == ':';
	mmap->min = next_number(&line, 16);
	mmap->ino = next_number(&line, 10);

	mmap->prot = (strchr(mode, 'r') ? PROT_READ : 0) |
		     (strchr(mode, 'w') ? PROT_WRITE : 0) |
		     (strchr(mode, 'x') ? PROT_EXEC : 0);
	mmap->flags = strchr(mode, 's') ? MAP_SHARED : MAP_PRIVATE;
	if (!(mmap->prot & PROT_EXEC))
		mmap->header.misc |= PERF_RECORD_MISC_MMAP_DATA;

	line += strspn(line, " ");
	return *line ? line : "//anon";
}

static int emit_mappings(const struct evlist *evlist, pid_t pid, pid_t tid)
{
	char *path = strfmt("/proc/%d/task/%d/maps", pid, tid), *line;
	struct lines lines = { .file = fopen(path, "re") };
	int count = lines.file || errno != EACCES ? 0 : -EACCES;

	for (; (line = lines__next(&lines)); count++) {
		struct perf_record_mmap2 mmap = {
			.header.type = PERF_RECORD_MMAP2,
			.header.misc = PERF_RECORD_MISC_USER,
			.pid = pid,
			.tid = pid,
		};
		const char *name = parse_mapping(&mmap, line);

		if (mmap.prot & PROT_EXEC || evlist->data_mappings)
			emit(evlist, &mmap, sizeof(mmap), name);
	}
	lines__close(&lines);
	free(path);
	return count;
}

static void emit_name(const struct evlist *evlist, pid_t pid, pid_t tid)
{
	char *name = sysfs__read("/proc/%d/task/%d/comm", pid, tid);
	struct perf_record_comm comm = {
		.header.type = PERF_RECORD_COMM,
		.pid = pid,
		.tid = tid,
	};

	if (name)
		emit(evlist, &comm, sizeof(comm), name);
	free(name);
}

/* Returns false if we may not see its mappings. */
static bool emit_process(const struct evlist *evlist, pid_t pid)
{
	struct idlist threads = {};
	int mappings = 0;

	procfs__threads(&threads, pid);
	array__for_each(tid, &threads)
		emit_name(evlist, pid, *tid);
	/* A main thread that has ended shows none. */
	array__for_each(tid, &threads)
		mappings = mappings ?: emit_mappings(evlist, pid, *tid);
	idlist__exit(&threads);
	return mappings >= 0;
}

void synth__tasks(const struct evlist *evlist)
{
	const struct target *target = evlist->target;
	struct idlist everyone = {};
	size_t hidden = 0;
	pid_t example = 0;

	/* The tracker will see all that a workload does. */
	if (target->workload)
		return;
	if (!target->of_tasks)
		procfs__processes(&everyone);

	array__for_each(pid,
			target->of_tasks ? &target->processes : &everyone) {
		if (!emit_process(evlist, *pid)) {
			example = *pid;
			hidden++;
		}
	}
	if (hidden)
		log__message(
			"cannot read /proc/%d/maps: that process%s will have no symbols; it takes CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH",
			example, hidden > 1 ? " and others" : "");
	idlist__exit(&everyone);
}

void synth__cgroups(const struct evlist *evlist)
{
	char *roots[2] = { procfs__cgroup_mount(), NULL };
	const FTSENT *entry;
	FTS *walk = NULL;

	if (*roots)
		walk = fts_open(roots,
				FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV |
					FTS_NOSTAT,
				NULL);
	while (walk && (entry = fts_read(walk))) {
		const char *path = entry->fts_path + strlen(*roots);
		struct perf_record_cgroup cgroup = {
			.header.type = PERF_RECORD_CGROUP,
			/* A cgroup's id is the inode number of its folder. */
			.id = entry->fts_ino,
		};

		if (entry->fts_info == FTS_D)
			emit(evlist, &cgroup, sizeof(cgroup),
			     *path ? path : "/");
	}
	if (walk)
		fts_close(walk);
	free(*roots);
}
