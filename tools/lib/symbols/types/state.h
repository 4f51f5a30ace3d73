/* SPDX-License-Identifier: GPL-2.0 */
/* The values in registers and stack slots, and what one instruction does to them. */
#ifndef TOOLS_SYMBOLS_TYPES_STATE_H
#define TOOLS_SYMBOLS_TYPES_STATE_H

#include "symbols/types/insn-types.h"
#include "symbols/types/locations.h"

#define SPILLS_MAX 48
#define DECODED_STEPS_MAX 1024

struct spill {
	const struct data_type *frame; /* in_frame or in_aligned_frame */
	uint64_t offset;
	struct typed_value value;
};

struct type_state {
	struct typed_value registers[NR_GENERAL_REGISTERS];
	size_t nr_spills;
	struct spill spills[SPILLS_MAX];
};

/* One function, while its types are worked out. */
struct type_flow {
	const struct function_code *code;
	struct locations locations;
	/* By step, modulo DECODED_STEPS_MAX, as each is visited several times. */
	struct decoded_insn *decoded;
	/* 1 + the step that each of @decoded holds; or 0 */
	uint32_t decoded_steps[DECODED_STEPS_MAX];
	unsigned int saved_by_callees; /* a bit for each register */
	/* by step; NULL until the states have settled */
	struct insn_types *results;

	/* By step: what DWARF says, later in the same block, of the value that it made; or NULL. */
	const struct type_reading **declared;

	struct type_state state;
	size_t block,
		step; /* the first step of the basic block, and the one in hand */
};

/* Takes flow.state past the instruction flow.step. False if that never returns. */
bool type_flow__step(struct type_flow *flow);

/* memory.c. @loaded may be NULL. */
struct typed_value type_flow__address(struct type_flow *flow,
				      const struct decoded_insn *decoded,
				      const ZydisDecodedOperand *operand);
/* A constant, which in a program without PIE may be a variable's address. */
struct typed_value type_flow__constant(struct type_flow *flow, uint64_t number);
struct typed_access type_flow__access(struct type_flow *flow,
				      const struct typed_value *address,
				      unsigned int width,
				      struct typed_value *loaded);
/* @value is NULL unless a whole register is stored. */
void type_flow__store(struct type_flow *flow, const struct typed_value *address,
		      unsigned int width, const struct typed_value *value);
/* What __tls_get_addr() returns for @argument. */
struct typed_value type_flow__tls_address(struct type_flow *flow,
					  const struct typed_value *argument);

/* -1 unless @reg is a general register, or a part of one. */
int dwarf_register_of(ZydisRegister reg);

#endif
