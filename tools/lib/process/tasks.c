// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "perfdata/heap-event.h"
#include "process/tasks.h"
#include "util/number.h"

/* An exited thread is still sampled, in the kernel, for much less than this. */
#define EXIT_GRACE_NS NS_PER_SECOND

static void forget_recent_maps(struct address_space *space)
{
	space->recent_code = (struct recent_maps){};
	space->recent_data = (struct recent_maps){};
}

static void address_space__exit(struct address_space *space)
{
	maps__exit(&space->code);
	maps__exit(&space->all);
	maps__exit(&space->blocks);
	maps__exit(&space->mmaps);
	forget_recent_maps(space);
}

static struct address_space
address_space__copy(const struct address_space *space)
{
	return (struct address_space){
		.code = maps__copy(&space->code),
		.all = maps__copy(&space->all),
		.blocks = maps__copy(&space->blocks),
		.mmaps = maps__copy(&space->mmaps),
		.program = space->program,
		.loaded = space->loaded,
	};
}

static void process__put(struct process *process)
{
	if (--process->users)
		return;
	address_space__exit(&process->space);
	free(process);
}

static void thread__delete(struct thread *thread)
{
	process__put(thread->process);
	free(thread);
}

static struct process *new_process(struct tasks *tasks, uint32_t pid)
{
	struct process *old = pairmap__get(&tasks->processes, pid, 0);
	struct process *process = zalloc(sizeof(*process));

	if (old) {
		address_space__exit(&old->space);
		process__put(old);
	}
	process->id = KERNEL_PROCESS_ID + ++tasks->last_id;
	process->pid = pid;
	process->comm = pid ? NULL : pool__format(tasks->dsos->pool, "swapper");
	process->users = 1;
	return pairmap__set(&tasks->processes, pid, 0, process);
}

/* A NULL @comm stands for the process's name, or else its number. */
static struct thread *new_thread(struct tasks *tasks, struct process *process,
				 uint32_t tid, const char *comm)
{
	struct thread *old = pairmap__get(&tasks->threads, process->pid, tid);
	struct thread *thread = zalloc(sizeof(*thread));

	thread->comm = comm ?: process->comm;
	if (!thread->comm)
		thread->comm = pool__format(tasks->dsos->pool, ":%d",
					    (int)process->pid);
	tasks->nr_namings++;
	thread->process = process;
	process->nr_threads++;
	process->users++;
	if (old)
		thread__delete(old);
	return pairmap__set(&tasks->threads, process->pid, tid, thread);
}

static struct process *find_process(struct tasks *tasks, uint32_t pid)
{
	struct process *known = pairmap__get(&tasks->processes, pid, 0);

	return known ?: new_process(tasks, pid);
}

struct thread *tasks__new_thread(struct tasks *tasks, uint32_t pid,
				 uint32_t tid)
{
	return new_thread(tasks, find_process(tasks, pid), tid, NULL);
}

/* A new thread may have taken the ids since. */
static void free_if_exited(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
	struct thread *thread = pairmap__get(&tasks->threads, pid, tid);
	struct process *process = pairmap__get(&tasks->processes, pid, 0);

	if (!thread || !thread->exited ||
	    (pid == tid && thread->process->nr_threads))
		return;
	pairmap__remove(&tasks->threads, pid, tid);
	thread__delete(thread);
	if (process && process->users == 1) {
		pairmap__remove(&tasks->processes, pid, 0);
		process__put(process);
	}
}

/* A leader stays while its process has threads, and goes with the last one. */
static void free_exited(struct tasks *tasks, uint64_t now)
{
	for (; tasks->nr_freed < tasks->exited.nr; tasks->nr_freed++) {
		const struct exited_thread *it =
			&tasks->exited.at[tasks->nr_freed];

		if (now < it->time + MAX(EXIT_GRACE_NS, tasks->grace_ns))
			break;
		free_if_exited(tasks, it->pid, it->tid);
		free_if_exited(tasks, it->pid, it->pid);
	}
	if (tasks->nr_freed <= tasks->exited.nr / 2)
		return;
	tasks->exited.nr -= tasks->nr_freed;
	memmove(tasks->exited.at, tasks->exited.at + tasks->nr_freed,
		tasks->exited.nr * sizeof(*tasks->exited.at));
	tasks->nr_freed = 0;
}

/* The text that ends a record whose fixed part has @size bytes, or NULL. */
static const char *text_of(struct tasks *tasks,
			   const struct perf_event_header *record, size_t size)
{
	if (record->size <= size)
		return NULL;
	return pool__intern(tasks->dsos->pool, (const char *)record + size,
			    record->size - size);
}

static bool take_comm(struct tasks *tasks, const struct perf_record_comm *comm)
{
	const char *name = text_of(tasks, &comm->header, sizeof(*comm));
	struct thread *thread;

	if (!name)
		return false;
	if (comm->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		uint64_t born =
			tasks__thread(tasks, comm->pid, comm->tid)->born;

		thread = new_thread(tasks, new_process(tasks, comm->pid),
				    comm->tid, name);
		thread->born = born;
		thread->process->is_execed = true;
	}
	thread = tasks__thread(tasks, comm->pid, comm->tid);
	thread->comm = name;
	tasks->nr_namings++;
	if (comm->pid == comm->tid)
		thread->process->comm = name;
	return true;
}

static void take_fork(struct tasks *tasks, const struct perf_record_task *fork,
		      uint64_t time)
{
	struct thread *parent = tasks__thread(tasks, fork->ppid, fork->ptid);
	struct process *process;

	/* Made up for a task that ran already: its own maps and name follow. */
	if (fork->header.misc & PERF_RECORD_MISC_FORK_EXEC) {
		tasks__thread(tasks, fork->pid, fork->tid);
		return;
	}

	if (fork->pid != fork->tid || fork->pid == fork->ppid) {
		process = find_process(tasks, fork->pid);
	} else {
		process = new_process(tasks, fork->pid);
		process->comm = parent->comm;
		process->space = address_space__copy(&parent->process->space);
	}
	new_thread(tasks, process, fork->tid, parent->comm)->born = time;
}

/* The thread stays for a while, as samples of its last moments in the kernel follow. */
static void take_exit(struct tasks *tasks, const struct perf_record_task *exit,
		      uint64_t time)
{
	struct thread *leader = tasks__thread(tasks, exit->pid, exit->pid);
	struct thread *thread = tasks__thread(tasks, exit->pid, exit->tid);

	if (thread->exited)
		return;
	thread->exited = true;
	thread->died = time;
	if (!--thread->process->nr_threads && leader->exited)
		address_space__exit(&thread->process->space);
	*array__push(&tasks->exited) =
		(struct exited_thread){ exit->pid, exit->tid, time };
}

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static bool is_generated_code(const char *name)
{
	if (*name != '/')
		return strcmp(name, PERF_VDSO_NAME) &&
		       strcmp(name, "[vsyscall]");
	return starts_with(name, "//anon") || starts_with(name, "/dev/zero") ||
	       starts_with(name, "/anon_hugepage") ||
	       strstr(name, "/libhugetlbfs.tmp.") ||
	       starts_with(name, "/memfd:") || starts_with(name, "/SYSV");
}

static struct dso *kernel_dso(struct dsos *dsos, const struct map *map,
			      const char *build_id)
{
	if (!starts_with(map->name, PERF_KERNEL_NAME))
		return dsos__file(dsos, DSO_MODULE, map->name, build_id, NULL);

	/* The map's offset is the address of the symbol that ends its name. */
	if (!strcmp(map->name, PERF_KERNEL_NAME "_text"))
		dsos->kernel_text = map->start - map->base;
	if (build_id)
		dsos->kernel->build_id = build_id;
	return dsos->kernel;
}

static void add_code(struct address_space *space, const struct map *map)
{
	if (!space->program && map->dso->kind == DSO_FILE && *map->name == '/')
		space->program = map->dso;
	maps__insert(&space->code, map);
	forget_recent_maps(space);
}

/*
 * A program may copy its code onto huge pages, at the same addresses. Nothing
 * tells of an unmapped library, whose place a JIT may have taken; so for a
 * library, only whole huge pages that lie in its code or continue it count.
 */
static void name_anonymous_code(struct dsos *dsos, struct process *process,
				struct map *map)
{
	const struct address_space *space = &process->space;
	bool is_huge = !((map->start | map->end) % HUGE_PAGE_BYTES);
	struct map_search search = maps__search(&space->code, map->start);
	const struct map *file = search.found ?: search.below;
	bool is_copy = false;

	if (!search.found && search.above &&
	    search.above->dso == space->program &&
	    search.above->start < map->end)
		file = search.above;
	if (file && file->dso->kind == DSO_FILE)
		is_copy = (file->dso == space->program &&
			   file->end > map->start) ||
			  (is_huge &&
			   (file->end >= map->end || file->end == map->start));
	if (is_copy)
		*map = (struct map){ .start = map->start,
				     .end = map->end,
				     .base = file->base,
				     .name = file->name,
				     .dso = file->dso };
	else
		map->dso = dsos__jit(dsos, process->pid, NULL);
}

static void add_map(struct tasks *tasks, const struct perf_record_mmap *record,
		    struct map *map, const char *build_id, const char *inode)
{
	int mode = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct process *process = &tasks->kernel;
	struct dsos *dsos = tasks->dsos;

	if (mode == PERF_RECORD_MISC_GUEST_KERNEL)
		return;
	map->is_anonymous = !strcmp(map->name, "//anon");
	map->is_heap = !strcmp(map->name, "[heap]");
	map->start = record->start;
	map->end = record->start + MIN(record->len, ~record->start);
	map->base = record->start - record->pgoff;

	if (mode != PERF_RECORD_MISC_KERNEL)
		process = find_process(tasks, record->pid);
	if (mode == PERF_RECORD_MISC_KERNEL)
		map->dso = kernel_dso(dsos, map, build_id);
	else if (record->header.misc & PERF_RECORD_MISC_MMAP_DATA)
		tasks->has_data_maps = true;
	else if (is_generated_code(map->name) && !build_id)
		name_anonymous_code(dsos, process, map);
	else
		map->dso =
			dsos__file(dsos, DSO_FILE, map->name, build_id, inode);

	process->space.loaded |=
		(starts_with(basename(map->name), "ld-") ? LOADED_LOADER : 0) |
		(map->dso && map->dso->is_recorders ? LOADED_HEAP_LIBRARY : 0) |
		(starts_with(map->name, HEAP_QUEUE_MAPPING) ?
			 LOADED_HEAP_QUEUE :
			 0);
	maps__insert(&process->space.all, map);
	forget_recent_maps(&process->space);
	if (map->dso)
		add_code(&process->space, map);
}

static bool take_mmap(struct tasks *tasks, const struct perf_record_mmap *mmap)
{
	struct map map = { .name = text_of(tasks, &mmap->header,
					   sizeof(*mmap)) };

	if (map.name)
		add_map(tasks, mmap, &map, NULL, NULL);
	return map.name;
}

static bool take_mmap2(struct tasks *tasks,
		       const struct perf_record_mmap2 *mmap)
{
	struct map map = { .name = text_of(tasks, &mmap->header,
					   sizeof(*mmap)) };
	const char *build_id = NULL, *inode = NULL, *identity;
	struct pool *pool = tasks->dsos->pool;

	if (!map.name)
		return false;
	if (!(mmap->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
		inode = pool__format(pool, "%u-%u-%" PRIu64, mmap->maj,
				     mmap->min, mmap->ino);
	else if (mmap->build_id_size)
		build_id =
			pool__hex(pool, mmap->build_id,
				  MIN(mmap->build_id_size, PERF_BUILD_ID_MAX));
	identity = inode ?: build_id;
	/* A file may go by several names. System V ids are no inode numbers. */
	if (mmap->flags & MAP_SHARED)
		map.shared_file = pool__format(
			pool, "%s %s", identity ?: "",
			inode && mmap->ino && !starts_with(map.name, "/SYSV") ?
				"" :
				map.name);
	add_map(tasks, (const void *)mmap, &map, build_id, inode);
	return true;
}

static bool take_ksymbol(struct tasks *tasks,
			 const struct perf_record_ksymbol *ksymbol)
{
	struct address_space *space = &tasks->kernel.space;
	struct map map = { .name = text_of(tasks, &ksymbol->header,
					   sizeof(*ksymbol)) };

	if (!map.name)
		return false;
	map.start = ksymbol->address;
	map.end = map.start + MIN(ksymbol->len, ~map.start);

	if (!(ksymbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)) {
		map.dso = dsos__ksymbol(tasks->dsos, map.name, map.start,
					ksymbol->len);
		add_code(space, &map);
	} else {
		maps__remove(&space->code, map.start, map.end);
		forget_recent_maps(space);
	}
	return true;
}

static bool take_cgroup(struct tasks *tasks,
			const struct perf_record_cgroup *cgroup)
{
	const char *path = text_of(tasks, &cgroup->header, sizeof(*cgroup));

	if (path)
		pairmap__set(&tasks->cgroups, cgroup->id, 0, (void *)path);
	return path;
}

bool tasks__update(struct tasks *tasks, const struct record *record)
{
	const void *bytes = record->header;

	free_exited(tasks, record->sample.time);
	switch (record->header->type) {
	case PERF_RECORD_MMAP:
		return take_mmap(tasks, bytes);
	case PERF_RECORD_MMAP2:
		return take_mmap2(tasks, bytes);
	case PERF_RECORD_COMM:
		return take_comm(tasks, bytes);
	case PERF_RECORD_CGROUP:
		return take_cgroup(tasks, bytes);
	case PERF_RECORD_KSYMBOL:
		return take_ksymbol(tasks, bytes);

	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		if (record->header->size < sizeof(struct perf_record_task))
			return false;
		if (record->header->type == PERF_RECORD_FORK)
			take_fork(tasks, bytes, record->sample.time);
		else
			take_exit(tasks, bytes, record->sample.time);
		return true;
	default:
		return true;
	}
}

struct dso_offset tasks__dso_offset(struct tasks *tasks,
				    struct process *process, uint64_t ip)
{
	bool kernel = ibs_is_kernel_address(ip);
	struct address_space *space = kernel ? &tasks->kernel.space :
					       &process->space;
	int recent = recent_maps__find(&space->recent_code, ip);
	struct code_range *range;
	const struct map *map;

	if (recent >= 0) {
		range = &space->code_ranges[recent];
		return (struct dso_offset){ range->dso, ip - range->bias };
	}

	map = maps__search(&space->code, ip).found;
	if (!map)
		return (struct dso_offset){
			kernel ? tasks->dsos->unknown_kernel :
				 tasks->dsos->unknown,
			ip
		};
	range = &space->code_ranges[recent_maps__add(&space->recent_code, map)];
	*range =
		(struct code_range){ map->dso->kind == DSO_FILE ? map->base : 0,
				     map->dso };
	if (map->dso->kind == DSO_JIT)
		range->dso = dsos__jit(tasks->dsos, process->pid, map->dso);
	return (struct dso_offset){ range->dso, ip - range->bias };
}

const char *tasks__cgroup(const struct tasks *tasks, uint64_t id)
{
	return pairmap__get(&tasks->cgroups, id, 0);
}

void tasks__exit(struct tasks *tasks)
{
	address_space__exit(&tasks->kernel.space);
	pairmap__for_each(slot, &tasks->threads)
		thread__delete(slot->value);
	pairmap__for_each(slot, &tasks->processes)
		process__put(slot->value);
	free(tasks->exited.at);
	pairmap__exit(&tasks->threads);
	pairmap__exit(&tasks->processes);
	pairmap__exit(&tasks->cgroups);
}
