// SPDX-License-Identifier: GPL-2.0
/*
 * Workloads with one known fault each. The line at fault carries a
 * "planted: NAME" comment, by which the tests find its number.
 */
#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "planted.h"

static const struct workload {
	const char *name;
	void (*run)(const struct plan *plan);
	const char *help;
} workloads[] = {
	{ "branch", plant_branch, "a branch on random data" },
	{ "remote-global", plant_remote_global, "a global on another node" },
	{ "remote-heap", plant_remote_heap, "malloc memory on another node" },
	{ "remote-shared", plant_remote_shared,
	  "two processes, one segment on another node" },
	{ "rare-remote", plant_rare_remote,
	  "few remote loads, at two sites, 3 to 1" },
	{ "rare-switching", plant_rare_switching,
	  "the same, with a context switch every 20,000 ops" },
	{ "memory-bound", plant_memory_bound,
	  "no fault: only loads from local memory" },
	{ "tlb", plant_tlb, "a new page for every load" },
	{ "false-sharing", plant_false_sharing, "two counters in one line" },
	{ "queue", plant_queue, "two fields of a struct in one line" },
	{ "true-sharing", plant_true_sharing, "two threads, one counter" },
	{ "process-sharing", plant_process_sharing,
	  "two processes, two counters in one line" },
	{ "migrating", plant_migrating, "no fault: one thread changes CPU" },
	{ "read-only", plant_read_only, "no fault: two threads only read" },
	{ "forked-private", plant_forked_private,
	  "no fault: two processes write their own copy" },
	{}
};

static _Noreturn void give_help(void)
{
	fputs("usage: planted [OPTION...] WORKLOAD...\n"
	      "  -f, --fixed       the same work, without the fault\n"
	      "  -n, --millions N  iterations of each hot loop (default 2)\n"
	      "  -m, --mib N       size of the arrays (default 8, at most 512)\n"
	      "  -g, --gap N       ops between two rare loads (default 1000, at least 64)\n"
	      "  -H, --huge-pages  ask for huge pages in the tlb workload\n"
	      "IBS_SCALE=N in the environment multiplies both sizes, for real CPUs.\n\n",
	      stderr);
	for (const struct workload *w = workloads; w->name; w++)
		fprintf(stderr, "  %-17s %s\n", w->name, w->help);
	exit(2);
}

static const struct workload *find_workload(const char *name)
{
	for (const struct workload *w = workloads; w->name; w++)
		if (!strcmp(w->name, name))
			return w;
	warnx("no workload is called %s", name);
	give_help();
}

static double number_up_to(const char *text, double limit)
{
	char *end;
	double value = strtod(text, &end);

	if (*end || !(value > 0 && value <= limit))
		give_help();
	return value;
}

/* Silicon is faster than the model, has larger caches, and prefetches. */
static void scale(struct plan *plan)
{
	const size_t prime = 4099;
	size_t times = number_up_to(getenv("IBS_SCALE") ?: "1", 1e6);

	plan->iterations *= times;
	plan->array_bytes = MIN(plan->array_bytes * times, MAX_ARRAY_BYTES);
	plan->stride = times > 1 ? prime * CACHE_LINE : CACHE_LINE;
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "fixed", no_argument, NULL, 'f' },
		{ "millions", required_argument, NULL, 'n' },
		{ "mib", required_argument, NULL, 'm' },
		{ "gap", required_argument, NULL, 'g' },
		{ "huge-pages", no_argument, NULL, 'H' },
		{}
	};
	struct plan plan = { .iterations = 2000000,
			     .array_bytes = 8 * MIB,
			     .gap = 1000 };
	int opt;

	while ((opt = getopt_long(argc, argv, "fn:m:g:H", options, NULL)) > 0) {
		if (opt == 'f')
			plan.fixed = true;
		else if (opt == 'H')
			plan.huge_pages = true;
		else if (opt == 'g')
			plan.gap = number_up_to(optarg, 1e9);
		else if (opt == 'n')
			plan.iterations = number_up_to(optarg, 1e9) * 1e6;
		else if (opt == 'm')
			plan.array_bytes =
				(size_t)number_up_to(optarg, 512) * MIB;
		else
			give_help();
	}
	scale(&plan);
	if (optind == argc || !plan.array_bytes || plan.gap < 64)
		give_help();

	for (int i = optind; i < argc; i++)
		find_workload(argv[i])->run(&plan);
	return 0;
}
