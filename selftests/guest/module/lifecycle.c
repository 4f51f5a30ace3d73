// SPDX-License-Identifier: GPL-2.0
/*
 * Unloading, hotplug and stray NMIs. A warning, an oops or an unknown NMI
 * fails the whole run, which is half of what these tests check.
 *
 * check: zen4@6.1,6.12
 * check-all: zen4@every zen6@all fam10h
 */
#include <fcntl.h>
#include <signal.h>

#include "module/fixture.h"

#define CPU1_ONLINE "/sys/devices/system/cpu/cpu1/online"

static int unload(void)
{
	return syscall(SYS_delete_module, "ibs_pseudo", O_NONBLOCK) ? errno : 0;
}

static int load(void)
{
	return system("insmod \"$IBS_MODULE\"");
}

/* The core frees a closed event from a task work or a work queue. */
static int unload_when_free(void)
{
	for (int tries = 0; tries < 300; tries++) {
		if (unload() != EWOULDBLOCK)
			return access("/sys/module/ibs_pseudo", F_OK) ? 0 : -1;
		usleep(100000);
	}
	return EWOULDBLOCK;
}

TEST_F(anywhere, rmmod_is_refused_while_an_event_exists)
{
	struct perf_event_attr attr = probe__attr(OP_ALL);
	struct probe probe;

	attr.disabled = 1;
	probe = probe__open(attr);
	EXPECT_EQ(EWOULDBLOCK, unload());
	probe__close(&probe);

	EXPECT_EQ(0, unload_when_free());
	probe = probe__open_cpu(probe__intree_attr("ibs_op"), 0);
	EXPECT_TRUE(is_sampling(&probe));
	probe__close(&probe);

	ASSERT_EQ(0, load());
	probe = probe__open(probe__attr(OP_ALL));
	EXPECT_TRUE(is_sampling(&probe));
}

static void use_perf_and_fork(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_TASK_CLOCK,
					.inherit = 1 };

	if (probe__open(attr).fd < 0 || system("true"))
		_exit(1);
	host__work(10000);
}

TEST_F(anywhere, a_task_that_slept_through_rmmod_wakes_unharmed)
{
	pid_t sleeper = host__spawn(use_perf_and_fork);
	struct probe probe =
		probe__open_at(probe__attr(OP_ALL), sleeper, -1, -1, 0);

	ASSERT_GE(probe.fd, 0);
	probe__close(&probe);
	EXPECT_EQ(0, unload_when_free());
	EXPECT_TRUE(host__finish(sleeper));
	ASSERT_EQ(0, load());
}

TEST_F(anywhere, sampling_goes_on_after_hotplug)
{
	struct probe task = probe__open(probe__attr(OP_ALL));
	struct probe cpu = probe__open_cpu(probe__attr(FETCH_ALL), 1);

	if (access(CPU1_ONLINE, W_OK))
		SKIP(return, "CPU 1 cannot be unplugged");
	while (!host__unit_is_on(1))
		usleep(1000);
	host__write_number(CPU1_ONLINE, 0);
	/* Only the model shows the registers of a CPU that is offline. */
	EXPECT_TRUE(!(machine__peek(1, MACHINE_FETCH_CTL) >> 48 & 1) ||
		    machine__peek(1, MACHINE_FETCH_CTL2) & 1);
	EXPECT_TRUE(is_sampling(&task));
	host__write_number(CPU1_ONLINE, 1);

	host__pin(1);
	EXPECT_TRUE(is_sampling(&task));
	probe__close(&cpu);
	cpu = probe__open_cpu(probe__attr(OP_ALL), 1);
	EXPECT_TRUE(is_sampling(&cpu));
}

static void sample_everywhere(void)
{
	for (int cpu = 0; cpu < 2; cpu++) {
		probe__open_cpu(sampling(OP_ALL, PERF_SAMPLE_IP), cpu);
		if (host__caps() & CAP_FETCH)
			probe__open_cpu(probe__attr(FETCH_ALL), cpu);
	}
	raise(SIGSTOP);
}

TEST_F(anywhere, sigkill_leaves_no_unit_running)
{
	pid_t victim = host__spawn(sample_everywhere);

	kill(victim, SIGCONT);
	waitpid(victim, NULL, WUNTRACED);
	EXPECT_TRUE(host__unit_is_on(0) && host__unit_is_on(1));
	kill(victim, SIGKILL);
	waitpid(victim, NULL, 0);
	EXPECT_FALSE(host__unit_is_on(0) || host__unit_is_on(1));
}

TEST_F(anywhere, late_nmis_are_claimed)
{
	struct probe op = probe__open(at_period(OP_ALL, 4096));
	struct probe fetch = probe__open(at_period(FETCH_ALL, 4096));

	machine__set(MACHINE_LATE_NMI_ODDS, 1);
	for (int i = 0; i < 300 * host__scale(); i++) {
		probe__enable(&op, i & 1);
		probe__enable(&fetch, i & 2);
		host__work(i % 300);
	}
	EXPECT_GT(probe__count(&op), 0);
	if (machine__present())
		EXPECT_GT(machine__counters(0).late_nmis, 100);
}

#define TRACING "/sys/kernel/tracing"

/* Counts each time that a handler on CPU 0 calls an NMI its own. */
static struct probe count_claims(void)
{
	struct perf_event_attr attr = probe__intree_attr("tracepoint");
	struct probe probe;

	attr.config = host__read_number(TRACING "/events/nmi/nmi_handler/id");
	attr.sample_period = 0;
	probe = probe__open_cpu(attr, 0);
	if (ioctl(probe.fd, PERF_EVENT_IOC_SET_FILTER, "handled != 0"))
		err(1, "tracing NMI handlers");
	return probe;
}

/* It could be a watchdog's, which the kernel looks for only if nobody claims it. */
TEST_F(replay, a_foreign_nmi_long_after_a_sample_is_not_claimed)
{
	struct probe ops = probe__open_cpu(at_period(OP_ALL, 100000000), 0);
	struct probe claims = count_claims();

	ASSERT_GE(ops.fd, 0);
	for (int i = 0; i < 10; i++) {
		host__pin(0);
		play(plain_op());
		machine__hold(false);
		host__work(1000);
		machine__hold(true);
		host__pin(1);
		ASSERT_EQ(0, machine__foreign_nmi());
	}
	EXPECT_GE(probe__count(&claims), 20);
	/* Each driver may still await one late NMI a unit from an earlier test. */
	EXPECT_LE(probe__count(&claims), 20 + 4);
}

static uint64_t accesses_on_a_foreign_nmi(void)
{
	struct machine_counters counters;

	machine__reset_counters();
	if (machine__foreign_nmi())
		errx(1, "cannot raise an NMI");
	counters = machine__counters(MACHINE_ALL_CPUS);
	if (!counters.nmis)
		errx(1, "no NMI came");
	return machine__all_msrs(counters.reads) +
	       machine__all_msrs(counters.writes);
}

/* On Zen 6, the newest in-tree driver reads some of its own. */
TEST_F(model, a_foreign_nmi_touches_no_msr)
{
	uint64_t loaded = accesses_on_a_foreign_nmi();

	ASSERT_EQ(0, unload_when_free());
	EXPECT_EQ(accesses_on_a_foreign_nmi(), loaded);
	ASSERT_EQ(0, load());
}

TEST_HARNESS_MAIN
