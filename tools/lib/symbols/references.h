/* SPDX-License-Identifier: GPL-2.0 */
/* What leads to a function: calls, pointers, and the stubs of other binaries. */
#ifndef TOOLS_SYMBOLS_REFERENCES_H
#define TOOLS_SYMBOLS_REFERENCES_H

#include "symbols/disasm.h"

struct call_site {
	uint64_t address;
	const struct call_site *next;
};

/* The direct calls of @address, and maybe bytes that only look like one; or NULL. */
const struct call_site *elf_file__calls_of(struct elf_file *file,
					   uint64_t address);

/* Whether a pointer to the function at @address may be made, by the code or by the loader. */
bool elf_file__takes_address(struct elf_file *file, uint64_t address);

/*
 * The function of @near's binary that @stub leads to, or NULL. The variant that
 * an ifunc chose is not recorded, so it is known only if @near lies in one.
 */
const struct insn *stub__target(const struct symbol *stub,
				const struct insn *near);

#endif
