// SPDX-License-Identifier: GPL-2.0
/* The controls of machine/guest.h, for shell tests. */
#include <err.h>
#include <inttypes.h>
#include <sched.h>
#include <spawn.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include <ibs/types.h>

#include "../machine/guest.h"

static const char usage[] =
	"usage: ibs-machine set KNOB VALUE  hold, late-nmi-odds, invalid-rip-odds, skid,\n"
	"                                   erratum-odds, warm-up, hide, longest-dead-time or\n"
	"                                   faulty-filter; prints the old value\n"
	"       ibs-machine replay FILE     hold, deliver its images on this CPU, and wait\n"
	"       ibs-machine counters [CPU]\n"
	"       ibs-machine reset           zero the counters\n"
	"       ibs-machine truth CMD...    totals of all user mode meanwhile, to stderr\n"
	"       ibs-machine peek CPU\n"
	"       ibs-machine foreign-nmi     have the kernel send one to the other CPUs\n"
	"       ibs-machine send-nmis CPU N  press its NMI button, every few milliseconds\n"
	"A line of FILE is op, fetch, op-in-kernel or fetch-in-kernel, then registers in\n"
	"hex, in the order of a raw sample, from Ctl on. # starts a comment.\n";

/* In the order of protocol.h's enums. */
static const char *const knobs[MACHINE_KNOBS] = {
	"hold",
	"late-nmi-odds",
	"invalid-rip-odds",
	"erratum-odds",
	"skid",
	"warm-up",
	"hide",
	"longest-dead-time",
	"faulty-filter",
};

static const char *const units[MACHINE_UNITS] = { "fetch", "op" };

static const char *const msrs[MACHINE_MSRS] = {
	"fetch_ctl",  "fetch_linad", "fetch_physad", "op_ctl",
	"op_rip",     "op_data",     "op_data2",     "op_data3",
	"dc_linad",   "dc_physad",   "ibs_ctl",	     "br_target",
	"fetch_extd", "op_data4",    "op_ctl2",	     "fetch_ctl2",
};

static const char *const quirks[MACHINE_QUIRKS] = {
	"420",
	"zero_count_nmi",
	"717",
	"718",
	"719",
	"fetch_not_reset",
	"1197",
	"1238",
	"1293",
	"1347",
	"invalid_rip",
	"kernel_address",
	"filtered",
	"1606",
	"filter_fault",
	"1215",
	"invalid_address",
	"false_branch",
};

static const char *const sources[MACHINE_SOURCES] = {
	"l1",		"miss_buffer", "l2",	      "l3", "peer_cache",
	"remote_cache", "local_dram",  "remote_dram", "io",
};

#define PRINT(out, from, member) \
	fprintf(out, #member " %" PRIu64 "\n", (from).member)
#define PRINT_EACH(out, from, member, names) \
	print_each(out, #member, (from).member, names, ARRAY_SIZE(names))

static void print_each(FILE *out, const char *name, const uint64_t *values,
		       const char *const *parts, size_t nr)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < nr; i++) {
		fprintf(out, "%s.%s %" PRIu64 "\n", name, parts[i], values[i]);
		sum += values[i];
	}
	fprintf(out, "%s %" PRIu64 "\n", name, sum);
}

static uint64_t parse_u64(const char *text, int base)
{
	char *end;
	uint64_t value = strtoull(text, &end, base);

	if (end == text || *end)
		errx(2, "'%s' is not a number", text);
	return value;
}

static int cpu_number(const char *text)
{
	uint64_t cpu = parse_u64(text, 10);

	if (machine__peek((int)cpu, MACHINE_IBS_CTL) == (uint64_t)-EINVAL)
		errx(2, "there is no CPU %s", text);
	return (int)cpu;
}

static int set(char **args)
{
	for (int knob = 0; knob < MACHINE_KNOBS; knob++) {
		uint64_t old;

		if (strcmp(args[0], knobs[knob]) != 0)
			continue;
		old = machine__set(knob, parse_u64(args[1], 0));
		if (old == (uint64_t)-EINVAL)
			errx(2, "%s is too large", args[1]);
		printf("%" PRIu64 "\n", old);
		return 0;
	}
	errx(2, "there is no knob '%s'", args[0]);
}

static void queue_line(char *line)
{
	static const char blanks[] = " \t\r\n";
	struct machine_image image = { 0 };
	char *word, *suffix;

	line[strcspn(line, "#")] = '\0';
	word = strtok(line, blanks);
	if (!word)
		return;
	suffix = strstr(word, "-in-kernel");
	if (suffix) {
		image.flags = MACHINE_NMI_IN_KERNEL;
		*suffix = '\0';
	}
	while (strcmp(word, units[image.unit]) != 0)
		if (++image.unit == MACHINE_UNITS)
			errx(2, "'%s' is neither op nor fetch", word);
	for (size_t i = 0; (word = strtok(NULL, blanks)); i++) {
		if (i == ARRAY_SIZE(image.regs))
			errx(2, "'%s' is one register too many", word);
		image.regs[i] = parse_u64(word, 16);
	}
	if (machine__queue(&image))
		errx(1, "the queue is full");
}

/* The machine stays held: live samples would follow the list otherwise. */
static int replay(char **args)
{
	FILE *file = fopen(args[0], "r");
	char line[1024];
	cpu_set_t here;

	if (!file)
		err(1, "%s", args[0]);
	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	if (sched_setaffinity(0, sizeof(here), &here))
		err(1, "cannot stay on this CPU");
	machine__hold(true);
	while (fgets(line, sizeof(line), file))
		queue_line(line);
	fclose(file);
	if (machine__drain())
		errx(1, "the unit is not armed on CPU %d", sched_getcpu());
	return 0;
}

static int counters(char **args)
{
	struct machine_counters all = machine__counters(
		args[0] ? cpu_number(args[0]) : MACHINE_ALL_CPUS);

	PRINT_EACH(stdout, all, tagged, units);
	PRINT_EACH(stdout, all, unit_nmis, units);
	PRINT(stdout, all, nmis);
	PRINT(stdout, all, nmi_instructions);
	PRINT_EACH(stdout, all, reads, msrs);
	PRINT_EACH(stdout, all, writes, msrs);
	PRINT_EACH(stdout, all, nmi_reads, msrs);
	PRINT_EACH(stdout, all, nmi_writes, msrs);
	PRINT(stdout, all, invalid_reads);
	PRINT(stdout, all, reprogrammed);
	PRINT(stdout, all, late_nmis);
	PRINT_EACH(stdout, all, quirks, quirks);
	return 0;
}

static int reset(char **args)
{
	machine__reset_counters();
	return 0;
}

static void print_truth(struct machine_truth all)
{
	PRINT(stderr, all, ops);
	PRINT(stderr, all, loads);
	PRINT(stderr, all, stores);
	PRINT(stderr, all, locked);
	PRINT(stderr, all, prefetches);
	PRINT(stderr, all, branches);
	PRINT(stderr, all, taken);
	PRINT(stderr, all, returns);
	PRINT(stderr, all, mispredicted);
	PRINT(stderr, all, l1_misses);
	PRINT(stderr, all, load_misses);
	PRINT(stderr, all, miss_latency);
	PRINT(stderr, all, hitm);
	PRINT(stderr, all, dtlb_l1_misses);
	PRINT(stderr, all, dtlb_l2_misses);
	PRINT(stderr, all, fetches);
	PRINT(stderr, all, icache_misses);
	PRINT(stderr, all, op_cache_misses);
	PRINT(stderr, all, itlb_l1_misses);
	PRINT(stderr, all, fetch_l3_misses);
	PRINT_EACH(stderr, all, sources, sources);
}

static int truth(char **args)
{
	int status = 0;
	pid_t child;

	machine__truth_start(MACHINE_ALL_PROCESSES);
	errno = posix_spawnp(&child, args[0], NULL, NULL, args, environ);
	if (errno || waitpid(child, &status, 0) < 0) {
		machine__truth_stop();
		err(1, "%s", args[0]);
	}
	print_truth(machine__truth_stop());
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static int peek(char **args)
{
	int cpu = cpu_number(args[0]);

	for (int msr = 0; msr < MACHINE_MSRS; msr++)
		printf("%s 0x%" PRIx64 "\n", msrs[msr],
		       machine__peek(cpu, msr));
	return 0;
}

static int foreign_nmi(char **args)
{
	errno = -machine__foreign_nmi();
	if (errno)
		err(1, "cannot ask the kernel for an NMI");
	return 0;
}

/* Two pending NMIs are one, so each waits until a CPU that the host has put aside runs again. */
static int send_nmis(char **args)
{
	int cpu = (int)parse_u64(args[0], 10);

	for (uint64_t left = parse_u64(args[1], 10); left; left--) {
		uint64_t taken = machine__counters(cpu).nmis;

		machine__send_nmi(cpu);
		do
			usleep(500);
		while (machine__counters(cpu).nmis == taken);

		usleep(2000 + left % 11 * 300);
	}
	return 0;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*run)(char **args);
		int least, most;
	} commands[] = {
		{ "set", set, 2, 2 },
		{ "replay", replay, 1, 1 },
		{ "counters", counters, 0, 1 },
		{ "reset", reset, 0, 0 },
		{ "truth", truth, 1, INT32_MAX },
		{ "peek", peek, 1, 1 },
		{ "foreign-nmi", foreign_nmi, 0, 0 },
		{ "send-nmis", send_nmis, 2, 2 },
	};

	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(commands); i++) {
		if (strcmp(argv[1], commands[i].name) != 0 ||
		    argc - 2 < commands[i].least || argc - 2 > commands[i].most)
			continue;
		if (!machine__present())
			errx(1,
			     "this is not the IBS machine: use selftests/machine/run");
		return commands[i].run(argv + 2);
	}
	fputs(usage, stderr);
	return 2;
}
