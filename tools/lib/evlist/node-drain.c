// SPDX-License-Identifier: GPL-2.0
/*
 * A ring lies in the memory of its CPU's node, so a thread on that node drains
 * it. They take turns under one lock while the main thread waits, so a sink is
 * never called by two threads at once.
 */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>

#include "evlist/source.h"
#include "host/sysfs.h"

#define CPU_SET_BYTES CPU_ALLOC_SIZE(META_CPUS_MAX)

struct node_drainer {
	struct evlist *evlist;
	struct idlist cpus;
	pthread_t thread;
	sem_t start;
};

struct node_drainers {
	pthread_mutex_t lock;
	sem_t done;
	bool should_exit;

	ARRAY_OF(struct node_drainer *) all;
};

static bool has_work(const struct node_drainer *drainer,
		     const struct evlist_cpu *cpu)
{
	return cpu->unread.start != cpu->unread.end &&
	       idlist__has(&drainer->cpus, cpu->cpu);
}

static void wait_for(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		;
}

static void *drain_node(void *argument)
{
	struct node_drainer *drainer = argument;
	struct evlist *evlist = drainer->evlist;
	struct node_drainers *drainers = evlist->drainers;

	for (wait_for(&drainer->start); !drainers->should_exit;
	     wait_for(&drainer->start)) {
		pthread_mutex_lock(&drainers->lock);
		array__for_each(cpu, &evlist->cpus)
			if (has_work(drainer, cpu))
				evlist__drain_cpu(evlist, cpu);
		pthread_mutex_unlock(&drainers->lock);
		sem_post(&drainers->done);
	}
	return NULL;
}

/* False if none of the node's CPUs is one that we may run on. */
static bool start_thread(struct node_drainer *drainer, const cpu_set_t *allowed)
{
	cpu_set_t *set = zalloc(CPU_SET_BYTES);
	pthread_attr_t attr;
	bool started;

	array__for_each(cpu, &drainer->cpus)
		if (CPU_ISSET_S(*cpu, CPU_SET_BYTES, allowed))
			CPU_SET_S(*cpu, CPU_SET_BYTES, set);
	sem_init(&drainer->start, 0, 0);
	pthread_attr_init(&attr);
	pthread_attr_setaffinity_np(&attr, CPU_SET_BYTES, set);
	started = CPU_COUNT_S(CPU_SET_BYTES, set) &&
		  !pthread_create(&drainer->thread, &attr, drain_node, drainer);
	pthread_attr_destroy(&attr);
	free(set);
	return started;
}

static void drainer__delete(struct node_drainer *drainer)
{
	idlist__exit(&drainer->cpus);
	free(drainer);
}

void evlist__start_drainers(struct evlist *evlist)
{
	cpu_set_t *allowed = zalloc(CPU_SET_BYTES);
	struct idlist nodes = {};

	sysfs__read_list(&nodes, SYSFS_NODES "/has_cpu");
	sched_getaffinity(0, CPU_SET_BYTES, allowed);
	if (nodes.nr > 1 && evlist__tracker(evlist)->has_ring) {
		evlist->drainers = zalloc(sizeof(*evlist->drainers));
		pthread_mutex_init(&evlist->drainers->lock, NULL);
		sem_init(&evlist->drainers->done, 0, 0);
	}
	for (size_t i = 0; evlist->drainers && i < nodes.nr; i++) {
		struct node_drainer *drainer = zalloc(sizeof(*drainer));

		drainer->evlist = evlist;
		sysfs__read_list(&drainer->cpus, SYSFS_NODES "/node%d/cpulist",
				 nodes.at[i]);
		if (start_thread(drainer, allowed))
			*array__push(&evlist->drainers->all) = drainer;
		else
			drainer__delete(drainer);
	}
	idlist__exit(&nodes);
	free(allowed);
}

static size_t wake_other_nodes(struct evlist *evlist)
{
	int here = sched_getcpu();
	size_t woken = 0;

	pthread_mutex_lock(&evlist->drainers->lock);
	array__for_each(drainer, &evlist->drainers->all) {
		bool wanted = false;

		array__for_each(cpu, &evlist->cpus)
			wanted = wanted || has_work(*drainer, cpu);
		if (wanted && !idlist__has(&(*drainer)->cpus, here)) {
			sem_post(&(*drainer)->start);
			woken++;
		}
	}
	pthread_mutex_unlock(&evlist->drainers->lock);
	return woken;
}

/* What is left is of this thread's own node, or of one that has no thread. */
void node_drainers__run(struct evlist *evlist)
{
	for (size_t woken = evlist->drainers ? wake_other_nodes(evlist) : 0;
	     woken; woken--)
		wait_for(&evlist->drainers->done);
	array__for_each(cpu, &evlist->cpus)
		evlist__drain_cpu(evlist, cpu);
}

void node_drainers__exit(struct evlist *evlist)
{
	struct node_drainers *drainers = evlist->drainers;

	if (!drainers)
		return;
	drainers->should_exit = true;
	array__for_each(drainer, &drainers->all) {
		sem_post(&(*drainer)->start);
		pthread_join((*drainer)->thread, NULL);
		drainer__delete(*drainer);
	}
	free(drainers->all.at);
	free(drainers);
	evlist->drainers = NULL;
}
