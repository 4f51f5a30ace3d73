// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "perfdata/format.h"
#include "symbols/debug-info.h"
#include "symbols/search.h"
#include "symbols/types/index.h"

static int find_elf(Dwfl_Module *module, void **dso, const char *name,
		    Dwarf_Addr base, char **path, Elf **elf)
{
	const char *found;
	int fd = search__binary(*dso, &found);

	if (fd < 0)
		return dwfl_build_id_find_elf(module, dso, name, base, path,
					      elf);
	*path = must(strdup(found));
	return elf__unpack_zstd_sections(fd);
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
	if (dwarf_bias == (Dwarf_Addr)-1) {
		fd = search__debug_file(*dso, &found);
		if (fd < 0 && link && binary_path)
			fd = search__debug_link(*dso, binary_path, link,
						&found);
	}
	if (fd < 0)
		fd = dwfl_standard_find_debuginfo(module, dso, name, base,
						  binary_path, link, crc, path);
	else
		*path = must(strdup(found));
	return elf__unpack_zstd_sections(fd);
}

static void begin_dwfl(struct elf_file *file)
{
	const char *symfs = file->dso->dsos->symfs;
	char *root = symfs ? realpath(symfs, NULL) : NULL;
	char *archive = file->dso->dsos->archive ?
				realpath(file->dso->dsos->archive, NULL) :
				NULL;

	file->debug_folders =
		strfmt(":.debug:%s/usr/lib/debug:/usr/lib/debug%s%s",
		       root ?: "", archive ? ":" : "", archive ?: "");
	file->callbacks.find_elf = find_elf;
	file->callbacks.find_debuginfo = find_debug_file;
	file->callbacks.section_address = dwfl_offline_section_address;
	file->callbacks.debuginfo_path = &file->debug_folders;
	file->dwfl = must(dwfl_begin(&file->callbacks));
	free(archive);
	free(root);
}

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

/* libdwfl lays a module's sections out, and relocates its DWARF, only this way. */
static Dwfl_Module *report_kernel_module(struct elf_file *file)
{
	const char *path;
	int fd = elf__unpack_zstd_sections(search__binary(file->dso, &path));
	Dwfl_Module *module = fd < 0 ? NULL :
				       dwfl_report_offline(file->dwfl,
							   file->dso->name,
							   path, fd);

	if (fd >= 0 && !module)
		close(fd);
	return module;
}

struct elf_file *elf_file__open(struct dso *dso)
{
	struct elf_file *file = zalloc(sizeof(*file));
	GElf_Phdr segment;
	void **userdata;

	file->dso = dso;
	file->is_relocatable = dso->kind == DSO_MODULE;
	begin_dwfl(file);
	file->module = file->is_relocatable ?
			       report_kernel_module(file) :
			       dwfl_report_module(file->dwfl, dso->name, 0, 0);
	if (file->module) {
		dwfl_module_info(file->module, &userdata, NULL, NULL, NULL,
				 NULL, NULL, NULL);
		*userdata = dso;
		if (!file->is_relocatable)
			report_build_id(file->module, dso->build_id);
		dwfl_report_end(file->dwfl, NULL, NULL);
		file->elf = dwfl_module_getelf(file->module, &file->bias);
	}
	if (!file->elf) {
		elf_file__close(file);
		return NULL;
	}
	file->is_32_bit = gelf_getclass(file->elf) == ELFCLASS32;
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
	pairmap__exit(&file->call_sites);
	pairmap__exit(&file->addresses_taken);
	pairmap__exit(&file->definitions);
	pairmap__exit(&file->stubs_of);
	type_index__delete(file->type_index);
	debug_info__delete(file->debug_info);
	free(file->debug_folders);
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

const GElf_Phdr *elf_file__segment(const struct elf_file *file,
				   uint64_t address)
{
	array__for_each(segment, &file->segments)
		if (address - segment->p_vaddr < segment->p_filesz)
			return segment;
	return NULL;
}

uint64_t elf_file__offset(const struct elf_file *file, uint64_t address)
{
	const GElf_Phdr *segment = elf_file__segment(file, address);

	return segment ? address - segment->p_vaddr + segment->p_offset :
			 address;
}

static const uint8_t *section_bytes(struct elf_file *file, uint64_t address,
				    size_t *size)
{
	Dwarf_Addr offset = address + file->bias, bias;
	const Elf_Data *data = elf_getdata(
		dwfl_module_address_section(file->module, &offset, &bias),
		NULL);

	if (!data || !data->d_buf || offset >= data->d_size)
		return NULL;
	*size = data->d_size - offset;
	return data->d_buf + offset;
}

const uint8_t *elf_file__bytes(struct elf_file *file, uint64_t address,
			       size_t *size)
{
	size_t file_size = 0;
	const char *image = elf_rawfile(file->elf, &file_size);

	if (file->is_relocatable)
		return section_bytes(file, address, size);
	array__for_each(segment, &file->segments) {
		uint64_t into = address - segment->p_vaddr;

		if (into >= segment->p_filesz ||
		    segment->p_offset + into >= file_size)
			continue;
		*size = MIN(segment->p_filesz - into,
			    file_size - segment->p_offset - into);
		return (const uint8_t *)image + segment->p_offset + into;
	}
	return NULL;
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
	if (!elf__section(file->elf, ".symtab"))
		elf_file__read_go_functions(file);
}

uint64_t elf_file__find_function(struct elf_file *file, const char *wanted)
{
	int nr = dwfl_module_getsymtab(file->module);
	uint64_t found = ELF_NO_ADDRESS;

	for (int i = 0; i < nr; i++) {
		GElf_Addr address;
		GElf_Sym symbol;
		const char *name = dwfl_module_getsym_info(
			file->module, i, &symbol, &address, NULL, NULL, NULL);

		if (!name || GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
		    strcmp(name, wanted) != 0)
			continue;
		if (found != ELF_NO_ADDRESS)
			return ELF_NO_ADDRESS;
		found = address - file->bias;
	}
	return found;
}

Elf_Scn *elf__section(Elf *elf, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, &header) &&
		    !strcmp(elf_strptr(elf, names, header.sh_name) ?: "", name))
			break;
	return section;
}
