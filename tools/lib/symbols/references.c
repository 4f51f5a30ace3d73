// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/param.h>

#include "symbols/references.h"

#define CALL_OPCODE 0xe8

/* Any byte that could be the opcode counts, which saves decoding the file. */
static void find_call_targets(struct elf_file *file, const GElf_Phdr *segment)
{
	size_t size = 0;
	const uint8_t *bytes = elf_file__bytes(file, segment->p_vaddr, &size);
	int32_t distance;

	for (size_t at = 1; bytes && at + sizeof(distance) <= size; at++) {
		struct call_site *site;
		uint64_t target;

		if (bytes[at - 1] != CALL_OPCODE)
			continue;
		memcpy(&distance, bytes + at, sizeof(distance));
		target = at + sizeof(distance) + distance;
		if (target >= size)
			continue;
		target += segment->p_vaddr;
		site = pool__new(file->dso->dsos->pool, struct call_site);
		*site = (struct call_site){ segment->p_vaddr + at - 1,
					    pairmap__get(&file->call_sites,
							 target, 0) };
		pairmap__set(&file->call_sites, target, 0, site);
	}
}

const struct call_site *elf_file__calls_of(struct elf_file *file,
					   uint64_t address)
{
	if (!file->knows_call_sites) {
		file->knows_call_sites = true;
		array__for_each(segment, &file->segments)
			if (segment->p_flags & PF_X)
				find_call_targets(file, segment);
	}
	return pairmap__get(&file->call_sites, address, 0);
}

/*
 * The next address that the @size bytes of @code, at @address, load with lea;
 * or ELF_NO_ADDRESS. The search starts at @at, and advances it.
 * lea disp32(%rip), %r64 is REX.W, 8D, then a ModRM byte with mod 0 and r/m 5.
 */
static uint64_t next_loaded_address(const uint8_t *code, size_t size,
				    uint64_t address, size_t *at)
{
	const size_t opcode_bytes = 3;
	int32_t distance;

	while (code && *at + opcode_bytes + sizeof(distance) <= size) {
		const uint8_t *insn = code + (*at)++;

		if (insn[1] != 0x8d || (insn[0] & 0xf8) != 0x48 ||
		    (insn[2] & 0xc7) != 0x05)
			continue;
		memcpy(&distance, insn + opcode_bytes, sizeof(distance));
		return address + (insn - code) + opcode_bytes +
		       sizeof(distance) + distance;
	}
	return ELF_NO_ADDRESS;
}

static void take_relocation(const struct relocation *relocation, void *context)
{
	struct elf_file *file = context;

	pairmap__set(&file->addresses_taken,
		     relocation->symbol.st_value + relocation->rela.r_addend, 0,
		     file);
}

static void find_addresses_in_code(struct elf_file *file,
				   const GElf_Phdr *segment)
{
	size_t size = 0, at = 0;
	const uint8_t *code = elf_file__bytes(file, segment->p_vaddr, &size);
	uint64_t target;

	while ((target = next_loaded_address(code, size, segment->p_vaddr,
					     &at)) != ELF_NO_ADDRESS)
		if (target - segment->p_vaddr < size)
			pairmap__set(&file->addresses_taken, target, 0, file);
}

bool elf_file__takes_address(struct elf_file *file, uint64_t address)
{
	/* At a fixed address, any constant may be a pointer. */
	if (elf_file__first_address(file) || file->is_relocatable)
		return true;
	if (!file->knows_addresses_taken) {
		file->knows_addresses_taken = true;
		elf_file__walk_relocations(file, take_relocation, file);
		array__for_each(segment, &file->segments)
			if (segment->p_flags & PF_X)
				find_addresses_in_code(file, segment);
	}
	return pairmap__get(&file->addresses_taken, address, 0);
}

/* A function that a name can be bound to. */
struct definition {
	uint64_t address;
	bool is_variant; /* of an ifunc */
	const struct definition *next;
};

/* Several versions of a name may share one address. */
static void add_definition(struct elf_file *file, const char *name,
			   uint64_t address, bool is_variant)
{
	const struct definition *first =
		pairmap__get(&file->definitions, (uintptr_t)name, 0);
	struct definition *definition;

	for (const struct definition *it = first; it; it = it->next)
		if (it->address == address)
			return;
	definition = pool__new(file->dso->dsos->pool, struct definition);
	*definition = (struct definition){ address, is_variant, first };
	pairmap__set(&file->definitions, (uintptr_t)name, 0, definition);
}

/* An ifunc's resolver loads the address of each variant, which so needs no symbol. */
static void add_variants(struct elf_file *file, const char *name,
			 uint64_t resolver, size_t resolver_size)
{
	size_t size = 0, at = 0;
	const uint8_t *code = elf_file__bytes(file, resolver, &size);
	uint64_t variant;

	while ((variant = next_loaded_address(code, MIN(size, resolver_size),
					      resolver, &at)) != ELF_NO_ADDRESS)
		add_definition(file, name, variant, true);
}

static void read_definitions(struct elf_file *file)
{
	int nr = dwfl_module_getsymtab(file->module);

	file->knows_definitions = true;
	for (int i = 0; i < nr; i++) {
		GElf_Word section;
		GElf_Addr address;
		GElf_Sym symbol;
		const char *name =
			dwfl_module_getsym_info(file->module, i, &symbol,
						&address, &section, NULL, NULL);

		if (!name || section == SHN_UNDEF)
			continue;
		if (GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
			add_variants(file, elf_file__unversioned(file, name),
				     address - file->bias, symbol.st_size);
		else if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
			 GELF_ST_BIND(symbol.st_info) != STB_LOCAL)
			add_definition(file, elf_file__unversioned(file, name),
				       address - file->bias, false);
	}
}

const struct insn *stub__target(const struct symbol *stub,
				const struct insn *near)
{
	const struct function_code *code = insn__function_code(near);
	const struct definition *first;

	if (!code || near->dso->kind != DSO_FILE)
		return NULL;
	if (!code->file->knows_definitions)
		read_definitions(code->file);
	first = pairmap__get(&code->file->definitions, (uintptr_t)stub->callee,
			     0);
	for (const struct definition *it = first; it; it = it->next)
		if (it->address == code->steps->address)
			return near;
	return first && !first->next && !first->is_variant ?
		       insn__at(near, first->address - code->shift) :
		       NULL;
}
