// SPDX-License-Identifier: GPL-2.0
/* One message for each reason why a host cannot sample, with its fix. */
#include <errno.h>
#include <string.h>

#include "host/host.h"
#include "util/alloc.h"

#define FIRST_IBS_FAMILY 0x10

const char *host__hypervisor_name(const struct host *host)
{
	static const char *const names[][2] = {
		{ "KVMKVMKVM", "KVM" },	      { "Microsoft Hv", "Hyper-V" },
		{ "VMwareVMware", "VMware" }, { "XenVMMXenVMM", "Xen" },
		{ "TCGTCGTCGTCG", "QEMU" },   { "VBoxVBoxVBox", "VirtualBox" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(host->hypervisor, names[i][0]))
			return names[i][1];
	return *host->hypervisor ? host->hypervisor : NULL;
}

static bool is_amd(const struct host *host)
{
	return !strcmp(host->vendor, "AuthenticAMD") ||
	       !strcmp(host->vendor, "HygonGenuine");
}

int host__check_ibs(const struct host *host, struct error *error)
{
	if (host->has_ibs && host->kernel_pmu[IBS_UNIT_OP] != HOST_NO_PMU)
		return 0;
	if (host->has_ibs)
		return error__set(
			error, -ENODEV,
			"this CPU has IBS, but the kernel did not set it up: there is no ibs_op in /sys/bus/event_source/devices\n"
			"Check that /sys is mounted, and see `dmesg | grep -i ibs`. A BIOS that reserves no interrupt for IBS needs an update.");
	if (!is_amd(host) || host->family < FIRST_IBS_FAMILY)
		return error__set(
			error, -ENODEV,
			"this CPU (%s) has no IBS, which AMD's have from family 10h on\n"
			"Record on an AMD machine; ibslist and ibsreport work anywhere.",
			host__cpu_name(host));
	if (*host->hypervisor)
		return error__set(
			error, -ENODEV,
			"this is a virtual machine, and its hypervisor (%s) hides IBS\n"
			"Run on the host, or on a bare-metal instance; ibslist and ibsreport work anywhere.",
			host__hypervisor_name(host));
	return error__set(
		error, -ENODEV,
		"IBS is switched off on this CPU (%s)\n"
		"Enable IBS in the BIOS setup; Zen 1 boards often ship with it off.",
		host->brand);
}

int host__check_module(const struct host *host, struct error *error)
{
	const char *fix;

	if (host__has_module(host))
		return 0;
	if (host->container)
		fix = "Load it on the host, outside this container: `sudo modprobe ibs_pseudo`.";
	else if (host->secure_boot)
		fix = "This kernel loads only signed modules (Secure Boot): sign it, enrol the key with mokutil, then run `sudo modprobe ibs_pseudo`.";
	else
		fix = "Run `sudo modprobe ibs_pseudo`, or `sudo insmod kmod/ibs_pseudo.ko` in the source tree.";
	return error__set(error, -ENODEV,
			  "the ibs_pseudo module is not loaded\n%s", fix);
}

/* The highest perf_event_paranoid that allows each to an ordinary user. */
static const struct {
	int paranoid;
	const char *action;
} accesses[] = {
	[HOST_OWN_PROCESS] = { 2, "profiling your own processes" },
	[HOST_KERNEL] = { 1, "sampling the kernel" },
	[HOST_ALL_CPUS] = { 0, "sampling whole CPUs" },
};

/* Debian's level 3 and Ubuntu's 4 shut out even CAP_PERFMON. */
static bool needs_sys_admin(const struct host *host)
{
	return host->paranoid > accesses[HOST_OWN_PROCESS].paranoid;
}

bool host__allows(const struct host *host, enum host_access access)
{
	if (host->syscall_blocked)
		return false;
	if (needs_sys_admin(host))
		return host->sys_admin;
	return host->perfmon || host->paranoid <= accesses[access].paranoid;
}

static char *how_to_gain(const struct host *host, const char *capability)
{
	if (host->user_namespace)
		return strfmt(
			"Capabilities do not count in a user namespace, such as a rootless container: run outside it");
	if (host->container)
		return strfmt("Start the container with `--cap-add %s`",
			      capability + strlen("CAP_"));
	return strfmt("Use sudo");
}

int host__check_access(const struct host *host, enum host_access access,
		       struct error *error)
{
	const char *capability = needs_sys_admin(host) ? "CAP_SYS_ADMIN" :
							 "CAP_PERFMON";
	char *gain;

	if (host__allows(host, access))
		return 0;
	if (host->syscall_blocked)
		return error__set(
			error, -EACCES,
			"a seccomp filter blocks the perf_event_open system call\n"
			"Allow it in the %s.",
			host->container ?
				"container's seccomp profile; Docker's default one does with `--cap-add PERFMON`" :
				"filter; for a systemd service, with SystemCallFilter=perf_event_open");

	gain = how_to_gain(host, capability);
	error__set(error, -EACCES,
		   "%s needs %s, as kernel.perf_event_paranoid is %d\n"
		   "%s, or run `sudo sysctl kernel.perf_event_paranoid=%d`%s.",
		   accesses[access].action, capability, host->paranoid, gain,
		   accesses[access].paranoid,
		   host->container ? " on the host" : "");
	free(gain);
	return error->code;
}
