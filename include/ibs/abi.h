/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * What a program puts in perf_event_attr to use the ibs_pseudo PMUs.
 * A value in this file never changes its meaning. It needs no other header.
 */
#ifndef IBS_ABI_H
#define IBS_ABI_H

#define IBS_OP_PMU_NAME "ibs_pseudo_op"
#define IBS_FETCH_PMU_NAME "ibs_pseudo_fetch"

/* Periods are in ops, cycles or fetches. attr.freq asks for interrupts a second. */
#define IBS_PERIOD_MIN 4096
#define IBS_PERIOD_MIN_UNPRIVILEGED 65536 /* unless L3MISSONLY or LATENCY */
#define IBS_PERIOD_MIN_FILTERED 8192 /* that a frequency leads to */
#define IBS_PERIOD_MIN_SHORT_TURNS 65536 /* likewise */
#define IBS_PERIOD_MIN_BESIDE_FETCH \
	65536 /* likewise, for ops while both units run */
#define IBS_PERIOD_MIN_BESIDE_OP 16384 /* and for fetches */
#define IBS_PERIOD_MIN_ERRATUM_1215 65536 /* and for either, on Rome */
#define IBS_PERIOD_DEFAULT 262144

/* Events that run at once on one unit of one CPU. Further ones wait. */
#define IBS_EVENTS_MAX 512
#define IBS_EVENTS_MAX_UNPRIVILEGED 256
#define IBS_STACK_COPIES_MAX_UNPRIVILEGED 16 /* such events with STACK_USER */

/* Modes that take turns on one unit of one CPU. Further ones wait. */
#define IBS_MODES_MAX 8
#define IBS_SHORT_TURN_WEIGHT 16

/*
 * attr.config. Any other bit is EINVAL.
 *
 * SUM		image index of the u16 to add up, times the period; 0 adds the
 *		period alone. A sample whose value is 0 does not match.
 * CYCLES	op: count cycles between samples, not ops
 * RAND_EN	fetch: let the hardware randomise the low 4 bits of the count
 * L3MISSONLY	let the hardware drop samples that did not miss L3
 * SHORT_TURNS	beside other modes, 1/IBS_SHORT_TURN_WEIGHT of the time is enough
 * TALLY	count something other than the estimate; see below
 * USERONLY	let the hardware drop samples whose IP has bit 63 set
 * KERNELONLY	let the hardware drop samples whose IP has bit 63 clear
 * LATENCY	the hardware's latency threshold in cycles (ldlat, fetchlat)
 * EXCLUDE_SELF	drop samples of the process that opened the event
 *
 * CYCLES, RAND_EN and the hardware's filters make up the event's mode.
 */
#define IBS_CONFIG_SUM_LO 0
#define IBS_CONFIG_SUM_HI 7
#define IBS_CONFIG_CYCLES_LO 8
#define IBS_CONFIG_CYCLES_HI 8
#define IBS_CONFIG_RAND_EN_LO 9
#define IBS_CONFIG_RAND_EN_HI 9
#define IBS_CONFIG_L3MISSONLY_LO 10
#define IBS_CONFIG_L3MISSONLY_HI 10
#define IBS_CONFIG_SHORT_TURNS_LO 11
#define IBS_CONFIG_SHORT_TURNS_HI 11
#define IBS_CONFIG_TALLY_LO 12
#define IBS_CONFIG_TALLY_HI 13
#define IBS_CONFIG_USERONLY_LO 14
#define IBS_CONFIG_USERONLY_HI 14
#define IBS_CONFIG_KERNELONLY_LO 15
#define IBS_CONFIG_KERNELONLY_HI 15
#define IBS_CONFIG_LATENCY_LO 16
#define IBS_CONFIG_LATENCY_HI 27
#define IBS_CONFIG_EXCLUDE_SELF_LO 28
#define IBS_CONFIG_EXCLUDE_SELF_HI 28

#define IBS_CONFIG_MASK(field) \
	((2ULL << IBS_CONFIG_##field##_HI) - (1ULL << IBS_CONFIG_##field##_LO))
#define IBS_CONFIG(field, value) \
	((unsigned long long)(value) << IBS_CONFIG_##field##_LO)
#define IBS_CONFIG_GET(field, config) \
	((IBS_CONFIG_MASK(field) & (config)) >> IBS_CONFIG_##field##_LO)

#define IBS_CONFIG_FILTERS                                        \
	(IBS_CONFIG_MASK(L3MISSONLY) | IBS_CONFIG_MASK(LATENCY) | \
	 IBS_CONFIG_MASK(USERONLY) | IBS_CONFIG_MASK(KERNELONLY))

#define IBS_LATENCY_MIN 128
#define IBS_LDLAT_MAX 2048
#define IBS_FETCHLAT_MAX 1920

/*
 * To learn how many samples an event saw, kept and dropped, open siblings in
 * its group that differ from it only in TALLY, and read them. Events of one
 * group and one period look at the same interrupts. Tallies write no samples.
 */
#define IBS_TALLY_ESTIMATE 0 /* adds period, or period x value */
#define IBS_TALLY_SEEN 1 /* adds 1 before the filter */
#define IBS_TALLY_KEPT 2 /* adds 1 after it: dropped = seen - kept */
#define IBS_TALLY_SQUARES 3 /* adds period x value x value */

/*
 * attr.config1 and attr.config2 hold four 32-bit terms, low half of config1
 * first. All must hold. The first empty term ends the list.
 */
#define IBS_TERMS_MAX 4

#define IBS_TERM_TYPE_MATCH 1 /* (byte[idx] & mask) == match */
#define IBS_TERM_TYPE_ANY 2 /* u16[idx] & bits */
#define IBS_TERM_TYPE_AT_LEAST 3 /* u16[idx] >= value */
#define IBS_TERM_TYPE_BELOW 4 /* u16[idx] < value */
#define IBS_TERM_TYPE_EVENT 15 /* a pseudo-event by id, with its sum */

#define IBS_TERM(type, idx, operand) \
	((unsigned int)(operand) << 16 | (type) << 12 | (idx))
#define IBS_TERM_IDX(term) ((term)&0xff)
#define IBS_TERM_RESERVED(term) ((term) >> 8 & 0xf)
#define IBS_TERM_TYPE(term) ((term) >> 12 & 0xf)
#define IBS_TERM_OPERAND(term) ((term) >> 16 & 0xffff)

#define IBS_TERM_MATCH(idx, mask, match) \
	IBS_TERM(IBS_TERM_TYPE_MATCH, idx, (match) << 8 | (mask))
#define IBS_TERM_ANY(idx, bits) IBS_TERM(IBS_TERM_TYPE_ANY, idx, bits)
#define IBS_TERM_AT_LEAST(idx, value) \
	IBS_TERM(IBS_TERM_TYPE_AT_LEAST, idx, value)
#define IBS_TERM_BELOW(idx, value) IBS_TERM(IBS_TERM_TYPE_BELOW, idx, value)
#define IBS_TERM_EVENT(id) IBS_TERM(IBS_TERM_TYPE_EVENT, 0, id)

/*
 * A term's idx points into the sample image. It starts with the registers, in
 * the order of PERF_SAMPLE_RAW after its u32 of capabilities: register n is at
 * byte 8n, little-endian. The optional ones exist where the CPU has them. An
 * address that is not valid reads as 0, and a term on an address needs
 * privilege.
 */
#define IBS_REG_CTL 0

#define IBS_REG_FETCH_LINEAR 1
#define IBS_REG_FETCH_PHYSICAL 2
#define IBS_REG_FETCH_EXTD 3 /* optional */

#define IBS_REG_OP_RIP 1
#define IBS_REG_OP_DATA 2
#define IBS_REG_OP_DATA2 3
#define IBS_REG_OP_DATA3 4
#define IBS_REG_OP_LINEAR 5
#define IBS_REG_OP_PHYSICAL 6
#define IBS_REG_OP_TARGET 7 /* optional; OpData4, if any, comes last */

#define IBS_REGS_MAX 9

/*
 * From byte 128 come the facts: u16 words that mean the same on every CPU,
 * with valid bits and errata applied. What is not valid or not known is 0.
 */
#define IBS_FACTS_START 128

#define IBS_FACT_OP_TYPE 128
#define IBS_FACT_OP_ACCESS 130
#define IBS_FACT_OP_SOURCE 132
#define IBS_FACT_OP_SNOOP 134
#define IBS_FACT_OP_TLB 136
#define IBS_FACT_OP_WIDTH 138 /* bytes: a power of two, so also one-hot */
#define IBS_FACT_OP_TAG_TO_RETIRE 140
#define IBS_FACT_OP_COMP_TO_RETIRE 142
#define IBS_FACT_OP_MISS_LATENCY 144 /* of a load that missed L1 */
#define IBS_FACT_OP_TLB_LATENCY 146
#define IBS_FACT_OP_OPEN_REQUESTS 148
#define IBS_FACTS_OP_END 150

#define IBS_FACT_FETCH_STATE 128
#define IBS_FACT_FETCH_TLB 130
#define IBS_FACT_FETCH_LATENCY 132
#define IBS_FACT_FETCH_TLB_LATENCY 134
#define IBS_FACTS_FETCH_END 136

/* IBS_FACT_OP_TYPE. An op can be both: a return loads and branches. */
#define IBS_TYPE_MEMORY 0x0001
#define IBS_TYPE_BRANCH 0x0002
#define IBS_TYPE_OTHER 0x0004
#define IBS_TYPE_LOAD 0x0008
#define IBS_TYPE_STORE 0x0010
#define IBS_TYPE_LOCKED 0x0020
#define IBS_TYPE_PREFETCH 0x0040
#define IBS_TYPE_STREAMING 0x0080
#define IBS_TYPE_RETURN 0x0100
#define IBS_TYPE_TAKEN 0x0200
#define IBS_TYPE_MISPREDICTED 0x0400
#define IBS_TYPE_FUSED 0x0800
#define IBS_TYPE_MICROCODE 0x1000
#define IBS_TYPE_RESYNC 0x2000

/* IBS_FACT_OP_ACCESS: loads and stores. An uncached one neither hits nor misses. */
#define IBS_ACCESS_LOAD 0x0001
#define IBS_ACCESS_STORE 0x0002
#define IBS_ACCESS_L1_HIT 0x0004
#define IBS_ACCESS_L1_MISS 0x0008
#define IBS_ACCESS_L2_HIT 0x0010
#define IBS_ACCESS_L2_MISS 0x0020
#define IBS_ACCESS_MAB 0x0040 /* joined a miss already under way */
#define IBS_ACCESS_PREFETCH 0x0080
#define IBS_ACCESS_MISALIGNED 0x0100
#define IBS_ACCESS_LOAD_BANK_CONFLICT 0x0200
#define IBS_ACCESS_STORE_BANK_CONFLICT 0x0400
#define IBS_ACCESS_FORWARDED 0x0800
#define IBS_ACCESS_FORWARD_CANCELLED 0x1000
#define IBS_ACCESS_WRITE_COMBINING 0x2000
#define IBS_ACCESS_UNCACHED 0x4000
#define IBS_ACCESS_LOCKED 0x8000

/*
 * IBS_FACT_OP_SOURCE: a load or store has exactly one of IBS_SOURCE_KINDS. A
 * load that was served from beyond L2 is also either LOCAL or REMOTE, by NUMA
 * node. A store that missed L2 is UNKNOWN or MAB, so that a source beyond L2
 * implies a load; Data2 has what the hardware said of it.
 */
#define IBS_SOURCE_LOCAL 0x0001
#define IBS_SOURCE_REMOTE 0x0002
#define IBS_SOURCE_L3 0x0004 /* from Zen 4 on, also a sibling's L1 or L2 */
#define IBS_SOURCE_NEAR_CACHE \
	0x0008 /* in this node; Zen 1 to 3 count L3 here */
#define IBS_SOURCE_FAR_CACHE 0x0010 /* in another node */
#define IBS_SOURCE_DRAM 0x0020
#define IBS_SOURCE_IO 0x0040
#define IBS_SOURCE_PMEM 0x0080
#define IBS_SOURCE_CXL 0x0100
#define IBS_SOURCE_PEER_AGENT 0x0200
#define IBS_SOURCE_L1 0x0400
#define IBS_SOURCE_L2 0x0800
#define IBS_SOURCE_MAB 0x1000
#define IBS_SOURCE_UNCACHED 0x2000
#define IBS_SOURCE_UNKNOWN 0x4000
#define IBS_SOURCE_OTHER_SOCKET 0x8000
#define IBS_SOURCE_KINDS 0x7ffc

/* IBS_FACT_OP_SNOOP: the state of a line that a load found in another cache */
#define IBS_SNOOP_MODIFIED 0x0001
#define IBS_SNOOP_OWNED 0x0002

/*
 * IBS_FACT_OP_TLB and IBS_FACT_FETCH_TLB: one outcome, and one size if known.
 * 16K is an entry for four 4K pages, and comes with 4K.
 */
#define IBS_TLB_L1_HIT 0x0001
#define IBS_TLB_L2_HIT 0x0002
#define IBS_TLB_MISS 0x0004
#define IBS_TLB_OUTCOMES 0x0007
#define IBS_TLB_PAGE_4K 0x0010
#define IBS_TLB_PAGE_16K 0x0020
#define IBS_TLB_PAGE_2M 0x0040
#define IBS_TLB_PAGE_1G 0x0080
#define IBS_TLB_PAGES 0x00f0

/* IBS_FACT_FETCH_STATE: one of the first three, then what the caches did */
#define IBS_STATE_KILLED 0x0001
#define IBS_STATE_ABORTED 0x0002
#define IBS_STATE_COMPLETED 0x0004
#define IBS_STATE_ICACHE_HIT 0x0008
#define IBS_STATE_ICACHE_MISS 0x0010
#define IBS_STATE_OP_CACHE_MISS 0x0020
#define IBS_STATE_L2_MISS 0x0040
#define IBS_STATE_L3_MISS 0x0080

#endif /* IBS_ABI_H */
