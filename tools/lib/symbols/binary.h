/* SPDX-License-Identifier: GPL-2.0 */
/* An ELF file with its debug information, wherever that is kept. */
#ifndef TOOLS_SYMBOLS_BINARY_H
#define TOOLS_SYMBOLS_BINARY_H

#include <elfutils/libdwfl.h>

#include "symbols/dso.h"

struct unit_range {
	Dwarf_Addr start, end;
	Dwarf_Die unit;
};

struct binary {
	struct dso *dso;
	Dwfl *dwfl;
	Dwfl_Module *module;
	Elf *elf;
	GElf_Addr bias; /* what libdwfl adds to the file's addresses */

	ARRAY_OF(GElf_Phdr) segments;
	struct symtab stubs;

	bool unnamed_read;
	struct symtab unnamed;

	bool units_indexed;
	Dwarf *dwarf;
	Dwarf_Addr dwarf_bias;

	ARRAY_OF(struct unit_range) units;
};

/* NULL, with a warning, if no file has the recorded build id. */
struct binary *binary__open(struct dso *dso);
void binary__close(struct binary *binary);

/* Adds to the dso's tables. */
void binary__read_symbols(struct binary *binary);
/* Fills @stubs, as "malloc@plt". The dso's tables must be indexed. */
void binary__read_stubs(struct binary *binary);
/* For an address without a symbol: its function, as "[app+0x1230]"; or NULL. */
struct symbol *binary__unnamed_function(struct binary *binary,
					uint64_t address);
uint64_t binary__address(const struct binary *binary, uint64_t file_offset);
/* Address less file offset, in the executable segment that @code maps. */
uint64_t binary__code_shift(const struct binary *binary,
			    const struct map *code);
uint64_t binary__first_address(const struct binary *binary);

#endif
