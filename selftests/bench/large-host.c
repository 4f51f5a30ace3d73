// SPDX-License-Identifier: GPL-2.0
/* The workload of large-host.sh. It says what its parent, a profiler, has cost. */
#include <err.h>
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define BIRTHS 40

static void *do_nothing(void *unused)
{
	return NULL;
}

static double ms_of(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* The least of many, since a busy host only adds time. */
static double birth_ms(void)
{
	double least = 1e9;

	for (int i = 0; i < BIRTHS; i++) {
		double start = ms_of(CLOCK_THREAD_CPUTIME_ID), ms;
		pthread_t thread;

		if (pthread_create(&thread, NULL, do_nothing, NULL))
			errx(1, "cannot start a thread");
		ms = ms_of(CLOCK_THREAD_CPUTIME_ID) - start;
		least = ms < least ? ms : least;
		pthread_join(thread, NULL);
	}
	return least;
}

static unsigned long ring_kib(void)
{
	unsigned long start, end, bytes = 0;
	char line[512];
	FILE *maps;

	sprintf(line, "/proc/%d/maps", getppid());
	maps = fopen(line, "r");
	while (maps && fgets(line, sizeof(line), maps))
		if (strstr(line, "perf_event") &&
		    sscanf(line, "%lx-%lx", &start, &end) == 2)
			bytes += end - start;
	return bytes >> 10;
}

int main(void)
{
	clockid_t parent_clock;
	char pattern[64];
	double start_ms;
	glob_t fds;

	clock_getcpuclockid(getppid(), &parent_clock);
	start_ms = ms_of(parent_clock);
	sprintf(pattern, "/proc/%d/fd/*", getppid());
	glob(pattern, 0, NULL, &fds);
	printf("%12.0f %12zu %12lu %12.2f", start_ms, fds.gl_pathc, ring_kib(),
	       birth_ms());
	return 0;
}
