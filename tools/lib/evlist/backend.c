// SPDX-License-Identifier: GPL-2.0
/* The choice of a driver, and what is particular to the in-tree one. */
#include <errno.h>
#include <string.h>

#include "evlist/source.h"
#include "host/sysfs.h"
#include "util/log.h"

static const char *const backend_names[] = {
	[BACKEND_AUTO] = "auto",
	[BACKEND_MODULE] = "module",
	[BACKEND_KERNEL] = "kernel",
};

const char *backend__name(enum backend backend)
{
	return backend_names[backend];
}

/* The sysctl by which an NMI that nobody claims is fatal (arch/x86/kernel/nmi.c), or NULL. */
static const char *nmi_panic_sysctl(void)
{
	static const char *const names[] = { "unknown_nmi_panic",
					     "panic_on_unrecovered_nmi" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (sysfs__read_long(0, "/proc/sys/kernel/%s", names[i]))
			return names[i];
	return NULL;
}

/* Why the in-tree driver may leave an NMI of its own unclaimed, or NULL. */
static const char *unclaimed_nmi_cause(const struct evlist *evlist,
				       const struct ibs_cpu *cpu)
{
	if (ibs_cpu_quirk(cpu, IBS_ERRATUM_1215))
		return "by this CPU's erratum 1215";
	if (ibs_cpu_quirk(cpu, IBS_ERRATUM_420))
		return "by this CPU's erratum 420";
	return evlist__uses_both_units(evlist) ?
		       "when ops and fetches are sampled together" :
		       NULL;
}

int in_tree__check_nmi_risk(const struct evlist *evlist,
			    const struct host *host, struct error *error)
{
	const char *cause = unclaimed_nmi_cause(evlist, &host->cpu);
	const char *sysctl =
		cause && evlist->lacks_module ? nmi_panic_sysctl() : NULL;

	if (sysctl)
		return error__set(
			error, -EPERM,
			"the in-tree driver can leave an NMI unclaimed %s, which kernel.%s makes fatal: insmod ibs_pseudo.ko, or take that risk with --backend kernel",
			cause, sysctl);
	return 0;
}

int evlist__choose_backend(struct evlist *evlist, const struct host *host,
			   struct error *error)
{
	int err = host__check_ibs(host, error);

	if (err)
		return err;

	if (evlist->backend == BACKEND_AUTO) {
		evlist->backend = BACKEND_MODULE;
		if (!host__has_module(host)) {
			evlist->backend = BACKEND_KERNEL;
			evlist->lacks_module = true;
			log__message(
				"module ibs_pseudo is not loaded (insmod ibs_pseudo.ko): using the in-tree driver, and filtering in user space");
		}
	}
	if (evlist->backend == BACKEND_MODULE)
		return host__check_module(host, error);

	if (ibs_cpu_quirk(&host->cpu, IBS_ERRATUM_718) &&
	    evlist__uses_unit(evlist, IBS_UNIT_OP))
		log__message(
			"the in-tree driver does not work around this CPU's erratum 718, so figures on the L2 DTLB are wrong: use the module for those");
	return 0;
}

bool pmu__has_term(const char *pmu, const char *term)
{
	char *format = sysfs__read(SYSFS_PMUS "/%s/format/%s", pmu, term);
	bool found = format;

	free(format);
	return found;
}

/* Terms came to the in-tree driver one release at a time. */
static u64 in_tree_filters(enum ibs_unit unit)
{
	const char *pmu = ibs_unit_name(unit);
	u64 fields = 0;

	if (pmu__has_term(pmu, "l3missonly"))
		fields |= IBS_CONFIG_MASK(L3MISSONLY);
	if (pmu__has_term(pmu, unit == IBS_UNIT_OP ? "ldlat" : "fetchlat"))
		fields |= IBS_CONFIG_MASK(LATENCY);
	return fields;
}

/*
 * At each context switch the in-tree driver puts the rest of the period into
 * MaxCnt, which inflates a filtered count. So it must watch whole CPUs.
 */
static const char *why_no_filters(const struct evlist *evlist,
				  const struct host *host,
				  const struct target *target)
{
	if (evlist->no_hardware_filter)
		return "--no-hardware-filter was given";
	if (!host)
		return NULL;
	if (evlist->backend == BACKEND_KERNEL)
		return target->cgroup || !host__allows(host, HOST_ALL_CPUS) ?
			       "the in-tree driver counts true under one only on whole CPUs" :
			       NULL;
	return pmu__has_term(IBS_OP_PMU_NAME, "short_turns") ?
		       NULL :
		       "the loaded module is older than this program";
}

struct hardware_filter_limits evlist__filter_limits(const struct evlist *evlist,
						    const struct ibs_cpu *cpu,
						    const struct host *host,
						    const struct target *target)
{
	const char *why_none = why_no_filters(evlist, host, target);
	struct hardware_filter_limits limits = {
		.cpu = cpu,
		.why_none = why_none ?:
				       "this kernel's driver has no term for one",
		.privileged = !host || host__allows(host, HOST_KERNEL),
	};

	for (enum ibs_unit unit = 0; !why_none && unit < IBS_NR_UNITS; unit++) {
		limits.fields[unit] = hardware_filter__fields(cpu, unit);
		if (host && evlist->backend == BACKEND_KERNEL)
			limits.fields[unit] &= in_tree_filters(unit);
	}
	return limits;
}

/* The in-tree driver's config has the layout of the control register. */
static u64 control_bits(u64 mode, const struct ibs_cpu *cpu, enum ibs_unit unit)
{
	bool l3 = IBS_CONFIG_GET(L3MISSONLY, mode);
	u64 bits = 0;

	if (unit == IBS_UNIT_FETCH)
		return (l3 ? IBS_FETCHCTL_L3_MISS_ONLY : 0) |
		       (IBS_CONFIG_GET(RAND_EN, mode) ||
					mode & IBS_CONFIG_FILTERS ?
				IBS_FETCHCTL_RAND_EN :
				0);
	if (!IBS_CONFIG_GET(CYCLES, mode) && cpu->caps & IBS_CAP_COUNT_OPS)
		bits = IBS_OPCTL_COUNT_OPS;
	return bits | (l3 ? IBS_OPCTL_L3_MISS_ONLY : 0);
}

int in_tree__translate(struct perf_event_attr *attr, const struct host *host,
		       enum ibs_unit unit, struct error *error)
{
	u64 mode = attr->config, latency = IBS_CONFIG_GET(LATENCY, mode);
	bool swfilt = attr->exclude_kernel &&
		      pmu__has_term(ibs_unit_name(unit), "swfilt");
	char *lacking =
		hardware_filter__name(unit, mode & ~in_tree_filters(unit));

	if (lacking) {
		error__set(
			error, -EOPNOTSUPP,
			"this kernel's %s driver has no %s: load the module, or leave it out",
			ibs_unit_name(unit), lacking);
		free(lacking);
		return error->code;
	}
	if (attr->exclude_guest || attr->exclude_host)
		return error__set(
			error, -EOPNOTSUPP,
			"the in-tree driver cannot tell guest from host: load the module, or leave out the modifiers G and H");

	/* Never our filter words: it would read them as its own terms. */
	attr->type = host->kernel_pmu[unit];
	attr->config = control_bits(mode, &host->cpu, unit);
	attr->config1 = latency;
	attr->config2 = swfilt;

	/*
	 * The driver refuses every other exclusion, so user-filter.c applies
	 * them.
	 */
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
