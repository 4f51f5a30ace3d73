// SPDX-License-Identifier: GPL-2.0
/* The decoder. It runs in NMI context, where each register read is costly. */
#include <ibs/image.h>

/* The module names its reader here: an indirect call costs more than the rest. */
#ifndef IBS_IMAGE_READ
#define IBS_IMAGE_READ(image, reg) ((image)->read(image, reg))
#endif

/* For a register that is not an address, and that every CPU has. */
static __always_inline u64 plain_reg(struct ibs_image *image, unsigned int reg)
{
	if (!(image->filled & IBS_REG_CELL(reg))) {
		image->regs[reg] = IBS_IMAGE_READ(image, reg);
		image->filled |= IBS_REG_CELL(reg);
	}
	return image->regs[reg];
}

static inline u16 flag_if(bool condition, u16 flag)
{
	return condition ? flag : 0;
}

/* A flag that means something only on CPUs with @feature. */
static inline u16 flag_with(const struct ibs_cpu *cpu, enum ibs_feature feature,
			    bool condition, u16 flag)
{
	return flag_if(condition && ibs_cpu_has(cpu, feature), flag);
}

/* Data3 means nothing unless the op touched memory. */
static __always_inline u64 op_data3(struct ibs_image *image)
{
	u64 data3 = plain_reg(image, IBS_REG_OP_DATA3);

	return data3 & IBS_DATA3_MEMORY ? data3 : 0;
}

static inline bool beyond_l1_unknown(const struct ibs_cpu *cpu, u64 data3)
{
	return ibs_cpu_quirk(cpu, IBS_ERRATUM_1293) &&
	       data3 & (IBS_DATA3_PREFETCH | IBS_DATA3_MAB);
}

static inline bool reports_l2(const struct ibs_cpu *cpu, u64 data3)
{
	return ibs_cpu_has(cpu, IBS_HAS_ACCESS_DETAIL) &&
	       !beyond_l1_unknown(cpu, data3);
}

static u16 cache_outcome(const struct ibs_cpu *cpu, u64 data3)
{
	if (data3 & IBS_DATA3_UC)
		return 0;
	if (!(data3 & IBS_DATA3_DC_MISS))
		return IBS_ACCESS_L1_HIT;
	if (!reports_l2(cpu, data3))
		return IBS_ACCESS_L1_MISS;
	return IBS_ACCESS_L1_MISS |
	       (data3 & IBS_DATA3_L2_MISS ? IBS_ACCESS_L2_MISS :
					    IBS_ACCESS_L2_HIT);
}

/* Flags of families 10h to 16h, whose bits are reserved on Zen. */
static u16 pipeline_conflicts(const struct ibs_cpu *cpu, u64 data3)
{
	bool load = data3 & IBS_DATA3_LOAD;

	return flag_with(cpu, IBS_HAS_LOAD_CONFLICTS,
			 data3 & IBS_DATA3_LOAD_BANK_CONFLICT,
			 IBS_ACCESS_LOAD_BANK_CONFLICT) |
	       flag_with(cpu, IBS_HAS_STORE_CONFLICTS,
			 data3 & IBS_DATA3_STORE_BANK_CONFLICT,
			 IBS_ACCESS_STORE_BANK_CONFLICT) |
	       flag_with(cpu, IBS_HAS_FORWARDING,
			 load && data3 & IBS_DATA3_FORWARDED,
			 IBS_ACCESS_FORWARDED) |
	       flag_with(cpu, IBS_HAS_LOAD_CONFLICTS,
			 load && data3 & IBS_DATA3_FORWARD_CANCELLED,
			 IBS_ACCESS_FORWARD_CANCELLED);
}

static u16 op_access(const struct ibs_cpu *cpu, u64 data3)
{
	if (ibs_cpu_quirk(cpu, IBS_ERRATUM_717) && !(data3 & IBS_DATA3_DC_MISS))
		data3 &= ~IBS_DATA3_MAB;

	return flag_if(data3 & IBS_DATA3_LOAD, IBS_ACCESS_LOAD) |
	       flag_if(data3 & IBS_DATA3_STORE, IBS_ACCESS_STORE) |
	       flag_if(data3 & IBS_DATA3_MAB, IBS_ACCESS_MAB) |
	       flag_if(data3 & IBS_DATA3_MISALIGNED, IBS_ACCESS_MISALIGNED) |
	       flag_if(data3 & IBS_DATA3_WC, IBS_ACCESS_WRITE_COMBINING) |
	       flag_if(data3 & IBS_DATA3_UC, IBS_ACCESS_UNCACHED) |
	       flag_if(data3 & IBS_DATA3_LOCKED, IBS_ACCESS_LOCKED) |
	       flag_with(cpu, IBS_HAS_ACCESS_DETAIL, data3 & IBS_DATA3_PREFETCH,
			 IBS_ACCESS_PREFETCH) |
	       cache_outcome(cpu, data3) | pipeline_conflicts(cpu, data3);
}

static u16 op_type(struct ibs_image *image)
{
	const struct ibs_cpu *cpu = image->cpu;
	u64 data = plain_reg(image, IBS_REG_OP_DATA);
	u64 data3 = op_data3(image);
	u16 type = 0;

	if (data3)
		type |= IBS_TYPE_MEMORY |
			flag_if(data3 & IBS_DATA3_LOAD, IBS_TYPE_LOAD) |
			flag_if(data3 & IBS_DATA3_STORE, IBS_TYPE_STORE) |
			flag_if(data3 & IBS_DATA3_LOCKED, IBS_TYPE_LOCKED) |
			flag_with(cpu, IBS_HAS_ACCESS_DETAIL,
				  data3 & IBS_DATA3_PREFETCH,
				  IBS_TYPE_PREFETCH);
	if (data3 & IBS_DATA3_STORE &&
	    ibs_cpu_has(cpu, IBS_HAS_STREAMING_SOCKET) &&
	    plain_reg(image, IBS_REG_OP_DATA2) & IBS_DATA2_STREAMING)
		type |= IBS_TYPE_STREAMING;
	if (data & IBS_DATA_BRANCH)
		type |= IBS_TYPE_BRANCH |
			flag_if(data & IBS_DATA_RETURN, IBS_TYPE_RETURN) |
			flag_if(data & IBS_DATA_TAKEN, IBS_TYPE_TAKEN) |
			flag_if(data & IBS_DATA_MISPREDICTED,
				IBS_TYPE_MISPREDICTED);

	return type | flag_if(!type, IBS_TYPE_OTHER) |
	       flag_with(cpu, IBS_HAS_FUSED, data & IBS_DATA_FUSED,
			 IBS_TYPE_FUSED) |
	       flag_with(cpu, IBS_HAS_MICROCODE, data & IBS_DATA_MICROCODE,
			 IBS_TYPE_MICROCODE) |
	       flag_with(cpu, IBS_HAS_RESYNC, data & IBS_DATA_RESYNC,
			 IBS_TYPE_RESYNC);
}

/* Where Data2 says that an access which left the core was served, or 0. */
static u16 distant_source(struct ibs_image *image, u64 data3)
{
	const struct ibs_cpu *cpu = image->cpu;
	unsigned int code;
	bool remote;
	u64 data2;
	u16 kind;

	if (beyond_l1_unknown(cpu, data3) ||
	    (ibs_cpu_quirk(cpu, IBS_ERRATUM_484) && data3 & IBS_DATA3_WC))
		return 0;

	data2 = plain_reg(image, IBS_REG_OP_DATA2);
	code = IBS_FIELD_GET(IBS_DATA2_SOURCE_LOW, data2);
	if (ibs_cpu_has(cpu, IBS_HAS_ZEN4))
		code += IBS_FIELD_GET(IBS_DATA2_SOURCE_HIGH, data2) * 8;
	if (!code)
		return 0;

	kind = cpu->sources[code] ?: IBS_SOURCE_UNKNOWN;
	remote = data2 & IBS_DATA2_REMOTE && ibs_cpu_has(cpu, IBS_HAS_REMOTE);
	if (remote && kind == IBS_SOURCE_NEAR_CACHE &&
	    ibs_cpu_quirk(cpu, IBS_QUIRK_ONE_CACHE_CODE))
		kind = IBS_SOURCE_FAR_CACHE;

	return kind | (remote ? IBS_SOURCE_REMOTE : IBS_SOURCE_LOCAL) |
	       flag_with(cpu, IBS_HAS_STREAMING_SOCKET,
			 data2 & IBS_DATA2_OTHER_SOCKET,
			 IBS_SOURCE_OTHER_SOCKET);
}

static u16 op_source(struct ibs_image *image, u64 data3)
{
	u16 source;

	if (!(data3 & IBS_DATA3_DC_MISS))
		source = IBS_SOURCE_L1;
	else if (!(data3 & IBS_DATA3_L2_MISS) && reports_l2(image->cpu, data3))
		source = IBS_SOURCE_L2;
	else
		source = data3 & IBS_DATA3_LOAD ? distant_source(image, data3) :
						  0;

	/* Of an uncached access, believe only that it went to a device. */
	if (data3 & IBS_DATA3_UC && !(source & IBS_SOURCE_IO))
		return IBS_SOURCE_UNCACHED;
	if (source)
		return source;
	return data3 & IBS_DATA3_MAB ? IBS_SOURCE_MAB : IBS_SOURCE_UNKNOWN;
}

static u16 op_snoop(struct ibs_image *image, u64 data3)
{
	u16 caches = IBS_SOURCE_NEAR_CACHE | IBS_SOURCE_FAR_CACHE;

	if (ibs_cpu_has(image->cpu, IBS_HAS_ZEN4))
		caches |= IBS_SOURCE_L3;
	if (!ibs_cpu_has(image->cpu, IBS_HAS_HIT_STATE) ||
	    !(op_source(image, data3) & caches))
		return 0;
	return plain_reg(image, IBS_REG_OP_DATA2) & IBS_DATA2_OWNED ?
		       IBS_SNOOP_OWNED :
		       IBS_SNOOP_MODIFIED;
}

static inline u16 tlb_outcome(bool l1_miss, bool l2_miss)
{
	if (!l1_miss)
		return IBS_TLB_L1_HIT;
	return l2_miss ? IBS_TLB_MISS : IBS_TLB_L2_HIT;
}

static const u16 page_sizes[4] = { IBS_TLB_PAGE_4K, IBS_TLB_PAGE_2M,
				   IBS_TLB_PAGE_1G };

/* Before Zen 5 each TLB has two size flags, which mean something on a hit. */
static u16 page_size_of_hit(const struct ibs_cpu *cpu, u16 outcome, u64 data3)
{
	if (!ibs_cpu_has(cpu, IBS_HAS_DTLB_1G))
		data3 &= ~(IBS_DATA3_L1_TLB_1G | IBS_DATA3_L2_TLB_1G);

	if (outcome == IBS_TLB_L2_HIT)
		return page_sizes[!!(data3 & IBS_DATA3_L2_TLB_2M) +
				  !!(data3 & IBS_DATA3_L2_TLB_1G) * 2];
	if (outcome == IBS_TLB_MISS)
		return 0;
	if (data3 & IBS_DATA3_L1_TLB_2M)
		return IBS_TLB_PAGE_2M;
	return data3 & IBS_DATA3_L1_TLB_1G ? IBS_TLB_PAGE_1G : IBS_TLB_PAGE_4K;
}

static u16 op_tlb(const struct ibs_cpu *cpu, u64 data3)
{
	u16 outcome = tlb_outcome(data3 & IBS_DATA3_L1_TLB_MISS,
				  data3 & IBS_DATA3_L2_TLB_MISS);

	if (!(data3 & IBS_DATA3_LINEAR_VALID))
		return 0;
	if (!ibs_cpu_has(cpu, IBS_HAS_DTLB_SIZE))
		return outcome | page_size_of_hit(cpu, outcome, data3);
	if (!(data3 & IBS_DATA3_PHYS_VALID))
		return 0;
	return outcome | page_sizes[IBS_FIELD_GET(IBS_DATA3_PAGE_SIZE, data3)];
}

/* The numbers that came to Data3 with IBS_HAS_ACCESS_DETAIL. */
static u16 op_access_detail(const struct ibs_cpu *cpu, unsigned int idx,
			    u64 data3)
{
	if (!ibs_cpu_has(cpu, IBS_HAS_ACCESS_DETAIL))
		return 0;

	switch (idx) {
	case IBS_FACT_OP_WIDTH:
		return 1U << IBS_FIELD_GET(IBS_DATA3_WIDTH, data3) >> 1;
	case IBS_FACT_OP_TLB_LATENCY:
		if (ibs_cpu_has(cpu, IBS_HAS_ZEN4) &&
		    !(data3 & IBS_DATA3_PHYS_VALID))
			return 0;
		return IBS_FIELD_GET(IBS_DATA3_TLB_LATENCY, data3);
	default:
		if (beyond_l1_unknown(cpu, data3))
			return 0;
		return IBS_FIELD_GET(IBS_DATA3_OPEN_REQUESTS, data3);
	}
}

static u16 op_miss_latency(u64 data3)
{
	const u64 missed_load = IBS_DATA3_LOAD | IBS_DATA3_DC_MISS;

	if ((data3 & (missed_load | IBS_DATA3_UC)) != missed_load)
		return 0;
	return IBS_FIELD_GET(IBS_DATA3_MISS_LATENCY, data3);
}

/* The facts that are 0 unless the op touched memory. */
static __always_inline u16 memory_fact(struct ibs_image *image,
				       unsigned int idx, u64 data3)
{
	switch (idx) {
	case IBS_FACT_OP_SOURCE:
		return op_source(image, data3);
	case IBS_FACT_OP_ACCESS:
		return op_access(image->cpu, data3);
	case IBS_FACT_OP_SNOOP:
		return op_snoop(image, data3);
	case IBS_FACT_OP_TLB:
		return op_tlb(image->cpu, data3);
	case IBS_FACT_OP_MISS_LATENCY:
		return op_miss_latency(data3);
	default:
		return op_access_detail(image->cpu, idx, data3);
	}
}

static __always_inline u16 op_fact(struct ibs_image *image, unsigned int idx)
{
	u64 data3;

	if (idx == IBS_FACT_OP_TYPE)
		return op_type(image);
	if (idx == IBS_FACT_OP_TAG_TO_RETIRE)
		return IBS_FIELD_GET(IBS_DATA_TAG_TO_RETIRE,
				     plain_reg(image, IBS_REG_OP_DATA));
	if (idx == IBS_FACT_OP_COMP_TO_RETIRE)
		return IBS_FIELD_GET(IBS_DATA_COMP_TO_RETIRE,
				     plain_reg(image, IBS_REG_OP_DATA));

	data3 = op_data3(image);
	return data3 ? memory_fact(image, idx, data3) : 0;
}

u32 ibs_image_data3_needed(unsigned int idx, u16 bits)
{
	switch (idx) {
	case IBS_FACT_OP_SOURCE:
		return bits & (IBS_SOURCE_L1 | IBS_SOURCE_UNCACHED) ?
			       IBS_DATA3_MEMORY :
			       IBS_DATA3_DC_MISS;
	case IBS_FACT_OP_SNOOP:
	case IBS_FACT_OP_MISS_LATENCY:
		return IBS_DATA3_DC_MISS;
	case IBS_FACT_OP_ACCESS:
	case IBS_FACT_OP_TLB:
		return IBS_DATA3_MEMORY;
	default:
		return 0;
	}
}

static bool fetch_results_valid(const struct ibs_cpu *cpu, u64 ctl)
{
	return ctl & IBS_FETCHCTL_PHYS_VALID ||
	       !ibs_cpu_quirk(cpu, IBS_QUIRK_FETCH_NEEDS_PHYS);
}

static u16 fetch_state(const struct ibs_cpu *cpu, u64 ctl)
{
	const u64 attempted = IBS_FETCHCTL_IC_MISS | IBS_FETCHCTL_PHYS_VALID |
			      IBS_FETCHCTL_L1_TLB_MISS |
			      IBS_FETCHCTL_L2_TLB_MISS;
	bool completed = ctl & IBS_FETCHCTL_COMP;
	u16 state;

	if (!fetch_results_valid(cpu, ctl))
		return completed ? IBS_STATE_COMPLETED : IBS_STATE_KILLED;
	if (!ibs_cpu_has(cpu, IBS_HAS_ICACHE_MISS))
		ctl &= ~IBS_FETCHCTL_IC_MISS;

	if (completed)
		state = IBS_STATE_COMPLETED;
	else
		state = ctl & attempted ? IBS_STATE_ABORTED : IBS_STATE_KILLED;

	return state |
	       flag_if(ctl & IBS_FETCHCTL_IC_MISS, IBS_STATE_ICACHE_MISS) |
	       flag_with(cpu, IBS_HAS_ICACHE_MISS,
			 completed && !(ctl & IBS_FETCHCTL_IC_MISS),
			 IBS_STATE_ICACHE_HIT) |
	       flag_with(cpu, IBS_HAS_FETCH_L2_MISS,
			 completed && ctl & IBS_FETCHCTL_L2_MISS,
			 IBS_STATE_L2_MISS) |
	       flag_with(cpu, IBS_HAS_ZEN4, ctl & IBS_FETCHCTL_OC_MISS,
			 IBS_STATE_OP_CACHE_MISS) |
	       flag_with(cpu, IBS_HAS_ZEN4, ctl & IBS_FETCHCTL_L3_MISS,
			 IBS_STATE_L3_MISS);
}

/* The fourth size is 4K pages that share one entry (APM volume 2, 13.3.2). */
static u16 fetch_page_size(const struct ibs_cpu *cpu, u64 ctl)
{
	static const u16 milan[4] = { IBS_TLB_PAGE_4K,
				      IBS_TLB_PAGE_4K | IBS_TLB_PAGE_16K,
				      IBS_TLB_PAGE_2M, IBS_TLB_PAGE_1G };
	unsigned int code = IBS_FIELD_GET(IBS_FETCHCTL_PAGE_SIZE, ctl);

	if (ibs_cpu_quirk(cpu, IBS_ERRATUM_1347))
		return milan[code];
	return page_sizes[code] ?:
		       IBS_TLB_PAGE_4K | flag_with(cpu, IBS_HAS_FETCH_16K, true,
						   IBS_TLB_PAGE_16K);
}

static u16 fetch_tlb(const struct ibs_cpu *cpu, u64 ctl)
{
	u16 outcome = tlb_outcome(ctl & IBS_FETCHCTL_L1_TLB_MISS,
				  ctl & IBS_FETCHCTL_L2_TLB_MISS);

	if (ctl & IBS_FETCHCTL_PHYS_VALID)
		return outcome | fetch_page_size(cpu, ctl);
	/* With no translation, the lack of a miss is no hit. */
	return outcome & ~IBS_TLB_L1_HIT;
}

static u16 fetch_fact(struct ibs_image *image, unsigned int idx)
{
	const struct ibs_cpu *cpu = image->cpu;
	u64 ctl = plain_reg(image, IBS_REG_CTL);

	if (idx == IBS_FACT_FETCH_STATE)
		return fetch_state(cpu, ctl);
	if (!fetch_results_valid(cpu, ctl))
		return 0;
	if (idx == IBS_FACT_FETCH_TLB)
		return fetch_tlb(cpu, ctl);
	if (idx == IBS_FACT_FETCH_LATENCY)
		return IBS_FIELD_GET(IBS_FETCHCTL_LATENCY, ctl);

	if (!(ctl & IBS_FETCHCTL_COMP) ||
	    !ibs_cpu_has(cpu, IBS_HAS_ITLB_LATENCY))
		return 0;
	return IBS_FIELD_GET(IBS_FETCHEXTD_TLB_LATENCY,
			     plain_reg(image, IBS_REG_FETCH_EXTD));
}

/* Behind a clear valid bit lies an older sample's address, maybe another user's. */
static __always_inline bool reg_valid(struct ibs_image *image, unsigned int reg)
{
	const struct ibs_cpu *cpu = image->cpu;

	if (reg >= cpu->nr_regs[image->unit])
		return false;
	if (image->unit == IBS_UNIT_FETCH)
		return reg != IBS_REG_FETCH_PHYSICAL ||
		       plain_reg(image, IBS_REG_CTL) & IBS_FETCHCTL_PHYS_VALID;

	switch (reg) {
	case IBS_REG_OP_RIP:
		return !(cpu->caps & IBS_CAP_RIP_INVALID &&
			 plain_reg(image, IBS_REG_OP_DATA) &
				 IBS_DATA_RIP_INVALID);
	case IBS_REG_OP_LINEAR:
		return op_data3(image) & IBS_DATA3_LINEAR_VALID;
	case IBS_REG_OP_PHYSICAL:
		/* Linux commit f04a8a7649f9 */
		if (ibs_cpu_has(cpu, IBS_HAS_ZEN4) &&
		    !(op_data3(image) & IBS_DATA3_LINEAR_VALID))
			return false;
		return op_data3(image) & IBS_DATA3_PHYS_VALID;
	case IBS_REG_OP_TARGET:
		if (!(cpu->caps & IBS_CAP_BRANCH_TARGET))
			return true; /* OpData4 has this place */
		return !ibs_cpu_quirk(cpu, IBS_ERRATUM_717) &&
		       plain_reg(image, IBS_REG_OP_DATA) & IBS_DATA_BRANCH;
	default:
		return true;
	}
}

/* Unrolled, here and below, each step is left with only its own few lines. */
static __always_inline void fill_regs(struct ibs_image *image, u32 cells)
{
	unsigned int reg;

#pragma GCC unroll 16
	for (reg = 0; reg < IBS_REGS_MAX; reg++) {
		if (!(cells & ~image->filled & IBS_REG_CELL(reg)))
			continue;
		image->regs[reg] =
			reg_valid(image, reg) ? IBS_IMAGE_READ(image, reg) : 0;
		image->filled |= IBS_REG_CELL(reg);
	}
}

static __always_inline void fill_op(struct ibs_image *image, u32 cells)
{
	unsigned int idx;

	if (cells & IBS_REG_CELLS)
		fill_regs(image, cells);

#pragma GCC unroll 16
	for (idx = IBS_FACTS_START; idx < IBS_FACTS_OP_END; idx += 2) {
		if (cells < IBS_FACT_CELL(idx))
			break;
		if (cells & IBS_FACT_CELL(idx))
			image->words[idx / 2] = op_fact(image, idx);
	}
}

static void fill_fetch(struct ibs_image *image, u32 cells)
{
	unsigned int idx;

	fill_regs(image, cells);
	for (idx = IBS_FACTS_START; idx < IBS_FACTS_FETCH_END; idx += 2)
		if (cells & IBS_FACT_CELL(idx))
			image->words[idx / 2] = fetch_fact(image, idx);
}

void ibs_image_fill(struct ibs_image *image, u32 cells)
{
	cells &= ~image->filled;
	if (image->unit == IBS_UNIT_OP)
		fill_op(image, cells);
	else
		fill_fetch(image, cells);
	image->filled |= cells;
}

u32 ibs_image_cell(const struct ibs_cpu *cpu, enum ibs_unit unit,
		   unsigned int idx)
{
	unsigned int end = unit == IBS_UNIT_OP ? IBS_FACTS_OP_END :
						 IBS_FACTS_FETCH_END;

	if (idx / sizeof(u64) < cpu->nr_regs[unit])
		return IBS_REG_CELL(idx / sizeof(u64));
	return idx >= IBS_FACTS_START && idx < end ? IBS_FACT_CELL(idx) : 0;
}

u32 ibs_image_address_cells(const struct ibs_cpu *cpu, enum ibs_unit unit)
{
	if (unit == IBS_UNIT_FETCH)
		return IBS_REG_CELL(IBS_REG_FETCH_LINEAR) |
		       IBS_REG_CELL(IBS_REG_FETCH_PHYSICAL);
	return IBS_REG_CELL(IBS_REG_OP_RIP) | IBS_REG_CELL(IBS_REG_OP_LINEAR) |
	       IBS_REG_CELL(IBS_REG_OP_PHYSICAL) |
	       flag_if(cpu->caps & IBS_CAP_BRANCH_TARGET,
		       IBS_REG_CELL(IBS_REG_OP_TARGET));
}

#ifndef __KERNEL__
#define OP_DATA_CELLS                                                     \
	(IBS_REG_CELL(IBS_REG_OP_DATA) | IBS_REG_CELL(IBS_REG_OP_DATA2) | \
	 IBS_REG_CELL(IBS_REG_OP_DATA3))

static inline u64 value_if(bool condition, u64 value)
{
	return value & -(u64)condition;
}

/* op_data3() without a branch: in a recording, loads, stores and other ops come at random. */
static inline u64 filled_data3(const struct ibs_image *image)
{
	u64 data3 = image->regs[IBS_REG_OP_DATA3];

	return value_if(data3 & IBS_DATA3_MEMORY, data3);
}

static inline u64 raw_reg(const u8 *regs, unsigned int reg)
{
	u64 value;

	__builtin_memcpy(&value, regs + reg * sizeof(u64), sizeof(u64));
	return value;
}

/* Older kernels leave optional registers out. */
static u64 read_raw(const struct ibs_image *image, unsigned int reg)
{
	return reg < image->nr_source_regs ? raw_reg(image->source, reg) : 0;
}

int ibs_image_from_raw(struct ibs_image *image, const struct ibs_cpu *cpu,
		       enum ibs_unit unit, const void *raw, size_t size)
{
	size_t required = unit == IBS_UNIT_OP ? IBS_REG_OP_TARGET :
						IBS_REG_FETCH_EXTD;
	const u8 *regs = (const u8 *)raw + sizeof(u32);

	if (size < sizeof(u32) + required * sizeof(u64))
		return -EINVAL;

	ibs_image_init(image, cpu, unit, read_raw);
	image->source = regs;
	image->nr_source_regs = (size - sizeof(u32)) / sizeof(u64);

	/* Nearly every use needs these. */
	image->regs[IBS_REG_CTL] = raw_reg(regs, IBS_REG_CTL);
	image->filled = IBS_REG_CELL(IBS_REG_CTL);
	if (unit == IBS_UNIT_FETCH)
		return 0;
#pragma GCC unroll 4
	for (unsigned int reg = IBS_REG_OP_DATA; reg <= IBS_REG_OP_DATA3; reg++)
		image->regs[reg] = raw_reg(regs, reg);
	image->words[IBS_FACT_OP_TAG_TO_RETIRE / 2] = IBS_FIELD_GET(
		IBS_DATA_TAG_TO_RETIRE, image->regs[IBS_REG_OP_DATA]);
	image->words[IBS_FACT_OP_COMP_TO_RETIRE / 2] = IBS_FIELD_GET(
		IBS_DATA_COMP_TO_RETIRE, image->regs[IBS_REG_OP_DATA]);
	image->filled |= OP_DATA_CELLS | IBS_RETIRE_CELLS |
			 IBS_REG_CELL(IBS_REG_OP_LINEAR);
	image->regs[IBS_REG_OP_LINEAR] =
		value_if(filled_data3(image) & IBS_DATA3_LINEAR_VALID,
			 raw_reg(regs, IBS_REG_OP_LINEAR));
	return 0;
}

u16 ibs_image_line_source(struct ibs_image *image)
{
	u16 access = ibs_image_fact(image, IBS_FACT_OP_ACCESS);

	if (!image->read || access & IBS_ACCESS_LOAD ||
	    !(access & IBS_ACCESS_L2_MISS))
		return ibs_image_fact(image, IBS_FACT_OP_SOURCE);
	return distant_source(image, op_data3(image));
}

#define FETCH_FLAGS IBS_BITS(61, 50)
#define DATA_FLAGS IBS_BITS(40, 32)
#define DATA2_FLAGS IBS_BITS(9, 0)
#define DATA3_FLAGS IBS_BITS(25, 0)

u64 ibs_image_pattern(struct ibs_image *image)
{
	u64 data, data3, pattern;

	if (image->unit == IBS_UNIT_FETCH)
		return (plain_reg(image, IBS_REG_CTL) & FETCH_FLAGS) |
		       !ibs_image_fact(image, IBS_FACT_FETCH_LATENCY) << 1 |
		       !ibs_image_fact(image, IBS_FACT_FETCH_TLB_LATENCY);

	ibs_image_need(image, OP_DATA_CELLS);
	data = image->regs[IBS_REG_OP_DATA];
	data3 = filled_data3(image);
	pattern = (data & DATA_FLAGS) | (data3 & DATA3_FLAGS) |
		  !(data & IBS_DATA_COMP_TO_RETIRE) << 26 |
		  !(data & IBS_DATA_TAG_TO_RETIRE) << 27 |
		  !(data3 & IBS_DATA3_OPEN_REQUESTS) << 28 |
		  !(data3 & IBS_DATA3_MISS_LATENCY) << 29 |
		  !(data3 & IBS_DATA3_TLB_LATENCY) << 30;
	/* Data2 is stale unless the op missed, or is a streaming store. */
	return pattern | (image->regs[IBS_REG_OP_DATA2] &
			  (value_if(data3 & IBS_DATA3_DC_MISS, DATA2_FLAGS) |
			   IBS_DATA2_STREAMING))
				 << 48;
}
#endif /* !__KERNEL__ */
