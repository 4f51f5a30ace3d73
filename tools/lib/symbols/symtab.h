/* SPDX-License-Identifier: GPL-2.0 */
/* Names for address ranges, from ELF, kallsyms or a JIT's map. */
#ifndef TOOLS_SYMBOLS_SYMTAB_H
#define TOOLS_SYMBOLS_SYMTAB_H

#include <stdbool.h>
#include <stdio.h>

#include "util/pool.h"

struct symbol {
	uint64_t start; /* first, for array__count_until() */
	uint64_t end; /* @start, until indexed, if the size is not known */
	const char *linkage_name;
	const char *name; /* see symbol__name() */
	struct dso *dso;
	const char *module; /* in kallsyms: its tag, without brackets; or NULL */
	const char *callee; /* of a stub: the interned name that it binds to */
	/* the nearest that starts earlier and holds its start */
	struct symbol *outer;
	struct insn *somewhere; /* see symbol__some_insn() */
	struct function_code *code; /* see insn__function_code() */
	struct insn_types *types; /* by step of @code; see insn__types() */
	/* in DWARF, once @knows_variable */
	const struct static_variable *variable;
	const char *text; /* interned, for a caller to keep its own name for it */
	bool knows_variable;
	bool is_lock,
		knows_if_lock; /* likewise, for symbol__is_lock_function() */
	uint64_t file_start; /* of a module's symbol, in its file; 0 until looked up */
	int rank; /* of several at one address, the highest is kept */
	bool is_unnamed; /* stripped: its name is only its address */
};

struct symtab {
	ARRAY_OF(struct symbol) symbols;
};

enum symbol_binding { SYMBOL_WEAK, SYMBOL_LOCAL, SYMBOL_GLOBAL };

/* @name must outlive the table. The result is valid until the next addition. */
struct symbol *symtab__add(struct symtab *symtab, const char *name,
			   uint64_t start, uint64_t size,
			   enum symbol_binding binding);
/* Call once, after the last addition. */
void symtab__index(struct symtab *symtab, struct dso *dso);
struct symbol *symtab__find(const struct symtab *symtab, uint64_t address);

/* Returns the address of _text, or 0 if the file hides addresses. */
uint64_t symtab__read_kallsyms(struct symtab *code, struct symtab *data,
			       FILE *file, struct pool *pool);
/* Fills jit->code. Each line that is of no use gets a warning. */
void symtab__read_jit_map(struct dso *jit, FILE *file);

#endif
