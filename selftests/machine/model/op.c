// SPDX-License-Identifier: GPL-2.0
/*
 * The op unit: counts ops or cycles, and describes the op on which the count runs
 * out. A field that is not valid for that op keeps its old value or gets noise.
 */
#include "model.h"

#define MISPREDICT_CYCLES 16
#define MICROCODE_TARGET 0xffffffff81000ff0
#define STICKY_718 (DATA3_L2_TLB_MISS | DATA3_L2_TLB_2M | DATA3_L2_TLB_1G)

static unsigned int stall_cycles(const struct op *op)
{
	unsigned int cycles = op->kind == IBS_PLAIN ? 0 : 20;

	if (op->access)
		cycles += op->access->page.latency;
	if (op->access &&
	    (op->access->kind & (IBS_LOAD | IBS_PREFETCH)) == IBS_LOAD)
		cycles += op->access->latency;
	if (op->branch && op->branch->mispredicted)
		cycles += MISPREDICT_CYCLES;
	return cycles;
}

static uint64_t branch_bits(struct core *core, const struct branch *branch)
{
	bool is_return = branch->kind == IBS_RETURN;
	uint64_t bits = DATA_BRANCH | flag_if(branch->taken, DATA_TAKEN) |
			flag_if(branch->mispredicted, DATA_MISPREDICTED) |
			flag_if(is_return, DATA_RETURN);

	if (has_cap(core, CAP_FUSED))
		bits |= flag_if(branch->kind == IBS_FUSED_CONDITIONAL,
				DATA_FUSED);
	if (!has_trait(core, ZEN_FIELDS))
		bits |= flag_if(is_return && branch->mispredicted,
				DATA_MISP_RETURN) |
			flag_if(branch->kind == IBS_FAR_BRANCH, DATA_RESYNC);
	return bits;
}

static void set_rip_and_data(struct core *core, const struct op *op)
{
	unsigned int waited = 1 + random_below(core, 12);
	uint64_t data =
		field_put(DATA_COMP_TO_RETIRE, waited) |
		field_put(DATA_TAG_TO_RETIRE, waited + 6 + stall_cycles(op));

	if (op->branch)
		data |= branch_bits(core, op->branch);
	else if (one_in(core, 8))
		data |= random_bits(core) &
			(DATA_RETURN | DATA_TAKEN | DATA_MISPREDICTED);
	if (has_trait(core, ZEN_FIELDS))
		data |= flag_if(op->kind == IBS_MICROCODED, DATA_MICROCODE);

	if (has_cap(core, CAP_RIP_INVALID) &&
	    one_in(core, knobs[MACHINE_INVALID_RIP_ODDS])) {
		played(core, MACHINE_INVALID_RIP);
		data |= DATA_RIP_INVALID;
	} else {
		core->msr[MACHINE_OP_RIP] = op->rip;
	}
	core->msr[MACHINE_OP_DATA] = data;
}

static void set_target(struct core *core, const struct branch *branch)
{
	uint64_t target =
		branch->target; /* if not taken, the next instruction */

	if (has_trait(core, ERRATUM_717) &&
	    one_in(core, knobs[MACHINE_ERRATUM_ODDS])) {
		played(core, MACHINE_ERRATUM_717);
		target = random_bits(core) >> 17;
	}
	core->msr[MACHINE_BR_TARGET] = target;
}

static uint64_t tlb_bits(struct core *core, const struct translation *page)
{
	static const uint64_t large_hits[][3] = {
		[TLB_L1_HIT] = { 0, DATA3_L1_TLB_2M, DATA3_L1_TLB_1G },
		[TLB_L2_HIT] = { 0, DATA3_L2_TLB_2M, DATA3_L2_TLB_1G },
		[TLB_WALK] = { 0 },
	};
	uint64_t misses = DATA3_L1_TLB_MISS | DATA3_L2_TLB_MISS;

	if (!page->mapped)
		return has_cap(core, CAP_PAGE_SIZE) ?
			       random_bits(core) & BITS(5, 2) :
			       misses;
	return DATA3_PHYS_VALID |
	       flag_if(page->outcome != TLB_L1_HIT, DATA3_L1_TLB_MISS) |
	       flag_if(page->outcome == TLB_WALK, DATA3_L2_TLB_MISS) |
	       (has_cap(core, CAP_PAGE_SIZE) ?
			field_put(DATA3_PAGE_SIZE, page->page_size) :
			large_hits[page->outcome][page->page_size]);
}

static bool missed_l2(const struct access *access)
{
	return missed_l1(access) && access->source != MACHINE_L2;
}

static uint64_t zen_bits(struct core *core, const struct access *access)
{
	return flag_if(missed_l2(access), DATA3_L2_MISS) |
	       flag_if(access->kind & IBS_PREFETCH, DATA3_PREFETCH) |
	       field_put(DATA3_WIDTH, 1 + ctz32(pow2ceil(access->width))) |
	       field_put(DATA3_OPEN_REQUESTS,
			 missed_l1(access) ? 1 + random_below(core, 8) : 0) |
	       field_put(DATA3_TLB_LATENCY, access->page.latency);
}

static uint64_t access_bits(struct core *core, const struct op *op)
{
	const struct access *access = op->access;
	unsigned int boundary = has_cap(core, CAP_PAGE_SIZE) ? 64 : 16;
	uint64_t bits = DATA3_LINEAR_VALID | tlb_bits(core, &access->page);

	boundary = MAX(boundary, access->width);
	bits |= flag_if(access->kind & IBS_LOAD, DATA3_LOAD) |
		flag_if(access->kind & IBS_STORE, DATA3_STORE) |
		flag_if(missed_l1(access), DATA3_DC_MISS) |
		flag_if(access->linear % boundary + access->width > boundary,
			DATA3_MISALIGNED) |
		flag_if(op->kind == IBS_STREAMING, DATA3_WRITE_COMBINING) |
		flag_if(op->kind == IBS_LOCKED, DATA3_LOCKED) |
		flag_if(access->source == MACHINE_MISS_BUFFER, DATA3_MAB);
	if (has_trait(core, ZEN_FIELDS))
		bits |= zen_bits(core, access);
	else
		bits |= flag_if(access->forwarded, DATA3_FORWARDED);

	if (access->source == MACHINE_IO)
		bits |= DATA3_UNCACHED | (random_bits(core) & DATA3_DC_MISS);
	if (missed_l1(access) && (access->kind & IBS_LOAD))
		bits |= field_put(DATA3_MISS_LATENCY, access->latency);
	else if (one_in(core, 4))
		bits |= core->msr[MACHINE_OP_DATA3] & DATA3_MISS_LATENCY;
	return bits;
}

static uint64_t source_bits(struct core *core, const struct access *access)
{
	enum machine_source source = access->source;
	bool remote = source == MACHINE_REMOTE_CACHE ||
		      source == MACHINE_REMOTE_DRAM;
	bool cache = source >= MACHINE_L3 && source <= MACHINE_REMOTE_CACHE;
	unsigned int code = core->generation->source_codes[source];

	/* Before Zen, code 1 is the L3 alone: a neighbour's modified line is "another cache". */
	if (access->from_other_core && !has_trait(core, ZEN_FIELDS))
		code = 2;
	return code | flag_if(remote, DATA2_REMOTE) |
	       flag_if(remote && has_cap(core, CAP_STREAMING),
		       DATA2_REMOTE_SOCKET) |
	       (has_trait(core, MILAN_ERRATA) ?
			random_bits(core) & DATA2_OWNED :
			flag_if(cache && !access->modified, DATA2_OWNED));
}

static void set_data2(struct core *core, const struct op *op)
{
	const struct access *access = op->access;
	uint64_t *data2 = &core->msr[MACHINE_OP_DATA2];

	/* Before Zen no bit tells an L2 hit, so a code of 0 has to. */
	if (access &&
	    (access->kind & IBS_LOAD || has_trait(core, ZEN_FIELDS)) &&
	    access->source != MACHINE_L1 &&
	    (access->source != MACHINE_L2 || !has_trait(core, ZEN_FIELDS)))
		*data2 = source_bits(core, access);
	if (has_cap(core, CAP_STREAMING))
		*data2 = (*data2 & ~DATA2_STREAMING) |
			 flag_if(op->kind == IBS_STREAMING, DATA2_STREAMING);
}

static uint64_t spoil_by_errata(struct core *core, uint64_t data3)
{
	if (has_trait(core, ERRATUM_717) && !(data3 & DATA3_DC_MISS) &&
	    one_in(core, 4)) {
		played(core, MACHINE_ERRATUM_717);
		data3 |= DATA3_MAB;
	}
	if (has_trait(core, MILAN_ERRATA) &&
	    (data3 & (DATA3_PREFETCH | DATA3_MAB))) {
		played(core, MACHINE_ERRATUM_1293);
		core->msr[MACHINE_OP_DATA2] =
			(2 + random_below(core, 3)) |
			(random_bits(core) & (DATA2_REMOTE | DATA2_OWNED));
		data3 ^= random_bits(core) &
			 (DATA3_L2_MISS | DATA3_OPEN_REQUESTS);
	}
	return data3;
}

void op_set_data3(struct core *core, uint64_t data3)
{
	uint64_t inherited = core->msr[MACHINE_OP_DATA3] & STICKY_718 & ~data3;

	if (has_trait(core, ERRATUM_718) && inherited) {
		played(core, MACHINE_ERRATUM_718);
		data3 |= inherited;
	}
	core->msr[MACHINE_OP_DATA3] = data3;
}

static void set_memory_registers(struct core *core, const struct op *op)
{
	const uint64_t valid = DATA3_LOAD | DATA3_STORE | DATA3_LINEAR_VALID |
			       DATA3_PHYS_VALID;
	const struct access *access = op->access;
	uint64_t *msr = core->msr;

	set_data2(core, op);
	if (!access) {
		op_set_data3(core, flag_if(one_in(core, 8),
					   msr[MACHINE_OP_DATA3] & ~valid));
		return;
	}
	op_set_data3(core, spoil_by_errata(core, access_bits(core, op)));
	/* From Zen 4 on, PhyAddrValid counts only with LinAddrValid. */
	if (has_cap(core, CAP_ZEN4) &&
	    one_in(core, knobs[MACHINE_INVALID_RIP_ODDS])) {
		played(core, MACHINE_INVALID_ADDRESS);
		msr[MACHINE_OP_DATA3] &= ~DATA3_LINEAR_VALID;
		return;
	}
	msr[MACHINE_DC_LINAD] = access->linear;
	if (access->page.mapped)
		msr[MACHINE_DC_PHYSAD] = access->page.physical;
}

static bool is_under_threshold(struct core *core, const struct access *access)
{
	uint64_t ctl = core->msr[MACHINE_OP_CTL];

	/* Slow stores, and loads at exactly the threshold, get through: software drops those. */
	if (!(ctl & OP_THRESHOLD_ON) ||
	    (access &&
	     access->latency >= 128 * (field_get(OP_THRESHOLD, ctl) + 1)))
		return false;
	if (!has_trait(core, ERRATUM_1606) || (ctl & OP_L3_ONLY))
		return true;
	played(core, MACHINE_ERRATUM_1606);
	return false;
}

static bool is_filtered(struct core *core, const struct op *op)
{
	uint64_t ctl = core->msr[MACHINE_OP_CTL],
		 ctl2 = core->msr[MACHINE_OP_CTL2];
	const struct access *access = op->access;

	if (ctl2 & (is_kernel_address(op->rip) ? OP2_DROP_HIGH : OP2_DROP_LOW))
		return true;
	if ((ctl2 & OP2_STREAMING_ONLY) && op->kind != IBS_STREAMING)
		return true;
	if ((ctl & OP_L3_ONLY) && !(access && access->source > MACHINE_L3))
		return true;
	if (is_under_threshold(core, access))
		return true;
	return (ctl2 || (ctl & (OP_L3_ONLY | OP_THRESHOLD_ON))) &&
	       unit_filter_fails(core, op->rip);
}

static bool shows_kernel_address(const struct op *op)
{
	return !is_kernel_address(op->rip) &&
	       ((op->access && is_kernel_address(op->access->linear)) ||
		(op->branch && is_kernel_address(op->branch->target)));
}

static void tag(struct core *core, const struct op *op)
{
	static const struct branch into_microcode = { IBS_JUMP, true, false,
						      MICROCODE_TARGET };
	struct op reported = *op;

	/* A microcoded op that is no branch can be reported as one. */
	if (op->kind == IBS_MICROCODED && !op->branch &&
	    has_trait(core, ZEN_FIELDS) &&
	    one_in(core, knobs[MACHINE_ERRATUM_ODDS])) {
		played(core, MACHINE_FALSE_BRANCH);
		reported.branch = &into_microcode;
		op = &reported;
	}
	set_rip_and_data(core, op);
	set_memory_registers(core, op);
	if (op->branch && has_cap(core, CAP_BRANCH_TARGET))
		set_target(core, op->branch);
	if (shows_kernel_address(op))
		played(core, MACHINE_KERNEL_ADDRESS);
	unit_tag(core, MACHINE_OP, unit_random_skid(core));
}

void op_count(struct core *core, const struct op *op)
{
	struct unit *unit = &core->units[MACHINE_OP];

	if (!is_counting(core, MACHINE_OP))
		return;
	if (unit->dead_ops) {
		unit->dead_ops--;
		return;
	}
	unit->count += core->msr[MACHINE_OP_CTL] & OP_COUNT_OPS ?
			       1 :
			       1 + stall_cycles(op) / 4;
	if (unit->count < unit->max)
		return;
	if (is_filtered(core, op))
		unit_reject(core, MACHINE_OP);
	else
		tag(core, op);
}

/* Count the first @ops of the core's block. @branch, if any, is the last of them. */
void op_count_block(struct core *core, int ops, const struct branch *branch)
{
	const struct block *block = &core->block;
	struct unit *unit = &core->units[MACHINE_OP];
	uint64_t rip = block->pc;

	/* The fused op has the compare's address, and its load. */
	ops -= is_fused(core, ops, branch);
	if ((core->msr[MACHINE_OP_CTL] & OP_COUNT_OPS) && !unit->dead_ops &&
	    unit->count + ops < unit->max) {
		unit->count += ops;
		return;
	}
	for (int i = 0; i < ops; i++) {
		struct op op = {
			.rip = rip,
			.kind = block_op_kind(block, i),
			.access = block->accessed & BIT(i) ?
					  &block->accesses[i] :
					  NULL,
			.branch = i == ops - 1 ? branch : NULL,
		};

		op_count(core, &op);
		rip += block_op_length(block, i);
	}
}
