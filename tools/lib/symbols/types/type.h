/* SPDX-License-Identifier: GPL-2.0 */
/* The types of a program's data, read from DWARF as they are needed. */
#ifndef TOOLS_SYMBOLS_TYPES_TYPE_H
#define TOOLS_SYMBOLS_TYPES_TYPE_H

#include "symbols/debug-info.h"

#define TYPE_ALIGNMENT_MAX 8

enum type_kind {
	TYPE_OPAQUE, /* void, or only declared */
	TYPE_SCALAR, /* also a Rust enum, whose fields depend on its tag */
	TYPE_POINTER,
	TYPE_STRUCT,
	TYPE_UNION,
	TYPE_ARRAY,
	TYPE_FUNCTION,
};

struct type_member {
	const char *name; /* NULL for an anonymous one, or a base class */
	const char *type_name; /* as declared, so maybe a typedef's */
	struct data_type *type;
	uint64_t offset, size; /* of a bit-field: the bytes that it touches */
	unsigned int bits; /* 0 unless it is a bit-field */
	bool is_base;
};

/* Typedefs and qualifiers are gone. Equal types have equal addresses, in all binaries. */
struct data_type {
	enum type_kind kind;
	const char *name;
	uint64_t size; /* 0 for an array without a bound */
	struct data_type *target; /* pointed to, the element, or returned */

	/* Private: see data_type__expand(). */
	struct elf_file *file;
	Dwarf_Die die;
	bool is_anonymous, is_expanded;

	struct type_member *members; /* by offset */
	size_t nr_members;
	unsigned int alignment; /* that every object has at least */
	bool has_open_end; /* its last member is an array that may go on */
};

/* The type of a variable, member or function. The dsos' pool owns it. Never NULL. */
struct data_type *die__type(struct elf_file *file, Dwarf_Die *die);

/* Fills the fields from @members on. Returns @type. */
struct data_type *data_type__expand(struct data_type *type);

static inline bool data_type__has_members(const struct data_type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

#endif
