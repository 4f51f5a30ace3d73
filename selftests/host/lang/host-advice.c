// SPDX-License-Identifier: GPL-2.0
/* Each obstacle has a message of its own, which names the fix. */
#include "harness.h"

#include "host/host.h"

static const struct host ready = {
	.vendor = "AuthenticAMD",
	.family = 0x19,
	.has_ibs = true,
	.module_pmu = { 20, 21 },
	.kernel_pmu = { 10, 11 },
	.paranoid = 2,
};

static struct error error;

static bool says(int err, const char *cause, const char *fix)
{
	const char *why = err < 0 && err == error.code ? error.message : NULL;
	const char *second_line = why ? strchr(why, '\n') : NULL;
	bool good = second_line && strstr(why, cause) &&
		    strstr(second_line, fix);

	if (!good)
		printf("# %s\n", why ?: "no message");
	error__exit(&error);
	return good;
}

TEST(no_ibs)
{
	struct host host = ready;

	EXPECT_EQ(0, host__check_ibs(&host, &error));
	host.kernel_pmu[IBS_UNIT_OP] = HOST_NO_PMU;
	EXPECT_TRUE(says(host__check_ibs(&host, &error), "did not set it up",
			 "dmesg"));
	host.has_ibs = false;
	EXPECT_TRUE(
		says(host__check_ibs(&host, &error), "switched off", "BIOS"));
	snprintf(host.hypervisor, sizeof(host.hypervisor), "KVMKVMKVM");
	EXPECT_TRUE(says(host__check_ibs(&host, &error), "(KVM) hides",
			 "bare-metal"));
	snprintf(host.vendor, sizeof(host.vendor), "GenuineIntel");
	EXPECT_TRUE(says(host__check_ibs(&host, &error), "has no IBS",
			 "AMD machine"));
}

TEST(no_module)
{
	struct host host = ready;

	EXPECT_EQ(0, host__check_module(&host, &error));
	host.module_pmu[IBS_UNIT_OP] = HOST_NO_PMU;
	EXPECT_TRUE(says(host__check_module(&host, &error), "not loaded",
			 "insmod"));
	host.secure_boot = true;
	EXPECT_TRUE(says(host__check_module(&host, &error), "not loaded",
			 "sign it"));
	host.container = true;
	EXPECT_TRUE(says(host__check_module(&host, &error), "not loaded",
			 "the host"));
}

TEST(paranoid_levels)
{
	struct host host = ready;

	EXPECT_EQ(0, host__check_access(&host, HOST_OWN_PROCESS, &error));
	EXPECT_TRUE(says(host__check_access(&host, HOST_KERNEL, &error),
			 "CAP_PERFMON", "paranoid=1"));
	host.paranoid = 1;
	EXPECT_TRUE(host__allows(&host, HOST_KERNEL));
	EXPECT_TRUE(says(host__check_access(&host, HOST_ALL_CPUS, &error),
			 "CAP_PERFMON", "paranoid=0"));
	host.paranoid = -1;
	EXPECT_TRUE(host__allows(&host, HOST_ALL_CPUS));

	/* Debian's default */
	host.paranoid = 3;
	host.perfmon = true;
	EXPECT_TRUE(says(host__check_access(&host, HOST_OWN_PROCESS, &error),
			 "CAP_SYS_ADMIN", "paranoid=2"));
	host.sys_admin = true;
	EXPECT_TRUE(host__allows(&host, HOST_ALL_CPUS));
}

TEST(containers)
{
	struct host host = ready;

	host.container = true;
	EXPECT_TRUE(says(host__check_access(&host, HOST_ALL_CPUS, &error),
			 "CAP_PERFMON", "--cap-add PERFMON"));
	host.user_namespace = true;
	EXPECT_TRUE(says(host__check_access(&host, HOST_ALL_CPUS, &error),
			 "CAP_PERFMON", "rootless"));
	host.syscall_blocked = true;
	EXPECT_TRUE(says(host__check_access(&host, HOST_OWN_PROCESS, &error),
			 "seccomp", "profile"));
}

TEST_HARNESS_MAIN
