// SPDX-License-Identifier: GPL-2.0
/* Few loads that miss L3 among much computing, and a phase with nothing else. */
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "planted.h"

#define OPS_PER_SWITCH 20000

struct walk {
	const unsigned char *array;
	size_t at;
	const struct plan *plan;
};

static struct walk start_walk(const struct plan *plan, bool remote)
{
	unsigned char *array = map_memory(plan->array_bytes, MAP_PRIVATE);

	place_array(array, plan, remote);
	return (struct walk){ .array = array, .plan = plan };
}

static inline const volatile unsigned char *next_line(struct walk *walk)
{
	walk->at += walk->plan->stride;
	if (walk->at >= walk->plan->array_bytes)
		walk->at -= walk->plan->array_bytes;
	return &walk->array[walk->at];
}

static HOT_SPOT void compute(unsigned long ops)
{
	unsigned long rounds = ops / 32 + 1;

	__asm__ volatile("1: .rept 30; nop; .endr; dec %0; jnz 1b"
			 : "+r"(rounds));
}

static HOT_SPOT unsigned char frequent_site(struct walk *walk)
{
	return *next_line(walk); /* planted: rare-remote */
}

static HOT_SPOT unsigned char seldom_site(struct walk *walk)
{
	return ~*next_line(walk);
}

/* The gaps vary, so that no period can fall into step with the loop. */
static void load_rarely(const struct plan *plan, bool yield)
{
	struct walk walk = start_walk(plan, !plan->fixed);
	unsigned long gap = plan->gap - plan->gap / 4, since_yield = 0;

	for (unsigned long n = 0; n < plan->iterations; n++) {
		compute(gap + n * 7919 % (plan->gap / 2 + 1) - 32);
		if (n % 4)
			frequent_site(&walk);
		else
			seldom_site(&walk);
		since_yield += plan->gap;
		if (yield && since_yield >= OPS_PER_SWITCH) {
			since_yield = 0;
			sched_yield();
		}
	}
}

void plant_rare_remote(const struct plan *plan)
{
	load_rarely(plan, false);
}

void plant_rare_switching(const struct plan *plan)
{
	pid_t rival;

	run_on_cpu(0);
	rival = fork();
	while (!rival)
		sched_yield();
	load_rarely(plan, true);
	if (rival > 0 && !kill(rival, SIGKILL))
		wait(NULL);
}

static HOT_SPOT void stream(struct walk *walk, unsigned long n)
{
	while (n--)
		(void)*next_line(walk);
}

void plant_memory_bound(const struct plan *plan)
{
	struct walk walk = start_walk(plan, false);

	stream(&walk, plan->iterations);
}
