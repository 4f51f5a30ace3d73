// SPDX-License-Identifier: GPL-2.0
/*
 * The stubs of a procedure linkage table have no symbols, and linkers lay them
 * out in several ways and orders. But each jumps through a slot of the global
 * offset table, and that slot's relocation names the callee.
 */
#include <string.h>

#include "symbols/elf-file.h"

#define JMP_OPCODE "\xff\x25"

/* jmp *offset(%rip) */
struct jump {
	uint8_t opcode[sizeof(JMP_OPCODE) - 1];
	int32_t offset;
} __attribute__((packed));

struct slot_names {
	struct elf_file *file;
	struct symtab slots;
};

void elf_file__walk_relocations(struct elf_file *file, relocation_fn visit,
				void *context)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header, symbols;

	while ((section = elf_nextscn(file->elf, section))) {
		GElf_Rela rela;
		Elf_Scn *table;

		if (!gelf_getshdr(section, &header) ||
		    header.sh_type != SHT_RELA ||
		    !(header.sh_flags & SHF_ALLOC))
			continue;
		table = elf_getscn(file->elf, header.sh_link);
		for (int i = 0;
		     gelf_getrela(elf_getdata(section, NULL), i, &rela); i++) {
			struct relocation found = { .rela = rela };

			if (gelf_getshdr(table, &symbols) &&
			    gelf_getsym(elf_getdata(table, NULL),
					GELF_R_SYM(rela.r_info), &found.symbol))
				found.name = elf_strptr(file->elf,
							symbols.sh_link,
							found.symbol.st_name);
			visit(&found, context);
		}
	}
}

static void add_slot(const struct relocation *relocation, void *context)
{
	const char *callee = relocation->name;
	struct slot_names *names = context;
	const struct symbol *ifunc;

	switch (GELF_R_TYPE(relocation->rela.r_info)) {
	case R_X86_64_IRELATIVE:
		ifunc = symtab__find(&names->file->dso->code,
				     relocation->rela.r_addend);
		callee = ifunc ? ifunc->linkage_name : "";
		/* fallthrough */
	case R_X86_64_JUMP_SLOT:
	case R_X86_64_GLOB_DAT:
		if (callee)
			symtab__add(&names->slots, callee,
				    relocation->rela.r_offset, sizeof(uint64_t),
				    SYMBOL_GLOBAL);
	}
}

/* The address of the slot that @stub jumps through, or 0. */
static uint64_t slot_of(const char *stub, size_t size, uint64_t address)
{
	const struct jump *jump = memmem(stub, size - sizeof(jump->offset),
					 JMP_OPCODE, sizeof(jump->opcode));

	if (!jump)
		return 0;
	return address + ((const char *)(jump + 1) - stub) + jump->offset;
}

static void add_stubs(struct elf_file *file, const struct symtab *slots,
		      const GElf_Shdr *table, const Elf_Data *code)
{
	struct pool *pool = file->dso->dsos->pool;
	/* Not every linker fills sh_entsize. */
	size_t size = table->sh_addralign;

	if (!code || !code->d_buf || size < sizeof(struct jump))
		return;
	for (size_t at = 0; size <= code->d_size - at; at += size) {
		uint64_t address = table->sh_addr + at;
		struct symbol *callee = symtab__find(
			slots, slot_of(code->d_buf + at, size, address));
		struct symbol *stub;

		if (!callee)
			continue;
		stub = symtab__add(&file->stubs,
				   pool__format(pool, "%s@plt",
						symbol__name(callee)),
				   address, size, SYMBOL_GLOBAL);
		stub->callee =
			elf_file__unversioned(file, callee->linkage_name);
	}
}

void elf_file__read_stubs(struct elf_file *file)
{
	struct slot_names callees = { .file = file };
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return;
	elf_file__walk_relocations(file, add_slot, &callees);
	symtab__index(&callees.slots, file->dso);
	while ((section = elf_nextscn(file->elf, section)) &&
	       gelf_getshdr(section, &header)) {
		const char *name = elf_strptr(file->elf, names, header.sh_name);

		/* .plt, .plt.sec, .plt.got and .iplt */
		if (name && header.sh_flags & SHF_EXECINSTR &&
		    strstr(name, "plt"))
			add_stubs(file, &callees.slots, &header,
				  elf_getdata(section, NULL));
	}
	symtab__index(&file->stubs, file->dso);
	free(callees.slots.symbols.at);
}
