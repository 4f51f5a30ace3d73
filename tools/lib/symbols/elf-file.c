// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "perfdata/format.h"
#include "symbols/elf-file.h"
#include "symbols/search.h"

static int find_elf(Dwfl_Module *module, void **dso, const char *name,
		    Dwarf_Addr base, char **path, Elf **elf)
{
	const char *found;
	int fd = search__binary(*dso, &found);

	if (fd < 0)
		return dwfl_build_id_find_elf(module, dso, name, base, path,
					      elf);
	*path = must(strdup(found));
	return fd;
}

static int find_debug_file(Dwfl_Module *module, void **dso, const char *name,
			   Dwarf_Addr base, const char *binary_path,
			   const char *link, GElf_Word crc, char **path)
{
	Dwarf_Addr dwarf_bias;
	const char *found;
	int fd = -1;

	/* With DWARF at hand, libdw is asking for the part that dwz split off. */
	dwfl_module_info(module, NULL, NULL, NULL, &dwarf_bias, NULL, NULL,
			 NULL);
	if (dwarf_bias == (Dwarf_Addr)-1)
		fd = search__debug_file(*dso, &found);
	if (fd < 0)
		return dwfl_standard_find_debuginfo(
			module, dso, name, base, binary_path, link, crc, path);
	*path = must(strdup(found));
	return fd;
}

static const Dwfl_Callbacks callbacks = {
	.find_elf = find_elf,
	.find_debuginfo = find_debug_file,
	.section_address = dwfl_offline_section_address,
};

static void report_build_id(Dwfl_Module *module, const char *hex)
{
	unsigned char bytes[PERF_BUILD_ID_MAX];
	size_t size = 0;

	for (; hex && *hex && size < sizeof(bytes); hex += 2)
		bytes[size++] =
			strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16);
	if (size)
		dwfl_module_report_build_id(module, bytes, size, 0);
}

struct elf_file *elf_file__open(struct dso *dso)
{
	struct elf_file *file = zalloc(sizeof(*file));
	GElf_Phdr segment;
	void **userdata;

	file->dso = dso;
	file->dwfl = must(dwfl_begin(&callbacks));
	file->module = must(dwfl_report_module(file->dwfl, dso->name, 0, 0));
	dwfl_module_info(file->module, &userdata, NULL, NULL, NULL, NULL, NULL,
			 NULL);
	*userdata = dso;
	report_build_id(file->module, dso->build_id);
	dwfl_report_end(file->dwfl, NULL, NULL);

	file->elf = dwfl_module_getelf(file->module, &file->bias);
	if (!file->elf) {
		if (dso->kind == DSO_FILE)
			search__explain_failure(dso);
		elf_file__close(file);
		return NULL;
	}
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			*array__push(&file->segments) = segment;
	return file;
}

void elf_file__close(struct elf_file *file)
{
	if (!file)
		return;
	dwfl_end(file->dwfl);
	free(file->segments.at);
	free(file->stubs.symbols.at);
	free(file->unnamed.symbols.at);
	free(file->units.at);
	free(file);
}

uint64_t elf_file__address(const struct elf_file *file, uint64_t file_offset)
{
	array__for_each(segment, &file->segments)
		if (file_offset - segment->p_offset < segment->p_filesz)
			return file_offset - segment->p_offset +
			       segment->p_vaddr;
	return file_offset;
}

uint64_t elf_file__code_shift(const struct elf_file *file,
			      const struct map *code)
{
	array__for_each(segment, &file->segments)
		if (segment->p_flags & PF_X &&
		    code->start - code->base <
			    segment->p_offset + segment->p_filesz)
			return segment->p_vaddr - segment->p_offset;
	return 0;
}

uint64_t elf_file__first_address(const struct elf_file *file)
{
	return file->segments.nr ? file->segments.at[0].p_vaddr : 0;
}

/* Assembly often leaves its labels without a type. */
static bool is_code(const GElf_Sym *symbol, Elf *elf, GElf_Word section)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	GElf_Shdr header;

	if (type == STT_NOTYPE)
		return gelf_getshdr(elf_getscn(elf, section), &header) &&
		       header.sh_flags & SHF_EXECINSTR;
	return type == STT_FUNC || type == STT_GNU_IFUNC;
}

static enum symbol_binding binding_of(const GElf_Sym *symbol)
{
	if (GELF_ST_BIND(symbol->st_info) == STB_WEAK)
		return SYMBOL_WEAK;
	return GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? SYMBOL_LOCAL :
							    SYMBOL_GLOBAL;
}

void elf_file__read_symbols(struct elf_file *file)
{
	int nr = dwfl_module_getsymtab(file->module);
	struct dso *dso = file->dso;

	for (int i = 0; i < nr; i++) {
		struct symtab *symtab = &dso->code;
		GElf_Word section;
		GElf_Addr address;
		GElf_Sym symbol;
		Elf *elf;
		const char *name =
			dwfl_module_getsym_info(file->module, i, &symbol,
						&address, &section, &elf, NULL);

		if (!name || !*name || section == SHN_UNDEF)
			continue;
		if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT &&
		    symbol.st_size)
			symtab = &dso->data;
		else if (!is_code(&symbol, elf, section))
			continue;
		symtab__add(symtab, name, address - file->bias, symbol.st_size,
			    binding_of(&symbol));
	}
}
