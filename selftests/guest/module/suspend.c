// SPDX-License-Identifier: GPL-2.0
/*
 * Suspend to RAM.
 *
 * check: zen4
 * check-all: zen4@all zen6@all fam10h
 */
#include "module/fixture.h"

#define PM_TEST_DELAY "/sys/module/suspend/parameters/pm_test_delay"

static int suspend(void)
{
	return system("rtcwake -m mem -s 3 >/dev/null");
}

/* A real host may never wake, so its owner is asked first. */
#define SKIP_UNLESS_ALLOWED()                                            \
	do {                                                             \
		if (!machine__present() && !getenv("IBS_MAY_SUSPEND"))   \
			SKIP(return, "needs make check-hw SUSPEND=yes"); \
	} while (0)

TEST_F(replay, suspend_clears_the_registers)
{
	struct probe probe = probe__open(probe__attr(OP_ALL));

	play(plain_op());
	probe__close(&probe);
	ASSERT_EQ(USER_IP, machine__peek(0, MACHINE_OP_RIP));
	ASSERT_EQ(0, suspend());
	EXPECT_EQ(0, machine__peek(0, MACHINE_OP_RIP));
}

TEST_F(anywhere, sampling_goes_on_after_suspend)
{
	struct probe cpu = probe__open_cpu(probe__attr(OP_ALL), 0);
	struct probe task = probe__open(at_period(FETCH_ALL, 8192));

	SKIP_UNLESS_ALLOWED();
	ASSERT_EQ(0, suspend());
	EXPECT_TRUE(is_sampling(&cpu));
	host__pin(1);
	EXPECT_TRUE(is_sampling(&task));
}

/* pm_test goes through every step but the sleep, which makes many rounds cheap. */
TEST_F(anywhere, many_suspends_leave_it_sampling)
{
	struct probe cpu = probe__open_cpu(probe__attr(OP_ALL), 0);
	long delay;

	SKIP_UNLESS_ALLOWED();
	if (access(PM_TEST_DELAY, W_OK) ||
	    system("grep -qF '[deep]' /sys/power/mem_sleep"))
		SKIP(return, "this host has no pm_test of a deep sleep");
	delay = host__read_number(PM_TEST_DELAY);
	host__write_number(PM_TEST_DELAY, 0);
	EXPECT_EQ(
		0,
		system("cd /sys/power && echo core >pm_test && for i in $(seq 25); do "
		       "grep -qF '[core]' pm_test && echo mem >state || exit; done"));
	host__write_number(PM_TEST_DELAY, delay);
	ASSERT_EQ(0, system("echo none >/sys/power/pm_test"));
	EXPECT_TRUE(is_sampling(&cpu));
}

TEST_HARNESS_MAIN
