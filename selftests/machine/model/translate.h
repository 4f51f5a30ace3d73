/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Included by QEMU's x86 translator: makes a watched block call the model once
 * at its start and once after each memory access.
 */
#ifndef IBS_TRANSLATE_H
#define IBS_TRANSLATE_H

#include "hooks.h"

static __thread struct {
	bool watched;
	bool after_compare;
	uint64_t lengths; /* four bits an instruction */
	union ibs_shape shape;
	TCGOp *lengths_op, *shape_op;
} ibs_block;

struct ibs_opcode {
	unsigned int code; /* 0x0fXX for the two-byte map */
	unsigned int modrm;
	bool lock;
};

static bool ibs_is_prefix(uint8_t byte, bool long_mode)
{
	return memchr("\xf0\xf2\xf3\x26\x2e\x36\x3e\x64\x65\x66\x67", byte,
		      11) ||
	       (long_mode && (byte & 0xf0) == 0x40);
}

static struct ibs_opcode ibs_read_opcode(CPUX86State *env, target_ulong pc,
					 int length)
{
	struct ibs_opcode opcode = { 0 };
	uint8_t bytes[18] = { 0 }, *next = bytes;

	for (int i = 0; i < length; i++)
		bytes[i] = cpu_ldub_code(env, pc + i);
	while (ibs_is_prefix(*next, env->hflags & HF_CS64_MASK))
		opcode.lock |= *next++ == 0xf0;
	opcode.code = *next++;
	if (opcode.code == 0x0f)
		opcode.code = 0x0f00 | *next++;
	opcode.modrm = *next;
	return opcode;
}

static enum ibs_branch_kind ibs_branch_kind(struct ibs_opcode opcode)
{
	static const enum ibs_branch_kind group5[8] = {
		[2] = IBS_INDIRECT_CALL,
		[3] = IBS_FAR_BRANCH,
		[4] = IBS_INDIRECT_JUMP,
		[5] = IBS_FAR_BRANCH,
	};

	switch (opcode.code) {
	case 0x70 ... 0x7f:
	case 0x0f80 ... 0x0f8f:
		return ibs_block.after_compare ? IBS_FUSED_CONDITIONAL :
						 IBS_CONDITIONAL;
	case 0xe0 ... 0xe3: /* loop, jrcxz */
		return IBS_CONDITIONAL;
	case 0xe9:
	case 0xeb:
		return IBS_JUMP;
	case 0xe8:
		return IBS_CALL;
	case 0xc2 ... 0xc3:
		return IBS_RETURN;
	case 0xca ... 0xcb: /* lret */
	case 0xcf: /* iret */
	case 0x0f05: /* syscall */
	case 0x0f07: /* sysret */
		return IBS_FAR_BRANCH;
	case 0xff:
		return group5[opcode.modrm >> 3 & 7];
	}
	return IBS_NO_BRANCH;
}

static enum ibs_op_kind ibs_op_kind(struct ibs_opcode opcode)
{
	switch (opcode.code) {
	case 0x86 ... 0x87: /* xchg with memory locks by itself */
		return opcode.modrm < 0xc0 ? IBS_LOCKED : IBS_PLAIN;
	case 0x0f2b:
	case 0x0fc3:
	case 0x0fe7: /* movnt */
		return IBS_STREAMING;
	case 0x9c ... 0x9d: /* pushf, popf */
	case 0xa4 ... 0xa7:
	case 0xaa ... 0xaf: /* strings */
	case 0xcf:
	case 0x0f00 ... 0x0f09: /* system instructions */
	case 0x0f30 ... 0x0f33: /* MSRs, rdtsc */
	case 0x0fa2: /* cpuid */
		return IBS_MICROCODED;
	}
	return opcode.lock ? IBS_LOCKED : IBS_PLAIN;
}

static bool ibs_is_compare(struct ibs_opcode opcode)
{
	switch (opcode.code) {
	case 0x38 ... 0x3d:
	case 0x84 ... 0x85:
	case 0xa8 ... 0xa9:
		return true;
	case 0x80 ... 0x83:
		return (opcode.modrm >> 3 & 7) == 7;
	}
	return false;
}

/* A constant that ibs_gen_block_end() fills in. */
static TCGv_i64 ibs_gen_placeholder(TCGOp **op)
{
	TCGv_i64 value = tcg_temp_new_i64();

	tcg_gen_movi_i64(value, 0);
	*op = tcg_last_op();
	return value;
}

static void ibs_gen_block_start(DisasContextBase *block)
{
	TCGv_i64 lengths, shape;

	memset(&ibs_block, 0, sizeof(ibs_block));
	ibs_block.watched = block->tb->flags & IBS_HF_WATCHED;
	if (!ibs_block.watched)
		return;
	block->max_insns = MIN(block->max_insns, IBS_BLOCK_MAX);
	lengths = ibs_gen_placeholder(&ibs_block.lengths_op);
	shape = ibs_gen_placeholder(&ibs_block.shape_op);
	gen_helper_ibs_block(cpu_env, lengths, shape);
	tcg_temp_free_i64(lengths);
	tcg_temp_free_i64(shape);
}

static void ibs_gen_instruction(CPUX86State *env, target_ulong pc,
				target_ulong end)
{
	union ibs_shape *shape = &ibs_block.shape;
	uint64_t length = MIN(end - pc, 15);
	struct ibs_opcode opcode;

	if (!ibs_block.watched)
		return;
	opcode = ibs_read_opcode(env, pc, length);
	ibs_block.lengths |= length << 4 * shape->ops;
	shape->kinds |= (uint32_t)ibs_op_kind(opcode) << 2 * shape->ops;
	shape->branch = ibs_branch_kind(opcode);
	shape->halts = opcode.code == 0xf4;
	shape->bytes += length;
	shape->ops++;
	ibs_block.after_compare = ibs_is_compare(opcode);
}

static void ibs_gen_block_end(void)
{
	if (!ibs_block.watched)
		return;
	tcg_set_insn_param(ibs_block.lengths_op, 1,
			   tcgv_i64_arg(tcg_constant_i64(ibs_block.lengths)));
	tcg_set_insn_param(
		ibs_block.shape_op, 1,
		tcgv_i64_arg(tcg_constant_i64(ibs_block.shape.bits)));
}

/* A load may overwrite its own address. */
static TCGv ibs_gen_copy(TCGv address)
{
	TCGv copy;

	if (!ibs_block.watched)
		return NULL;
	copy = tcg_temp_new();
	tcg_gen_mov_tl(copy, address);
	return copy;
}

static void ibs_gen_access(TCGv copy, int mmu_index, MemOp size, int kind)
{
	union ibs_site site = {
		.op = ibs_block.shape.ops,
		.kind = kind,
		.width = memop_size(size),
		.mmu_index = mmu_index,
	};

	if (!copy)
		return;
	gen_helper_ibs_access(cpu_env, copy, tcg_constant_i32(site.bits));
	tcg_temp_free(copy);
}

/* The model hears of an access after it, so never of one that faults. */
#define IBS_WATCH(kind, address, index, size, access)    \
	do {                                             \
		TCGv copy = ibs_gen_copy(address);       \
		(access);                                \
		ibs_gen_access(copy, index, size, kind); \
	} while (0)

#define IBS_MOVE(kind, name, value, address, index, size) \
	IBS_WATCH(kind, address, index, size,             \
		  (tcg_gen_qemu_##name)(value, address, index, size))
#define IBS_ATOMIC(name, old, address, value, index, size)                  \
	IBS_WATCH(IBS_LOAD | IBS_STORE, address, index, size,               \
		  (tcg_gen_atomic_##name##_i64)(old, address, value, index, \
						size))

#define tcg_gen_qemu_ld_i32(...) IBS_MOVE(IBS_LOAD, ld_i32, __VA_ARGS__)
#define tcg_gen_qemu_ld_i64(...) IBS_MOVE(IBS_LOAD, ld_i64, __VA_ARGS__)
#define tcg_gen_qemu_st_i32(...) IBS_MOVE(IBS_STORE, st_i32, __VA_ARGS__)
#define tcg_gen_qemu_st_i64(...) IBS_MOVE(IBS_STORE, st_i64, __VA_ARGS__)
#define tcg_gen_atomic_add_fetch_i64(...) IBS_ATOMIC(add_fetch, __VA_ARGS__)
#define tcg_gen_atomic_and_fetch_i64(...) IBS_ATOMIC(and_fetch, __VA_ARGS__)
#define tcg_gen_atomic_or_fetch_i64(...) IBS_ATOMIC(or_fetch, __VA_ARGS__)
#define tcg_gen_atomic_xor_fetch_i64(...) IBS_ATOMIC(xor_fetch, __VA_ARGS__)
#define tcg_gen_atomic_fetch_add_i64(...) IBS_ATOMIC(fetch_add, __VA_ARGS__)
#define tcg_gen_atomic_fetch_and_i64(...) IBS_ATOMIC(fetch_and, __VA_ARGS__)
#define tcg_gen_atomic_fetch_or_i64(...) IBS_ATOMIC(fetch_or, __VA_ARGS__)
#define tcg_gen_atomic_fetch_xor_i64(...) IBS_ATOMIC(fetch_xor, __VA_ARGS__)
#define tcg_gen_atomic_xchg_i64(...) IBS_ATOMIC(xchg, __VA_ARGS__)
#define tcg_gen_atomic_cmpxchg_i64(old, address, expected, value, index, size) \
	IBS_WATCH(IBS_LOAD | IBS_STORE, address, index, size,                  \
		  (tcg_gen_atomic_cmpxchg_i64)(old, address, expected, value,  \
					       index, size))

#endif
