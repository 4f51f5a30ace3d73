/* SPDX-License-Identifier: GPL-2.0 */
/* The system that the module's tests run on. Failures end the test. */
#ifndef SELFTESTS_HOST_H
#define SELFTESTS_HOST_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "../../machine/protocol.h"

long host__read_number(const char *path);
void host__write_number(const char *path, long number);
void host__pin(int cpu);
uint64_t host__now_ns(void);
/* Those of CPU 0, by the kernel's count. */
uint64_t host__nmis(void);

/* Both return whether the CPU, and the kernel, allowed it. */
bool host__read_msr(int cpu, enum machine_msr msr, uint64_t *value);
bool host__write_msr(int cpu, enum machine_msr msr, uint64_t value);

/* Either of them, by its registers. */
bool host__unit_is_on(int cpu);

#define CAP_FETCH (1 << 1)
#define CAP_LONG_COUNT (1 << 6)
#define CAP_L3_MISS_ONLY (1 << 11)
#define CAP_LDLAT (1 << 12)
#define CAP_CTL2 (1 << 13)

/* The IBS capability bits, by CPUID. */
uint32_t host__caps(void);

/* @names is a list such as "zen3 zen4". */
bool host__cpu_is(const char *names);
bool host__kernel_is(const char *version);
bool host__kernel_log_has(const char *text);

void host__set_budget(long max_rate, long max_time_percent);
void host__become_nobody(void);

/* Puts back the budget, and the model's knobs, as every test must leave them. */
void host__restore(void);

/* Forks a child that stops until it gets SIGCONT, and then runs @fn. */
pid_t host__spawn(void (*fn)(void));
/* Lets it run, and returns whether it ended well. */
bool host__finish(pid_t child);

/* IBS_SCALE: how many times larger a workload must be here than on the model. */
unsigned long host__scale(void);

/* Runs about so many ops, and returns how many instructions that took. */
uint64_t host__run_ops(uint64_t ops);

/* Loads, stores and branches, some of which miss; about 25 ops a round. */
void host__work(unsigned long rounds);

#endif
