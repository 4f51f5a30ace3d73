/* SPDX-License-Identifier: GPL-2.0 */
/* An ELF file with its debug information, wherever that is kept. */
#ifndef TOOLS_SYMBOLS_ELF_FILE_H
#define TOOLS_SYMBOLS_ELF_FILE_H

#include <elfutils/libdwfl.h>

#include "symbols/dso.h"

struct unit_range {
	Dwarf_Addr start, end;
	Dwarf_Die unit;
};

struct elf_file {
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
struct elf_file *elf_file__open(struct dso *dso);
void elf_file__close(struct elf_file *file);

/* Adds to the dso's tables. */
void elf_file__read_symbols(struct elf_file *file);
/* Fills @stubs, as "malloc@plt". The dso's tables must be indexed. */
void elf_file__read_stubs(struct elf_file *file);
/* For an address without a symbol: its function, as "[app+0x1230]"; or NULL. */
struct symbol *elf_file__unnamed_function(struct elf_file *file,
					  uint64_t address);
uint64_t elf_file__address(const struct elf_file *file, uint64_t file_offset);
/* Address less file offset, in the executable segment that @code maps. */
uint64_t elf_file__code_shift(const struct elf_file *file,
			      const struct map *code);
uint64_t elf_file__first_address(const struct elf_file *file);

#endif
