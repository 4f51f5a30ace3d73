// SPDX-License-Identifier: GPL-2.0
/*
 * Three structs, each with a fault of layout: layouts separate|gather|split ROUNDS.
 * Their members come from files, so that a test can write the advice there.
 */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noipa))
#define NR_ITEMS 32768

struct queue {
#include "queue.h"
};

struct session {
#include "session.h"
};

struct particle {
#include "particle.h"
};

static long rounds;

static void run_on(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

static APART void produce(struct queue *queue)
{
	queue->head++;
}

static APART void consume(struct queue *queue)
{
	queue->tail++;
}

static void *consumer(void *queue)
{
	run_on(1);
	for (long i = 0; i < 20 * rounds; i++)
		consume(queue);
	return NULL;
}

static void separate(void)
{
	struct queue *queue = aligned_alloc(64, 4096);
	pthread_t thread;

	pthread_create(&thread, NULL, consumer, queue);
	for (long i = 0; i < 20 * rounds; i++)
		produce(queue);
	pthread_join(thread, NULL);
}

static APART long look_up(struct session *session)
{
	return session->key + session->expires + session->hits;
}

static long gather(void)
{
	struct session *sessions =
		aligned_alloc(64, NR_ITEMS * sizeof(*sessions));
	unsigned long random = 1;
	long sum = 0;

	memset(sessions, 0, NR_ITEMS * sizeof(*sessions));
	for (long i = 0; i < 10 * rounds; i++) {
		random = random * 6364136223846793005UL + 1;
		sum += look_up(&sessions[(random >> 40) % NR_ITEMS]);
	}
	return sum;
}

static APART long weigh(struct particle *particles, long nr)
{
	long sum = 0;

	for (long i = 0; i < nr; i++)
		sum += particles[i].mass;
	return sum;
}

static long split(void)
{
	struct particle *particles =
		aligned_alloc(64, NR_ITEMS * sizeof(*particles));
	long sum = 0;

	memset(particles, 0, NR_ITEMS * sizeof(*particles));
	for (long i = 0; i < 30 * rounds / NR_ITEMS; i++)
		sum += weigh(particles, NR_ITEMS);
	return sum;
}

int main(int argc, char **argv)
{
	rounds = argc == 3 ? atol(argv[2]) : 0;
	run_on(0);
	if (!rounds)
		return 2;
	if (!strcmp(argv[1], "separate")) {
		separate();
		return 0;
	}
	return (int)(strcmp(argv[1], "gather") ? split() : gather());
}
