// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>

#include "planted.h"

/* Keeps an if a branch: the compiler would rather use a conditional move. */
#define KEEP_BRANCH() asm volatile("")

static inline uint64_t next_random(uint64_t x)
{
	return x * 6364136223846793005UL + 1442695040888963407UL;
}

static HOT_SPOT unsigned long random_branch(unsigned long n, uint64_t below)
{
	unsigned long heads = 0;
	uint64_t coin = 1;

	while (n--) {
		coin = next_random(coin);
		if (coin < below) { /* planted: branch */
			KEEP_BRANCH();
			heads++;
		}
	}
	return heads;
}

/* As many branches as random_branch(), so that only the misses differ. */
static HOT_SPOT unsigned long steady_branch(unsigned long n)
{
	unsigned long heads = 0;
	uint64_t coin = 1;

	while (n--) {
		coin = next_random(coin);
		if (coin) {
			KEEP_BRANCH();
			heads++;
		}
	}
	return heads;
}

void plant_branch(const struct plan *plan)
{
	steady_branch(plan->iterations);
	random_branch(plan->iterations, plan->fixed ? 0 : UINT64_MAX / 2);
}
