// SPDX-License-Identifier: GPL-2.0
/* Source lines and inlined functions, from DWARF. */
#include <dwarf.h>

#include "symbols/elf-file.h"

#define NESTING_MAX 128

struct inline_chain {
	const char *names[NESTING_MAX];
	const struct srcline *calls[NESTING_MAX];
	size_t nr;
};

static int compare_ranges(const void *left, const void *right)
{
	const struct unit_range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/* libdw's own look-up needs .debug_aranges, which clang does not write. */
static void index_units(struct elf_file *file)
{
	struct unit_range range;
	Dwarf_CU *unit = NULL;

	file->units_indexed = true;
	file->dwarf = dwfl_module_getdwarf(file->module, &file->dwarf_bias);
	while (file->dwarf && !dwarf_get_units(file->dwarf, unit, &unit, NULL,
					       NULL, &range.unit, NULL)) {
		ptrdiff_t next = 0;
		Dwarf_Addr base;

		/* The linker moves the code that it discards to address 0. */
		while ((next = dwarf_ranges(&range.unit, next, &base,
					    &range.start, &range.end)) > 0)
			if (range.start && range.start < range.end)
				*array__push(&file->units) = range;
	}
	array__sort(&file->units, compare_ranges);
}

static int compare_address(const void *key, const void *item)
{
	const struct unit_range *range = item;
	const Dwarf_Addr *address = key;

	return *address < range->start ? -1 : *address >= range->end;
}

static const struct srcline *intern_line(struct dsos *dsos, Dwarf_Die *unit,
					 const char *path, int number)
{
	struct srcline *line;
	Dwarf_Attribute attribute;
	const char *folder;

	if (!path || number <= 0)
		return NULL;
	folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	if (*path != '/' && folder && *folder == '/')
		path = pool__format(dsos->pool, "%s/%s", folder, path);
	else
		path = pool__intern(dsos->pool, path, SIZE_MAX);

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

/* Namespaces and types cover no addresses themselves, but hold what does. */
static bool may_hold_functions(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return tag == DW_TAG_namespace || tag == DW_TAG_module ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
}

static bool find_scope(Dwarf_Die *parent, Dwarf_Addr address, Dwarf_Die *found,
		       int depth)
{
	Dwarf_Die child;

	if (depth > NESTING_MAX || dwarf_child(parent, &child))
		return false;
	do {
		if (dwarf_haspc(&child, address) > 0) {
			*found = child;
			return true;
		}
		if (may_hold_functions(&child) &&
		    find_scope(&child, address, found, depth + 1))
			return true;
	} while (!dwarf_siblingof(&child, &child));
	return false;
}

/* A unit can hold thousands of entries, so a symbol remembers its own. */
static bool find_function(struct elf_file *file, Dwarf_Die *unit,
			  struct symbol *symbol, Dwarf_Addr address,
			  Dwarf_Die *function)
{
	if (symbol->die_offset &&
	    dwarf_offdie(file->dwarf, symbol->die_offset, function) &&
	    dwarf_haspc(function, address) > 0)
		return true;
	if (!find_scope(unit, address, function, 0))
		return false;
	symbol->die_offset = dwarf_dieoffset(function);
	return true;
}

static const char *function_name(Dwarf_Die *die, struct pool *pool)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(
		dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));

	name = name ? demangle(name, pool) : dwarf_diename(die);
	return pool__intern(pool, name ?: "[unknown]", SIZE_MAX);
}

static void read_dwarf(struct insn *insn, struct srcloc *srcloc,
		       struct inline_chain *chain)
{
	struct elf_file *file = insn->dso->file;
	struct dsos *dsos = insn->dso->dsos;
	struct unit_range *range;
	Dwarf_Addr address;
	Dwarf_Die scope;

	if (!file->units_indexed)
		index_units(file);
	if (!file->units.nr)
		return;
	address = insn->address + file->bias - file->dwarf_bias;
	range = bsearch(&address, file->units.at, file->units.nr,
			sizeof(*range), compare_address);
	if (!range)
		return;

	srcloc->line = find_line(dsos, &range->unit, address);
	if (!find_function(file, &range->unit, insn->symbol, address, &scope))
		return;
	dwarf_decl_line(&scope, &srcloc->first_line);
	while (chain->nr < NESTING_MAX &&
	       find_scope(&scope, address, &scope, 0)) {
		if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		srcloc->inlined = function_name(&scope, dsos->pool);
		dwarf_decl_line(&scope, &srcloc->first_line);
		chain->calls[chain->nr] = find_call(dsos, &range->unit, &scope);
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
	if (insn->dso->file)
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
