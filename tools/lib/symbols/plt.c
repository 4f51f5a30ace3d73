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

/* NULL if no stub jumps through such a slot; "" if the name was stripped. */
static const char *callee_of(struct elf_file *file, const GElf_Rela *slot,
			     Elf_Scn *symbols)
{
	const struct symbol *ifunc;
	GElf_Shdr header;
	GElf_Sym callee;

	switch (GELF_R_TYPE(slot->r_info)) {
	case R_X86_64_IRELATIVE:
		ifunc = symtab__find(&file->dso->code, slot->r_addend);
		return ifunc ? ifunc->linkage_name : "";
	case R_X86_64_JUMP_SLOT:
	case R_X86_64_GLOB_DAT:
		if (!gelf_getshdr(symbols, &header) ||
		    !gelf_getsym(elf_getdata(symbols, NULL),
				 GELF_R_SYM(slot->r_info), &callee))
			return NULL;
		return elf_strptr(file->elf, header.sh_link, callee.st_name);
	default:
		return NULL;
	}
}

static void read_slots(struct elf_file *file, struct symtab *slots)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(file->elf, section))) {
		Elf_Scn *symbols;
		Elf_Data *data;
		GElf_Rela slot;

		if (!gelf_getshdr(section, &header) ||
		    header.sh_type != SHT_RELA ||
		    !(header.sh_flags & SHF_ALLOC))
			continue;
		symbols = elf_getscn(file->elf, header.sh_link);
		data = elf_getdata(section, NULL);
		for (int i = 0; gelf_getrela(data, i, &slot); i++) {
			const char *callee = callee_of(file, &slot, symbols);

			if (callee)
				symtab__add(slots, callee, slot.r_offset,
					    sizeof(uint64_t), SYMBOL_GLOBAL);
		}
	}
	symtab__index(slots, file->dso);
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

		if (callee)
			symtab__add(&file->stubs,
				    pool__format(pool, "%s@plt",
						 symbol__name(callee)),
				    address, size, SYMBOL_GLOBAL);
	}
}

void elf_file__read_stubs(struct elf_file *file)
{
	struct symtab slots = {};
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return;
	read_slots(file, &slots);
	while ((section = elf_nextscn(file->elf, section)) &&
	       gelf_getshdr(section, &header)) {
		const char *name = elf_strptr(file->elf, names, header.sh_name);

		/* .plt, .plt.sec, .plt.got and .iplt */
		if (name && header.sh_flags & SHF_EXECINSTR &&
		    strstr(name, "plt"))
			add_stubs(file, &slots, &header,
				  elf_getdata(section, NULL));
	}
	symtab__index(&file->stubs, file->dso);
	free(slots.symbols.at);
}
