// SPDX-License-Identifier: GPL-2.0
#include <ibs/facts.h>

static const struct ibs_flag type_flags[] = {
	{ "memory", IBS_TYPE_MEMORY, IBS_HAS_BASE },
	{ "branch", IBS_TYPE_BRANCH, IBS_HAS_BASE },
	{ "other", IBS_TYPE_OTHER, IBS_HAS_BASE },
	{ "load", IBS_TYPE_LOAD, IBS_HAS_BASE },
	{ "store", IBS_TYPE_STORE, IBS_HAS_BASE },
	{ "locked", IBS_TYPE_LOCKED, IBS_HAS_BASE },
	{ "prefetch", IBS_TYPE_PREFETCH, IBS_HAS_ACCESS_DETAIL },
	{ "streaming", IBS_TYPE_STREAMING, IBS_HAS_STREAMING_SOCKET },
	{ "return", IBS_TYPE_RETURN, IBS_HAS_BASE },
	{ "taken", IBS_TYPE_TAKEN, IBS_HAS_BASE },
	{ "mispredicted", IBS_TYPE_MISPREDICTED, IBS_HAS_BASE },
	{ "fused", IBS_TYPE_FUSED, IBS_HAS_FUSED },
	{ "microcode", IBS_TYPE_MICROCODE, IBS_HAS_MICROCODE },
	{ "resync", IBS_TYPE_RESYNC, IBS_HAS_RESYNC },
	{}
};

static const struct ibs_flag access_flags[] = {
	{ "load", IBS_ACCESS_LOAD, IBS_HAS_BASE },
	{ "store", IBS_ACCESS_STORE, IBS_HAS_BASE },
	{ "l1_hit", IBS_ACCESS_L1_HIT, IBS_HAS_BASE },
	{ "l1_miss", IBS_ACCESS_L1_MISS, IBS_HAS_BASE },
	{ "l2_hit", IBS_ACCESS_L2_HIT, IBS_HAS_ACCESS_DETAIL },
	{ "l2_miss", IBS_ACCESS_L2_MISS, IBS_HAS_ACCESS_DETAIL },
	{ "mab", IBS_ACCESS_MAB, IBS_HAS_BASE },
	{ "prefetch", IBS_ACCESS_PREFETCH, IBS_HAS_ACCESS_DETAIL },
	{ "misaligned", IBS_ACCESS_MISALIGNED, IBS_HAS_BASE },
	{ "load_bank_conflict", IBS_ACCESS_LOAD_BANK_CONFLICT,
	  IBS_HAS_LOAD_CONFLICTS },
	{ "store_bank_conflict", IBS_ACCESS_STORE_BANK_CONFLICT,
	  IBS_HAS_STORE_CONFLICTS },
	{ "forwarded", IBS_ACCESS_FORWARDED, IBS_HAS_FORWARDING },
	{ "forward_cancelled", IBS_ACCESS_FORWARD_CANCELLED,
	  IBS_HAS_LOAD_CONFLICTS },
	{ "write_combining", IBS_ACCESS_WRITE_COMBINING, IBS_HAS_BASE },
	{ "uncached", IBS_ACCESS_UNCACHED, IBS_HAS_BASE },
	{ "locked", IBS_ACCESS_LOCKED, IBS_HAS_BASE },
	{}
};

static const struct ibs_flag source_flags[] = {
	{ "local", IBS_SOURCE_LOCAL, IBS_HAS_BASE },
	{ "remote", IBS_SOURCE_REMOTE, IBS_HAS_REMOTE },
	{ "l3", IBS_SOURCE_L3, IBS_HAS_L3_SOURCE },
	{ "near_cache", IBS_SOURCE_NEAR_CACHE, IBS_HAS_BASE },
	{ "far_cache", IBS_SOURCE_FAR_CACHE, IBS_HAS_REMOTE },
	{ "dram", IBS_SOURCE_DRAM, IBS_HAS_BASE },
	{ "io", IBS_SOURCE_IO, IBS_HAS_BASE },
	{ "pmem", IBS_SOURCE_PMEM, IBS_HAS_ZEN4 },
	{ "cxl", IBS_SOURCE_CXL, IBS_HAS_ZEN4 },
	{ "peer_agent", IBS_SOURCE_PEER_AGENT, IBS_HAS_ZEN4 },
	{ "l1", IBS_SOURCE_L1, IBS_HAS_BASE },
	{ "l2", IBS_SOURCE_L2, IBS_HAS_ACCESS_DETAIL },
	{ "mab", IBS_SOURCE_MAB, IBS_HAS_BASE },
	{ "uncached", IBS_SOURCE_UNCACHED, IBS_HAS_BASE },
	{ "unknown", IBS_SOURCE_UNKNOWN, IBS_HAS_BASE },
	{ "other_socket", IBS_SOURCE_OTHER_SOCKET, IBS_HAS_STREAMING_SOCKET },
	{}
};

static const struct ibs_flag snoop_flags[] = {
	{ "modified", IBS_SNOOP_MODIFIED, IBS_HAS_BASE },
	{ "owned", IBS_SNOOP_OWNED, IBS_HAS_BASE },
	{}
};

static const struct ibs_flag dtlb_flags[] = {
	{ "l1_hit", IBS_TLB_L1_HIT, IBS_HAS_BASE },
	{ "l2_hit", IBS_TLB_L2_HIT, IBS_HAS_BASE },
	{ "miss", IBS_TLB_MISS, IBS_HAS_BASE },
	{ "4k", IBS_TLB_PAGE_4K, IBS_HAS_BASE },
	{ "2m", IBS_TLB_PAGE_2M, IBS_HAS_BASE },
	{ "1g", IBS_TLB_PAGE_1G, IBS_HAS_DTLB_1G },
	{}
};

static const struct ibs_flag itlb_flags[] = {
	{ "l1_hit", IBS_TLB_L1_HIT, IBS_HAS_BASE },
	{ "l2_hit", IBS_TLB_L2_HIT, IBS_HAS_BASE },
	{ "miss", IBS_TLB_MISS, IBS_HAS_BASE },
	{ "4k", IBS_TLB_PAGE_4K, IBS_HAS_BASE },
	{ "16k", IBS_TLB_PAGE_16K, IBS_HAS_FETCH_16K },
	{ "2m", IBS_TLB_PAGE_2M, IBS_HAS_BASE },
	{ "1g", IBS_TLB_PAGE_1G, IBS_HAS_BASE },
	{}
};

static const struct ibs_flag state_flags[] = {
	{ "killed", IBS_STATE_KILLED, IBS_HAS_BASE },
	{ "aborted", IBS_STATE_ABORTED, IBS_HAS_BASE },
	{ "completed", IBS_STATE_COMPLETED, IBS_HAS_BASE },
	{ "icache_hit", IBS_STATE_ICACHE_HIT, IBS_HAS_ICACHE_MISS },
	{ "icache_miss", IBS_STATE_ICACHE_MISS, IBS_HAS_ICACHE_MISS },
	{ "op_cache_miss", IBS_STATE_OP_CACHE_MISS, IBS_HAS_ZEN4 },
	{ "l2_miss", IBS_STATE_L2_MISS, IBS_HAS_FETCH_L2_MISS },
	{ "l3_miss", IBS_STATE_L3_MISS, IBS_HAS_ZEN4 },
	{}
};

#define FACT(name, unit, idx, needs, flags)                     \
	{                                                       \
		name, IBS_UNIT_##unit, IBS_FACT_##unit##_##idx, \
			IBS_HAS_##needs, flags                  \
	}

const struct ibs_fact ibs_facts[] = {
	FACT("type", OP, TYPE, BASE, type_flags),
	FACT("access", OP, ACCESS, BASE, access_flags),
	FACT("source", OP, SOURCE, BASE, source_flags),
	FACT("snoop", OP, SNOOP, HIT_STATE, snoop_flags),
	FACT("tlb", OP, TLB, BASE, dtlb_flags),
	FACT("width", OP, WIDTH, ACCESS_DETAIL, NULL),
	FACT("tag_to_retire", OP, TAG_TO_RETIRE, BASE, NULL),
	FACT("comp_to_retire", OP, COMP_TO_RETIRE, BASE, NULL),
	FACT("miss_latency", OP, MISS_LATENCY, BASE, NULL),
	FACT("tlb_latency", OP, TLB_LATENCY, ACCESS_DETAIL, NULL),
	FACT("open_requests", OP, OPEN_REQUESTS, ACCESS_DETAIL, NULL),
	FACT("state", FETCH, STATE, BASE, state_flags),
	FACT("tlb", FETCH, TLB, BASE, itlb_flags),
	FACT("fetch_latency", FETCH, LATENCY, BASE, NULL),
	FACT("tlb_latency", FETCH, TLB_LATENCY, ITLB_LATENCY, NULL),
	{}
};

const struct ibs_fact *ibs_fact_at(enum ibs_unit unit, unsigned int idx)
{
	const struct ibs_fact *fact;

	for (fact = ibs_facts; fact->name; fact++)
		if (fact->unit == unit && fact->idx / 2 == idx / 2)
			return fact;
	return NULL;
}

u16 ibs_fact_possible(const struct ibs_fact *fact, const struct ibs_cpu *cpu)
{
	const struct ibs_flag *flag;
	u16 bits = 0;

	if (!ibs_cpu_has(cpu, fact->needs))
		return 0;
	if (!fact->flags)
		return 0xffff;

	for (flag = fact->flags; flag->name; flag++)
		if (ibs_cpu_has(cpu, flag->needs))
			bits |= flag->bit;
	return bits;
}

enum ibs_feature ibs_fact_lacks(const struct ibs_fact *fact,
				const struct ibs_cpu *cpu, u16 bits)
{
	const struct ibs_flag *flag;

	if (bits && !ibs_cpu_has(cpu, fact->needs))
		return fact->needs;

	for (flag = fact->flags; flag && flag->name; flag++)
		if (flag->bit & bits && !ibs_cpu_has(cpu, flag->needs))
			return flag->needs;
	return IBS_HAS_BASE;
}
