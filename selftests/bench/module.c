// SPDX-License-Identifier: GPL-2.0
/* What one op interrupt costs, by the model's counters. module.sh runs it. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ibs/types.h>

#include "../machine/guest.h"
#include "module/host.h"
#include "module/probe.h"

#define PERIOD 16384
#define INTERRUPTS 2000
#define FOREIGN_NMIS 10
#define INTREE_COUNTS_OPS (1ULL << 19)
#define SAMPLE_TYPE                                                     \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |          \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD | PERF_SAMPLE_DATA_SRC | \
	 PERF_SAMPLE_WEIGHT | PERF_SAMPLE_RAW)

/*
 * Remote DRAM first; then remote cache, modified line, locked, misaligned,
 * uncached, write-combining and mispredicted return. The workloads have none.
 */
static const unsigned int rare_events[] = { 0xf246, 0xf244, 0xf249, 0xf20f,
					    0xf208, 0xf20d, 0xf20e, 0xf108 };

enum row { INTREE_KEEPS, INTREE_REJECTS, KEEPS, REJECTS, EIGHT_REJECT, ROWS };

static const char *const row_names[ROWS] = {
	[INTREE_KEEPS] = "ibs_op keeps all",
	[INTREE_REJECTS] = "ibs_op, BPF rejects all",
	[KEEPS] = "ibs_pseudo keeps all",
	[REJECTS] = "ibs_pseudo rejects (NB_REMOTE_DRAM)",
	[EIGHT_REJECT] = "ibs_pseudo, 8 events reject",
};

/* Each is for one interrupt. */
struct cost {
	double instructions, reads, writes, invalid_reads, bytes;
};

struct workload {
	const char *name;
	void (*step)(void);
	struct cost costs[ROWS];
};

static uint64_t lines[8 << 20 >> 6][8];

static void compute(void)
{
	host__work(20000);
}

static void stream(void)
{
	volatile uint64_t(*line)[8] = lines;

	for (size_t i = 0; i < ARRAY_SIZE(lines); i += 2)
		(void)(line[i][0] + line[i + 1][0]);
}

static struct probe open_sampler(struct perf_event_attr attr)
{
	struct probe probe;

	attr.sample_period = PERIOD;
	attr.sample_type = SAMPLE_TYPE;
	probe = probe__open_cpu(attr, 0);
	if (probe.fd < 0)
		errx(1, "cannot open an event: %s", strerror(-probe.fd));
	return probe;
}

static double bytes_written(const struct probe *probes, int nr)
{
	uint64_t bytes = 0;

	for (int i = 0; i < nr; i++)
		bytes += probes[i].page->data_head;
	return (double)bytes;
}

/* Closes the events. */
static struct cost measure(const struct workload *workload,
			   struct probe *probes, int nr)
{
	double bytes = -bytes_written(probes, nr), nmis;
	struct machine_counters counted;

	machine__reset_counters();
	do {
		workload->step();
		counted = machine__counters(0);
	} while (counted.nmis < INTERRUPTS);
	bytes += bytes_written(probes, nr);
	for (int i = 0; i < nr; i++)
		probe__close(&probes[i]);

	nmis = (double)counted.nmis;
	return (struct cost){
		.instructions = counted.nmi_instructions / nmis,
		.reads = machine__all_msrs(counted.nmi_reads) / nmis,
		.writes = machine__all_msrs(counted.nmi_writes) / nmis,
		.invalid_reads = counted.invalid_reads / nmis,
		.bytes = bytes / nmis,
	};
}

static void measure_intree(struct workload *workload)
{
	struct perf_event_attr attr = probe__intree_attr("ibs_op");
	struct probe probe;

	attr.config = INTREE_COUNTS_OPS;
	probe = open_sampler(attr);
	workload->costs[INTREE_KEEPS] = measure(workload, &probe, 1);
	probe = open_sampler(attr);
	if (probe__reject_all_by_bpf(&probe))
		errx(1, "cannot attach a BPF program");
	workload->costs[INTREE_REJECTS] = measure(workload, &probe, 1);
}

static void measure_module(struct workload *workload)
{
	struct probe probes[ARRAY_SIZE(rare_events)];

	probes[0] = open_sampler(probe__attr(OP_ALL));
	workload->costs[KEEPS] = measure(workload, probes, 1);
	probes[0] = open_sampler(probe__attr(rare_events[0]));
	workload->costs[REJECTS] = measure(workload, probes, 1);
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		probes[i] = open_sampler(probe__attr(rare_events[i]));
	workload->costs[EIGHT_REJECT] =
		measure(workload, probes, ARRAY_SIZE(probes));
}

static double missing_loads_percent(const struct workload *workload)
{
	struct machine_truth truth;

	machine__truth_start(MACHINE_THIS_PROCESS);
	workload->step();
	truth = machine__truth_stop();
	return 100.0 * truth.load_misses / truth.ops;
}

static void judge(const char *what, double figure, double most)
{
	printf("  %-52s %5.3f  at most %.2f  %s\n", what, figure, most,
	       figure <= most ? "met" : "MISSED");
}

static void report(const struct workload *workload)
{
	const struct cost *costs = workload->costs;
	double bpf = costs[INTREE_REJECTS].instructions;

	printf("\n%s: %.1f%% of ops are loads that miss L1\n", workload->name,
	       missing_loads_percent(workload));
	printf("  %-36s %12s %9s %10s %9s\n", "for each interrupt",
	       "instructions", "MSR reads", "MSR writes", "bytes out");
	for (int row = 0; row < ROWS; row++)
		printf("  %-36s %12.0f %9.2f %10.2f %9.1f\n", row_names[row],
		       costs[row].instructions, costs[row].reads,
		       costs[row].writes, costs[row].bytes);
	judge("rejected: MSR reads", costs[REJECTS].reads, 2.1);
	judge("rejected: instructions, against BPF",
	      costs[REJECTS].instructions / bpf, 0.60);
	judge("8 events reject: instructions, against BPF",
	      costs[EIGHT_REJECT].instructions / bpf, 0.80);
	judge("kept: instructions, against ibs_op",
	      costs[KEEPS].instructions / costs[INTREE_KEEPS].instructions,
	      0.95);
	judge("kept: reads of an address that is not valid",
	      costs[KEEPS].invalid_reads, 0);
}

static void report_foreign_nmis(void)
{
	struct machine_counters counted;

	machine__reset_counters();
	for (int i = 0; i < FOREIGN_NMIS; i++)
		machine__foreign_nmi();
	counted = machine__counters(MACHINE_ALL_CPUS);
	if (counted.nmis < FOREIGN_NMIS)
		errx(1, "the kernel sent no NMIs");
	printf("\nmodule loaded, no event open\n");
	judge("MSR accesses on foreign NMIs",
	      machine__all_msrs(counted.nmi_reads) +
		      machine__all_msrs(counted.nmi_writes),
	      0);
}

int main(void)
{
	struct workload workloads[] = {
		{ .name = "computing", .step = compute },
		{ .name = "memory-bound", .step = stream }
	};

	if (!machine__present())
		errx(1, "this runs in the IBS machine: make bench T=module");
	host__pin(0);
	memset(lines, 1, sizeof(lines));

	/* Every NMI handler that is registered costs every NMI something. */
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++)
		measure_intree(&workloads[i]);
	if (system("insmod \"$IBS_MODULE\""))
		errx(1, "cannot load the module");
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++)
		measure_module(&workloads[i]);

	printf("Counts on a model of %s, Linux %s, period %d\n",
	       getenv("IBS_CPU"), getenv("IBS_KERNEL"), PERIOD);
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++)
		report(&workloads[i]);
	report_foreign_nmis();
	return 0;
}
