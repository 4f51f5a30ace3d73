/* SPDX-License-Identifier: GPL-2.0 */
/* All that QEMU knows of the model. qemu/add-hooks inserts the calls. */
#ifndef IBS_HOOKS_H
#define IBS_HOOKS_H

/*
 * Code translated under this bit of hflags reports to the model. Blocks are
 * chained on the assumption that hflags stay the same, so the bit may change
 * only where execution goes back to QEMU's main loop.
 */
#define IBS_HF_WATCHED (1U << 30)

/* A watched block is described by two constants, so it needs no memory of its own. */
#define IBS_BLOCK_MAX 16

enum ibs_op_kind { IBS_PLAIN, IBS_MICROCODED, IBS_STREAMING, IBS_LOCKED };

/* Only a block's last instruction can be a branch. */
enum ibs_branch_kind {
	IBS_NO_BRANCH,
	IBS_CONDITIONAL,
	IBS_FUSED_CONDITIONAL,
	IBS_JUMP,
	IBS_INDIRECT_JUMP,
	IBS_CALL,
	IBS_INDIRECT_CALL,
	IBS_RETURN,
	IBS_FAR_BRANCH,
};

union ibs_shape {
	uint64_t bits;
	struct {
		uint32_t kinds; /* two bits an instruction */
		uint8_t ops;
		uint8_t bytes;
		uint8_t branch;
		bool halts;
	};
};

enum ibs_access_kind { IBS_LOAD = 1, IBS_STORE = 2, IBS_PREFETCH = 4 };

union ibs_site {
	uint32_t bits;
	struct {
		uint8_t op; /* its place in the block */
		uint8_t kind;
		uint8_t width;
		uint8_t mmu_index;
	};
};

void ibs_reset(CPUX86State *env);
void ibs_interrupt(CPUX86State *env, int vector, bool is_fault,
		   bool is_external);
void ibs_iret(CPUX86State *env);
void ibs_check_breakpoint(CPUX86State *env, uintptr_t host_pc);

/* These return true if the access was the model's. */
bool ibs_cpuid(CPUX86State *env, uintptr_t host_pc);
bool ibs_rdmsr(CPUX86State *env, uintptr_t host_pc);
bool ibs_wrmsr(CPUX86State *env, uintptr_t host_pc);
bool ibs_apic_read(CPUX86State *env, unsigned int offset, uint32_t *value);
bool ibs_apic_write(CPUX86State *env, unsigned int offset, uint32_t value);

#endif
