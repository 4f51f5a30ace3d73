// SPDX-License-Identifier: GPL-2.0
/*
 * races SECONDS SEED: open, close, fork, CPU hotplug and the kernel's own IBS
 * driver, all at once. For half the time the units sample live. For the other
 * half numbered images are replayed, and each must come out once, in order.
 */
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "../machine/guest.h"
#include "dice.h"
#include "module/host.h"

#define BATCH 200
#define FIRST_IP 0x400000

static int nr_cpus;

static void pick_a_cpu(void)
{
	cpu_set_t set;

	/* It may be offline, and then we stay. */
	CPU_ZERO(&set);
	CPU_SET(below(nr_cpus), &set);
	sched_setaffinity(0, sizeof(set), &set);
}

static struct perf_event_attr any_sampler(void)
{
	struct perf_event_attr attr = any_event();

	attr.freq = one_in(4);
	attr.sample_period = attr.freq ? 100 + below(2000) : 16384 << below(6);
	if (one_in(8))
		attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD |
				   PERF_SAMPLE_RAW | PERF_SAMPLE_CALLCHAIN |
				   PERF_SAMPLE_DATA_SRC;
	return attr;
}

/* Whatever opened is used for a moment, and closed while it runs. */
static void use(struct probe *probes, int nr)
{
	uint64_t period = 16384 << below(6);

	host__work(below(8000));
	for (int i = 0; i < nr; i++) {
		if (probes[i].fd < 0)
			continue;
		ioctl(probes[i].fd,
		      ONE_OF(PERF_EVENT_IOC_DISABLE, PERF_EVENT_IOC_RESET), 0);
		if (!probes[i].attr.freq)
			ioctl(probes[i].fd, PERF_EVENT_IOC_PERIOD, &period);
		ioctl(probes[i].fd, PERF_EVENT_IOC_ENABLE, 0);
		pick_a_cpu();
		probe__count(&probes[i]);
		probe__close(&probes[i]);
	}
}

static void race_cpu_events(void)
{
	struct probe probes[4];

	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		probes[i] = probe__open_cpu(any_sampler(), below(nr_cpus));
	use(probes, ARRAY_SIZE(probes));
}

static void race_task_groups(void)
{
	struct perf_event_attr attr = any_sampler();
	struct probe probes[3];

	probes[0] = probe__open(attr);
	attr.sample_type = 0;
	attr.config = IBS_CONFIG(TALLY, IBS_TALLY_SEEN);
	probes[1] = probe__open_at(attr, 0, -1,
				   probes[0].fd < 0 ? -1 : probes[0].fd, 0);
	attr = any_sampler();
	attr.config = one_in(2) ? IBS_CONFIG(CYCLES, 1) :
				  IBS_CONFIG(RAND_EN, 1);
	probes[2] = probe__open(attr);
	use(probes, ARRAY_SIZE(probes));
}

/* Children inherit one event and are given another, and die before or after these close. */
static void race_forks(void)
{
	struct perf_event_attr attr = any_event();
	struct probe probes[2];
	pid_t child;

	attr.inherit = true;
	probes[0] = probe__open(attr);
	child = fork();
	if (child < 0)
		err(1, "fork");
	if (!child) {
		host__work(below(20000));
		_exit(0);
	}
	probes[1] = probe__open_at(any_event(), child, -1, -1, 0);
	if (one_in(2))
		kill(child, SIGKILL);
	use(probes, ARRAY_SIZE(probes));
	waitpid(child, NULL, 0);
}

static void race_intree_driver(void)
{
	struct perf_event_attr attr =
		probe__intree_attr(one_in(2) ? "ibs_op" : "ibs_fetch");
	struct probe probe;

	attr.sample_period = 1 << 18;
	/* Its per-task events need Linux 6.2; before, these just fail to open. */
	probe = one_in(2) ? probe__open(attr) :
			    probe__open_cpu(attr, below(nr_cpus));
	host__work(below(20000));
	if (probe.fd >= 0)
		probe__close(&probe);
}

static void race_hotplug(void)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/online",
		 1 + below(nr_cpus - 1));
	host__write_number(path, 0);
	usleep(below(100000));
	host__write_number(path, 1);
	usleep(below(500000));
}

static const struct {
	const char *name;
	void (*round)(void);
} racers[] = {
	{ "CPU-wide", race_cpu_events }, { "task groups", race_task_groups },
	{ "forks", race_forks },	 { "in-tree", race_intree_driver },
	{ "hotplug", race_hotplug },
};

struct scoreboard {
	bool stop;
	unsigned long rounds[ARRAY_SIZE(racers)];
};

static volatile struct scoreboard *shared;

static void start_racers(void)
{
	shared->stop = false;
	for (size_t i = 0; i < ARRAY_SIZE(racers); i++) {
		uint64_t seed = any_bits();
		pid_t child = fork();

		if (child < 0)
			err(1, "fork");
		if (child)
			continue;
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dice_seed = seed;
		for (; !shared->stop; shared->rounds[i]++)
			racers[i].round();
		_exit(0);
	}
}

static void stop_racers(void)
{
	int status;

	shared->stop = true;
	while (wait(&status) > 0)
		if (status)
			errx(1, "a racer ended with status %#x", status);
}

static void replay_batch(struct probe *probe, uint64_t first)
{
	struct machine_image image = { .unit = MACHINE_OP };
	struct probe_sample sample;

	for (int i = 0; i < BATCH; i++) {
		image.regs[1] = FIRST_IP + first + i;
		machine__queue(&image);
	}
	if (machine__drain())
		errx(1, "the unit stopped, after image %lu", first);
	for (int i = 0; i < BATCH; i++)
		if (!probe__sample(probe, &sample) ||
		    sample.ip != FIRST_IP + first + i)
			errx(1,
			     "image %lu was lost, or the one before came twice",
			     first + i);
	if (probe__sample(probe, &sample))
		errx(1, "image %lu came twice", sample.ip - FIRST_IP);
}

/* With the shortest period and no budget, every interrupt is this event's. */
static uint64_t replay_among_racers(unsigned int seconds)
{
	uint64_t images = 0, end = host__now_ns() + seconds * 1000000000ULL;
	struct perf_event_attr attr = probe__attr(0xf100);
	struct probe probe;

	machine__hold(true);
	host__set_budget(0, 0);
	attr.sample_period = IBS_PERIOD_MIN;
	attr.sample_type = PERF_SAMPLE_IP;
	attr.pinned = true;
	probe = probe__open_cpu(attr, 0);
	if (probe.fd < 0)
		errx(1, "cannot open the event for the replay");
	start_racers();
	host__pin(0);
	for (; !images || host__now_ns() < end; images += BATCH)
		replay_batch(&probe, images);
	stop_racers();
	probe__close(&probe);
	return images;
}

static void check_outcome(void)
{
	struct machine_counters counted = machine__counters(MACHINE_ALL_CPUS);

	for (size_t i = 0; i < ARRAY_SIZE(racers); i++) {
		printf("%s: %lu rounds\n", racers[i].name, shared->rounds[i]);
		if (!shared->rounds[i])
			errx(1, "that racer never ran");
	}
	printf("%lu interrupts, %lu of them late\n", counted.nmis,
	       counted.late_nmis);
	for (int cpu = 0; cpu < nr_cpus; cpu++)
		if (host__unit_is_on(cpu))
			errx(1, "a unit of CPU %d was left running", cpu);
}

int main(int argc, char **argv)
{
	unsigned int half;

	if (argc != 3 || !machine__present())
		errx(2, "usage, in the IBS machine: races SECONDS SEED");
	half = strtoul(argv[1], NULL, 0) / 2;
	dice_seed = strtoull(argv[2], NULL, 0);
	nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED)
		err(1, "mmap");

	machine__reset_counters();
	machine__set(MACHINE_LATE_NMI_ODDS, 4);
	start_racers();
	sleep(half);
	stop_racers();
	printf("%lu images replayed\n", replay_among_racers(half));
	check_outcome();
	host__restore();
	return 0;
}
