// SPDX-License-Identifier: GPL-2.0
/* Source lines and inlined functions, from DWARF. */
#include <dwarf.h>

#include "symbols/binary.h"

#define NESTING_MAX 128

struct inline_chain {
	const char *names[NESTING_MAX];
	const struct source_line *calls[NESTING_MAX];
	size_t nr;
};

static int compare_ranges(const void *left, const void *right)
{
	const struct unit_range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/* libdw's own look-up needs .debug_aranges, which clang does not write. */
static void index_units(struct binary *binary)
{
	struct unit_range range;
	Dwarf_CU *unit = NULL;

	binary->units_indexed = true;
	binary->dwarf =
		dwfl_module_getdwarf(binary->module, &binary->dwarf_bias);
	while (binary->dwarf &&
	       !dwarf_get_units(binary->dwarf, unit, &unit, NULL, NULL,
				&range.unit, NULL)) {
		ptrdiff_t next = 0;
		Dwarf_Addr base;

		/* The linker moves the code that it discards to address 0. */
		while ((next = dwarf_ranges(&range.unit, next, &base,
					    &range.start, &range.end)) > 0)
			if (range.start && range.start < range.end)
				*array__push(&binary->units) = range;
	}
	array__sort(&binary->units, compare_ranges);
}

static int compare_address(const void *key, const void *item)
{
	const struct unit_range *range = item;
	const Dwarf_Addr *address = key;

	return *address < range->start ? -1 : *address >= range->end;
}

static const struct source_line *intern_line(struct dsos *dsos, Dwarf_Die *unit,
					     const char *file, int number)
{
	struct source_line *line;
	Dwarf_Attribute attribute;
	const char *folder;

	if (!file || number <= 0)
		return NULL;
	folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	if (*file != '/' && folder && *folder == '/')
		file = pool__format(dsos->pool, "%s/%s", folder, file);
	else
		file = pool__intern(dsos->pool, file, SIZE_MAX);

	line = pairmap__get(&dsos->lines, (uintptr_t)file, number);
	if (line)
		return line;
	line = pool__new(dsos->pool, struct source_line);
	*line = (struct source_line){ file, number };
	return pairmap__set(&dsos->lines, (uintptr_t)file, number, line);
}

static const struct source_line *find_line(struct dsos *dsos, Dwarf_Die *unit,
					   Dwarf_Addr address)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	int number = 0;

	dwarf_lineno(row, &number);
	return intern_line(dsos, unit, dwarf_linesrc(row, NULL, NULL), number);
}

static const struct source_line *find_call(struct dsos *dsos, Dwarf_Die *unit,
					   Dwarf_Die *inlined)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, number;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute),
			    &file) ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute),
			    &number) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return NULL;
	return intern_line(dsos, unit, dwarf_filesrc(files, file, NULL, NULL),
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
static bool find_function(struct binary *binary, Dwarf_Die *unit,
			  struct symbol *symbol, Dwarf_Addr address,
			  Dwarf_Die *function)
{
	if (symbol->die_offset &&
	    dwarf_offdie(binary->dwarf, symbol->die_offset, function) &&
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

static void read_dwarf(struct location *location, struct site *site,
		       struct inline_chain *chain)
{
	struct binary *binary = location->dso->binary;
	struct dsos *dsos = location->dso->dsos;
	struct unit_range *range;
	Dwarf_Addr address;
	Dwarf_Die scope;

	if (!binary->units_indexed)
		index_units(binary);
	if (!binary->units.nr)
		return;
	address = location->address + binary->bias - binary->dwarf_bias;
	range = bsearch(&address, binary->units.at, binary->units.nr,
			sizeof(*range), compare_address);
	if (!range)
		return;

	site->line = find_line(dsos, &range->unit, address);
	if (!find_function(binary, &range->unit, location->symbol, address,
			   &scope))
		return;
	dwarf_decl_line(&scope, &site->first_line);
	while (chain->nr < NESTING_MAX &&
	       find_scope(&scope, address, &scope, 0)) {
		if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		site->inlined = function_name(&scope, dsos->pool);
		dwarf_decl_line(&scope, &site->first_line);
		chain->calls[chain->nr] = find_call(dsos, &range->unit, &scope);
		chain->names[chain->nr++] = site->inlined;
	}
}

static struct site *site_at(struct dsos *dsos, const void *a, const void *b,
			    const struct site *like)
{
	struct site *site =
		pairmap__get(&dsos->sites, (uintptr_t)a, (uintptr_t)b);

	if (site)
		return site;
	site = pool__new(dsos->pool, struct site);
	*site = *like;
	return pairmap__set(&dsos->sites, (uintptr_t)a, (uintptr_t)b, site);
}

/* A template or a macro puts several inlined functions on one line. */
static const struct site *intern_site(struct dsos *dsos,
				      const struct site *wanted)
{
	struct site *first =
		site_at(dsos, wanted->symbol, wanted->line, wanted);

	if (first->inlined == wanted->inlined)
		return first;
	return site_at(dsos, first, wanted->inlined, wanted);
}

const struct site *location__site(struct location *location)
{
	struct site wanted = { .symbol = location->symbol };
	struct dsos *dsos = location->dso->dsos;
	struct inline_chain chain;

	if (location->site)
		return location->site;

	chain.nr = 0;
	if (location->dso->binary)
		read_dwarf(location, &wanted, &chain);
	location->inlined =
		pool__alloc(dsos->pool, (chain.nr + 1) * sizeof(char *));
	location->inlined_at =
		pool__alloc(dsos->pool, (chain.nr + 1) * sizeof(void *));
	for (size_t i = 0; i < chain.nr; i++) {
		location->inlined[i] = chain.names[i];
		location->inlined_at[i] = chain.calls[i];
	}

	location->site = intern_site(dsos, &wanted);
	return location->site;
}
