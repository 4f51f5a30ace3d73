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

/* On CPU 0. Both return whether the CPU allowed it. */
bool host__read_msr(enum machine_msr msr, uint64_t *value);
bool host__write_msr(enum machine_msr msr, uint64_t value);

/* Either of them, by the model's registers. */
bool host__unit_is_on(int cpu);

/* @names is a list such as "zen3 zen4". */
bool host__cpu_is(const char *names);
bool host__kernel_is(const char *version);

void host__set_budget(long max_rate, long max_time_percent);
void host__become_nobody(void);

/* Puts back the budget, and the model's knobs, as every test must leave them. */
void host__restore(void);

/* Forks a child that stops until it gets SIGCONT, and then runs @fn. */
pid_t host__spawn(void (*fn)(void));
/* Lets it run, and returns whether it ended well. */
bool host__finish(pid_t child);

/* Loads, stores and branches, some of which miss; about 25 ops a round. */
void host__work(unsigned long rounds);

#endif
