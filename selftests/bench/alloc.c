// SPDX-License-Identifier: GPL-2.0
/*
 * Run by alloc.sh under ibsrec --alloc. Short batches go in turn through the
 * preloaded library and straight to glibc, so that the host's noise cancels.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "../machine/guest.h"

#define CALL_DEPTH 8
#define PAIRS 1001
#define LIVE_BLOCKS 20000
#define LARGE_EVERY 1000
#define LARGE_BYTES (64 << 10)

/* Called through the PLT as malloc() is, but nothing stands in front of them. */
void *glibc_malloc(size_t size) asm("__libc_malloc");
void glibc_free(void *block) asm("__libc_free");

static uint64_t next_random(void)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005 + 1442695040888963407;
	return state >> 33;
}

static void *use(void *block)
{
	asm volatile("" : : "r"(block) : "memory");
	return block;
}

static inline __attribute__((always_inline)) void *
replace(void *old, size_t size, bool tracked)
{
	if (tracked) {
		free(old);
		return use(malloc(size));
	}
	glibc_free(old);
	return use(glibc_malloc(size));
}

/* Replaces random blocks of a live set, and writes each new one once. */
static void mixed(long n, bool tracked)
{
	static void *live[LIVE_BLOCKS];

	while (n--) {
		void **slot = &live[next_random() % LIVE_BLOCKS];
		size_t size = n % LARGE_EVERY ?
				      16 + next_random() % 497 :
				      LARGE_BYTES + next_random() % LARGE_BYTES;

		*slot = memset(replace(*slot, size, tracked), 1, size);
	}
}

static void churn(long n, size_t size, bool tracked)
{
	void *block = NULL;

	while (n--)
		block = replace(block, size, tracked);
	free(block);
}

static void small(long n, bool tracked)
{
	churn(n, 64, tracked);
}

static void large(long n, bool tracked)
{
	churn(n, LARGE_BYTES, tracked);
}

static double cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int compare(const void *left, const void *right)
{
	const double *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static double median(double *values)
{
	qsort(values, PAIRS, sizeof(*values), compare);
	return values[PAIRS / 2];
}

static void measure(void (*workload)(long, bool), long batch, const char *about)
{
	static double ns[2][PAIRS], ratios[PAIRS];

	for (int pair = 0; pair < PAIRS; pair++) {
		for (int turn = 0; turn < 2; turn++) {
			bool tracked = (pair + turn) % 2;
			double start = cpu_ns();

			workload(batch, tracked);
			ns[tracked][pair] = (cpu_ns() - start) / (double)batch;
		}
		ratios[pair] = ns[true][pair] / ns[false][pair];
		usleep(1000); /* or the queue fills, and a lost event is cheap */
	}
	printf("%8.1f %8.1f %+7.1f%%  %s\n", median(ns[false]),
	       median(ns[true]), 100 * (median(ratios) - 1), about);
}

static __attribute__((noinline)) void count_ops(int depth)
{
	const long pairs = 2000;

	if (depth) {
		count_ops(depth - 1);
		use(NULL); /* no tail call */
		return;
	}
	churn(pairs, 64, true);
	machine__truth_start(MACHINE_THIS_PROCESS);
	churn(pairs, 64, true);
	printf("ops %lu\n", machine__truth_stop().ops / pairs);
}

int main(void)
{
	if (machine__present()) {
		count_ops(CALL_DEPTH);
		return 0;
	}
	printf("Median ns for a malloc and a free:\n%8s %8s %8s\n", "plain",
	       "--alloc", "cost");
	measure(mixed, 10000,
		"20,000 live blocks of 16-512 bytes, 1 in 1000 of 64-128 KiB");
	measure(small, 50000, "only free(malloc(64))");
	measure(large, 200, "only free(malloc(65536)), all tracked");
	return 0;
}
