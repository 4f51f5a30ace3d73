// SPDX-License-Identifier: GPL-2.0
/*
 * Suspend to RAM.
 *
 * check: zen4
 * check-all: zen4@all zen6@all fam10h
 */
#include "module/fixture.h"

static int suspend(void)
{
	return system("rtcwake -m mem -s 3 >/dev/null");
}

TEST_F(replay, suspend_clears_the_registers)
{
	struct probe probe = probe__open(probe__attr(OP_ALL));

	play(plain_op());
	probe__close(&probe);
	ASSERT_EQ(USER_IP, machine__peek(0, MACHINE_OP_RIP));
	ASSERT_EQ(0, suspend());
	EXPECT_EQ(0, machine__peek(0, MACHINE_OP_RIP));
}

TEST_F(live, sampling_goes_on_after_suspend)
{
	struct probe cpu = probe__open_cpu(probe__attr(OP_ALL), 0);
	struct probe task = probe__open(at_period(FETCH_ALL, 8192));
	uint64_t before;

	ASSERT_EQ(0, suspend());
	before = probe__count(&cpu);
	host__work(100000);
	EXPECT_GT(probe__count(&cpu), before + 5 * PROBE_PERIOD);

	host__pin(1);
	host__work(400000);
	EXPECT_GT(machine__counters(1).tagged[MACHINE_FETCH], 20);
	EXPECT_GT(probe__count(&task), 20 * 8192);
}

/* pm_test goes through every step but the sleep, which makes many rounds cheap. */
TEST_F(live, many_suspends_leave_it_sampling)
{
	struct probe cpu = probe__open_cpu(probe__attr(OP_ALL), 0);
	uint64_t before;

	host__write_number("/sys/module/suspend/parameters/pm_test_delay", 0);
	EXPECT_EQ(
		0,
		system("cd /sys/power && echo core >pm_test &&"
		       "for i in $(seq 25); do echo mem >state || exit; done"));
	ASSERT_EQ(0, system("echo none >/sys/power/pm_test"));
	before = probe__count(&cpu);
	host__work(100000);
	EXPECT_GT(probe__count(&cpu), before + 5 * PROBE_PERIOD);
}

TEST_HARNESS_MAIN
