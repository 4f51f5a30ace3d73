/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fields that an instruction touches, from the code and its DWARF alone.
 * Documentation/internals/types.md has the method.
 */
#ifndef TOOLS_SYMBOLS_TYPES_INSN_TYPES_H
#define TOOLS_SYMBOLS_TYPES_INSN_TYPES_H

#include "symbols/types/value.h"

struct insn_types {
	struct typed_access load,
		store; /* each always has a field, maybe an unknown one */

	/* Of a call; either may be NULL. */
	const struct data_field *argument; /* that its first argument points to */
	/* the struct that the caller takes its result for */
	struct data_type *result;
};

/* For insn__types(). It works out the whole function. */
const struct insn_types *insn__find_types(struct insn *insn);

/* The dsos' pool owns the result. Never NULL. */
static inline const struct insn_types *insn__types(struct insn *insn)
{
	return insn->types ?: insn__find_types(insn);
}

#endif
