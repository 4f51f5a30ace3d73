// SPDX-License-Identifier: GPL-2.0
/* Contended cache lines, and three patterns that only look like them. */
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "planted.h"

#define LINE static _Alignas(CACHE_LINE) atomic_ulong
#define PER_LINE (CACHE_LINE / sizeof(atomic_ulong))
#define BATCH 10000
#define MIGRATIONS 40

LINE packed_counters[PER_LINE];
LINE padded_counters[2][PER_LINE];
LINE shared_counter[PER_LINE];
LINE migrating_counter[PER_LINE];
LINE private_counter[PER_LINE];
LINE read_only_table[PER_LINE];

struct worker {
	unsigned long (*work)(atomic_ulong *word);
	atomic_ulong *word;
	unsigned int cpu;
	unsigned long iterations;
	atomic_uint *finished;
};

#define peek(word) atomic_load_explicit(word, memory_order_relaxed)
#define poke(word, to) atomic_store_explicit(word, to, memory_order_relaxed)

static HOT_SPOT unsigned long bump_own(atomic_ulong *word)
{
	for (int i = 0; i < BATCH; i++)
		poke(word, peek(word) + 1); /* planted: false-sharing */
	return 0;
}

static HOT_SPOT unsigned long bump_shared(atomic_ulong *word)
{
	for (int i = 0; i < BATCH; i++)
		atomic_fetch_add(word, 1); /* planted: true-sharing */
	return 0;
}

static HOT_SPOT unsigned long read_table(atomic_ulong *word)
{
	unsigned long sum = 0;

	for (int i = 0; i < BATCH; i++)
		sum += peek(word);
	return sum;
}

/* The faster worker keeps going, so the two overlap on a busy host too. */
static void *run_worker(void *arg)
{
	struct worker *worker = arg;

	run_on_cpu(worker->cpu);
	for (unsigned long i = 0; i < worker->iterations; i += BATCH)
		worker->work(worker->word);
	atomic_fetch_add(worker->finished, 1);
	while (atomic_load(worker->finished) < 2)
		worker->work(worker->word);
	return NULL;
}

static void in_threads(struct worker *first, struct worker *second)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run_worker, second))
		errx(1, "cannot start a thread");
	run_worker(first);
	pthread_join(thread, NULL);
}

static void in_processes(struct worker *first, struct worker *second)
{
	if (fork_is_child()) {
		run_worker(second);
		_exit(0);
	}
	run_worker(first);
	wait_for_child();
}

static void run_pair(const struct plan *plan,
		     void (*run)(struct worker *, struct worker *),
		     unsigned long (*work)(atomic_ulong *), atomic_ulong *one,
		     atomic_ulong *other)
{
	atomic_uint *finished = map_memory(PAGE_BYTES, MAP_SHARED);
	struct worker first = { work, one, 0, plan->iterations, finished };
	struct worker second = { work, other, 1, plan->iterations, finished };

	run(&first, &second);
	munmap(finished, PAGE_BYTES);
}

void plant_false_sharing(const struct plan *plan)
{
	if (plan->fixed)
		run_pair(plan, in_threads, bump_own, padded_counters[0],
			 padded_counters[1]);
	else
		run_pair(plan, in_threads, bump_own, &packed_counters[0],
			 &packed_counters[1]);
}

void plant_true_sharing(const struct plan *plan)
{
	if (plan->fixed)
		run_pair(plan, in_threads, bump_shared, padded_counters[0],
			 padded_counters[1]);
	else
		run_pair(plan, in_threads, bump_shared, shared_counter,
			 shared_counter);
}

void plant_process_sharing(const struct plan *plan)
{
	atomic_ulong *counters = map_memory(PAGE_BYTES, MAP_SHARED);

	run_pair(plan, in_processes, bump_own, counters,
		 counters + (plan->fixed ? PER_LINE : 1));
	munmap(counters, PAGE_BYTES);
}

void plant_migrating(const struct plan *plan)
{
	unsigned long stay = plan->iterations / MIGRATIONS;

	for (unsigned int move = 0; move < MIGRATIONS; move++) {
		run_on_cpu(move % 2);
		for (unsigned long i = 0; i < stay; i += BATCH)
			bump_own(migrating_counter);
	}
}

void plant_read_only(const struct plan *plan)
{
	run_pair(plan, in_threads, read_table, &read_only_table[0],
		 &read_only_table[1]);
}

void plant_forked_private(const struct plan *plan)
{
	run_pair(plan, in_processes, bump_own, private_counter,
		 private_counter);
}

#define ____cacheline_aligned __attribute__((aligned(CACHE_LINE)))

void plant_queue(const struct plan *plan)
{
	static _Alignas(CACHE_LINE) struct queue {
		unsigned long capacity;
		atomic_ulong head;
		atomic_ulong tail;
	} queue;
	static struct padded_queue {
		unsigned long capacity ____cacheline_aligned;
		atomic_ulong head;
		atomic_ulong tail ____cacheline_aligned;
	} padded;

	run_pair(plan, in_threads, bump_own,
		 plan->fixed ? &padded.head : &queue.head,
		 plan->fixed ? &padded.tail : &queue.tail);
}
