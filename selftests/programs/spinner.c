// SPDX-License-Identifier: GPL-2.0
/*
 * usage: spinner [-w] [-j] [-l] [-t THREADS | -T THREADS] MILLISECONDS
 *
 * Burns that much CPU time in spin(), in each thread.
 * -w: says "ready", and waits for a line before it starts the work. With -t,
 *     the threads exist by then; with -T they start afterwards.
 * -l: the number is millions of loops instead, for a guest, whose clock runs on
 *     while its host is busy.
 * -j: burns it in generated code, which /tmp/perf-PID.map calls "jitted".
 */
#include <err.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define THREADS_MAX 256
#define LOOPS 1000000

static long amount;
static bool in_loops;
static pthread_barrier_t gate;

static __attribute__((noinline, noclone)) void spin(long loops)
{
	while (loops--)
		__asm__ volatile("");
}

static void (*burn)(long loops) = spin;

static void generate_code(void)
{
	/* 1: dec %rdi; jnz 1b; ret */
	static const char code[] = "\x48\xff\xcf\x75\xfb\xc3";
	void *page = mmap(NULL, sizeof(code),
			  PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	if (page == MAP_FAILED || !map)
		err(1, "%s", path);
	fprintf(map, "%lx %zx jitted\n", (long)page, sizeof(code));
	fclose(map);
	burn = memcpy(page, code, sizeof(code));
}

static long cpu_milliseconds(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

static void *work(void *unused)
{
	long start;

	pthread_barrier_wait(&gate);
	start = cpu_milliseconds();
	for (long done = 0;
	     (in_loops ? done : cpu_milliseconds() - start) < amount; done++)
		burn(LOOPS);
	return NULL;
}

static void await_line(void)
{
	puts("ready");
	fflush(stdout);
	getchar();
}

int main(int argc, char **argv)
{
	bool waits = false, late = false;
	pthread_t threads[THREADS_MAX];
	long count = 1;
	int option;

	while ((option = getopt(argc, argv, "wjlt:T:")) > 0) {
		waits |= option == 'w';
		in_loops |= option == 'l';
		late |= option == 'T';
		if (option == 'j')
			generate_code();
		if (option == 't' || option == 'T')
			count = strtol(optarg, NULL, 10);
	}
	if (optind + 1 != argc || count < 1 || count > THREADS_MAX)
		errx(2, "wrong usage");
	amount = strtol(argv[optind], NULL, 10);

	pthread_barrier_init(&gate, NULL, count);
	if (waits && late)
		await_line();
	for (long i = 1; i < count; i++)
		if (pthread_create(&threads[i], NULL, work, NULL))
			errx(1, "cannot start a thread");
	if (waits && !late)
		await_line();
	work(NULL);
	for (long i = 1; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
