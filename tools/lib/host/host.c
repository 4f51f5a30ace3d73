// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>
#include <errno.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/host.h"
#include "host/sysfs.h"
#include "util/text.h"

#define CPUID_HYPERVISOR_BIT (1U << 31) /* leaf 1, ECX */
#define CPUID_HYPERVISOR_LEAF 0x40000000
#define CPUID_BRAND_LEAF 0x80000002

/* The kernel's PROC_PID_INIT_INO */
#define FIRST_PID_NAMESPACE 0xeffffffcU

struct cpuid_regs {
	u32 eax, ebx, ecx, edx;
};

/* All zeroes for a leaf that the CPU lacks. */
static struct cpuid_regs read_leaf(u32 leaf)
{
	struct cpuid_regs regs = {};

	__get_cpuid(leaf, &regs.eax, &regs.ebx, &regs.ecx, &regs.edx);
	return regs;
}

static void probe_names(struct host *host)
{
	struct cpuid_regs regs = read_leaf(0), brand[3];
	const u32 vendor[] = { regs.ebx, regs.edx, regs.ecx };
	u32 hypervisor[3];

	memcpy(host->vendor, vendor, sizeof(vendor));
	for (size_t i = 0; i < ARRAY_SIZE(brand); i++)
		brand[i] = read_leaf(CPUID_BRAND_LEAF + i);
	memcpy(host->brand, brand, sizeof(brand));
	for (size_t len = strlen(host->brand);
	     len && host->brand[len - 1] == ' '; len--)
		host->brand[len - 1] = '\0';

	if (!(read_leaf(1).ecx & CPUID_HYPERVISOR_BIT))
		return;
	__cpuid(CPUID_HYPERVISOR_LEAF, regs.eax, hypervisor[0], hypervisor[1],
		hypervisor[2]);
	memcpy(host->hypervisor, hypervisor, sizeof(hypervisor));
	if (!*host->hypervisor)
		snprintf(host->hypervisor, sizeof(host->hypervisor), "unnamed");
}

static void probe_cpu(struct host *host)
{
	u32 signature = read_leaf(1).eax;

	host->stepping = signature & 0xf;
	host->family = signature >> 8 & 0xf;
	host->model = signature >> 4 & 0xf;
	if (host->family == 0xf)
		host->family += signature >> 20 & 0xff;
	if (host->family >= 6)
		host->model |= signature >> 12 & 0xf0;

	host->has_ibs = read_leaf(IBS_CPUID_FEATURES_LEAF).ecx &
			IBS_CPUID_PRESENT;
	if (host->has_ibs)
		ibs_cpu_init(&host->cpu, host->family, host->model,
			     read_leaf(IBS_CPUID_CAPS_LEAF).eax);
}

static int pmu_type(const char *name)
{
	return (int)sysfs__read_long(HOST_NO_PMU, SYSFS_PMUS "/%s/type", name);
}

static bool file_has(const char *path, const char *word)
{
	char *text = sysfs__read("%s", path);
	bool found = text && strstr(text, word);

	free(text);
	return found;
}

static void probe_kernel(struct host *host)
{
	const char *lockdown = "/sys/kernel/security/lockdown";

	for (int unit = 0; unit < IBS_NR_UNITS; unit++) {
		host->module_pmu[unit] = pmu_type(ibs_unit_pmu_name(unit));
		host->kernel_pmu[unit] = pmu_type(ibs_unit_name(unit));
	}
	host->secure_boot =
		file_has(lockdown, "[integrity]") ||
		file_has(lockdown, "[confidentiality]") ||
		file_has("/sys/module/module/parameters/sig_enforce", "Y");
	host->paranoid = (int)sysfs__read_long(
		2, "/proc/sys/kernel/perf_event_paranoid");
}

static bool has_capability(cap_value_t capability)
{
	cap_flag_value_t value = CAP_CLEAR;
	cap_t caps = cap_get_proc();

	cap_get_flag(caps, capability, CAP_EFFECTIVE, &value);
	cap_free(caps);
	return value == CAP_SET;
}

/*
 * The kernel checks the flags before any permission, and refuses these with
 * EINVAL. Any other answer came from a filter in front of it.
 */
static bool seccomp_blocks_perf(void)
{
	return prctl(PR_GET_SECCOMP) > 0 &&
	       syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0UL) < 0 &&
	       errno != EINVAL;
}

/* A container that shares the host's PIDs still has its own root. */
static bool in_container(void)
{
	struct statfs root;
	struct stat pids;

	return (!stat("/proc/self/ns/pid", &pids) &&
		pids.st_ino != FIRST_PID_NAMESPACE) ||
	       (!statfs("/", &root) && root.f_type == OVERLAYFS_SUPER_MAGIC);
}

static void probe_privilege(struct host *host)
{
	const char *uid_map = "/proc/self/uid_map";

	/* Only the first namespace maps every uid. */
	host->user_namespace = !access(uid_map, R_OK) &&
			       !file_has(uid_map, " 4294967295");
	host->sys_admin = !host->user_namespace &&
			  has_capability(CAP_SYS_ADMIN);
	host->perfmon = host->sys_admin ||
			(!host->user_namespace && has_capability(CAP_PERFMON));
	host->container = in_container();
	host->syscall_blocked = seccomp_blocks_perf();
}

void host__probe(struct host *host)
{
	*host = (struct host){};
	probe_names(host);
	probe_cpu(host);
	probe_kernel(host);
	probe_privilege(host);
}

size_t host__raise_file_limit(void)
{
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	return limit.rlim_cur;
}

const struct ibs_generation *host__named_cpu(const char *name,
					     struct ibs_cpu *cpu)
{
	const char *word = text__skip_space(name);
	size_t len = text__word_len(word, "");
	const struct ibs_generation *it;

	for (it = ibs_generations; it->name; it++) {
		if (text__is(word, len, it->name) &&
		    !*text__skip_space(word + len)) {
			ibs_cpu_init(cpu, it->family, it->model, it->caps);
			return it;
		}
	}
	return NULL;
}
