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

/* Frees @why. */
static bool says(char *why, const char *cause, const char *fix)
{
	const char *second_line = why ? strchr(why, '\n') : NULL;
	bool good = second_line && strstr(why, cause) &&
		    strstr(second_line, fix);

	if (!good)
		printf("# %s\n", why ?: "no message");
	free(why);
	return good;
}

TEST(no_ibs)
{
	struct host host = ready;

	EXPECT_EQ(NULL, host__why_no_ibs(&host));
	host.kernel_pmu[IBS_UNIT_OP] = HOST_NO_PMU;
	EXPECT_TRUE(
		says(host__why_no_ibs(&host), "did not set it up", "dmesg"));
	host.has_ibs = false;
	EXPECT_TRUE(says(host__why_no_ibs(&host), "switched off", "BIOS"));
	snprintf(host.hypervisor, sizeof(host.hypervisor), "KVMKVMKVM");
	EXPECT_TRUE(says(host__why_no_ibs(&host), "(KVM) hides", "bare-metal"));
	snprintf(host.vendor, sizeof(host.vendor), "GenuineIntel");
	EXPECT_TRUE(says(host__why_no_ibs(&host), "has no IBS", "AMD machine"));
}

TEST(no_module)
{
	struct host host = ready;

	EXPECT_EQ(NULL, host__why_no_module(&host));
	host.module_pmu[IBS_UNIT_OP] = HOST_NO_PMU;
	EXPECT_TRUE(says(host__why_no_module(&host), "not loaded", "insmod"));
	host.secure_boot = true;
	EXPECT_TRUE(says(host__why_no_module(&host), "not loaded", "sign it"));
	host.container = true;
	EXPECT_TRUE(says(host__why_no_module(&host), "not loaded", "the host"));
}

TEST(paranoid_levels)
{
	struct host host = ready;

	EXPECT_EQ(NULL, host__why_denied(&host, HOST_OWN_PROCESS));
	EXPECT_TRUE(says(host__why_denied(&host, HOST_KERNEL), "CAP_PERFMON",
			 "paranoid=1"));
	host.paranoid = 1;
	EXPECT_TRUE(host__allows(&host, HOST_KERNEL));
	EXPECT_TRUE(says(host__why_denied(&host, HOST_ALL_CPUS), "CAP_PERFMON",
			 "paranoid=0"));
	host.paranoid = -1;
	EXPECT_TRUE(host__allows(&host, HOST_ALL_CPUS));

	/* Debian's default */
	host.paranoid = 3;
	host.perfmon = true;
	EXPECT_TRUE(says(host__why_denied(&host, HOST_OWN_PROCESS),
			 "CAP_SYS_ADMIN", "paranoid=2"));
	host.sys_admin = true;
	EXPECT_TRUE(host__allows(&host, HOST_ALL_CPUS));
}

TEST(containers)
{
	struct host host = ready;

	host.container = true;
	EXPECT_TRUE(says(host__why_denied(&host, HOST_ALL_CPUS), "CAP_PERFMON",
			 "--cap-add PERFMON"));
	host.user_namespace = true;
	EXPECT_TRUE(says(host__why_denied(&host, HOST_ALL_CPUS), "CAP_PERFMON",
			 "rootless"));
	host.syscall_blocked = true;
	EXPECT_TRUE(says(host__why_denied(&host, HOST_OWN_PROCESS), "seccomp",
			 "profile"));
}

TEST_HARNESS_MAIN
