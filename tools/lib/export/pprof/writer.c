// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "export/pprof/writer.h"
#include "symbols/debug-info.h"
#include "util/escape.h"
#include "views/columns.h"

struct gzip_buffer {
	ProtobufCBuffer buffer;
	gzFile out;
};

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes)
{
	gzwrite(((struct gzip_buffer *)buffer)->out, bytes, size);
}

void pprof_writer__add(struct pprof_writer *writer, Pprof__Profile piece)
{
	struct gzip_buffer gzip = { { append }, writer->out };

	piece.base.descriptor = &pprof__profile__descriptor;
	pprof__profile__pack_to_buffer(&piece, &gzip.buffer);
}

/* Sets *@id to that of the keys in @ids. Returns whether it is new. */
static bool take_id(struct pprof_writer *writer, struct pairmap *ids,
		    const void *key, const void *subkey, uint64_t *id)
{
	uint64_t *known = pairmap__get(ids, (uintptr_t)key, (uintptr_t)subkey);

	*id = known ? *known : ids->nr + 1;
	if (!known)
		*(uint64_t *)pairmap__set(
			ids, (uintptr_t)key, (uintptr_t)subkey,
			pool__new(&writer->pool, uint64_t)) = *id;
	return !known;
}

int64_t pprof_writer__string(struct pprof_writer *writer, const char *text)
{
	uint64_t id;

	if (take_id(writer, &writer->strings,
		    pool__intern(&writer->pool, text ?: "", SIZE_MAX), NULL,
		    &id)) {
		char *valid = escape__utf8(text ?: "");

		pprof_writer__add(writer, (struct Pprof__Profile){
						  .n_string_table = 1,
						  .string_table = &valid });
		free(valid);
	}
	return (int64_t)id - 1;
}

/* Addresses are the file's own, as if it had been loaded where it asks to be. */
static uint64_t mapping_id(struct pprof_writer *writer, const struct insn *insn)
{
	const GElf_Phdr *segment =
		insn->dso->kind == DSO_FILE && insn->dso->file ?
			elf_file__segment(insn->dso->file, insn->address) :
			NULL;
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;
	const struct dso *dso = insn->dso;

	if (!take_id(writer, &writer->mappings, dso, segment, &mapping.id))
		return mapping.id;
	mapping.memory_start = segment ? segment->p_vaddr : 0;
	mapping.memory_limit = segment ? segment->p_vaddr + segment->p_memsz :
					 UINT64_MAX;
	mapping.file_offset = segment ? segment->p_offset : 0;
	mapping.filename = pprof_writer__string(writer, dso->path);
	mapping.build_id = pprof_writer__string(writer, dso->build_id);
	mapping.has_functions = true;
	mapping.has_filenames = !!insn->srcloc->line;
	mapping.has_line_numbers = mapping.has_filenames;
	mapping.has_inline_frames = mapping.has_filenames;
	pprof_writer__add(writer,
			  (struct Pprof__Profile){
				  .n_mapping = 1,
				  .mapping = &(Pprof__Mapping *){ &mapping } });
	return mapping.id;
}

static Pprof__Line make_line(struct pprof_writer *writer, const char *name,
			     const char *linkage_name,
			     const struct srcline *srcline)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;
	const char *file = srcline ? srcline->file : NULL;
	Pprof__Line line = PPROF__LINE__INIT;

	if (take_id(writer, &writer->functions,
		    pool__intern(&writer->pool, name, SIZE_MAX), file,
		    &function.id)) {
		function.name = pprof_writer__string(writer, name);
		function.system_name =
			pprof_writer__string(writer, linkage_name);
		function.filename = pprof_writer__string(writer, file);
		pprof_writer__add(writer,
				  (struct Pprof__Profile){
					  .n_function = 1,
					  .function = &(Pprof__Function *){
						  &function } });
	}
	line.function_id = function.id;
	line.line = srcline ? srcline->number : 0;
	return line;
}

uint64_t pprof_writer__location(struct pprof_writer *writer, struct insn *insn)
{
	Pprof__Line lines[DIE_NESTING_MAX + 1], *pointers[DIE_NESTING_MAX + 1];
	Pprof__Location location = PPROF__LOCATION__INIT;
	const struct srcline *line;
	size_t depth = 0;

	if (!take_id(writer, &writer->locations, insn, NULL, &location.id))
		return location.id;
	line = insn__srcloc(insn)->line;
	while (insn->inlined[depth])
		depth++;
	while (depth--) {
		lines[location.n_line++] =
			make_line(writer, insn->inlined[depth], NULL, line);
		line = insn->inlined_at[depth];
	}
	lines[location.n_line++] = make_line(writer,
					     function_text(insn->symbol),
					     insn->symbol->linkage_name, line);
	for (size_t i = 0; i < location.n_line; i++)
		pointers[i] = &lines[i];
	location.line = pointers;
	location.address = insn->is_inexact ? 0 : insn->address;
	location.mapping_id = mapping_id(writer, insn);
	pprof_writer__add(writer, (struct Pprof__Profile){
					  .n_location = 1,
					  .location = &(Pprof__Location *){
						  &location } });
	return location.id;
}

void pprof_writer__open(struct pprof_writer *writer, int fd)
{
	writer->out = must(gzdopen(dup(fd), "wb"));
	pprof_writer__string(writer, NULL);
}

bool pprof_writer__close(struct pprof_writer *writer)
{
	bool is_whole = gzflush(writer->out, Z_FINISH) == Z_OK;

	pairmap__exit(&writer->strings);
	pairmap__exit(&writer->mappings);
	pairmap__exit(&writer->functions);
	pairmap__exit(&writer->locations);
	pool__exit(&writer->pool);
	return gzclose(writer->out) == Z_OK && is_whole;
}
