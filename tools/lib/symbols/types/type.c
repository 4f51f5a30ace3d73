// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "symbols/types/index.h"

#define POINTER_BYTES 8
#define DIMENSIONS_MAX 16
#define TYPE_BYTES_MAX (1ULL << 47)

static struct data_type *read_type(struct elf_file *file, Dwarf_Die *die,
				   int depth);

static uint64_t number_of(Dwarf_Die *die, unsigned int name, uint64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ?
		       otherwise :
		       number;
}

static Dwarf_Die *follow(Dwarf_Die *die, unsigned int name, Dwarf_Die *result)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute),
				 result);
}

/* @identity and @number tell it from every other type. */
static struct data_type *intern_type(struct elf_file *file,
				     const void *identity, uint64_t number,
				     const struct data_type *like)
{
	struct dsos *dsos = file->dso->dsos;
	struct data_type *type =
		pairmap__get(&dsos->types, (uintptr_t)identity, number);

	if (type)
		return type;
	type = pool__new(dsos->pool, struct data_type);
	*type = *like;
	type->file = file;
	return pairmap__set(&dsos->types, (uintptr_t)identity, number, type);
}

static struct data_type *plain_type(struct elf_file *file, enum type_kind kind,
				    const char *name, uint64_t size)
{
	name = pool__intern(file->dso->dsos->pool, name, SIZE_MAX);
	return intern_type(file, name, size,
			   &(struct data_type){ .kind = size ? kind :
							       TYPE_OPAQUE,
						.name = name,
						.size = size });
}

static struct data_type *derived_type(struct elf_file *file,
				      enum type_kind kind,
				      struct data_type *target, uint64_t size,
				      const char *name)
{
	return intern_type(file, target, size << 4 | kind,
			   &(struct data_type){ .kind = kind,
						.name = name,
						.size = size,
						.target = target });
}

static struct data_type *read_target(struct elf_file *file, Dwarf_Die *die,
				     int depth)
{
	Dwarf_Die target;

	return read_type(file, follow(die, DW_AT_type, &target), depth + 1);
}

static struct data_type *read_array(struct elf_file *file, Dwarf_Die *die,
				    int depth)
{
	struct data_type *type = read_target(file, die, depth);
	const char *element = type->name, *bounds = "";
	struct pool *pool = file->dso->dsos->pool;
	uint64_t counts[DIMENSIONS_MAX];
	size_t nr = 0;
	Dwarf_Die range;

	die__for_each_child(range, die)
		if (dwarf_tag(&range) == DW_TAG_subrange_type &&
		    nr < DIMENSIONS_MAX)
			counts[nr++] =
				number_of(&range, DW_AT_count,
					  number_of(&range, DW_AT_upper_bound,
						    UINT64_MAX) +
						  1);
	while (nr--) {
		uint64_t count =
			counts[nr] < TYPE_BYTES_MAX / MAX(type->size, 1) ?
				counts[nr] :
				0;

		bounds = pool__format(pool, "[%.0" PRIu64 "]%s", count, bounds);
		type = derived_type(file, TYPE_ARRAY, type, count * type->size,
				    pool__format(pool, "%s%s", element,
						 bounds));
	}
	return type;
}

static const char *keyword_of(Dwarf_Die *die)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_union_type:
		return "union";
	case DW_TAG_class_type:
		return "class";
	case DW_TAG_enumeration_type:
		return "enum";
	default:
		return "struct";
	}
}

static bool has_child(Dwarf_Die *die, int tag)
{
	Dwarf_Die child;

	die__for_each_child(child, die)
		if (dwarf_tag(&child) == tag)
			return true;
	return false;
}

static uint64_t hash_name(uint64_t hash, Dwarf_Die *die, struct pool *pool)
{
	return pair_hash(hash,
			 (uintptr_t)pool__intern(pool, dwarf_diename(die) ?: "",
						 SIZE_MAX));
}

/*
 * Hashes the type of @member as it is declared, up to the first name. What that
 * name stands for may differ between units, and compilers spell base types their own way.
 */
static uint64_t hash_declaration(uint64_t hash, Dwarf_Die *member,
				 struct pool *pool)
{
	Dwarf_Die type = *member;

	hash = hash_name(hash, member, pool);
	for (int depth = 0;
	     depth < DIE_NESTING_MAX && follow(&type, DW_AT_type, &type);
	     depth++) {
		if (dwarf_tag(&type) == DW_TAG_base_type)
			return pair_hash(
				hash,
				number_of(&type, DW_AT_byte_size, 0) << 8 |
					number_of(&type, DW_AT_encoding, 0));
		if (dwarf_diename(&type))
			return hash_name(hash, &type, pool);
		if (dwarf_tag(&type) == DW_TAG_pointer_type)
			hash = pair_hash(hash, DW_TAG_pointer_type);
	}
	return hash;
}

/* One macro, such as LIST_ENTRY(), makes anonymous structs that differ only in a member's type. */
static const char *identity_by_members(Dwarf_Die *die, const char *name,
				       struct pool *pool)
{
	uint64_t hash = 0;
	Dwarf_Die member;

	die__for_each_child(member, die)
		if (dwarf_tag(&member) == DW_TAG_member)
			hash = hash_declaration(hash, &member, pool);
	return pool__format(pool, "%s{%" PRIx64, name, hash);
}

static struct data_type *read_record(struct elf_file *file, Dwarf_Die *die,
				     int depth)
{
	const char *name = type_index__name(file, die), *identity = name;
	struct pool *pool = file->dso->dsos->pool;
	uint64_t size = number_of(die, DW_AT_byte_size, 0);
	struct data_type like = { .size = size,
				  .die = *die,
				  .is_anonymous = !dwarf_diename(die) };
	Dwarf_Die other;

	if (follow(die, DW_AT_signature, &other) ||
	    (dwarf_hasattr(die, DW_AT_declaration) &&
	     type_index__definition(file, name, &other)))
		return read_type(file, &other, depth + 1);

	like.name = pool__format(pool, "%s %s", keyword_of(die),
				 like.is_anonymous ? "{...}" : name);
	if (!size || size > TYPE_BYTES_MAX ||
	    dwarf_tag(die) == DW_TAG_enumeration_type ||
	    has_child(die, DW_TAG_variant_part))
		return plain_type(file, TYPE_SCALAR, like.name, size);

	if (like.is_anonymous)
		identity = identity_by_members(die, name, pool);
	like.kind = dwarf_tag(die) == DW_TAG_union_type ? TYPE_UNION :
							  TYPE_STRUCT;
	/* Two source files may each have a struct of one name and size. */
	return intern_type(file, identity,
			   size ^ number_of(die, DW_AT_decl_line, 0) << 47,
			   &like);
}

/* An anonymous struct goes by the first typedef that is seen to name it. */
static struct data_type *read_typedef(struct elf_file *file, Dwarf_Die *die,
				      int depth)
{
	struct data_type *type = read_target(file, die, depth);

	if (type->is_anonymous && dwarf_diename(die)) {
		type->name = type_index__name(file, die);
		type->is_anonymous = false;
	}
	return type;
}

static struct data_type *make_type(struct elf_file *file, Dwarf_Die *die,
				   int depth)
{
	struct pool *pool = file->dso->dsos->pool;
	struct data_type *target;

	switch (dwarf_tag(die)) {
	case DW_TAG_typedef:
		return read_typedef(file, die, depth);
	case DW_TAG_const_type:
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		return read_target(file, die, depth);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		target = read_target(file, die, depth);
		return derived_type(
			file, TYPE_POINTER, target, POINTER_BYTES,
			pool__format(pool, "%s%s*", target->name,
				     target->kind == TYPE_POINTER ? "" : " "));
	case DW_TAG_subroutine_type:
		return derived_type(file, TYPE_FUNCTION,
				    read_target(file, die, depth), 0,
				    "function");
	case DW_TAG_array_type:
		return read_array(file, die, depth);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return read_record(file, die, depth);
	default:
		return plain_type(file, TYPE_SCALAR, dwarf_diename(die) ?: "?",
				  number_of(die, DW_AT_byte_size, 0));
	}
}

static struct data_type *read_type(struct elf_file *file, Dwarf_Die *die,
				   int depth)
{
	struct pairmap *known = &elf_file__type_index(file)->by_die;

	if (!die || depth > DIE_NESTING_MAX)
		return plain_type(file, TYPE_OPAQUE, "void", 0);
	return pairmap__get(known, (uintptr_t)die->addr, 0) ?:
		       pairmap__set(known, (uintptr_t)die->addr, 0,
				    make_type(file, die, depth));
}

struct data_type *die__type(struct elf_file *file, Dwarf_Die *die)
{
	return read_target(file, die, 0);
}

/* False for a virtual base, whose place only the running program knows. */
static bool read_offset(Dwarf_Die *die, uint64_t *offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t nr;

	*offset = 0;
	if (!dwarf_attr(die, DW_AT_data_member_location, &attribute))
		return true;
	if (dwarf_getlocation(&attribute, &ops, &nr) || nr != 1 ||
	    ops->atom != DW_OP_plus_uconst)
		return false;
	*offset = ops->number;
	return true;
}

/* Before DWARF 4, and for GCC up to it, bits count from the top of a storage unit. */
static void place_bit_field(Dwarf_Die *die, struct type_member *member)
{
	uint64_t unit = number_of(die, DW_AT_byte_size, member->type->size);
	uint64_t first = number_of(die, DW_AT_data_bit_offset,
				   8 * (member->offset + unit) -
					   number_of(die, DW_AT_bit_offset, 0) -
					   member->bits);

	member->offset = first / 8;
	member->size = (first % 8 + member->bits + 7) / 8;
}

/* An empty class has a size of 1, and shares it with a real member. */
static bool takes_room(struct data_type *type)
{
	if (type->kind == TYPE_STRUCT)
		return data_type__expand(type)->nr_members;
	return type->size || type->kind == TYPE_ARRAY;
}

static bool read_member(struct elf_file *file, Dwarf_Die *die,
			struct type_member *member)
{
	Dwarf_Die declared;

	*member = (struct type_member){ .is_base = dwarf_tag(die) ==
						   DW_TAG_inheritance };
	if ((!member->is_base && dwarf_tag(die) != DW_TAG_member) ||
	    dwarf_hasattr(die, DW_AT_declaration) ||
	    !read_offset(die, &member->offset))
		return false;
	member->name = dwarf_diename(die);
	member->type = die__type(file, die);
	member->type_name =
		follow(die, DW_AT_type, &declared) &&
				dwarf_tag(&declared) == DW_TAG_typedef ?
			dwarf_diename(&declared) ?: member->type->name :
			member->type->name;
	member->size = member->type->size;
	member->bits = number_of(die, DW_AT_bit_size, 0);
	if (member->bits)
		place_bit_field(die, member);
	return member->offset < TYPE_BYTES_MAX && takes_room(member->type);
}

/* Keeps the order of members at one offset. Most come in order already. */
static void insert_member(struct data_type *type,
			  const struct type_member *member)
{
	size_t place = type->nr_members++;

	for (; place && type->members[place - 1].offset > member->offset;
	     place--)
		type->members[place] = type->members[place - 1];
	type->members[place] = *member;
}

static void read_members(struct data_type *type)
{
	const struct data_type *last;
	struct type_member member;
	bool is_packed = false;
	size_t nr = 0;
	Dwarf_Die die;

	die__for_each_child(die, &type->die)
		nr += dwarf_tag(&die) == DW_TAG_member ||
		      dwarf_tag(&die) == DW_TAG_inheritance;
	type->members =
		pool__alloc(type->file->dso->dsos->pool, nr * sizeof(member));
	die__for_each_child(die, &type->die) {
		if (!read_member(type->file, &die, &member))
			continue;
		insert_member(type, &member);
		data_type__expand(member.type);
		type->alignment = MAX(type->alignment, member.type->alignment);
		is_packed |= !member.bits &&
			     member.offset % member.type->alignment;
	}
	if (is_packed || type->size % type->alignment)
		type->alignment = 1;
	last = type->nr_members ? type->members[type->nr_members - 1].type :
				  NULL;
	type->has_open_end = last && last->has_open_end;
}

struct data_type *data_type__expand(struct data_type *type)
{
	if (type->is_expanded)
		return type;
	type->is_expanded = true;
	type->alignment = 1;
	if (data_type__has_members(type)) {
		read_members(type);
	} else if (type->kind == TYPE_ARRAY) {
		type->alignment = data_type__expand(type->target)->alignment;
		/* Before C99, an open array was declared with one element. */
		type->has_open_end = type->size <= type->target->size;
	} else if (type->size && type->size <= TYPE_ALIGNMENT_MAX &&
		   !(type->size & (type->size - 1))) {
		type->alignment = type->size;
	}
	return type;
}
