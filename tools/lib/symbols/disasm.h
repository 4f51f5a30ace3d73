/* SPDX-License-Identifier: GPL-2.0 */
/* Instructions, decoded by Zydis. Addresses are those of the file that holds them. */
#ifndef TOOLS_SYMBOLS_DISASM_H
#define TOOLS_SYMBOLS_DISASM_H

#include <Zydis/Zydis.h>

#include "symbols/elf-file.h"

/* Past this, a function is not followed as a whole. */
#define FUNCTION_BYTES_MAX (1 << 20)

struct decoded_insn {
	uint64_t address;
	ZydisDecodedInstruction zydis;
	/* the implicit ones too */
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

enum __attribute__((packed)) flow {
	FLOW_NEXT, /* no branch */
	FLOW_CONDITIONAL,
	FLOW_JUMP,
	FLOW_CALL,
	FLOW_RETURN,
	FLOW_SYSTEM, /* a system call, or a return from one or from an interrupt */
	FLOW_STOP, /* ud2, int3 or hlt */
};

/* What is kept of each instruction of a function. */
struct code_step {
	uint64_t address;
	uint64_t target; /* of a direct branch, or 0 */
	uint64_t slot; /* of a branch through memory at a fixed address, or 0 */
	uint8_t length;
	enum flow flow;
	bool is_padding; /* a nop */

	/* In a function_code: the jumps to it, as 1 + an index in its steps; 0 ends the list. */
	uint32_t first_source, next_source;
};

static inline bool code_step__falls_through(const struct code_step *step)
{
	return step->flow != FLOW_JUMP && step->flow != FLOW_RETURN &&
	       step->flow != FLOW_STOP;
}

/* For a step of a function_code but its first. A call ends no block. */
static inline bool code_step__starts_block(const struct code_step *step)
{
	return step->first_source || step[-1].flow == FLOW_CONDITIONAL ||
	       !code_step__falls_through(step - 1) ||
	       (step[-1].is_padding && !step->is_padding);
}

struct function_code {
	struct elf_file *file;
	uint64_t shift; /* from insn.address to the file's */
	struct code_step *steps; /* in order of address */
	size_t nr_steps;
	const struct code_step **exits; /* returns, and jumps that may leave it */
	size_t nr_exits;
};

/* False if @file has no valid instruction there. */
bool elf_file__decode(struct elf_file *file, uint64_t address,
		      struct decoded_insn *decoded);
struct code_step decoded_insn__step(const struct decoded_insn *decoded);
/* In AT&T syntax, as objdump and perf annotate show it. */
const char *decoded_insn__text(const struct decoded_insn *decoded,
			       struct pool *pool);

/*
 * The branch that a sample at @insn describes: a fused one follows the compare,
 * whose address the sample has. False if there is none, or no code at hand.
 */
bool insn__find_branch(const struct insn *insn, bool fused,
		       struct code_step *branch);

/* The function that holds @insn. NULL if its code, or its bounds, are not at hand. */
const struct function_code *insn__function_code(const struct insn *insn);
/* The instruction that holds the byte at @address, or NULL. */
const struct code_step *function_code__find(const struct function_code *code,
					    uint64_t address);

#endif
