/* SPDX-License-Identifier: GPL-2.0 */
/* How to find the caller's registers, by a file's call frame information. */
#ifndef TOOLS_SYMBOLS_FRAME_RULE_H
#define TOOLS_SYMBOLS_FRAME_RULE_H

#include "symbols/elf-file.h"

/* The DWARF numbers of the x86-64 psABI. */
enum dwarf_register {
	DWARF_AX,
	DWARF_DX,
	DWARF_CX,
	DWARF_BX,
	DWARF_SI,
	DWARF_DI,
	DWARF_BP,
	DWARF_SP,
	DWARF_R12 = 12,
	DWARF_IP = 16,
	NR_DWARF_REGISTERS,
	NR_GENERAL_REGISTERS = DWARF_IP
};

#define CALLEE_SAVED_REGISTERS \
	(1U << DWARF_BX | 1U << DWARF_BP | 1U << DWARF_SP | 0xfU << DWARF_R12)

struct dwarf_expression {
	const Dwarf_Op *ops;
	size_t nr;
};

struct saved_register {
	enum dwarf_register number;
	struct dwarf_expression place;
};

struct frame_rule {
	bool is_signal; /* the caller was interrupted, and made no call */
	bool is_outermost;
	int cfa_register; /* -1 unless the CFA is that plus @cfa_offset */
	int64_t cfa_offset;
	struct dwarf_expression cfa;
	size_t nr_saved; /* the other registers are as the caller left them */
	struct saved_register saved[];
};

/* NULL if @file has none for @address. It lasts as long as @pool. */
const struct frame_rule *elf_file__frame_rule(struct elf_file *file,
					      uint64_t address,
					      struct pool *pool);
/* The same, remembered in @insn. */
const struct frame_rule *insn__frame_rule(struct insn *insn);

enum bp_use {
	BP_IS_FRAME_POINTER,
	BP_IS_CALLERS, /* the function has not touched it, or has restored it */
	BP_IS_DATA,
};

/* What %rbp holds at @insn. Without a rule, it is taken to be a frame pointer. */
enum bp_use insn__bp_use(struct insn *insn);

#endif
