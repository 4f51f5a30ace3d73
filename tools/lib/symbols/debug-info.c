// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <string.h>
#include <sys/param.h>

#include "symbols/debug-info.h"

/* DW_LNE_set_address, with 8 bytes of 0. */
#define SET_ADDRESS_0 "\0\x09\x02\0\0\0\0\0\0\0\0"
#define UNUSED_ADDRESS_TOP_BYTE 0x7f

static void add_ranges(struct die_ranges *ranges, Dwarf_Die *die,
		       Dwarf_Addr code_start)
{
	struct die_range range = { .die = *die };
	ptrdiff_t next = 0;
	Dwarf_Addr base;

	while ((next = dwarf_ranges(die, next, &base, &range.start,
				    &range.end)) > 0)
		if (range.start >= code_start && range.start < range.end)
			*array__push(&ranges->sorted) = range;
}

/* Of several units that hold one merged function, the first is found. */
static int compare_ranges(const void *left, const void *right)
{
	const struct die_range *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->die.addr < b->die.addr) - (a->die.addr > b->die.addr);
}

static void index_ranges(struct die_ranges *ranges)
{
	Dwarf_Addr reach = 0;

	array__sort(&ranges->sorted, compare_ranges);
	array__for_each(range, &ranges->sorted) {
		reach = MAX(reach, range->end);
		range->reach = reach;
	}
}

static struct die_range *find_range(const struct die_ranges *ranges,
				    Dwarf_Addr address)
{
	struct die_range *all = ranges->sorted.at;
	size_t low = array__count_until(&ranges->sorted, address);

	for (; low && address < all[low - 1].reach; low--)
		if (address < all[low - 1].end)
			return &all[low - 1];
	return NULL;
}

/*
 * A linker leaves the line rows of code that it discards at address 0, from
 * where they reach into a PIE's live code. libdw sorts all rows of a unit
 * together, so move those out of reach first. libdwfl maps files privately.
 */
static void move_discarded_lines(Dwarf *dwarf)
{
	Elf *elf = dwarf_getelf(dwarf);
	Elf_Data *lines = elf_getdata(elf__section(elf, ".debug_line") ?:
					      elf__section(elf, ".zdebug_line"),
				      NULL);
	const size_t size = sizeof(SET_ADDRESS_0) - 1;
	char *at = lines ? lines->d_buf : NULL;

	while (at &&
	       (at = memmem(at, lines->d_size - (at - (char *)lines->d_buf),
			    SET_ADDRESS_0, size))) {
		at += size;
		at[-1] = UNUSED_ADDRESS_TOP_BYTE;
	}
}

static Dwarf_Addr first_code_address(Elf *elf)
{
	Dwarf_Addr first = UINT64_MAX;
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, &header) &&
		    header.sh_flags & SHF_EXECINSTR && header.sh_addr)
			first = MIN(first, header.sh_addr);
	return first == UINT64_MAX ? 1 : first;
}

/* libdw's own look-up needs .debug_aranges, which clang does not write. */
struct debug_info *elf_file__debug_info(struct elf_file *file)
{
	struct debug_info *info = file->debug_info;
	Dwarf_CU *unit = NULL;
	Dwarf_Addr bias;
	Dwarf_Die die;

	if (info)
		return info;
	info = zalloc(sizeof(*info));
	file->debug_info = info;
	info->dwarf = dwfl_module_getdwarf(file->module, &bias);
	if (!info->dwarf)
		return info;

	info->shift = file->bias - bias;
	info->code_start = first_code_address(dwarf_getelf(info->dwarf));
	if (!file->is_relocatable)
		move_discarded_lines(info->dwarf);
	while (!dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &die,
				NULL))
		add_ranges(&info->units, &die, info->code_start);
	index_ranges(&info->units);
	return info;
}

void debug_info__delete(struct debug_info *info)
{
	if (!info)
		return;
	pairmap__for_each(slot, &info->children) {
		free(((struct die_ranges *)slot->value)->sorted.at);
		free(slot->value);
	}
	pairmap__exit(&info->children);
	free(info->units.sorted.at);
	free(info);
}

/* GCC nests a lambda or an OpenMP region in the function that it stands in. */
static void add_functions(struct die_ranges *functions, Dwarf_Die *parent,
			  Dwarf_Addr code_start, int depth)
{
	Dwarf_Die die;

	if (depth > DIE_NESTING_MAX || dwarf_child(parent, &die))
		return;
	do {
		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			if (dwarf_hasattr(&die, DW_AT_declaration))
				break;
			add_ranges(functions, &die, code_start);
			/* fallthrough */
		case DW_TAG_lexical_block:
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_structure_type:
		case DW_TAG_class_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
			add_functions(functions, &die, code_start, depth + 1);
		}
	} while (!dwarf_siblingof(&die, &die));
}

static struct die_ranges *index_functions(struct elf_file *file,
					  Dwarf_Die *unit)
{
	struct die_ranges *functions = zalloc(sizeof(*functions));
	struct debug_info *info = file->debug_info;
	Dwarf_Die split = {};
	uint8_t type = 0;

	dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
	if (type == DW_UT_skeleton && !split.addr)
		warnings__add(
			file->dso->dsos->warnings,
			"%s has split DWARF, without which inlined functions and types have no names; keep its .dwo files in place. A .dwp file needs libdw 0.191; this is %s",
			file->dso->name, dwfl_version(NULL));
	else
		add_functions(functions, type == DW_UT_skeleton ? &split : unit,
			      info->code_start, 0);
	index_ranges(functions);
	return pairmap__set(&info->children, (uintptr_t)unit->addr, 0,
			    functions);
}

bool elf_file__dwarf_place(struct elf_file *file, uint64_t address,
			   struct dwarf_place *place)
{
	struct debug_info *info = elf_file__debug_info(file);
	struct die_range *unit =
		find_range(&info->units, address + info->shift);
	struct die_range *function;

	if (!unit)
		return false;
	if (!unit->functions)
		unit->functions =
			pairmap__get(&info->children, (uintptr_t)unit->die.addr, 0) ?:
				index_functions(file, &unit->die);
	place->address = address + info->shift;
	place->unit = unit->die;
	function = find_range(unit->functions, place->address);
	place->has_function = function;
	if (function)
		place->function = function->die;
	return true;
}

bool die__has_addresses(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_low_pc) ||
	       dwarf_hasattr(die, DW_AT_ranges);
}

/* A block need not have addresses of its own, though what is in it has. */
static void add_scopes(struct die_ranges *scopes, Dwarf_Die *parent,
		       Dwarf_Addr code_start, int depth)
{
	Dwarf_Die die;

	if (depth > DIE_NESTING_MAX)
		return;
	die__for_each_child(die, parent) {
		int tag = dwarf_tag(&die);

		if (tag != DW_TAG_lexical_block &&
		    tag != DW_TAG_inlined_subroutine)
			continue;
		if (die__has_addresses(&die))
			add_ranges(scopes, &die, code_start);
		else
			add_scopes(scopes, &die, code_start, depth + 1);
	}
}

bool elf_file__inner_scope(struct elf_file *file, Dwarf_Die *scope,
			   Dwarf_Addr address)
{
	struct debug_info *info = file->debug_info;
	struct die_ranges *scopes =
		pairmap__get(&info->children, (uintptr_t)scope->addr, 0);
	const struct die_range *inner;

	if (!scopes) {
		scopes = pairmap__set(&info->children, (uintptr_t)scope->addr,
				      0, zalloc(sizeof(*scopes)));
		add_scopes(scopes, scope, info->code_start, 0);
		index_ranges(scopes);
	}
	inner = find_range(scopes, address);
	if (inner)
		*scope = inner->die;
	return inner;
}
