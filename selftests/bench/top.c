// SPDX-License-Identifier: GPL-2.0
/*
 * ibstop's own CPU time for 100,000 samples a second: draining replayed rings, the
 * history, and the first screen's analysis. Drawing and reading counters are left out.
 * Before that, the time that the first second's samples take, with this host's kallsyms.
 */
#include <stdio.h>
#include <time.h>

#include "analysis/held-binaries.h"
#include "fake-top.h"

#define SECONDS 30
#define ROUNDS_PER_SECOND 10
#define SAMPLES_PER_SECOND 100000
#define SECONDS_PER_SCREEN 2
#define PROCESSES 200
#define FIRST_PID 5000000
#define CODE 0x400000
#define CODE_BYTES (1 << 17)
#define KERNEL_CODE 0xffffffff81000000
#define DATA 0x7f0000000000
#define DATA_BYTES (1UL << 30)

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static const struct browser_query query = { .view = &waits_view };

static void start(struct fake_top *top, u64 span_ns)
{
	char *program = must(realpath("/proc/self/exe", NULL));

	fake_top__open(top, span_ns);
	for (u32 pid = FIRST_PID; pid < FIRST_PID + PROCESSES; pid++) {
		fake_top__name(top, pid, "server");
		fake_top__map(top, pid, CODE, 2 * CODE_BYTES, program, true);
		fake_top__map(top, pid, DATA, DATA_BYTES, "//anon", false);
	}
	free(program);
}

/* Every sample is a load, and one in ten misses. */
static void fill_rings(struct fake_top *top, u64 code)
{
	for (int i = 0; i < SAMPLES_PER_SECOND / ROUNDS_PER_SECOND; i++)
		fake_top__load(top, FIRST_PID + random() % PROCESSES,
			       code + CODE_BYTES / 2 +
				       random() % CODE_BYTES / 8 * 8,
			       DATA + random() % DATA_BYTES, !(i % 10));
}

static void time_first_screen(void)
{
	static struct held_binaries held;
	static struct fake_top top;
	struct browser_page page = {};
	double began, previewed;

	held_binaries__init(&held);
	top.options.held_files = &held.files;
	start(&top, HISTORY_NS);
	for (int round = 0; round < ROUNDS_PER_SECOND; round++) {
		fill_rings(&top, round % 2 ? CODE : KERNEL_CODE);
		evlist__drain(&top.rings.evlist);
	}
	began = cpu_seconds();
	browser__preview(&top.browser, &query, &page);
	previewed = cpu_seconds();
	browser_page__exit(&page);
	browser__render_next(&top.browser, &query, &page);
	printf("first screen, after 1 s of samples: %.2f s for processes, %.2f s with %zu kernel functions (target 1 s)\n",
	       previewed - began, cpu_seconds() - began,
	       top.browser.engine->dsos.kernel->code.symbols.nr);
	browser_page__exit(&page);
	fake_top__close(&top);
	held_binaries__exit(&held);
}

int main(void)
{
	static struct fake_top top;
	u64 samples = 0;
	double seconds = 0;

	time_first_screen();
	/* The run takes less time than it stands for, so a shorter history is as large. */
	start(&top, HISTORY_NS / 20);
	for (int round = 1; round <= SECONDS * ROUNDS_PER_SECOND; round++) {
		struct browser_page page = {};

		fill_rings(&top, CODE);
		seconds -= cpu_seconds();
		evlist__drain(&top.rings.evlist);
		if (!(round % (SECONDS_PER_SCREEN * ROUNDS_PER_SECOND)))
			browser__render_next(&top.browser, &query, &page);
		samples += page.samples;
		browser_page__exit(&page);
		seconds += cpu_seconds();
	}
	printf("%llu samples shown; %.1f%% of a core at %d samples a second (target 5%%)\n",
	       samples, 100 * seconds / SECONDS, SAMPLES_PER_SECOND);
	fake_top__close(&top);
	return 0;
}
