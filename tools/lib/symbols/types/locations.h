/* SPDX-License-Identifier: GPL-2.0 */
/* Where DWARF says that a function's variables are, instruction by instruction. */
#ifndef TOOLS_SYMBOLS_TYPES_LOCATIONS_H
#define TOOLS_SYMBOLS_TYPES_LOCATIONS_H

#include "symbols/disasm.h"
#include "symbols/frame-rule.h"
#include "symbols/types/value.h"

/* One of a list, for one instruction. */
struct register_location {
	enum dwarf_register number;
	const struct type_reading *reading;
	const struct register_location *next;
};

#define BASE_IS_CFA (-1)

/* A variable, or a piece of one, on the stack. */
struct stack_location {
	size_t first_step, end_step;
	int base; /* a register, or BASE_IS_CFA */
	uint64_t offset, size;
	struct type_reading start; /* of the piece, in its variable */
};

struct locations {
	const struct register_location **by_step;

	ARRAY_OF(struct stack_location) on_stack; /* release it with free() */
};

/* Fills the zeroed @locations from @pool. @function is the DIE of @code. */
void locations__read(struct locations *locations,
		     const struct function_code *code, Dwarf_Die *function,
		     struct pool *pool);

#endif
