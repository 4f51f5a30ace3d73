// SPDX-License-Identifier: GPL-2.0
/*
 * A CPU-wide event ends for good when its CPU goes offline, and a cgroup's event
 * stays with a cgroup that was removed. Both are opened again here. An event of
 * a task needs none of this.
 */
#include <fcntl.h>
#include <libgen.h>
#include <linux/netlink.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "evlist/opener.h"
#include "host/sysfs.h"
#include "util/clock.h"

/*
 * Without a notification, as after a suspend or in a container. The second
 * reads each CPU's clock.
 */
#define LOOK_INTERVAL_NS (100 * NS_PER_MS)
#define CLOCK_INTERVAL_NS NS_PER_SECOND
#define CLOCK_PAUSE_US 1000

#define KERNEL_UEVENTS 1
#define GAPS_MAX 1024

struct follower {
	struct opener opener;
	int uevents, inotify; /* or -1 */
	u64 last_look_ns, last_clock_ns;
	u64 cgroup_seen_ns; /* when it was last the one that we have open, or absent */
};

void evlist__add_gap(struct evlist *evlist, char *cause, int cpu, u64 start_ns,
		     u64 end_ns, u64 cpu_ns)
{
	struct meta_gap *gap;

	if (!evlist->start_ns || (end_ns && end_ns <= evlist->start_ns)) {
		free(cause);
		return;
	}
	if (evlist->gaps.nr == GAPS_MAX) {
		gap = &evlist->gaps.at[GAPS_MAX - 1];
		cpu_ns = gap->cpu_ns && cpu_ns ? gap->cpu_ns + cpu_ns : 0;
		start_ns = evlist->start_ns + gap->start_ns;
		free(gap->cause);
		free(gap->cpus);
		free(cause);
		cause = strfmt("there were many more gaps");
		cpu = -1;
	} else {
		gap = array__push(&evlist->gaps);
	}
	start_ns = MAX(start_ns, evlist->start_ns);
	*gap = (struct meta_gap){
		.index = gap - evlist->gaps.at,
		.cause = cause,
		.cpus = cpu < 0 ? NULL : strfmt("%d", cpu),
		.start_ns = start_ns - evlist->start_ns,
		.end_ns = MAX(end_ns, start_ns) - evlist->start_ns,
		.cpu_ns = cpu_ns,
	};
}

static int watched(const struct evlist *evlist, int fd, int err)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };

	if (fd >= 0 &&
	    (err || epoll_ctl(evlist->epoll, EPOLL_CTL_ADD, fd, &event))) {
		close(fd);
		return -1;
	}
	return fd;
}

static int watch_cpus(const struct evlist *evlist)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK,
				       .nl_groups = KERNEL_UEVENTS };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
			NETLINK_KOBJECT_UEVENT);

	return watched(evlist, fd,
		       fd < 0 || bind(fd, (struct sockaddr *)&address,
				      sizeof(address)));
}

static int watch_cgroup(const struct evlist *evlist)
{
	int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	char *path = must(strdup(evlist->target->cgroup_path));

	fd = watched(evlist, fd,
		     inotify_add_watch(fd, dirname(path),
				       IN_CREATE | IN_DELETE) < 0);
	free(path);
	return fd;
}

int follower__start(struct evlist *evlist, struct error *error)
{
	struct follower *follower;
	int err;

	if (evlist__tracker(evlist)->per_thread)
		return 0;
	follower = zalloc(sizeof(*follower));
	evlist->follower = follower;
	follower->uevents = watch_cpus(evlist);
	follower->inotify = evlist->target->cgroup ? watch_cgroup(evlist) : -1;
	follower->last_clock_ns = clock__now_ns();
	array__for_each(cpu, &evlist->cpus)
		cpu->is_closed =
			evlist__tracker(evlist)->fds[cpu - evlist->cpus.at] < 0;
	err = opener__start(&follower->opener, evlist);
	return err ? error__set(error, err, "cannot start a process: %s",
				strerror(-err)) :
		     0;
}

/* Empties @fd, and returns whether any message held @word. */
static bool has_news(int fd, const char *word)
{
	char message[4096];
	bool found = false;
	ssize_t size;

	while (fd >= 0 && (size = read(fd, message, sizeof(message))) > 0)
		found |= !!memmem(message, size, word, strlen(word));
	return found;
}

/* The clock of a CPU's events stops for good when the CPU goes offline. */
static void find_closed_cpus(struct evlist *evlist)
{
	struct source *tracker = evlist__tracker(evlist);
	struct read_value *before = tracker->readings;

	source__read_group(tracker, evlist);
	tracker->readings = zalloc(evlist->cpus.nr * sizeof(*before));
	usleep(CLOCK_PAUSE_US);
	source__read_group(tracker, evlist);
	for (size_t i = 0; i < evlist->cpus.nr; i++) {
		struct evlist_cpu *cpu = &evlist->cpus.at[i];

		if (cpu->is_closed ||
		    tracker->readings[i].enabled_ns != before[i].enabled_ns)
			continue;
		cpu->is_closed = true;
		cpu->since_ns +=
			before[i].enabled_ns - tracker->closed[i].enabled_ns;
	}
	free(before);
}

/* Closes the CPU-wide sources from @first on, and keeps what they have counted. */
static void close_on_cpu(struct evlist *evlist, struct source *first,
			 size_t index)
{
	struct evlist_cpu *cpu = &evlist->cpus.at[index];

	if (cpu->ring.control) {
		cpu->unread = ring__peek(&cpu->ring);
		evlist__drain_cpu(evlist, cpu);
	}
	if (first == evlist__tracker(evlist)) {
		ring__unmap(&cpu->ring);
		cpu->unread = (struct ring_span){};
	}
	for (struct source *source = evlist->sources + evlist->nr_sources;
	     source-- > first;) {
		if (!source__is_cpu_wide(source) || source->fds[index] < 0)
			continue;
		source->closed[index] = source->readings[index];
		close(source->fds[index]);
		source->fds[index] = -1;
	}
}

static bool should_run(const struct evlist *evlist, const struct source *source)
{
	if (source->role == SOURCE_TRACKER)
		return true;
	return evlist->is_enabled && !source->is_retired &&
	       (source->turn == TURN_NONE ||
		(source->turn == TURN_FILTERED) == evlist->turns.filtered);
}

/* The readings must be up to date. */
static bool reopen_on_cpu(struct evlist *evlist, struct source *first,
			  size_t index)
{
	const struct source *end = evlist->sources + evlist->nr_sources;

	close_on_cpu(evlist, first, index);
	for (struct source *source = first; source < end; source++) {
		int fd;

		if (!source__is_cpu_wide(source))
			continue;
		fd = opener__open(&evlist->follower->opener, evlist, source,
				  evlist->cpus.at[index].cpu,
				  source->leader == source ?
					  -1 :
					  source->leader->fds[index]);
		if (fd < 0)
			return false;
		source->fds[index] = fd;
	}
	if (evlist__connect_cpu(evlist, index))
		return false;
	for (const struct source *source = first; source < end; source++)
		if (source__is_cpu_wide(source) && source->leader == source &&
		    should_run(evlist, source))
			ioctl(source->fds[index], PERF_EVENT_IOC_ENABLE, 0);
	return true;
}

static void add_cpu_gap(struct evlist *evlist, struct evlist_cpu *cpu,
			const char *cause)
{
	u64 now = clock__now_ns(),
	    start = MIN(MAX(cpu->since_ns, evlist->start_ns), now - 1);

	evlist__add_gap(
		evlist,
		strfmt("the CPU had been offline, or the machine asleep, %s",
		       cause),
		cpu->cpu, start, now, now - start);
	cpu->was_online = true;
	cpu->since_ns = now;
}

/* Nothing is missed on a CPU while it is offline. */
static void follow_cpus(struct evlist *evlist, bool is_last)
{
	struct idlist online = {};
	bool is_read = false;

	sysfs__read_list(&online, SYSFS_CPUS "/online");
	array__for_each(cpu, &evlist->cpus) {
		if (!idlist__has(&online, cpu->cpu)) {
			cpu->is_closed = true;
			cpu->since_ns = clock__now_ns();
		} else if (cpu->is_closed && is_last) {
			add_cpu_gap(evlist, cpu, "and was not measured again");
		} else if (cpu->is_closed) {
			if (!is_read)
				evlist__read(evlist);
			is_read = true;
			cpu->is_closed = !reopen_on_cpu(evlist,
							evlist__tracker(evlist),
							cpu - evlist->cpus.at);
			if (!cpu->is_closed)
				add_cpu_gap(
					evlist, cpu,
					"and was not measured until its events were open again");
		}
	}
	idlist__exit(&online);
}

/* All that ran in the new cgroup so far was missed; -1 if that is not known. */
static long cgroup_cpu_us(const struct target *target)
{
	char *stat = sysfs__read("%s/cpu.stat", target->cgroup_path);
	const char *usage = stat ? strstr(stat, "usage_usec ") : NULL;
	long us = usage ? strtol(strchr(usage, ' '), NULL, 10) : -1;

	free(stat);
	return us;
}

static void follow_cgroup(struct evlist *evlist, bool is_last)
{
	struct target *target = evlist->target;
	int fd = open(target->cgroup_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	u64 *seen_ns = &evlist->follower->cgroup_seen_ns;
	struct stat old, now;
	long missed_us;

	if (fd < 0 || fstat(fd, &now) || fstat(target->cgroup_fd, &old) ||
	    old.st_ino == now.st_ino) {
		if (fd >= 0)
			close(fd);
		*seen_ns = clock__now_ns();
		return;
	}

	close(target->cgroup_fd);
	target->cgroup_fd = fd;
	evlist__read(evlist);
	array__for_each(cpu, &evlist->cpus) {
		if (is_last || cpu->is_closed ||
		    reopen_on_cpu(evlist, evlist->sources + 1,
				  cpu - evlist->cpus.at))
			continue;
		cpu->is_closed = true;
		cpu->since_ns = *seen_ns;
	}
	missed_us = cgroup_cpu_us(target);
	if (missed_us)
		evlist__add_gap(
			evlist,
			strfmt("cgroup %s had been removed and made again, and the new one was not measured yet",
			       target->cgroup),
			-1, *seen_ns, clock__now_ns(),
			MAX(missed_us, 0) * 1000);
	*seen_ns = clock__now_ns();
}

static void look(struct evlist *evlist, bool reads_clocks, bool is_last)
{
	evlist->follower->last_look_ns = clock__now_ns();
	if (evlist->target->cgroup)
		follow_cgroup(evlist, is_last);
	if (reads_clocks) {
		evlist->follower->last_clock_ns = clock__now_ns();
		find_closed_cpus(evlist);
	}
	follow_cpus(evlist, is_last);
}

void evlist__follow(struct evlist *evlist)
{
	struct follower *follower = evlist->follower;
	u64 now = clock__now_ns();
	bool reads_clocks;

	if (!follower)
		return;
	reads_clocks = has_news(follower->uevents, "/system/cpu/cpu") ||
		       now - follower->last_clock_ns >= CLOCK_INTERVAL_NS;
	if (has_news(follower->inotify, "") || reads_clocks ||
	    now - follower->last_look_ns >= LOOK_INTERVAL_NS)
		look(evlist, reads_clocks, false);
}

/* Such a CPU has no place in evlist.cpus. */
static void add_gaps_of_new_cpus(struct evlist *evlist)
{
	const struct target *target = evlist->target;
	struct idlist online = {};

	if (!target->chose_cpus && evlist->cpus.at->cpu >= 0)
		sysfs__read_list(&online, SYSFS_CPUS "/online");
	array__for_each(cpu, &online)
		if (!idlist__has(&target->cpus, *cpu) &&
		    !idlist__has(&target->offline_cpus, *cpu))
			evlist__add_gap(
				evlist,
				strfmt("the CPU was added to the machine, and was not measured"),
				*cpu, 0, clock__now_ns(), 0);
	idlist__exit(&online);
}

void follower__finish(struct evlist *evlist)
{
	if (evlist->follower)
		look(evlist, true, true);
	add_gaps_of_new_cpus(evlist);
}

void follower__exit(struct evlist *evlist)
{
	struct follower *follower = evlist->follower;

	if (!follower)
		return;
	opener__stop(&follower->opener);
	if (follower->uevents >= 0)
		close(follower->uevents);
	if (follower->inotify >= 0)
		close(follower->inotify);
	free(follower);
	evlist->follower = NULL;
}
