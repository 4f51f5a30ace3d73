/* SPDX-License-Identifier: GPL-2.0 */
/* A recorder whose rings the caller fills, as if on a Zen 4 with the module. */
#ifndef SELFTESTS_FAKE_RINGS_H
#define SELFTESTS_FAKE_RINGS_H

#include "recorder/recorder.h"

/* An op sample as ibsrec asks for it. */
struct fake_sample {
	struct sample_head head;
	u64 time, addr;
	u32 cpu, reserved;
	u64 period;
	u32 raw_size, caps;
	u64 regs[8];
	u64 weight, data_src, phys_addr;
};

struct fake_rings {
	/* If set, they get the stream, and no file is written. */
	void (*receive)(void *receiver, const void *bytes, size_t size);
	void *receiver;

	struct host host;
	struct target target;
	struct event_list events;
	struct evlist evlist;
	struct recorder recorder;
	struct error error;
};

/* With @follow, whole CPUs are watched on behalf of that process. */
int fake_rings__open(struct fake_rings *fake, const char *events, int nr_cpus,
		     size_t ring_size, pid_t follow, const char *path);

/* A sample of evsel number @event. */
struct fake_sample fake_rings__sample(const struct fake_rings *fake, int cpu,
				      size_t event);

/* As the kernel does it. Returns false if the ring is full. */
bool fake_rings__put(struct fake_rings *fake, int cpu, const void *record);

/* Finishes the recording. */
int fake_rings__close(struct fake_rings *fake);

#endif
