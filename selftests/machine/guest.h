/* SPDX-License-Identifier: GPL-2.0 */
/* Control of the IBS machine from a test that runs in it. */
#ifndef MACHINE_GUEST_H
#define MACHINE_GUEST_H

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "protocol.h"

static inline uint64_t machine__request(enum machine_request request,
					uint64_t a, uint64_t b)
{
	uint64_t result = MACHINE_LEAF, number = request;

	__asm__ volatile("cpuid"
			 : "+a"(result), "+c"(number), "+b"(a), "+d"(b)
			 :
			 : "memory");
	return result;
}

/* False on any other machine, where the calls below do nothing. */
static inline bool machine__present(void)
{
	return machine__request(MACHINE_IDENTIFY, 0, 0) == MACHINE_SIGNATURE;
}

/* Knobs are the whole machine's, and outlive the caller. Returns the old value. */
static inline uint64_t machine__set(enum machine_knob knob, uint64_t value)
{
	return machine__request(MACHINE_SET, knob, value);
}

static inline void machine__hold(bool hold)
{
	machine__set(MACHINE_HOLD, hold);
}

/*
 * Queue an image on the calling CPU, to which the caller must be pinned. Images
 * are delivered in order, once each, while their unit is armed and this process
 * runs in user mode. Hardware filters do not apply to them; erratum 718 does.
 */
static inline int machine__queue(const struct machine_image *image)
{
	return (int)machine__request(MACHINE_QUEUE, (uintptr_t)image, 0);
}

/*
 * Wait until the NMI of every queued image has returned. If the next image's
 * unit stays unarmed, drop the rest and return -ENODEV. Patience is counted in
 * polls, since the guest's clock runs on while a busy host keeps it waiting.
 */
static inline int machine__drain(void)
{
	uint64_t state, last = 0;
	int polls = 0;

	while ((state = machine__request(MACHINE_QUEUE_STATE, 0, 0))) {
		if (state & MACHINE_QUEUE_WANTS_KERNEL)
			syscall(SYS_getppid);
		polls = state == last && (state & MACHINE_QUEUE_UNARMED) ?
				polls + 1 :
				0;
		last = state;
		if (polls == 1000000) {
			machine__request(MACHINE_QUEUE_DROP, 0, 0);
			return -ENODEV;
		}
	}
	return 0;
}

/* @cpu may be MACHINE_ALL_CPUS, for the sum. */
static inline struct machine_counters machine__counters(int cpu)
{
	struct machine_counters counters = { 0 };

	machine__request(MACHINE_COUNTERS, (uintptr_t)&counters, cpu);
	return counters;
}

static inline void machine__reset_counters(void)
{
	machine__request(MACHINE_COUNTERS_RESET, 0, 0);
}

/* The sum of reads[], writes[], nmi_reads[] or nmi_writes[]. */
static inline uint64_t machine__all_msrs(const uint64_t counts[MACHINE_MSRS])
{
	uint64_t sum = 0;

	for (int msr = 0; msr < MACHINE_MSRS; msr++)
		sum += counts[msr];
	return sum;
}

/* One count at a time. A process is an address space: its threads count, its children do not. */
static inline void machine__truth_start(enum machine_scope scope)
{
	machine__request(MACHINE_TRUTH_START, scope, 0);
}

static inline struct machine_truth machine__truth_stop(void)
{
	struct machine_truth truth = { 0 };

	machine__request(MACHINE_TRUTH_STOP, (uintptr_t)&truth, 0);
	return truth;
}

/* Read any CPU's register, leaving the counters alone. */
static inline uint64_t machine__peek(int cpu, enum machine_msr msr)
{
	return machine__request(MACHINE_PEEK, cpu, msr);
}

/* As by the NMI button: no handler of the kernel knows it. */
static inline void machine__send_nmi(int cpu)
{
	machine__request(MACHINE_SEND_NMI, cpu, 0);
}

/*
 * An NMI that is not IBS's, for every other CPU: the kernel asks them for a
 * backtrace. Only this call needs root.
 */
static inline int machine__foreign_nmi(void)
{
	int fd = open("/proc/sysrq-trigger", O_WRONLY);
	int err = fd < 0 || write(fd, "l", 1) < 0 ? -errno : 0;

	close(fd);
	return err;
}

#endif
