// SPDX-License-Identifier: GPL-2.0
/*
 * A Go program keeps its runtime's table of functions when it is stripped. The
 * layout is that of Go 1.18 and later: pcHeader and functab in runtime/symtab.go.
 */
#include <string.h>

#include "symbols/elf-file.h"

#define MAGIC_GO_1_18 0xfffffff0
#define MAGIC_GO_1_20 0xfffffff1

struct go_table_header {
	uint32_t magic;
	uint8_t padding[3], pointer_size;
	uint64_t nr_functions, nr_files, text_start;
	uint64_t names, units, files, pc_tables, functions; /* offsets */
} __attribute__((packed));

/* One more than there are functions, so that each has an end. */
struct go_table_entry {
	uint32_t start; /* from text_start */
	uint32_t details; /* from the first entry: u32 start, u32 name, ... */
} __attribute__((packed));

static const char *name_of(const Elf_Data *table, uint64_t details)
{
	const struct go_table_header *header = table->d_buf;
	uint32_t fields[2];
	uint64_t name;

	if (details + sizeof(fields) > table->d_size)
		return NULL;
	memcpy(fields, table->d_buf + details, sizeof(fields));
	name = header->names + fields[1];
	if (name >= table->d_size ||
	    !memchr(table->d_buf + name, 0, table->d_size - name))
		return NULL;
	return table->d_buf + name;
}

/* text_start may be left to a relocation. Go's own linker puts Go's code first. */
static uint64_t text_start_of(Elf *elf, const struct go_table_header *header)
{
	GElf_Shdr text;

	if (header->text_start || elf__section(elf, ".init") ||
	    !gelf_getshdr(elf__section(elf, ".text"), &text))
		return header->text_start;
	return text.sh_addr;
}

void elf_file__read_go_functions(struct elf_file *file)
{
	const Elf_Data *table = elf_getdata(
		elf__section(file->elf, ".gopclntab") ?:
			elf__section(file->elf, ".data.rel.ro.gopclntab"),
		NULL);
	const struct go_table_header *header = table ? table->d_buf : NULL;
	const struct go_table_entry *entries;
	uint64_t text;

	if (!header || table->d_size < sizeof(*header) ||
	    (header->magic != MAGIC_GO_1_18 &&
	     header->magic != MAGIC_GO_1_20) ||
	    header->pointer_size != sizeof(uint64_t) ||
	    header->functions > table->d_size ||
	    header->nr_functions >=
		    (table->d_size - header->functions) / sizeof(*entries))
		return;

	entries = table->d_buf + header->functions;
	text = text_start_of(file->elf, header);
	for (uint64_t i = 0; text && i < header->nr_functions; i++) {
		const char *name =
			name_of(table, header->functions + entries[i].details);

		if (name && entries[i].start < entries[i + 1].start)
			symtab__add(&file->dso->code, name,
				    text + entries[i].start,
				    entries[i + 1].start - entries[i].start,
				    SYMBOL_WEAK);
	}
}
