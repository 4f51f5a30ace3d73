// SPDX-License-Identifier: GPL-2.0
/*
 * Features come from capability bits, and from family and model only where
 * there is no bit, so a CPU newer than this file works as a late Zen.
 */
#include <ibs/cpu.h>

const struct ibs_generation ibs_generations[] = {
	{ "fam10h", 0x10, 0x08, 0x1f },
	{ "fam15h", 0x15, 0x01, 0xff },
	{ "zen1", 0x17, 0x01, 0x3ff },
	{ "zen2", 0x17, 0x31, 0x3ff },
	{ "zen3", 0x19, 0x01, 0x3ff },
	{ "zen4", 0x19, 0x11, 0xbff },
	{ "zen5", 0x1a, 0x02, 0x81bff },
	{ "zen6", 0x1a, 0x50, 0x9fbff },
	{}
};

/* One bit a line of cores, so that a feature is a set of them. */
enum {
	CORE_10H = 1 << 0,
	CORE_12H = 1 << 1,
	CORE_14H = 1 << 2,
	CORE_BULLDOZER = 1 << 3,
	CORE_TRINITY = 1 << 4,
	CORE_KAVERI = 1 << 5,
	CORE_CARRIZO = 1 << 6,
	CORE_16H = 1 << 7,
	CORE_17H = 1 << 8, /* and Hygon's 18h */
	CORE_MILAN = 1 << 9,
	CORE_ZEN3 = 1 << 10, /* other than Milan */
	CORE_ZEN4 = 1 << 11,
	CORE_ZEN5 = 1 << 12,
	CORE_ZEN6 = 1 << 13, /* and all later ones */

	CORES_ALL = (CORE_ZEN6 << 1) - 1,
	CORES_ZEN = CORES_ALL & ~(CORE_17H - 1),
	CORES_ONE_NODE = CORE_12H | CORE_14H | CORE_16H,
};

static u32 core_of(u32 family, u32 model, u32 caps)
{
	switch (family) {
	case 0x12:
		return CORE_12H;
	case 0x14:
		return CORE_14H;
	case 0x15:
		if (model < 0x30)
			return model < 0x10 ? CORE_BULLDOZER : CORE_TRINITY;
		return model < 0x60 ? CORE_KAVERI : CORE_CARRIZO;
	case 0x16:
		return CORE_16H;
	case 0x17:
	case 0x18:
		return CORE_17H;
	case 0x19:
		if (caps & IBS_CAP_ZEN4)
			return CORE_ZEN4;
		return model < 0x10 ? CORE_MILAN : CORE_ZEN3;
	case 0x1a:
		if ((model >= 0x50 && model < 0x60) ||
		    (model >= 0x80 && model < 0xb0) ||
		    (model >= 0xc0 && model < 0xd0))
			return CORE_ZEN6;
		return CORE_ZEN5;
	default:
		return family > 0x1a ? CORE_ZEN6 : CORE_10H;
	}
}

/* A CPU has a feature if it is one of @cores, or has the bit @cap. */
static const struct {
	u32 cores;
	u32 cap;
	const char *reason;
} features[IBS_NR_FEATURES] = {
#define FEATURE(name, cores, cap, reason) \
	[IBS_HAS_##name] = { cores, cap, reason }
	FEATURE(BASE, CORES_ALL, 0, "it needs IBS"),
	FEATURE(FETCH, 0, IBS_CAP_FETCH, "this CPU does not sample fetches"),
	FEATURE(OP, 0, IBS_CAP_OP, "this CPU does not sample ops"),
	FEATURE(ICACHE_MISS, CORES_ALL & ~CORE_MILAN, 0,
		"Milan's i-cache miss flag is unusable (erratum 1238)"),
	FEATURE(FETCH_L2_MISS, CORE_CARRIZO | CORES_ZEN, 0,
		"only Carrizo and Zen report fetches that miss L2"),
	FEATURE(ITLB_LATENCY, 0, IBS_CAP_FETCH_EXTD,
		"only Carrizo and Zen report ITLB refill latency"),
	FEATURE(FETCH_16K, CORE_17H | CORE_MILAN, 0,
		"only Zen 1, Zen 2 and Milan report 16K ITLB entries"),
	FEATURE(RESYNC, CORE_10H | CORE_12H | CORE_14H | CORE_BULLDOZER, 0,
		"only families 10h, 12h, 14h and Bulldozer report resyncs"),
	FEATURE(FUSED, 0, IBS_CAP_FUSED,
		"only Kaveri, Carrizo and Zen report fused branches"),
	FEATURE(MICROCODE, CORE_CARRIZO | CORES_ZEN, 0,
		"only Carrizo and Zen report microcode ops"),
	FEATURE(LOAD_CONFLICTS, CORE_10H | CORE_12H | CORE_BULLDOZER, 0,
		"only families 10h, 12h and Bulldozer report load conflicts"),
	FEATURE(STORE_CONFLICTS, CORE_10H | CORE_12H, 0,
		"only families 10h and 12h report store bank conflicts"),
	FEATURE(FORWARDING, CORE_10H | CORE_BULLDOZER | CORES_ONE_NODE, 0,
		"only families 10h, 12h, 14h, 16h and Bulldozer report store forwarding"),
	FEATURE(ACCESS_DETAIL,
		CORE_KAVERI | CORE_CARRIZO | CORE_16H | CORES_ZEN, 0,
		"L2 misses, prefetches, widths, open requests and DTLB latency need Kaveri, family 16h or later"),
	FEATURE(DTLB_1G, CORES_ALL & ~CORE_14H, 0,
		"family 14h does not report 1G pages"),
	FEATURE(DTLB_SIZE, 0, IBS_CAP_DTLB_SIZE,
		"before Zen 5 the page size is known only on a TLB hit"),
	FEATURE(REMOTE, CORES_ALL & ~CORES_ONE_NODE, 0,
		"families 12h, 14h and 16h have no remote node"),
	FEATURE(HIT_STATE,
		CORES_ALL & ~(CORES_ONE_NODE | CORE_MILAN | CORE_ZEN3), 0,
		"Zen 3 and families 12h, 14h and 16h do not report a cache line's state"),
	FEATURE(L3_SOURCE, CORE_10H | CORE_BULLDOZER, IBS_CAP_ZEN4,
		"only family 10h, Bulldozer, and Zen 4 and later tell L3 from other caches"),
	FEATURE(ZEN4, 0, IBS_CAP_ZEN4, "it needs Zen 4 or later"),
	FEATURE(STREAMING_SOCKET, 0, IBS_CAP_STREAMING_SOCKET,
		"streaming stores and the socket are reported from Zen 6 on"),
	FEATURE(LDLAT, 0, IBS_CAP_LDLAT,
		"the load latency filter needs Zen 5 or later"),
	FEATURE(FETCHLAT, 0, IBS_CAP_FETCHLAT,
		"the fetch latency filter needs Zen 6 or later"),
	FEATURE(ADDRESS_FILTER, 0, IBS_CAP_BIT63_FILTER,
		"the user and kernel filters need Zen 6 or later"),
#undef FEATURE
};

static const u32 quirk_cores[] = {
	[IBS_ERRATUM_420] = CORE_10H,
	[IBS_ERRATUM_484] = CORE_14H,
	[IBS_ERRATUM_717] = CORE_BULLDOZER,
	[IBS_ERRATUM_718] = CORE_BULLDOZER | CORE_TRINITY,
	[IBS_ERRATUM_1197] = CORE_MILAN,
	[IBS_ERRATUM_1293] = CORE_MILAN,
	[IBS_ERRATUM_1347] = CORE_MILAN,
	[IBS_QUIRK_FETCH_RESET] = CORE_16H | CORE_17H,
	[IBS_QUIRK_FETCH_NEEDS_PHYS] = CORE_ZEN6,
	[IBS_QUIRK_LDLAT_NEEDS_L3] = CORE_ZEN5,
};

/*
 * The four encodings of DataSrc. The first two have no code for a far cache:
 * there it is a near one with RmtNode set.
 */
#define COMMON_SOURCES \
	[2] = IBS_SOURCE_NEAR_CACHE, [3] = IBS_SOURCE_DRAM, [7] = IBS_SOURCE_IO

static const u16 sources_10h[IBS_NR_SOURCE_CODES] = {
	COMMON_SOURCES,
	[1] = IBS_SOURCE_L3,
};

static const u16 sources_zen1[IBS_NR_SOURCE_CODES] = { COMMON_SOURCES };

static const u16 sources_zen3[IBS_NR_SOURCE_CODES] = {
	COMMON_SOURCES,
	[4] = IBS_SOURCE_FAR_CACHE,
};

static const u16 sources_zen4[IBS_NR_SOURCE_CODES] = {
	COMMON_SOURCES,
	[1] = IBS_SOURCE_L3,
	[5] = IBS_SOURCE_FAR_CACHE,
	[6] = IBS_SOURCE_PMEM,
	[8] = IBS_SOURCE_CXL,
	[12] = IBS_SOURCE_PEER_AGENT,
};

static void pick_sources(struct ibs_cpu *cpu, u32 core)
{
	if (ibs_cpu_has(cpu, IBS_HAS_ZEN4)) {
		cpu->sources = sources_zen4;
	} else if (core >= CORE_MILAN) {
		cpu->sources = sources_zen3;
	} else {
		cpu->sources = ibs_cpu_has(cpu, IBS_HAS_L3_SOURCE) ?
				       sources_10h :
				       sources_zen1;
		cpu->quirks |= 1U << IBS_QUIRK_ONE_CACHE_CODE;
	}
}

void ibs_cpu_init(struct ibs_cpu *cpu, u32 family, u32 model, u32 caps)
{
	u32 core = core_of(family, model, caps);
	unsigned int i;

	/* The first parts have no capability leaf, and sample with both units. */
	if (!(caps & IBS_CAP_VALID))
		caps = IBS_CAP_VALID | IBS_CAP_FETCH | IBS_CAP_OP;

	*cpu = (struct ibs_cpu){ .family = family, .model = model };
	cpu->caps = caps;

	for (i = 0; i < IBS_NR_FEATURES; i++)
		if (features[i].cores & core || features[i].cap & caps)
			cpu->features |= 1U << i;
	for (i = 0; i < ARRAY_SIZE(quirk_cores); i++)
		if (quirk_cores[i] & core)
			cpu->quirks |= 1U << i;
	if (family == 0x17 && model >= 0x30 && model < 0x40)
		cpu->quirks |= 1U << IBS_ERRATUM_1215;
	pick_sources(cpu, core);

	cpu->nr_regs[IBS_UNIT_FETCH] =
		IBS_REG_FETCH_EXTD + !!(caps & IBS_CAP_FETCH_EXTD);
	cpu->nr_regs[IBS_UNIT_OP] = IBS_REG_OP_TARGET +
				    !!(caps & IBS_CAP_BRANCH_TARGET) +
				    !!(caps & IBS_CAP_DATA4);
}

const char *ibs_feature_reason(enum ibs_feature feature)
{
	return features[feature].reason;
}
