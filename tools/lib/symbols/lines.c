// SPDX-License-Identifier: GPL-2.0
/* Source lines and inlined functions, from DWARF. */
#include <dwarf.h>

#include "symbols/debug-info.h"

struct inline_chain {
	const char *names[DIE_NESTING_MAX];
	const struct srcline *calls[DIE_NESTING_MAX];
	size_t nr;
};

/* libdw keeps @path for as long as the file is open, so its address stands for it. */
static const char *intern_path(struct dsos *dsos, Dwarf_Die *unit,
			       const char *path)
{
	const char *whole = pairmap__get(&dsos->paths, (uintptr_t)path,
					 (uintptr_t)unit->addr);
	Dwarf_Attribute attribute;
	const char *folder;

	if (whole)
		return whole;
	folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	if (*path != '/' && folder && *folder == '/')
		whole = pool__format(dsos->pool, "%s/%s", folder, path);
	else
		whole = pool__intern(dsos->pool, path, SIZE_MAX);
	return pairmap__set(&dsos->paths, (uintptr_t)path,
			    (uintptr_t)unit->addr, (void *)whole);
}

static const struct srcline *intern_line(struct dsos *dsos, Dwarf_Die *unit,
					 const char *path, int number)
{
	struct srcline *line;

	if (!path || number <= 0)
		return NULL;
	path = intern_path(dsos, unit, path);
	line = pairmap__get(&dsos->lines, (uintptr_t)path, number);
	if (line)
		return line;
	line = pool__new(dsos->pool, struct srcline);
	*line = (struct srcline){ path, number };
	return pairmap__set(&dsos->lines, (uintptr_t)path, number, line);
}

static const struct srcline *find_line(struct dsos *dsos, Dwarf_Die *unit,
				       Dwarf_Addr address)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	int number = 0;

	dwarf_lineno(row, &number);
	return intern_line(dsos, unit, dwarf_linesrc(row, NULL, NULL), number);
}

static const struct srcline *find_call(struct dsos *dsos, Dwarf_Die *unit,
				       Dwarf_Die *inlined)
{
	Dwarf_Attribute attribute;
	Dwarf_Word path, number;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute),
			    &path) ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute),
			    &number) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return NULL;
	return intern_line(dsos, unit, dwarf_filesrc(files, path, NULL, NULL),
			   (int)number);
}

static const char *function_name(Dwarf_Die *die, struct pool *pool)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(
		dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));

	name = name  ?:
		       dwarf_formstring(dwarf_attr_integrate(
			       die, DW_AT_MIPS_linkage_name, &attribute));
	name = name ? demangle(name, pool) : dwarf_diename(die);
	return pool__intern(pool, name ?: "[unknown]", SIZE_MAX);
}

static void read_dwarf(struct insn *insn, struct srcloc *srcloc,
		       struct inline_chain *chain)
{
	struct dsos *dsos = insn->dso->dsos;
	struct dwarf_place place;
	uint64_t address;
	struct elf_file *file = insn__file(insn, &address);
	Dwarf_Die scope;

	if (!file || !elf_file__dwarf_place(file, address, &place))
		return;
	srcloc->line = find_line(dsos, &place.unit, place.address);
	if (!place.has_function)
		return;

	scope = place.function;
	dwarf_decl_line(&scope, &srcloc->first_line);
	while (chain->nr < DIE_NESTING_MAX &&
	       elf_file__inner_scope(file, &scope, place.address)) {
		if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		srcloc->inlined = function_name(&scope, dsos->pool);
		dwarf_decl_line(&scope, &srcloc->first_line);
		chain->calls[chain->nr] = find_call(dsos, &place.unit, &scope);
		chain->names[chain->nr++] = srcloc->inlined;
	}
}

static struct srcloc *srcloc_at(struct dsos *dsos, const void *a, const void *b,
				const struct srcloc *like)
{
	struct srcloc *srcloc =
		pairmap__get(&dsos->srclocs, (uintptr_t)a, (uintptr_t)b);

	if (srcloc)
		return srcloc;
	srcloc = pool__new(dsos->pool, struct srcloc);
	*srcloc = *like;
	return pairmap__set(&dsos->srclocs, (uintptr_t)a, (uintptr_t)b, srcloc);
}

/* A template or a macro puts several inlined functions on one line. */
static const struct srcloc *intern_srcloc(struct dsos *dsos,
					  const struct srcloc *wanted)
{
	struct srcloc *first =
		srcloc_at(dsos, wanted->symbol, wanted->line, wanted);

	if (first->inlined == wanted->inlined)
		return first;
	return srcloc_at(dsos, first, wanted->inlined, wanted);
}

const struct srcloc *insn__srcloc(struct insn *insn)
{
	struct srcloc wanted = { .symbol = insn->symbol };
	struct dsos *dsos = insn->dso->dsos;
	struct inline_chain chain;

	if (insn->srcloc)
		return insn->srcloc;

	chain.nr = 0;
	read_dwarf(insn, &wanted, &chain);
	insn->inlined =
		pool__alloc(dsos->pool, (chain.nr + 1) * sizeof(char *));
	insn->inlined_at =
		pool__alloc(dsos->pool, (chain.nr + 1) * sizeof(void *));
	for (size_t i = 0; i < chain.nr; i++) {
		insn->inlined[i] = chain.names[i];
		insn->inlined_at[i] = chain.calls[i];
	}

	insn->srcloc = intern_srcloc(dsos, &wanted);
	return insn->srcloc;
}

const struct srcloc *srcloc__with(const struct srcloc *srcloc,
				  const struct data_field *field,
				  const struct srcloc *caller)
{
	struct dsos *dsos = srcloc->symbol->dso->dsos;
	struct srcloc wanted = *srcloc;

	wanted.field = field ?: srcloc->field;
	if (field)
		srcloc = srcloc_at(dsos, srcloc, field, &wanted);
	wanted.caller = caller ?: srcloc->caller;
	return caller ? srcloc_at(dsos, srcloc, caller, &wanted) : srcloc;
}
