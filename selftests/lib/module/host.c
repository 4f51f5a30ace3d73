// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/klog.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>

#include "../../machine/guest.h"
#include "module/host.h"

#define PARAMETERS "/sys/module/ibs_pseudo/parameters/"
#define NOBODY 65534

long host__read_number(const char *path)
{
	FILE *file = fopen(path, "r");
	long number;

	if (!file || fscanf(file, "%li", &number) != 1)
		err(1, "%s", path);
	fclose(file);
	return number;
}

void host__write_number(const char *path, long number)
{
	FILE *file = fopen(path, "w");

	if (!file || fprintf(file, "%ld\n", number) < 0 || fclose(file))
		err(1, "%s", path);
}

void host__pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "pinning to CPU %d", cpu);
}

uint64_t host__now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

uint64_t host__nmis(void)
{
	FILE *file = fopen("/proc/interrupts", "r");
	char word[32];

	while (file && fscanf(file, "%31s", word) == 1) {
		if (!strcmp(word, "NMI:") && fscanf(file, "%31s", word) == 1) {
			fclose(file);
			return strtoull(word, NULL, 10);
		}
	}
	errx(1, "/proc/interrupts has no count of NMIs");
}

static int open_msrs(int cpu)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", cpu);
	fd = open(path, O_RDWR);
	if (fd < 0)
		err(1, "%s, of the msr module", path);
	return fd;
}

bool host__read_msr(int cpu, enum machine_msr msr, uint64_t *value)
{
	int fd = open_msrs(cpu);
	bool done = pread(fd, value, 8, MACHINE_MSR_BASE + msr) == 8;

	close(fd);
	return done;
}

bool host__write_msr(int cpu, enum machine_msr msr, uint64_t value)
{
	int fd = open_msrs(cpu);
	bool done = pwrite(fd, &value, 8, MACHINE_MSR_BASE + msr) == 8;

	close(fd);
	return done;
}

static bool msr_has(int cpu, enum machine_msr msr, int bit)
{
	uint64_t value;

	if (!host__read_msr(cpu, msr, &value))
		err(1, "reading IBS register %d", msr);
	return value >> bit & 1;
}

/* On Zen 6 the in-tree driver leaves En set, and stops a unit through Ctl2. */
bool host__unit_is_on(int cpu)
{
	bool ctl2 = host__caps() & CAP_CTL2;

	return (msr_has(cpu, MACHINE_OP_CTL, 17) &&
		!(ctl2 && msr_has(cpu, MACHINE_OP_CTL2, 0))) ||
	       (msr_has(cpu, MACHINE_FETCH_CTL, 48) &&
		!(ctl2 && msr_has(cpu, MACHINE_FETCH_CTL2, 0)));
}

uint32_t host__caps(void)
{
	unsigned int caps = 0, unused;

	__get_cpuid(0x8000001b, &caps, &unused, &unused, &unused);
	return caps;
}

bool host__cpu_is(const char *names)
{
	const char *cpu = getenv("IBS_CPU");

	if (!cpu)
		errx(1, "IBS_CPU is not set; use selftests/run");
	return strstr(names, cpu);
}

bool host__kernel_is(const char *version)
{
	size_t length = strlen(version);
	struct utsname name;

	uname(&name);
	return !strncmp(name.release, version, length) &&
	       name.release[length] == '.';
}

void host__set_budget(long max_rate, long max_time_percent)
{
	host__write_number(PARAMETERS "max_rate", max_rate);
	host__write_number(PARAMETERS "max_time_percent", max_time_percent);
}

void host__become_nobody(void)
{
	host__write_number("/proc/sys/kernel/perf_event_paranoid", 2);
	if (setgid(NOBODY) || setuid(NOBODY) || prctl(PR_SET_DUMPABLE, 1))
		err(1, "dropping privilege");
}

static uint64_t first_knobs[MACHINE_KNOBS];
static long first_paranoid;

static void __attribute__((constructor)) remember_settings(void)
{
	for (int knob = 0; knob < MACHINE_KNOBS; knob++) {
		first_knobs[knob] = machine__set(knob, 0);
		machine__set(knob, first_knobs[knob]);
	}
	first_paranoid =
		host__read_number("/proc/sys/kernel/perf_event_paranoid");
}

bool host__kernel_log_has(const char *text)
{
	static char log[1 << 20];

	klogctl(3, log, sizeof(log) - 1);
	return strstr(log, text);
}

void host__restore(void)
{
	for (int knob = 0; knob < MACHINE_KNOBS; knob++)
		machine__set(knob, first_knobs[knob]);
	host__write_number("/proc/sys/kernel/perf_event_paranoid",
			   first_paranoid);
	host__set_budget(25000, 25);
}

pid_t host__spawn(void (*fn)(void))
{
	pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		raise(SIGSTOP);
		fn();
		_exit(0);
	}
	waitpid(child, NULL, WUNTRACED);
	return child;
}

bool host__finish(pid_t child)
{
	int status;

	kill(child, SIGCONT);
	return waitpid(child, &status, 0) == child && !status;
}

unsigned long host__scale(void)
{
	return strtoul(getenv("IBS_SCALE") ?: "1", NULL, 10);
}

uint64_t host__run_ops(uint64_t ops)
{
	uint64_t rounds = ops / 64 + 1, left = rounds;

	asm volatile("1: .rept 62; add %0, %%rax; .endr; dec %0; jnz 1b"
		     : "+r"(left)
		     :
		     : "rax");
	return rounds * 64;
}

void host__work(unsigned long rounds)
{
	static uint32_t table[1 << 16];
	static uint64_t state = 1;
	volatile uint32_t *slots = table;

	while (rounds--) {
		state = state * 6364136223846793005ULL + 1442695040888963407ULL;
		slots[state >> 48]++;
		if (state >> 47 & 1)
			slots[0] += slots[1];
		/* A length that varies keeps the samples out of step. */
		for (unsigned int i = state >> 45 & 3; i; i--)
			slots[2]++;
	}
}
