/* SPDX-License-Identifier: GPL-2.0 */
/* From a code address to its place in a file's DWARF. */
#ifndef TOOLS_SYMBOLS_DEBUG_INFO_H
#define TOOLS_SYMBOLS_DEBUG_INFO_H

#include "symbols/elf-file.h"

#define DIE_NESTING_MAX 128

#define die__for_each_child(child, parent)                          \
	for (int _status = dwarf_child(parent, &(child)); !_status; \
	     _status = dwarf_siblingof(&(child), &(child)))

struct die_range {
	Dwarf_Addr start, end; /* first, for array__count_until() */
	Dwarf_Addr reach; /* the largest @end up to here, since ranges may nest */
	Dwarf_Die die;
	struct die_ranges *functions; /* of a unit, once one was asked for */
};

struct die_ranges {
	ARRAY_OF(struct die_range) sorted;
};

struct debug_info {
	Dwarf *dwarf; /* NULL if the file has none */
	Dwarf_Addr shift; /* from the file's addresses to those in @dwarf */
	Dwarf_Addr code_start; /* below it lies only what the linker discarded */
	struct die_ranges units;
	/* struct die_ranges: the functions of a unit, or the scopes in a function or scope */
	struct pairmap children;
};

struct dwarf_place {
	Dwarf_Addr address;
	Dwarf_Die unit; /* that has the line table: of split DWARF, the skeleton */
	Dwarf_Die function;
	bool has_function;
};

/* Reads it at the first call. @file owns the result. */
struct debug_info *elf_file__debug_info(struct elf_file *file);
void debug_info__delete(struct debug_info *info);

/* False if no unit covers @address, which is the file's. */
bool elf_file__dwarf_place(struct elf_file *file, uint64_t address,
			   struct dwarf_place *place);

bool die__has_addresses(Dwarf_Die *die);

/*
 * Replaces @scope, which is in a dwarf_place of @file, with its block or inlined
 * call that holds @address. False if none does.
 */
bool elf_file__inner_scope(struct elf_file *file, Dwarf_Die *scope,
			   Dwarf_Addr address);

#endif
