// SPDX-License-Identifier: GPL-2.0
/* Opens, starts, stops and closes the sources. */
#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "evlist/audit.h"
#include "evlist/source.h"
#include "host/procfs.h"
#include "util/clock.h"
#include "util/log.h"

/* For files other than events. */
#define FDS_SPARE 32
/* Opening more than this takes seconds, and slows each fork of the target. */
#define FDS_COMFORTABLE 65536
#define ATTACH_ATTEMPTS 3
#define RING_SIZE_MIN (16UL << 10)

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

struct perf_event_attr evsel__attr(const struct evsel *evsel)
{
	struct perf_event_attr attr = evsel->source->attr;

	attr.sample_type &= ~PERF_SAMPLE_READ;
	return attr;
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

	attr.size = PERF_KNOWN_ATTR_SIZE;
	attr.disabled = 1;
	fd = perf_event__open(&attr, 0, -1, -1, 0);
	if (fd < 0)
		return fd;
	close(fd);
	return 0;
}

bool perf_event__is_known(struct perf_event_attr attr)
{
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.exclude_kernel = 1;
	return perf_event__probe(attr) != -EINVAL;
}

static size_t source__nr_fds(const struct source *source,
			     const struct evlist *evlist)
{
	return source->cpumask.nr ?:
				    evlist->cpus.nr * (source->per_thread ?
							       evlist->target->threads.nr :
							       1);
}

size_t source__cpu_index(const struct source *source,
			 const struct evlist *evlist, size_t slot)
{
	if (!source->cpumask.nr)
		return slot % evlist->cpus.nr;
	array__for_each(cpu, &evlist->cpus)
		if (cpu->cpu == source->cpumask.at[slot])
			return cpu - evlist->cpus.at;
	return 0;
}

int source__open_on_cpu(struct source *source, const struct evlist *evlist,
			int cpu, int group, int cgroup_fd)
{
	/* A process may make its mappings before it moves into the cgroup. */
	if (evlist->target->cgroup && source->role != SOURCE_TRACKER &&
	    !source->cpumask.nr)
		return perf_event__open(&source->attr, cgroup_fd, cpu, group,
					PERF_FLAG_PID_CGROUP);
	return perf_event__open(&source->attr, -1, cpu, group, 0);
}

static int open_one(struct source *source, const struct evlist *evlist,
		    size_t slot)
{
	const struct target *target = evlist->target;
	int cpu = source->cpumask.nr ?
			  source->cpumask.at[slot] :
			  evlist->cpus.at[slot % evlist->cpus.nr].cpu;
	int group = source->leader == source ? -1 : source->leader->fds[slot];

	if (source->leader != source && group < 0)
		return -ESRCH;
	if (source->per_thread)
		return perf_event__open(
			&source->attr,
			target->threads.at[slot / evlist->cpus.nr], cpu, group,
			0);
	return source__open_on_cpu(source, evlist, cpu, group,
				   target->cgroup_fd);
}

static int open_source(struct source *source, struct evlist *evlist,
		       struct error *error)
{
	size_t nr_fds = source__nr_fds(source, evlist), nr_open = 0;
	int fd = -ESRCH;

	source->fds = zalloc(nr_fds * sizeof(*source->fds));
	for (size_t slot = 0; slot < nr_fds; slot++) {
		fd = open_one(source, evlist, slot);
		source->fds[source->nr_fds++] = MAX(fd, -1);
		/* A thread has ended since we looked, or a CPU is offline. */
		if (fd == -ESRCH || fd == -ENODEV)
			continue;
		if (fd < 0) {
			nr_open = 0;
			break;
		}
		nr_open++;
	}
	return nr_open ? 0 : source__explain(source, evlist, fd, error);
}

static int connect_to_ring(struct evlist *evlist, struct evlist_cpu *cpu,
			   struct source *source, int fd)
{
	/* By edge, because an event whose thread has ended stays ready for ever. */
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	struct route *route = array__push(&cpu->routes);

	route->source = source;
	if (ioctl(fd, PERF_EVENT_IOC_ID, &route->id))
		return -errno;
	if (cpu->ring.control)
		return fd != cpu->ring_fd &&
				       ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT,
					     cpu->ring_fd) ?
			       -errno :
			       0;
	cpu->ring_fd = fd;
	epoll_ctl(evlist->epoll, EPOLL_CTL_ADD, fd, &event);
	return ring__map(&cpu->ring, fd, evlist->ring_size);
}

static int compare_routes(const void *left, const void *right)
{
	const struct route *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

int evlist__connect_cpu(struct evlist *evlist, size_t index)
{
	struct evlist_cpu *cpu = &evlist->cpus.at[index];
	int err = 0;

	cpu->routes.nr = 0;
	evlist__for_each_source(source, evlist) {
		size_t step = source->cpumask.nr ? 1 : evlist->cpus.nr;

		for (size_t slot = index % step;
		     !err && source->has_ring && slot < source->nr_fds;
		     slot += step)
			if (source->fds[slot] >= 0 &&
			    source__cpu_index(source, evlist, slot) == index)
				err = connect_to_ring(evlist, cpu, source,
						      source->fds[slot]);
	}
	array__sort(&cpu->routes, compare_routes);
	return err;
}

static void close_sources(struct evlist *evlist)
{
	array__for_each(cpu, &evlist->cpus) {
		ring__unmap(&cpu->ring);
		free(cpu->routes.at);
		*cpu = (struct evlist_cpu){ .cpu = cpu->cpu,
					    .was_online = cpu->was_online };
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

/* Another run of this user may hold all the locked memory that comes free. */
static bool shrink_rings(struct evlist *evlist)
{
	if (!evlist->has_default_ring_size ||
	    evlist->ring_size <= RING_SIZE_MIN)
		return false;
	close_sources(evlist);
	evlist->ring_size /= 2;
	evlist__for_each_source(source, evlist)
		source->attr.wakeup_watermark /= 2;
	return true;
}

static int open_sources(struct evlist *evlist, struct error *error)
{
	int err = 0;

	evlist__for_each_source(source, evlist)
		if (open_source(source, evlist, error))
			return error->code;
	for (size_t i = 0; !err && i < evlist->cpus.nr; i++)
		err = evlist__connect_cpu(evlist, i);
	if (!err)
		return 0;
	if ((err == -EPERM || err == -ENOMEM) && shrink_rings(evlist))
		return open_sources(evlist, error);
	return error__set(
		error, -ENOMEM,
		"cannot map a ring of %zu KiB for each CPU: %s\nRaise 'ulimit -l' or sysctl kernel.perf_event_mlock_kb; ibsrec can also take a smaller -m.",
		evlist->ring_size >> 10, strerror(-err));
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

/* Events beyond the module's limit would take turns, and each count a part. */
static bool exceeds_places(const struct evlist *evlist)
{
	size_t limit = host__allows(evlist->host, HOST_KERNEL) ?
			       IBS_EVENTS_MAX :
			       IBS_EVENTS_MAX_UNPRIVILEGED;
	size_t places[IBS_NR_UNITS] = {};

	evlist__for_each_source(source, evlist)
		if (source->evsel && source->evsel->spec->ibs &&
		    ++places[source->evsel->spec->unit] > limit)
			return true;
	return false;
}

static int plan_within_limits(struct evlist *evlist, struct error *error)
{
	const struct target *target = evlist->target;
	size_t limit = host__raise_file_limit(), needed;
	int err = evlist__plan(evlist, error);

	if (err)
		return err;

	if (!evlist->shared && exceeds_places(evlist)) {
		log__message(
			"these events need more places than a unit has: opening one event a unit, and filtering in user space");
		evlist__forget_plan(evlist);
		evlist->shared = true;
		return plan_within_limits(evlist, error);
	}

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
	evlist->own_pid = getpid();
	evlist->has_default_ring_size |= !evlist->ring_size;
	evlist->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (evlist->epoll < 0)
		return error__set(error, -EIO, "cannot wait for events: %s",
				  strerror(errno));
	target__scan(target);
	if (evlist__uses_ibs(evlist)) {
		err = evlist__choose_backend(evlist, host, error);
		if (!err && evlist->backend == BACKEND_KERNEL)
			err = in_tree__check_nmi_risk(evlist, host, error) ?:
				      prepare_in_tree(evlist, error);
	}

	err = err ?: evlist__add_audits(evlist, error);
	err = err ?: evlist__configure(evlist, error);
	err = err ?: plan_within_limits(evlist, error);
	err = err ?: check_access(evlist, error);
	err = err ?: attach(evlist, error);
	if (!err)
		exec_watch__start(evlist);
	return err ?: follower__start(evlist, error);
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

	array__for_each(cpu, &evlist->cpus)
		cpu->since_ns = clock__now_ns();
	source__switch(evlist__tracker(evlist), PERF_EVENT_IOC_ENABLE);
	exec_watch__track(evlist);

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
	evlist->start_ns = clock__now_ns();
}

void evlist__disable(struct evlist *evlist)
{
	evlist->turns.due_ns = 0;
	for (size_t i = 1; i < evlist->nr_sources; i++)
		source__switch(&evlist->sources[i], PERF_EVENT_IOC_DISABLE);
	follower__finish(evlist);
	evlist->is_enabled = false;

	source__switch(evlist__tracker(evlist), PERF_EVENT_IOC_DISABLE);
}

void evlist__exit(struct evlist *evlist)
{
	node_drainers__exit(evlist);
	follower__exit(evlist);
	exec_watch__exit(evlist);
	close_sources(evlist);
	if (evlist->epoll > 0)
		close(evlist->epoll);
	array__for_each(gap, &evlist->gaps) {
		free(gap->cause);
		free(gap->cpus);
	}
	free(evlist->gaps.at);
	pairmap__for_each(slot, &evlist->last_read)
		free(slot->value);
	pairmap__exit(&evlist->last_read);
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
