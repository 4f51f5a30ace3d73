/* SPDX-License-Identifier: GPL-2.0 */
/* Names for address ranges, from ELF, kallsyms or a JIT's map. */
#ifndef TOOLS_SYMBOLS_SYMTAB_H
#define TOOLS_SYMBOLS_SYMTAB_H

#include <stdbool.h>
#include <stdio.h>

#include "util/pool.h"

struct symbol {
	uint64_t start;
	uint64_t end; /* @start, until indexed, if the size is not known */
	const char *linkage_name;
	const char *name; /* see symbol__name() */
	struct dso *dso;
	uint64_t die_offset; /* of its DWARF entry, once that was found */
	int rank; /* of several at one address, the highest is kept */
	bool is_unnamed; /* stripped: its name is only its address */
};

struct symtab {
	ARRAY_OF(struct symbol) symbols;
};

enum symbol_binding { SYMBOL_WEAK, SYMBOL_LOCAL, SYMBOL_GLOBAL };

/* @name must outlive the table. */
void symtab__add(struct symtab *symtab, const char *name, uint64_t start,
		 uint64_t size, enum symbol_binding binding);
/* Call once, after the last addition. */
void symtab__index(struct symtab *symtab, struct dso *dso);
struct symbol *symtab__find(const struct symtab *symtab, uint64_t address);

/* Returns the address of _text, or 0 if the file hides addresses. */
uint64_t symtab__read_kallsyms(struct symtab *code, struct symtab *data,
			       FILE *file, struct pool *pool);
void symtab__read_jit_map(struct symtab *code, FILE *file, struct pool *pool);

/* Without parameters or hashes. Any other name comes back as it is. */
const char *demangle(const char *name, struct pool *pool);

#endif
