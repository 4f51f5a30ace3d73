// SPDX-License-Identifier: GPL-2.0
/*
 * Distributions strip their programs down to the symbols that they export. The
 * index of the unwind tables still tells where the other functions start, which
 * keeps hundreds of them from adding up to one large "[unknown]".
 */
#include <dwarf.h>
#include <inttypes.h>

#include "symbols/elf-file.h"

/* .eh_frame_hdr, in the one encoding that linkers write. */
struct unwind_index {
	uint8_t version, frames_encoding, count_encoding, entry_encoding;
	uint32_t frames, count;
	struct {
		int32_t start, frame; /* from the start of the index */
	} entries[];
} __attribute__((packed));

static const struct unwind_index *find_index(Elf *elf, uint64_t *address)
{
	const struct unwind_index *index;
	GElf_Phdr segment;
	Elf_Data *data;
	int nth = 0;

	do {
		if (!gelf_getphdr(elf, nth++, &segment))
			return NULL;
	} while (segment.p_type != PT_GNU_EH_FRAME);
	data = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset,
				    segment.p_filesz, ELF_T_BYTE);
	if (!data || data->d_size < sizeof(*index))
		return NULL;

	index = data->d_buf;
	if (index->version != 1 ||
	    index->frames_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
	    index->count_encoding != DW_EH_PE_udata4 ||
	    index->entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
	    index->count >
		    (data->d_size - sizeof(*index)) / sizeof(index->entries[0]))
		return NULL;
	*address = segment.p_vaddr;
	return index;
}

/* The index gives no ends, so the last function, which has no next, is left out. */
static void read_unnamed(struct elf_file *file)
{
	struct dso *dso = file->dso;
	uint64_t base = 0;
	const struct unwind_index *index = find_index(file->elf, &base);

	for (size_t i = 1; index && i < index->count; i++) {
		uint64_t start = base + index->entries[i - 1].start;
		uint64_t end = base + index->entries[i].start;

		if (start < end && !symtab__find(&dso->code, start))
			symtab__add(&file->unnamed, "", start, end - start,
				    SYMBOL_LOCAL);
	}
	symtab__index(&file->unnamed, dso);
	file->unnamed_read = true;
}

struct symbol *elf_file__unnamed_function(struct elf_file *file,
					  uint64_t address)
{
	struct symbol *symbol;

	if (!file->unnamed_read)
		read_unnamed(file);
	symbol = symtab__find(&file->unnamed, address);
	if (symbol && !symbol->is_unnamed) {
		symbol->is_unnamed = true;
		symbol->name = pool__format(file->dso->dsos->pool,
					    "[%s+0x%" PRIx64 "]",
					    file->dso->name, symbol->start);
	}
	return symbol;
}
