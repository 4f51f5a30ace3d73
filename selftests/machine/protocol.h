/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the model and the guest's tests exchange. A request is a CPUID with a
 * private leaf, so it needs no driver and no privilege: ECX names it, RBX and
 * RDX are its arguments, and RAX is its result. Tests include guest.h.
 */
#ifndef MACHINE_PROTOCOL_H
#define MACHINE_PROTOCOL_H

#include <stdint.h>

#define MACHINE_LEAF 0x4f494253
#define MACHINE_SIGNATURE 0x6c65646f6d534249
#define MACHINE_ALL_CPUS (-1)

enum machine_request {
	MACHINE_IDENTIFY,
	MACHINE_SET,
	MACHINE_QUEUE,
	MACHINE_QUEUE_STATE,
	MACHINE_QUEUE_DROP,
	MACHINE_COUNTERS,
	MACHINE_COUNTERS_RESET,
	MACHINE_TRUTH_START,
	MACHINE_TRUTH_STOP,
	MACHINE_PEEK,
	MACHINE_SEND_NMI,
};

enum machine_unit { MACHINE_FETCH, MACHINE_OP, MACHINE_UNITS };

/* MACHINE_MSR_BASE plus one of these is the MSR's number. */
#define MACHINE_MSR_BASE 0xc0011030
enum machine_msr {
	MACHINE_FETCH_CTL,
	MACHINE_FETCH_LINAD,
	MACHINE_FETCH_PHYSAD,
	MACHINE_OP_CTL,
	MACHINE_OP_RIP,
	MACHINE_OP_DATA,
	MACHINE_OP_DATA2,
	MACHINE_OP_DATA3,
	MACHINE_DC_LINAD,
	MACHINE_DC_PHYSAD,
	MACHINE_IBS_CTL,
	MACHINE_BR_TARGET,
	MACHINE_FETCH_EXTD,
	MACHINE_OP_DATA4,
	MACHINE_OP_CTL2,
	MACHINE_FETCH_CTL2,
	MACHINE_MSRS
};

/* Odds are "one in N", and 0 is never. */
enum machine_knob {
	MACHINE_HOLD, /* 1: counts stand still and nothing live is tagged. Default 0 */
	MACHINE_LATE_NMI_ODDS, /* of an NMI after a running unit is stopped. 16 */
	MACHINE_INVALID_RIP_ODDS, /* and of an invalid data address. 256 */
	MACHINE_ERRATUM_ODDS, /* of 1197 without a halt, 717's bad target, a false branch. 64 */
	MACHINE_SKID, /* most ops between a tagged op and its NMI. 32 */
	MACHINE_WARM_UP, /* counts before a sample that are modelled in full. 0: all */
	MACHINE_HIDE, /* 1: from now on, requests do nothing, as on silicon */
	MACHINE_LONGEST_DEAD_TIME, /* 1: every rejection loses a whole reorder buffer */
	MACHINE_FAULTY_FILTER, /* 1: the filters pass 1 in 13 of what they should */
	MACHINE_KNOBS
};

/* The image is loaded in user mode, but its NMI waits for the next entry to the kernel. */
#define MACHINE_NMI_IN_KERNEL 1

struct machine_image {
	uint64_t unit;
	uint64_t flags;
	/*
	 * In the order of a raw sample. Op: Ctl (ignored), Rip, Data, Data2,
	 * Data3, DcLinAd, DcPhysAd, BrTarget, Data4. Fetch: Ctl (only its
	 * status bits are used), LinAd, PhysAd, ExtdCtl.
	 */
	uint64_t regs[9];
};

/* MACHINE_QUEUE_STATE returns the number of images not yet handled, with these flags. */
#define MACHINE_QUEUE_UNARMED (1ULL << 32)
#define MACHINE_QUEUE_WANTS_KERNEL (1ULL << 33)

enum machine_quirk {
	MACHINE_ERRATUM_420, /* a running unit was stopped in one write: its NMI sticks */
	MACHINE_ZERO_COUNT_NMI, /* an NMI landed between the two writes of a stop */
	MACHINE_ERRATUM_717, /* a false MabHit or branch target was reported */
	MACHINE_ERRATUM_718, /* a sample inherited TLB bits that the driver left in Data3 */
	MACHINE_ERRATUM_719, /* a written fetch count was ignored */
	MACHINE_FETCH_NOT_RESET, /* re-armed with En still set: the next period is 2^20 */
	MACHINE_ERRATUM_1197, /* a fetch sample had address 0 */
	MACHINE_ERRATUM_1238, /* IcMiss was wrong */
	MACHINE_ERRATUM_1293, /* Data2, L2Miss and OpenMemReqs were noise */
	MACHINE_ERRATUM_1347, /* a large page was reported by Milan's table */
	MACHINE_INVALID_RIP,
	MACHINE_KERNEL_ADDRESS, /* a user RIP came with a kernel data address or target */
	MACHINE_FILTERED, /* L3MissOnly, a latency threshold or Ctl2 dropped a sample */
	MACHINE_ERRATUM_1606, /* without L3MissOnly, the threshold let a fast op through */
	MACHINE_FILTER_FAULT, /* a faulty filter dropped a sample that should pass */
	MACHINE_ERRATUM_1215, /* an NMI came with Val clear, after a halt */
	MACHINE_INVALID_ADDRESS, /* PhyAddrValid came without LinAddrValid */
	MACHINE_FALSE_BRANCH, /* a microcoded op was reported as a branch */
	MACHINE_QUIRKS
};

struct machine_counters {
	uint64_t tagged[MACHINE_UNITS]; /* samples that set Val, replayed ones too */
	uint64_t unit_nmis[MACHINE_UNITS]; /* NMIs that each unit asked for */
	uint64_t nmis; /* NMIs taken, whatever their source */
	uint64_t nmi_instructions; /* from NMI entry to iret */
	uint64_t reads[MACHINE_MSRS];
	uint64_t writes[MACHINE_MSRS];
	uint64_t nmi_reads[MACHINE_MSRS]; /* the part of reads[] made inside NMIs */
	uint64_t nmi_writes[MACHINE_MSRS];
	uint64_t invalid_reads; /* of an address register whose valid bit is clear */
	uint64_t reprogrammed; /* writes that changed a running unit's MaxCnt or mode */
	uint64_t late_nmis;
	uint64_t quirks[MACHINE_QUIRKS];
};

enum machine_source {
	MACHINE_L1,
	MACHINE_MISS_BUFFER, /* the line was already on its way */
	MACHINE_L2,
	MACHINE_L3, /* or a cache of the same core complex */
	MACHINE_PEER_CACHE,
	MACHINE_REMOTE_CACHE,
	MACHINE_LOCAL_DRAM,
	MACHINE_REMOTE_DRAM,
	MACHINE_IO,
	MACHINE_SOURCES
};

enum machine_scope { MACHINE_THIS_PROCESS, MACHINE_ALL_PROCESSES };

/* What really ran in user mode. A software prefetch is a load, as it is to IBS. */
struct machine_truth {
	uint64_t ops;
	uint64_t loads;
	uint64_t stores;
	uint64_t locked;
	uint64_t prefetches;
	uint64_t branches;
	uint64_t taken;
	uint64_t returns;
	uint64_t mispredicted;
	uint64_t l1_misses; /* of loads and stores */
	uint64_t load_misses;
	uint64_t miss_latency; /* summed over load_misses */
	uint64_t hitm; /* loads that found their line modified, if only by their own CPU */
	uint64_t dtlb_l1_misses;
	uint64_t dtlb_l2_misses;
	uint64_t fetches; /* completed ones */
	uint64_t icache_misses;
	uint64_t op_cache_misses;
	uint64_t itlb_l1_misses;
	uint64_t fetch_l3_misses;
	uint64_t sources[MACHINE_SOURCES]; /* of loads */
};

#endif
