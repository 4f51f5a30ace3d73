// SPDX-License-Identifier: GPL-2.0
/* The choice of a driver, and what is particular to the in-tree one. */
#include <errno.h>
#include <string.h>

#include "evlist/source.h"
#include "host/sysfs.h"

static const char *const backend_names[] = {
	[BACKEND_AUTO] = "auto",
	[BACKEND_MODULE] = "module",
	[BACKEND_KERNEL] = "kernel",
};

const char *backend__name(enum backend backend)
{
	return backend_names[backend];
}

static int refuse(struct error *error)
{
	message("%s", error->message);
	error__exit(error);
	return -ENODEV;
}

int evlist__choose_backend(struct evlist *evlist, const struct host *host)
{
	struct error error = {};

	if (!evlist__uses_ibs(evlist))
		return 0;
	if (host__check_ibs(host, &error))
		return refuse(&error);

	if (evlist->backend == BACKEND_AUTO) {
		evlist->backend = BACKEND_MODULE;
		if (!host__has_module(host)) {
			evlist->backend = BACKEND_KERNEL;
			message("module ibs_pseudo is not loaded (insmod ibs_pseudo.ko): using the in-tree driver, and filtering in user space");
		}
	}
	if (evlist->backend == BACKEND_MODULE)
		return host__check_module(host, &error) ? refuse(&error) : 0;

	if (ibs_cpu_quirk(&host->cpu, IBS_ERRATUM_718) &&
	    evlist__uses_unit(evlist, IBS_UNIT_OP))
		message("the in-tree driver does not work around this CPU's erratum 718, so figures on the L2 DTLB are wrong: use the module for those");
	return 0;
}

/* Terms came to the in-tree driver one release at a time. */
static bool has_term(enum ibs_unit unit, const char *term)
{
	char *format = sysfs__read(SYSFS_PMUS "/%s/format/%s",
				   ibs_unit_name(unit), term);
	bool found = format;

	free(format);
	return found;
}

static int lacks_term(enum ibs_unit unit, const char *term)
{
	if (has_term(unit, term))
		return 0;
	message("this kernel's %s driver has no %s: load the module, or leave it out",
		ibs_unit_name(unit), term);
	return -EOPNOTSUPP;
}

/* Its config has the layout of the control register. */
static u64 control_bits(u64 mode, const struct ibs_cpu *cpu, enum ibs_unit unit)
{
	bool l3 = IBS_CONFIG_GET(L3MISSONLY, mode);
	u64 bits = 0;

	if (unit == IBS_UNIT_FETCH)
		return (l3 ? IBS_FETCHCTL_L3_MISS_ONLY : 0) |
		       (IBS_CONFIG_GET(RAND_EN, mode) ? IBS_FETCHCTL_RAND_EN :
							0);
	if (!IBS_CONFIG_GET(CYCLES, mode) && cpu->caps & IBS_CAP_COUNT_OPS)
		bits = IBS_OPCTL_COUNT_OPS;
	return bits | (l3 ? IBS_OPCTL_L3_MISS_ONLY : 0);
}

int in_tree__translate(struct perf_event_attr *attr, const struct host *host,
		       enum ibs_unit unit)
{
	u64 mode = attr->config, latency = IBS_CONFIG_GET(LATENCY, mode);
	bool swfilt = attr->exclude_kernel && has_term(unit, "swfilt");

	if (IBS_CONFIG_GET(L3MISSONLY, mode) && lacks_term(unit, "l3missonly"))
		return -EOPNOTSUPP;
	if (latency &&
	    lacks_term(unit, unit == IBS_UNIT_OP ? "ldlat" : "fetchlat"))
		return -EOPNOTSUPP;
	if (attr->exclude_guest || attr->exclude_host) {
		message("the in-tree driver cannot tell guest from host: load the module, or leave out the modifiers G and H");
		return -EOPNOTSUPP;
	}

	/* Never our filter words: it would read them as its own terms. */
	attr->type = host->kernel_pmu[unit];
	attr->config = control_bits(mode, &host->cpu, unit);
	attr->config1 = latency;
	attr->config2 = swfilt;

	/* It refuses every other exclusion, so we apply them to its samples. */
	attr->exclude_kernel = swfilt;
	attr->exclude_user = 0;
	attr->exclude_hv = 0;
	attr->exclude_idle = 0;
	attr->precise_ip = 0;
	return 0;
}

bool in_tree__follows_tasks(const struct host *host)
{
	struct perf_event_attr attr = {
		.type = host->kernel_pmu[IBS_UNIT_OP],
		.sample_period = IBS_PERIOD_DEFAULT,
	};

	return perf_event__probe(attr) != -EINVAL;
}
