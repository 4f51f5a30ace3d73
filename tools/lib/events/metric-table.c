// SPDX-License-Identifier: GPL-2.0
#include "events/metrics.h"

#define SHARE(name, group, part, whole, description)                      \
	{                                                                 \
		name, group, "%", "100 * " part " / " whole, description, \
			part, whole, 100                                  \
	}
#define MEAN(name, group, sum, events, description)                        \
	{                                                                  \
		name, group, "cycles", sum " / " events, description, sum, \
			events, 0                                          \
	}

/*
 * For each data source of a load. ibsstat's overview pairs these metrics by
 * name.
 */
#define HIT_RATE(name, hits, place)                     \
	SHARE(name "_hit_rate", "source", hits, "LOAD", \
	      "Loads served by " place)
#define LATENCY(name, cycles, hits, place)             \
	MEAN(name "_latency", "latency", cycles, hits, \
	     "Mean wait of a load for " place)
#define LATENCY_SHARE(name, cycles, place)                                   \
	SHARE(name "_latency_share", "latency_share", cycles, "DC_LOAD_LAT", \
	      "Miss latency spent on " place)

#define DTLB_HITS "L1_DTLB_HITS + L1_DTLB_MISS_L2_DTLB_HIT"
#define DTLB_LOOKUPS "(" DTLB_HITS " + L1_L2_DTLB_MISS)"
#define ITLB_L1_MISSES \
	"L1_ITLB_MISSES_L2_ITLB_HITS + L1_ITLB_MISSES_L2_ITLB_MISSES"
#define ITLB_LOOKUPS "(ITLB_HITS + " ITLB_L1_MISSES ")"

const struct metric metrics[] = {
	SHARE("branch_share", "op", "BRANCH_RETIRED", "ibs_op:ALL",
	      "Ops that are branches"),
	SHARE("load_share", "op", "LOAD", "ibs_op:ALL", "Ops that load"),
	SHARE("store_share", "op", "STORE", "ibs_op:ALL", "Ops that store"),
	MEAN("tag_to_retire_latency", "op", "TAG_TO_RETIRE", "ibs_op:ALL",
	     "Mean time of an op from tagging to retirement"),

	SHARE("branch_mispredict_rate", "branch", "MISPREDICTED_BRANCH",
	      "BRANCH_RETIRED", "Branches that were mispredicted"),
	SHARE("taken_mispredict_rate", "branch", "MISPREDICTED_BRANCH_TAKEN",
	      "TAKEN_BRANCH", "Taken branches that were mispredicted"),
	SHARE("return_mispredict_rate", "branch", "MISPREDICTED_RETURNS",
	      "RETURNS", "Returns that were mispredicted"),
	SHARE("branch_taken_rate", "branch", "TAKEN_BRANCH", "BRANCH_RETIRED",
	      "Branches that were taken"),
	{ "mispredicts_per_kop", "branch", "per 1000 ops",
	  "branch_share * branch_mispredict_rate / 10",
	  "Mispredicted branches in a thousand ops", "MISPREDICTED_BRANCH",
	  "ibs_op:ALL", 1000 },

	SHARE("load_miss_rate", "cache", "LD_L1_DC_MISS", "LOAD",
	      "Loads that missed L1"),
	SHARE("store_miss_rate", "cache", "ST_L1_DC_MISS", "STORE",
	      "Stores that missed L1"),
	SHARE("hitm_rate", "cache", "(LD_PEER_CACHE_HITM + LD_RMT_CACHE_HITM)",
	      "LOAD", "Loads of a line that was modified in another CCX"),

	HIT_RATE("l1", "LD_L1_DC_HIT", "L1"),
	HIT_RATE("l2", "LD_L2_HIT", "L2"),
	HIT_RATE("l3", "LD_LOCAL_CACHE_HIT", "this CCX's caches"),
	HIT_RATE("local_cache", "NB_LOCAL_CACHE", "another cache in this node"),
	HIT_RATE("remote_cache", "NB_REMOTE_CACHE", "a cache in another node"),
	HIT_RATE("local_dram", "NB_LOCAL_DRAM", "this node's DRAM"),
	HIT_RATE("remote_dram", "NB_REMOTE_DRAM", "another node's DRAM"),
	HIT_RATE("cxl", "LD_EXT_MEM_HIT", "CXL memory"),
	HIT_RATE("nvdimm", "LD_NVDIMM_HIT", "a long-latency DIMM"),
	HIT_RATE("peer_agent", "LD_PEER_AGENT_MEM", "a peer agent's memory"),
	HIT_RATE("io", "LD_NON_MAIN_MEM_HIT", "a device"),

	MEAN("load_miss_latency", "latency", "DC_LOAD_LAT", "LD_L1_DC_MISS",
	     "Mean wait of a load that missed L1"),
	LATENCY("l2", "LD_L2_HIT_LAT", "LD_L2_HIT", "L2"),
	LATENCY("l3", "LD_LOCAL_CACHE_HIT_LAT", "LD_LOCAL_CACHE_HIT",
		"this CCX's caches"),
	LATENCY("local_cache", "NB_LOCAL_CACHE_HIT_LAT", "NB_LOCAL_CACHE",
		"another cache in this node"),
	LATENCY("remote_cache", "LD_RMT_CACHE_HIT_LAT", "NB_REMOTE_CACHE",
		"a cache in another node"),
	LATENCY("local_dram", "LD_LOCAL_DRAM_HIT_LAT", "NB_LOCAL_DRAM",
		"this node's DRAM"),
	LATENCY("remote_dram", "LD_RMT_DRAM_HIT_LAT", "NB_REMOTE_DRAM",
		"another node's DRAM"),
	LATENCY("cxl", "LD_EXT_MEM_HIT_LAT", "LD_EXT_MEM_HIT", "CXL memory"),
	LATENCY("nvdimm", "LD_NVDIMM_HIT_LAT", "LD_NVDIMM_HIT",
		"a long-latency DIMM"),
	LATENCY("peer_agent", "LD_PEER_AGENT_MEM_LAT", "LD_PEER_AGENT_MEM",
		"a peer agent's memory"),
	LATENCY("io", "LD_NON_MAIN_MEM_HIT_LAT", "LD_NON_MAIN_MEM_HIT",
		"a device"),

	LATENCY_SHARE("l2", "LD_L2_HIT_LAT", "L2"),
	LATENCY_SHARE("l3", "LD_LOCAL_CACHE_HIT_LAT", "this CCX's caches"),
	LATENCY_SHARE("local_cache", "NB_LOCAL_CACHE_HIT_LAT",
		      "another cache in this node"),
	LATENCY_SHARE("remote_cache", "LD_RMT_CACHE_HIT_LAT",
		      "a cache in another node"),
	LATENCY_SHARE("local_dram", "LD_LOCAL_DRAM_HIT_LAT",
		      "this node's DRAM"),
	LATENCY_SHARE("remote_dram", "LD_RMT_DRAM_HIT_LAT",
		      "another node's DRAM"),
	LATENCY_SHARE("cxl", "LD_EXT_MEM_HIT_LAT", "CXL memory"),
	LATENCY_SHARE("nvdimm", "LD_NVDIMM_HIT_LAT", "a long-latency DIMM"),
	LATENCY_SHARE("peer_agent", "LD_PEER_AGENT_MEM_LAT",
		      "a peer agent's memory"),
	LATENCY_SHARE("io", "LD_NON_MAIN_MEM_HIT_LAT", "a device"),

	SHARE("remote_share", "numa", "NB_REMOTE_ONLY",
	      "(NB_LOCAL_ONLY + NB_REMOTE_ONLY)",
	      "Loads beyond L2 that another node served"),
	SHARE("remote_dram_share", "numa", "NB_REMOTE_DRAM",
	      "(NB_LOCAL_DRAM + NB_REMOTE_DRAM)",
	      "Loads from DRAM that another node served"),
	SHARE("remote_latency_share", "numa", "NB_REMOTE_CACHE_LAT",
	      "DC_LOAD_LAT", "Miss latency spent on other nodes"),

	SHARE("l1_dtlb_miss_rate", "tlb",
	      "(L1_DTLB_MISS_L2_DTLB_HIT + L1_L2_DTLB_MISS)", DTLB_LOOKUPS,
	      "Accesses that missed the L1 DTLB"),
	SHARE("dtlb_miss_rate", "tlb", "L1_L2_DTLB_MISS", DTLB_LOOKUPS,
	      "Accesses that missed both DTLBs"),
	SHARE("huge_page_share", "tlb",
	      "(L1_DTLB_2M + L1_DTLB_1G + L2_DTLB_2M + L2_DTLB_1G)",
	      "(" DTLB_HITS ")", "DTLB hits that were on a 2M or 1G page"),
	SHARE("l1_itlb_miss_rate", "tlb", "(" ITLB_L1_MISSES ")", ITLB_LOOKUPS,
	      "Fetches that missed the L1 ITLB"),
	SHARE("itlb_miss_rate", "tlb", "L1_ITLB_MISSES_L2_ITLB_MISSES",
	      ITLB_LOOKUPS, "Fetches that missed both ITLBs"),

	SHARE("icache_miss_rate", "fetch", "ICACHE_MISSES", "ATTEMPTED",
	      "Attempted fetches that missed the i-cache"),
	SHARE("op_cache_miss_rate", "fetch", "OP_CACHE_MISSES", "ATTEMPTED",
	      "Attempted fetches that missed the op cache"),
	MEAN("fetch_latency", "fetch", "LATENCY", "ATTEMPTED",
	     "Mean time of an attempted fetch"),
	{}
};
