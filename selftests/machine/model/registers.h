/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The IBS registers, written down a second time on purpose: were this shared
 * with the driver, a wrong bit would be wrong on both sides and pass every test.
 */
#ifndef IBS_REGISTERS_H
#define IBS_REGISTERS_H

#define BITS(high, low) MAKE_64BIT_MASK(low, (high) - (low) + 1)

#define CAP_BRANCH_TARGET BIT(5)
#define CAP_LONG_COUNT BIT(6)
#define CAP_RIP_INVALID BIT(7)
#define CAP_FUSED BIT(8)
#define CAP_FETCH_EXTD BIT(9)
#define CAP_DATA4 BIT(10)
#define CAP_ZEN4 BIT(11)
#define CAP_LOAD_LATENCY BIT(12)
#define CAP_CTL2 BIT(13)
#define CAP_STREAMING BIT(16)
#define CAP_PAGE_SIZE BIT(19)

#define FETCH_MAX BITS(15, 0)
#define FETCH_COUNT BITS(31, 16)
#define FETCH_LATENCY BITS(47, 32)
#define FETCH_ENABLE BIT_ULL(48)
#define FETCH_VALID BIT_ULL(49)
#define FETCH_COMPLETE BIT_ULL(50)
#define FETCH_IC_MISS BIT_ULL(51)
#define FETCH_PHYS_VALID BIT_ULL(52)
#define FETCH_PAGE_SIZE BITS(54, 53)
#define FETCH_L1_TLB_MISS BIT_ULL(55)
#define FETCH_L2_TLB_MISS BIT_ULL(56)
#define FETCH_RANDOM BIT_ULL(57)
#define FETCH_L2_MISS BIT_ULL(58)
#define FETCH_L3_ONLY BIT_ULL(59)
#define FETCH_OC_MISS BIT_ULL(60)
#define FETCH_L3_MISS BIT_ULL(61)
#define FETCH_STATUS \
	(FETCH_LATENCY | BITS(56, 50) | FETCH_L2_MISS | BITS(61, 60))

#define CTL2_DISABLE BIT_ULL(0)
#define FETCH2_LATENCY BITS(4, 1)
#define FETCH2_DROP_HIGH BIT_ULL(5)
#define FETCH2_DROP_LOW BIT_ULL(6)
#define OP2_DROP_LOW BIT_ULL(1)
#define OP2_DROP_HIGH BIT_ULL(2)
#define OP2_STREAMING_ONLY BIT_ULL(3)

#define OP_MAX BITS(15, 0)
#define OP_L3_ONLY BIT_ULL(16)
#define OP_ENABLE BIT_ULL(17)
#define OP_VALID BIT_ULL(18)
#define OP_COUNT_OPS BIT_ULL(19)
#define OP_MAX_HIGH BITS(26, 20)
#define OP_COUNT BITS(58, 32)
#define OP_COUNT_HIGH BITS(58, 52)
#define OP_THRESHOLD BITS(62, 59)
#define OP_THRESHOLD_ON BIT_ULL(63)

#define DATA_COMP_TO_RETIRE BITS(15, 0)
#define DATA_TAG_TO_RETIRE BITS(31, 16)
#define DATA_RESYNC BIT_ULL(32)
#define DATA_MISP_RETURN BIT_ULL(33)
#define DATA_RETURN BIT_ULL(34)
#define DATA_TAKEN BIT_ULL(35)
#define DATA_MISPREDICTED BIT_ULL(36)
#define DATA_BRANCH BIT_ULL(37)
#define DATA_RIP_INVALID BIT_ULL(38)
#define DATA_FUSED BIT_ULL(39)
#define DATA_MICROCODE BIT_ULL(40)

#define DATA2_SOURCE BITS(2, 0)
#define DATA2_REMOTE BIT_ULL(4)
#define DATA2_OWNED BIT_ULL(5)
#define DATA2_STREAMING BIT_ULL(8)
#define DATA2_REMOTE_SOCKET BIT_ULL(9)

#define DATA3_LOAD BIT_ULL(0)
#define DATA3_STORE BIT_ULL(1)
#define DATA3_L1_TLB_MISS BIT_ULL(2)
#define DATA3_L2_TLB_MISS BIT_ULL(3)
#define DATA3_L1_TLB_2M BIT_ULL(4)
#define DATA3_L1_TLB_1G BIT_ULL(5)
#define DATA3_PAGE_SIZE BITS(5, 4)
#define DATA3_L2_TLB_2M BIT_ULL(6)
#define DATA3_DC_MISS BIT_ULL(7)
#define DATA3_MISALIGNED BIT_ULL(8)
#define DATA3_FORWARDED BIT_ULL(11)
#define DATA3_WRITE_COMBINING BIT_ULL(13)
#define DATA3_UNCACHED BIT_ULL(14)
#define DATA3_LOCKED BIT_ULL(15)
#define DATA3_MAB BIT_ULL(16)
#define DATA3_LINEAR_VALID BIT_ULL(17)
#define DATA3_PHYS_VALID BIT_ULL(18)
#define DATA3_L2_TLB_1G BIT_ULL(19)
#define DATA3_L2_MISS BIT_ULL(20)
#define DATA3_PREFETCH BIT_ULL(21)
#define DATA3_WIDTH BITS(25, 22)
#define DATA3_OPEN_REQUESTS BITS(31, 26)
#define DATA3_MISS_LATENCY BITS(47, 32)
#define DATA3_TLB_LATENCY BITS(63, 48)

#define IBS_CTL_OFFSET_VALID BIT_ULL(8)

#define APIC_EXTENDED_LVT 0x500
#define APIC_EXTENDED_LVTS 4
#define LVT_MODE BITS(10, 8)
#define LVT_MODE_NMI 4
#define LVT_MASKED BIT(16)

static inline uint64_t field_get(uint64_t mask, uint64_t reg)
{
	return (reg & mask) >> ctz64(mask);
}

static inline uint64_t field_put(uint64_t mask, uint64_t value)
{
	return value << ctz64(mask) & mask;
}

static inline uint64_t flag_if(bool condition, uint64_t flag)
{
	return condition ? flag : 0;
}

#endif
