/* SPDX-License-Identifier: GPL-2.0 */
/* What this machine offers, and what stands in the way. */
#ifndef TOOLS_HOST_HOST_H
#define TOOLS_HOST_HOST_H

#include <ibs/cpu.h>

#include "util/error.h"

#define HOST_NO_PMU (-1)

struct host {
	char vendor[13]; /* "AuthenticAMD" */
	char brand[49];
	char hypervisor[13]; /* its CPUID signature; empty on bare metal */
	u32 family, model, stepping;

	bool has_ibs;
	struct ibs_cpu cpu; /* with has_ibs */

	/* attr.type of our PMUs and of the in-tree ones, or HOST_NO_PMU */
	int module_pmu[IBS_NR_UNITS];
	int kernel_pmu[IBS_NR_UNITS];
	bool secure_boot; /* the kernel loads only signed modules */

	int paranoid; /* kernel.perf_event_paranoid */
	/* CAP_PERFMON or CAP_SYS_ADMIN, where the kernel looks for them */
	bool perfmon;
	bool sys_admin;
	bool user_namespace; /* in one, no capability counts */
	bool container;
	bool syscall_blocked; /* a seccomp filter refuses perf_event_open */
};

void host__probe(struct host *host);

static inline bool host__has_module(const struct host *host)
{
	return host->module_pmu[IBS_UNIT_OP] != HOST_NO_PMU;
}

static inline const char *host__cpu_name(const struct host *host)
{
	return *host->brand ? host->brand : host->vendor;
}

/* NULL on bare metal. */
const char *host__hypervisor_name(const struct host *host);

enum host_access {
	HOST_OWN_PROCESS, /* its user mode */
	HOST_KERNEL, /* kernel mode, addresses and short periods too */
	HOST_ALL_CPUS,
};

bool host__allows(const struct host *host, enum host_access access);

/*
 * Each returns 0, or a negative errno with the cause in the first line of
 * @error's message and the fix in the second.
 */
int host__check_ibs(const struct host *host, struct error *error);
int host__check_module(const struct host *host, struct error *error);
int host__check_access(const struct host *host, enum host_access access,
		       struct error *error);

/* Raises RLIMIT_NOFILE to its hard limit, and returns the result. */
size_t host__raise_file_limit(void);

/* Fills @cpu as the generation @name, such as "zen4". NULL if there is none. */
const struct ibs_generation *host__named_cpu(const char *name,
					     struct ibs_cpu *cpu);

#endif
