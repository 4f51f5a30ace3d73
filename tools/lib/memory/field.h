/* SPDX-License-Identifier: GPL-2.0 */
/* The field that a sample touched, by its instruction and its data address together. */
#ifndef TOOLS_MEMORY_FIELD_H
#define TOOLS_MEMORY_FIELD_H

#include "memory/data-object.h"
#include "symbols/types/insn-types.h"

#define NO_ELEMENT UINT64_MAX

struct field_ref {
	const struct data_field *field; /* maybe an unknown one */
	uint64_t instance; /* the data_ref.position at which its field.type starts; 0 if not known */
	uint64_t element; /* its index, in a variable that is an array; else NO_ELEMENT */
	bool is_sequential; /* as in typed_access */
};

/* Accesses with a field, with one that the compiler made, and without. */
struct field_counts {
	uint64_t typed, compilers, untyped[NR_UNKNOWN_FIELDS];
};

static inline void field_counts__add(struct field_counts *counts,
				     const struct data_field *field,
				     uint64_t nr)
{
	if (!field->name)
		counts->untyped[field - unknown_fields] += nr;
	else if (!field->type)
		counts->compilers += nr;
	else
		counts->typed += nr;
}

/* The access is at @offset in @object, which may be NULL, and at @position. */
struct field_ref field_ref__resolve(struct insn *insn, bool loads,
				    const struct data_object *object,
				    uint64_t offset, uint64_t position);

#endif
