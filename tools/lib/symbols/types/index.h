/* SPDX-License-Identifier: GPL-2.0 */
/* What one pass over a file's DWARF finds: scopes, definitions and variables. */
#ifndef TOOLS_SYMBOLS_TYPES_INDEX_H
#define TOOLS_SYMBOLS_TYPES_INDEX_H

#include "symbols/types/type.h"

struct static_variable {
	/* First, for array__count_until(). The file's; of a thread-local one, the offset in its block. */
	uint64_t address;
	Dwarf_Die die;
	struct data_type *type; /* with @name, once it was found */
	const char *name;
};

struct static_variables {
	struct static_variable *at; /* by address */
	size_t nr, max;
};

/* What the dynamic linker puts in a slot of the global offset table. */
struct got_slot {
	enum { GOT_ADDRESS, GOT_FROM_THREAD_POINTER, GOT_IN_TLS_BLOCK } kind;
	uint64_t value; /* an address of this file, or an offset in its block */
};

struct type_index {
	struct pairmap by_die; /* struct data_type */
	struct pairmap scopes; /* "outer::inner::", for the types that have one */
	struct pairmap definitions; /* Dwarf_Die, by interned name */
	struct static_variables globals, thread_locals;
	struct pairmap got; /* struct got_slot, by address */
	uint64_t tls_bytes; /* from the start of a program's block to the thread pointer */
};

/* Reads it at the first call. @file owns the result. */
struct type_index *elf_file__type_index(struct elf_file *file);
void type_index__delete(struct type_index *index);

/* With its namespaces and classes. Interned. */
const char *type_index__name(struct elf_file *file, Dwarf_Die *type);
/* False unless all of @file's definitions of that interned name agree. */
bool type_index__definition(struct elf_file *file, const char *name,
			    Dwarf_Die *definition);

/* The one of @variables, which are @file's, that holds @address; or NULL. */
const struct static_variable *
static_variables__find(struct static_variables *variables,
		       struct elf_file *file, uint64_t address);

#endif
