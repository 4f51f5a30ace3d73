/* SPDX-License-Identifier: GPL-2.0 */
/* An ELF file with its debug information, wherever that is kept. */
#ifndef TOOLS_SYMBOLS_ELF_FILE_H
#define TOOLS_SYMBOLS_ELF_FILE_H

#include <elfutils/libdwfl.h>
#include <string.h>

#include "symbols/dso.h"

#define ELF_NO_ADDRESS UINT64_MAX

struct elf_file {
	struct dso *dso;
	Dwfl_Callbacks callbacks;
	char *debug_folders; /* for @callbacks */
	Dwfl *dwfl;
	Dwfl_Module *module;
	Elf *elf;
	GElf_Addr bias; /* what libdwfl adds to the file's addresses */
	bool is_relocatable, is_32_bit;

	ARRAY_OF(GElf_Phdr) segments;
	struct symtab stubs;

	bool unnamed_read;
	struct symtab unnamed;

	struct debug_info *debug_info; /* see elf_file__debug_info() */
	struct type_index *type_index; /* see elf_file__type_index() */

	/* See references.c. */
	bool knows_call_sites, knows_addresses_taken, knows_definitions;
	struct pairmap call_sites, addresses_taken, definitions;
	struct pairmap stubs_of; /* by a function of another binary; see skid.c */
};

/* NULL if no file has the recorded build id. */
struct elf_file *elf_file__open(struct dso *dso);
void elf_file__close(struct elf_file *file);

/* Adds to the dso's tables. */
void elf_file__read_symbols(struct elf_file *file);
/* Fills @stubs, as "malloc@plt". The dso's tables must be indexed. */
void elf_file__read_stubs(struct elf_file *file);
/* The one of @stubs that holds @address, or NULL. */
static inline struct symbol *elf_file__stub(const struct elf_file *file,
					    uint64_t address)
{
	return symtab__find(&file->stubs, address);
}

/* A symbol's @name without its version, interned. */
static inline const char *elf_file__unversioned(const struct elf_file *file,
						const char *name)
{
	return pool__intern(file->dso->dsos->pool, name, strcspn(name, "@"));
}

struct relocation {
	GElf_Rela rela;
	GElf_Sym symbol; /* zeroed if it has none */
	const char *name; /* of @symbol, or NULL */
};

typedef void (*relocation_fn)(const struct relocation *relocation,
			      void *context);

/* Visits the relocations that the dynamic linker applies. */
void elf_file__walk_relocations(struct elf_file *file, relocation_fn visit,
				void *context);
/* For an address without a symbol: its function, as "[app+0x1230]"; or NULL. */
struct symbol *elf_file__unnamed_function(struct elf_file *file,
					  uint64_t address);
/* Adds what a Go program says of its functions to the dso's table. */
void elf_file__read_go_functions(struct elf_file *file);
/* The start of the one function of that name, or ELF_NO_ADDRESS. */
uint64_t elf_file__find_function(struct elf_file *file, const char *name);
/* The code at @address, with @size set to how much follows; or NULL. */
const uint8_t *elf_file__bytes(struct elf_file *file, uint64_t address,
			       size_t *size);
/* The loadable segment that holds @address, or NULL. */
const GElf_Phdr *elf_file__segment(const struct elf_file *file,
				   uint64_t address);
uint64_t elf_file__address(const struct elf_file *file, uint64_t file_offset);
uint64_t elf_file__offset(const struct elf_file *file, uint64_t address);
/* Address less file offset, in the executable segment that @code maps. */
uint64_t elf_file__code_shift(const struct elf_file *file,
			      const struct map *code);
uint64_t elf_file__first_address(const struct elf_file *file);

/* NULL if @elf has no section of that name. */
Elf_Scn *elf__section(Elf *elf, const char *name);
/* Returns @fd, which may be -1; or closes it, and returns a copy with those sections unpacked. */
int elf__unpack_zstd_sections(int fd);

#endif
