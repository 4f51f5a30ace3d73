/* SPDX-License-Identifier: GPL-2.0 */
/* What one CPU's IBS can report, and where it departs from the rule. */
#ifndef IBS_CPU_H
#define IBS_CPU_H

#include <ibs/abi.h>
#include <ibs/regs.h>

enum ibs_feature {
	IBS_HAS_BASE, /* every CPU; as a result, "nothing is missing" */
	IBS_HAS_FETCH,
	IBS_HAS_OP,
	IBS_HAS_ICACHE_MISS,
	IBS_HAS_FETCH_L2_MISS,
	IBS_HAS_ITLB_LATENCY,
	IBS_HAS_FETCH_16K,
	IBS_HAS_RESYNC,
	IBS_HAS_FUSED,
	IBS_HAS_MICROCODE,
	IBS_HAS_LOAD_CONFLICTS,
	IBS_HAS_STORE_CONFLICTS,
	IBS_HAS_FORWARDING,
	IBS_HAS_ACCESS_DETAIL,
	IBS_HAS_DTLB_1G,
	IBS_HAS_DTLB_SIZE,
	IBS_HAS_REMOTE,
	IBS_HAS_HIT_STATE,
	IBS_HAS_L3_SOURCE,
	IBS_HAS_ZEN4,
	IBS_HAS_STREAMING_SOCKET,
	IBS_HAS_LDLAT,
	IBS_HAS_FETCHLAT,
	IBS_HAS_ADDRESS_FILTER,
	IBS_NR_FEATURES
};

/*
 * The sources, in brackets: Linux is arch/x86/events/amd/ibs.c and perf is
 * tools/perf/util/amd-sample-raw.c, both of 7.1; Toolkit is AMD's IBS Toolkit.
 * A number is the commit of Linux, or the AMD revision guide, that tells of it.
 */
enum ibs_quirk {
	/* Stopping takes two writes [Linux]. */
	IBS_ERRATUM_420,
	/* Data2 is wrong for write-combining accesses [Toolkit]. */
	IBS_ERRATUM_484,
	/* MabHit is set without a miss; the branch target is wrong [Toolkit, 48063]. */
	IBS_ERRATUM_717,
	/* The L2 TLB bits of Data3 are never cleared [Toolkit]. */
	IBS_ERRATUM_718,
	/* Fetch samples at address 0 are bogus [26db2e0c51fe]. */
	IBS_ERRATUM_1197,
	/* Val is lost on the way into CC6, and the NMI is not [56323]. */
	IBS_ERRATUM_1215,
	/* No field beyond L1 is valid for prefetches and MAB hits [Linux, perf]. */
	IBS_ERRATUM_1293,
	/* Fetch page sizes are encoded differently [perf]. */
	IBS_ERRATUM_1347,
	/* The fetch count restarts only when En rises [Linux, Toolkit]. */
	IBS_QUIRK_FETCH_RESET,
	/* Fetch results are valid only with PhyAddrValid [perf]. */
	IBS_QUIRK_FETCH_NEEDS_PHYS,
	/* Erratum 1606: the latency threshold needs L3MissOnly [898138efc990]. */
	IBS_QUIRK_LDLAT_NEEDS_L3,
	/* Only RmtNode tells a far cache from a near one [Toolkit]. */
	IBS_QUIRK_ONE_CACHE_CODE,
};

#define IBS_NR_SOURCE_CODES 32

struct ibs_cpu {
	u32 family;
	u32 model;
	u32 caps; /* IBS_CAP_* */
	u32 features; /* by enum ibs_feature */
	u32 quirks; /* by enum ibs_quirk */
	u8 nr_regs[IBS_NR_UNITS];
	const u16 *sources; /* from a DataSrc code to its IBS_SOURCE_* kind */
};

/* A typical part of a generation. The table ends with a NULL name. */
struct ibs_generation {
	const char *name;
	u32 family;
	u32 model;
	u32 caps;
};

extern const struct ibs_generation ibs_generations[];

void ibs_cpu_init(struct ibs_cpu *cpu, u32 family, u32 model, u32 caps);

/* Why a CPU without @feature is refused: a clause with no full stop. */
const char *ibs_feature_reason(enum ibs_feature feature);

static inline bool ibs_cpu_has(const struct ibs_cpu *cpu,
			       enum ibs_feature feature)
{
	return cpu->features & 1U << feature;
}

static inline bool ibs_cpu_quirk(const struct ibs_cpu *cpu,
				 enum ibs_quirk quirk)
{
	return cpu->quirks & 1U << quirk;
}

/* @reg must be below cpu->nr_regs[unit]. */
static inline u32 ibs_cpu_msr(const struct ibs_cpu *cpu, enum ibs_unit unit,
			      unsigned int reg)
{
	if (unit == IBS_UNIT_FETCH)
		return reg < IBS_REG_FETCH_EXTD ? IBS_MSR_FETCH_CTL + reg :
						  IBS_MSR_FETCH_EXTD;
	if (reg < IBS_REG_OP_TARGET)
		return IBS_MSR_OP_CTL + reg;
	if (reg == IBS_REG_OP_TARGET && cpu->caps & IBS_CAP_BRANCH_TARGET)
		return IBS_MSR_OP_TARGET;
	return IBS_MSR_OP_DATA4;
}

/* Returns @feature if @cpu lacks it, else 0. */
static inline enum ibs_feature ibs_cpu_lacks(const struct ibs_cpu *cpu,
					     enum ibs_feature feature)
{
	return ibs_cpu_has(cpu, feature) ? IBS_HAS_BASE : feature;
}

static inline enum ibs_feature ibs_unit_feature(enum ibs_unit unit)
{
	return unit == IBS_UNIT_OP ? IBS_HAS_OP : IBS_HAS_FETCH;
}

/* The in-tree PMU's name, which is also the prefix of our event names. */
static inline const char *ibs_unit_name(enum ibs_unit unit)
{
	return unit == IBS_UNIT_OP ? "ibs_op" : "ibs_fetch";
}

static inline const char *ibs_unit_pmu_name(enum ibs_unit unit)
{
	return unit == IBS_UNIT_OP ? IBS_OP_PMU_NAME : IBS_FETCH_PMU_NAME;
}

#endif /* IBS_CPU_H */
