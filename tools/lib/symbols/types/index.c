// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <string.h>
#include <sys/param.h>

#include "symbols/types/index.h"

struct index_walk {
	struct elf_file *file;
	struct type_index *index;
	struct pool *pool;
	bool has_scopes; /* the unit's language nests types */
};

static const char *qualified_name(struct pool *pool, const char *scope,
				  Dwarf_Die *die)
{
	const char *name = dwarf_diename(die) ?: "";

	return scope ? pool__format(pool, "%s%s", scope, name) :
		       pool__intern(pool, name, SIZE_MAX);
}

const char *type_index__name(struct elf_file *file, Dwarf_Die *type)
{
	const struct pairmap *scopes = &elf_file__type_index(file)->scopes;
	Dwarf_Attribute attribute;
	Dwarf_Die declared;

	/* A nested class may be defined outside the class that declares it. */
	if (!dwarf_formref_die(dwarf_attr(type, DW_AT_specification,
					  &attribute),
			       &declared))
		declared = *type;
	return qualified_name(file->dso->dsos->pool,
			      pairmap__get(scopes, (uintptr_t)declared.addr, 0),
			      type);
}

/* A second definition of another size spoils the name. */
static void add_definition(struct index_walk *walk, Dwarf_Die *die,
			   const char *name)
{
	Dwarf_Die *known =
		pairmap__get(&walk->index->definitions, (uintptr_t)name, 0);

	if (!known)
		*(Dwarf_Die *)pairmap__set(
			&walk->index->definitions, (uintptr_t)name, 0,
			pool__new(walk->pool, Dwarf_Die)) = *die;
	else if (known->addr && dwarf_bytesize(known) != dwarf_bytesize(die))
		known->addr = NULL;
}

bool type_index__definition(struct elf_file *file, const char *name,
			    Dwarf_Die *definition)
{
	const Dwarf_Die *known = pairmap__get(
		&elf_file__type_index(file)->definitions, (uintptr_t)name, 0);

	if (known)
		*definition = *known;
	return known && known->addr;
}

/* From DWARF 5 on, the operand may be an index into a table of addresses. */
static uint64_t operand_of(Dwarf_Attribute *location, const Dwarf_Op *op)
{
	Dwarf_Attribute indexed;
	Dwarf_Addr value = op->number;

	if (!dwarf_getlocation_attr(location, op, &indexed) &&
	    dwarf_formaddr(&indexed, &value))
		dwarf_formudata(&indexed, &value);
	return value;
}

static void add_variable(struct index_walk *walk, Dwarf_Die *die)
{
	struct static_variable variable = { .die = *die };
	Dwarf_Attribute location;
	Dwarf_Op *ops;
	size_t nr;

	if (!dwarf_attr(die, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &ops, &nr) || !nr)
		return;
	if (nr == 1 && (ops->atom == DW_OP_addr || ops->atom == DW_OP_addrx ||
			ops->atom == DW_OP_GNU_addr_index)) {
		variable.address = operand_of(&location, ops) -
				   walk->file->debug_info->shift;
		/* The linker leaves what it discards at 0. */
		if (variable.address)
			*array__push(&walk->index->globals) = variable;
	} else if (nr == 2 && (ops[1].atom == DW_OP_form_tls_address ||
			       ops[1].atom == DW_OP_GNU_push_tls_address)) {
		variable.address = operand_of(&location, ops);
		*array__push(&walk->index->thread_locals) = variable;
	}
}

static void walk_children(struct index_walk *walk, Dwarf_Die *parent,
			  const char *scope, int depth);

static void add_record(struct index_walk *walk, Dwarf_Die *die,
		       const char *scope, int depth)
{
	const char *name;

	if (dwarf_haschildren(die) <= 0)
		return;
	name = dwarf_hasattr(die, DW_AT_specification) ?
		       type_index__name(walk->file, die) :
		       qualified_name(walk->pool, scope, die);
	if (*name && !dwarf_hasattr(die, DW_AT_declaration))
		add_definition(walk, die, name);
	if (walk->has_scopes)
		walk_children(walk, die,
			      *name ? pool__format(walk->pool, "%s::", name) :
				      NULL,
			      depth + 1);
}

static void walk_children(struct index_walk *walk, Dwarf_Die *parent,
			  const char *scope, int depth)
{
	Dwarf_Die die;

	if (depth > DIE_NESTING_MAX)
		return;
	die__for_each_child(die, parent) {
		switch (dwarf_tag(&die)) {
		case DW_TAG_variable:
			add_variable(walk, &die);
			break;
		case DW_TAG_namespace:
			walk_children(
				walk, &die,
				dwarf_diename(&die) ?
					pool__format(walk->pool,
						     "%s%s::", scope ?: "",
						     dwarf_diename(&die)) :
					scope,
				depth + 1);
			break;
		case DW_TAG_subprogram:
		case DW_TAG_lexical_block:
			if (!dwarf_hasattr(&die, DW_AT_declaration))
				walk_children(walk, &die, NULL, depth + 1);
			break;
		case DW_TAG_structure_type:
		case DW_TAG_class_type:
		case DW_TAG_union_type:
			add_record(walk, &die, scope, depth);
			/* fallthrough */
		case DW_TAG_enumeration_type:
			if (scope)
				pairmap__set(&walk->index->scopes,
					     (uintptr_t)die.addr, 0,
					     (void *)scope);
		}
	}
}

static void walk_units(struct index_walk *walk, Dwarf *dwarf)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die, split;
	uint8_t kind;

	while (!dwarf_get_units(dwarf, unit, &unit, NULL, &kind, &die,
				&split)) {
		int language;

		if (kind == DW_UT_skeleton && split.addr)
			die = split;
		language = dwarf_srclang(&die);
		walk->has_scopes = language != DW_LANG_C89 &&
				   language != DW_LANG_C99 &&
				   language != DW_LANG_C11;
		walk_children(walk, &die, NULL, 0);
	}
}

static void add_got_slot(const struct relocation *relocation, void *context)
{
	struct got_slot slot = { .value = relocation->symbol.st_value +
					  relocation->rela.r_addend };
	struct index_walk *walk = context;

	switch (GELF_R_TYPE(relocation->rela.r_info)) {
	case R_X86_64_GLOB_DAT:
		slot.kind = GOT_ADDRESS;
		break;
	case R_X86_64_TPOFF64:
		slot.kind = GOT_FROM_THREAD_POINTER;
		break;
	case R_X86_64_DTPOFF64:
		slot.kind = GOT_IN_TLS_BLOCK;
		break;
	default:
		return;
	}
	/* Another file's variable is at no address of this one. */
	if (GELF_R_SYM(relocation->rela.r_info) &&
	    relocation->symbol.st_shndx == SHN_UNDEF)
		slot.value = INT64_MAX / 2;
	*(struct got_slot *)pairmap__set(
		&walk->index->got, relocation->rela.r_offset, 0,
		pool__new(walk->pool, struct got_slot)) = slot;
}

static int compare_variables(const void *left, const void *right)
{
	const struct static_variable *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

struct type_index *elf_file__type_index(struct elf_file *file)
{
	struct index_walk walk = { .file = file,
				   .pool = file->dso->dsos->pool };
	GElf_Phdr segment;
	Dwarf *dwarf;

	if (file->type_index)
		return file->type_index;
	walk.index = zalloc(sizeof(*walk.index));
	file->type_index = walk.index;
	dwarf = elf_file__debug_info(file)->dwarf;
	if (!dwarf)
		return walk.index;

	walk_units(&walk, dwarf);
	walk_units(&walk, dwarf_getalt(dwarf));
	array__sort(&walk.index->globals, compare_variables);
	array__sort(&walk.index->thread_locals, compare_variables);
	elf_file__walk_relocations(file, add_got_slot, &walk);
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_TLS)
			walk.index->tls_bytes = roundup(
				segment.p_memsz, MAX(segment.p_align, 1));
	return walk.index;
}

void type_index__delete(struct type_index *index)
{
	if (!index)
		return;
	pairmap__exit(&index->by_die);
	pairmap__exit(&index->scopes);
	pairmap__exit(&index->definitions);
	pairmap__exit(&index->got);
	free(index->globals.at);
	free(index->thread_locals.at);
	free(index);
}

const struct static_variable *
static_variables__find(struct static_variables *variables,
		       struct elf_file *file, uint64_t address)
{
	size_t low = array__count_until(variables, address);
	struct static_variable *variable;

	if (!low)
		return NULL;
	variable = &variables->at[low - 1];
	if (!variable->type) {
		variable->type = die__type(file, &variable->die);
		variable->name = pool__intern(file->dso->dsos->pool,
					      dwarf_diename(&variable->die) ?:
						      variable->type->name,
					      SIZE_MAX);
	}
	return address - variable->address < variable->type->size ? variable :
								    NULL;
}
