/* SPDX-License-Identifier: GPL-2.0 */
/* One perf event and its ring, for testing the module without the tools. */
#ifndef SELFTESTS_PROBE_H
#define SELFTESTS_PROBE_H

#include "perfdata/uapi.h"
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The lowest that needs no privilege. */
#define PROBE_PERIOD 65536

enum {
	FETCH_ALL = 0xf000,
	OP_ALL = 0xf100,
	LOADS = 0xf201,
	STORES = 0xf202,
	LOAD_LATENCY = 0xf219,
	REMOTE_DRAM = 0xf246,
};

struct probe {
	int fd; /* or the negative errno of the open */
	struct perf_event_attr attr;
	struct perf_event_mmap_page *page;
};

struct probe_reading {
	uint64_t count, enabled, running;
};

struct probe_sample {
	uint16_t misc;
	uint64_t ip;
	uint32_t pid, tid;
	uint64_t addr, period, weight, data_src, phys_addr, data_page_size;
	uint64_t nr_counts, counts[8]; /* of a group */
	uint64_t nr_frames, frames[160];
	uint32_t raw_size, caps;
	uint64_t regs[9];
	uint64_t user_regs[24], intr_regs[24];
};

int probe__pmu_type(const char *name);

/*
 * An enabled event of that id at PROBE_PERIOD, on the PMU of its unit. Without
 * one, skips the test.
 */
struct perf_event_attr probe__attr(unsigned int id);
/* The same for the kernel's own "ibs_op" or "ibs_fetch". */
struct perf_event_attr probe__intree_attr(const char *pmu);

/* Maps a ring if the attr has a sample_type. */
struct probe probe__open_at(struct perf_event_attr attr, pid_t pid, int cpu,
			    int leader, unsigned long flags);
void probe__close(struct probe *probe);

static inline struct probe probe__open(struct perf_event_attr attr)
{
	return probe__open_at(attr, 0, -1, -1, 0);
}

static inline struct probe probe__open_cpu(struct perf_event_attr attr, int cpu)
{
	return probe__open_at(attr, -1, cpu, -1, 0);
}

/* The errno of opening @attr, or 0. */
int probe__refusal(struct perf_event_attr attr);

struct probe_reading probe__read(const struct probe *probe);

static inline uint64_t probe__count(const struct probe *probe)
{
	return probe__read(probe).count;
}

void probe__enable(const struct probe *probe, bool on);

/* Attaches the cheapest filter that BPF can be: return 0. Returns the errno, or 0. */
int probe__reject_all_by_bpf(const struct probe *probe);

/* Takes the next sample off the ring. Aborts if records were lost. */
bool probe__sample(struct probe *probe, struct probe_sample *sample);

#endif
