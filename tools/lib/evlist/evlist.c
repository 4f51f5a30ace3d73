// SPDX-License-Identifier: GPL-2.0
/* Opens, starts, stops and closes the sources. */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "evlist/audit.h"
#include "evlist/source.h"
#include "host/procfs.h"
#include "util/log.h"

/* For files other than events. */
#define FDS_SPARE 32
/* Opening more than this takes seconds, and slows each fork of the target. */
#define FDS_COMFORTABLE 65536
#define ATTACH_ATTEMPTS 3

struct evsel *evlist__add(struct evlist *evlist, const struct event_spec *spec,
			  enum evsel_use use)
{
	struct evsel *evsel = array__push(&evlist->evsels);

	evsel->spec = spec;
	evsel->name = must(strdup(spec->name));
	evsel->use = use;
	evsel->mode = event_spec__hardware_filter(spec);
	return evsel;
}

bool evlist__uses_unit(const struct evlist *evlist, enum ibs_unit unit)
{
	array__for_each(evsel, &evlist->evsels)
		if (evsel->spec->ibs && evsel->spec->unit == unit)
			return true;
	return false;
}

const struct perf_event_attr *evsel__attr(const struct evsel *evsel)
{
	return &evsel->source->attr;
}

/* Returns a descriptor or a negative errno. */
static int perf_event__open(struct perf_event_attr *attr, pid_t pid, int cpu,
			    int group, unsigned long flags)
{
	long fd = syscall(SYS_perf_event_open, attr, pid, cpu, group,
			  flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

int perf_event__probe(struct perf_event_attr attr)
{
	int fd;

	attr.size = PERF_FILE_ATTR_SIZE;
	attr.disabled = 1;
	fd = perf_event__open(&attr, 0, -1, -1, 0);
	if (fd < 0)
		return fd;
	close(fd);
	return 0;
}

static size_t source__nr_fds(const struct source *source,
			     const struct evlist *evlist)
{
	return evlist->cpus.nr *
	       (source->per_thread ? evlist->target->threads.nr : 1);
}

static int open_one(struct source *source, const struct evlist *evlist,
		    size_t slot)
{
	const struct target *target = evlist->target;
	int cpu = evlist->cpus.at[slot % evlist->cpus.nr].cpu;
	int group = source->leader == source ? -1 : source->leader->fds[slot];

	if (source->leader != source && group < 0)
		return -ESRCH;
	if (source->per_thread)
		return perf_event__open(
			&source->attr,
			target->threads.at[slot / evlist->cpus.nr], cpu, group,
			0);
	/* A process may make its mappings before it moves into the cgroup. */
	if (target->cgroup && source->role != SOURCE_TRACKER)
		return perf_event__open(&source->attr, target->cgroup_fd, cpu,
					group, PERF_FLAG_PID_CGROUP);
	return perf_event__open(&source->attr, -1, cpu, group, 0);
}

static int map_ring(struct evlist_cpu *cpu, int fd, size_t size,
		    struct error *error)
{
	int err = ring__map(&cpu->ring, fd, size);

	if (err)
		error__set(
			error, -ENOMEM,
			"cannot map a ring of %zu KiB for each CPU: %s\nRaise 'ulimit -l' or sysctl kernel.perf_event_mlock_kb; ibsrec can also take a smaller -m.",
			size >> 10, strerror(-err));
	cpu->ring_fd = fd;
	return err;
}

/* The kernel gives out ids in rising order, so routes stay sorted. */
static int connect_to_ring(struct source *source, struct evlist_cpu *cpu,
			   int fd, size_t ring_size, struct error *error)
{
	struct route *route = array__push(&cpu->routes);

	route->source = source;
	if (!ioctl(fd, PERF_EVENT_IOC_ID, &route->id)) {
		if (!cpu->ring.control)
			return map_ring(cpu, fd, ring_size, error);
		if (!ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->ring_fd))
			return 0;
	}
	return error__set(error, -EIO,
			  "cannot send events to the ring of CPU %d: %s",
			  cpu->cpu, strerror(errno));
}

static int open_source(struct source *source, struct evlist *evlist,
		       struct error *error)
{
	size_t nr_fds = source__nr_fds(source, evlist), nr_open = 0;
	int fd = -ESRCH;

	source->fds = zalloc(nr_fds * sizeof(*source->fds));
	for (size_t slot = 0; slot < nr_fds; slot++) {
		struct evlist_cpu *cpu =
			&evlist->cpus.at[slot % evlist->cpus.nr];

		fd = open_one(source, evlist, slot);
		source->fds[source->nr_fds++] = MAX(fd, -1);
		/* A thread has ended, or a CPU gone offline, since we looked. */
		if (fd == -ESRCH || fd == -ENODEV)
			continue;
		if (fd < 0) {
			nr_open = 0;
			break;
		}
		nr_open++;
		if (source->has_ring &&
		    connect_to_ring(source, cpu, fd, evlist->ring_size, error))
			return error->code;
	}
	return nr_open ? 0 : source__explain(source, evlist, fd, error);
}

static void close_sources(struct evlist *evlist)
{
	array__for_each(cpu, &evlist->cpus) {
		ring__unmap(&cpu->ring);
		free(cpu->routes.at);
		*cpu = (struct evlist_cpu){ .cpu = cpu->cpu };
	}
	/* Members first: the kernel would set them running on their own. */
	for (size_t i = evlist->nr_sources; i--;) {
		struct source *source = &evlist->sources[i];

		while (source->nr_fds)
			if (source->fds[--source->nr_fds] >= 0)
				close(source->fds[source->nr_fds]);
		free(source->fds);
		source->fds = NULL;
	}
}

static int open_sources(struct evlist *evlist, struct error *error)
{
	evlist__for_each_source(source, evlist) {
		int err = open_source(source, evlist, error);

		if (err)
			return err;
	}
	return 0;
}

/*
 * A thread that is born while we attach inherits all, some or none of our
 * events, and there is no telling which. So start again.
 */
static int attach(struct evlist *evlist, struct error *error)
{
	for (int attempt = 1;; attempt++) {
		int err = open_sources(evlist, error);

		if (err || !evlist->target->pids.nr || evlist->followed ||
		    !target__scan(evlist->target))
			return err;
		if (attempt == ATTACH_ATTEMPTS) {
			log__message(
				"the target keeps starting threads; those that it started while we attached may be missed");
			return 0;
		}
		close_sources(evlist);
	}
}

static size_t fds_needed(const struct evlist *evlist)
{
	size_t needed = FDS_SPARE;

	evlist__for_each_source(source, evlist)
		needed += source__nr_fds(source, evlist);
	return needed;
}

static void start_following(struct evlist *evlist)
{
	if (evlist->target->of_tasks && !evlist->followed)
		evlist->followed = zalloc(sizeof(*evlist->followed));
}

static int plan_within_limits(struct evlist *evlist, struct error *error)
{
	const struct target *target = evlist->target;
	size_t limit = host__raise_file_limit(), needed;
	int err = evlist__plan(evlist, error);

	if (err)
		return err;

	needed = fds_needed(evlist);
	if (target->of_tasks)
		limit = MIN(limit, FDS_COMFORTABLE);
	if (needed <= limit || !host__allows(evlist->host, HOST_ALL_CPUS))
		return 0;
	/* Only samples can be shared, or sorted out by process. */
	if (!evlist->sink && !evlist__uses_ibs(evlist))
		return 0;

	log__message(
		"%zu descriptors would be too many: opening one event a unit and CPU, and filtering %sin user space",
		needed, target->of_tasks ? "by process " : "");
	evlist__forget_plan(evlist);
	evlist->shared = true;
	evlist->crowded = true;
	start_following(evlist);
	return evlist__plan(evlist, error);
}

static int check_access(const struct evlist *evlist, struct error *error)
{
	enum host_access access = HOST_OWN_PROCESS;

	evlist__for_each_source(source, evlist) {
		if (!source->attr.exclude_kernel)
			access = MAX(access, HOST_KERNEL);
		if (!source->per_thread)
			access = HOST_ALL_CPUS;
	}
	if (!host__check_access(evlist->host, access, error))
		return 0;

	return error__set(
		error, -EACCES, "%s%s", error->message,
		evlist->shared && evlist->target->of_tasks ?
			"\nThe in-tree driver needs that even for your own process; the module does not." :
			"");
}

static bool uses_hardware_filter(const struct evlist *evlist)
{
	array__for_each(evsel, &evlist->evsels)
		if (evsel->mode)
			return true;
	return false;
}

/* The in-tree driver watches whole CPUs where it cannot follow a task truly. */
static int prepare_in_tree(struct evlist *evlist, struct error *error)
{
	bool filters = uses_hardware_filter(evlist);

	evlist->shared = true;
	if (!filters && in_tree__follows_tasks(evlist->host))
		return 0;
	if (evlist->target->cgroup)
		return error__set(
			error, -EOPNOTSUPP,
			"-G: %s the in-tree driver cannot follow a cgroup: use the module, or -p",
			filters ? "under a hardware filter" :
				  "before Linux 6.2");
	start_following(evlist);
	return 0;
}

int evlist__open(struct evlist *evlist, const struct host *host,
		 struct target *target, struct error *error)
{
	int err = 0;

	evlist->host = host;
	evlist->target = target;
	target__scan(target);
	if (evlist__uses_ibs(evlist)) {
		err = evlist__choose_backend(evlist, host, error);
		if (!err && evlist->backend == BACKEND_KERNEL)
			err = prepare_in_tree(evlist, error);
	}

	err = err ?: evlist__add_audits(evlist, error);
	err = err ?: evlist__configure(evlist, error);
	err = err ?: plan_within_limits(evlist, error);
	err = err ?: check_access(evlist, error);
	return err ?: attach(evlist, error);
}

void source__switch(const struct source *source, unsigned long request)
{
	if (source->leader != source ||
	    (request == PERF_EVENT_IOC_ENABLE &&
	     (source->attr.enable_on_exec || source->is_retired)))
		return;
	for (size_t i = 0; i < source->nr_fds; i++)
		if (source->fds[i] >= 0)
			ioctl(source->fds[i], request, 0);
}

void source__retire(struct source *source)
{
	if (!source->is_retired)
		source__switch(source, PERF_EVENT_IOC_DISABLE);
	source->is_retired = true;
}

void evlist__track(struct evlist *evlist)
{
	struct target *target = evlist->target;

	source__switch(evlist__tracker(evlist), PERF_EVENT_IOC_ENABLE);
	if (!evlist->followed)
		return;

	/* Only now: whoever is born after this scan, the tracker reports. */
	target__scan(target);
	array__for_each(id,
			target->tids.nr ? &target->tids : &target->processes)
		pidset__put(evlist->followed, *id, true);
}

/* The last start first and stop last: totals go there, and must cover the rest. */
void evlist__enable(struct evlist *evlist)
{
	for (size_t i = evlist->nr_sources - 1; i > 0; i--)
		if (evlist->sources[i].turn == TURN_NONE)
			source__switch(&evlist->sources[i],
				       PERF_EVENT_IOC_ENABLE);
	in_tree__start_turns(evlist);
	evlist->is_enabled = true;
}

void evlist__disable(struct evlist *evlist)
{
	evlist->is_enabled = false;
	evlist->turns.due_ns = 0;
	for (size_t i = 1; i < evlist->nr_sources; i++)
		source__switch(&evlist->sources[i], PERF_EVENT_IOC_DISABLE);
	evlist__find_dead_cpus(evlist);
	source__switch(evlist__tracker(evlist), PERF_EVENT_IOC_DISABLE);
}

void evlist__exit(struct evlist *evlist)
{
	close_sources(evlist);
	evlist__forget_plan(evlist);
	array__for_each(evsel, &evlist->evsels)
		free(evsel->name);
	array__for_each(audit, &evlist->audits)
		filter_audit__delete(*audit);
	free(evlist->audits.at);
	free(evlist->cpus.at);
	free(evlist->evsels.at);
	free(evlist->followed);
}
