/* SPDX-License-Identifier: GPL-2.0 */
/* From an offset in a type to the field that lies there. */
#ifndef TOOLS_SYMBOLS_TYPES_FIELD_H
#define TOOLS_SYMBOLS_TYPES_FIELD_H

#include "symbols/types/type.h"

#define FIELD_DEPTH_MAX 32

/* One way to see an address: @offset bytes into a @type, plus any multiple of @stride. */
struct type_reading {
	struct data_type *type;
	/* interned: of the variable, or of the pointer to it; or NULL */
	const char *name;
	uint64_t offset, stride;
	bool is_variable; /* @type is all there is; else it may be one of an array */
	bool is_irregular; /* no loop with a constant step gives that multiple */
};

/* What an access touched, or why that is not known. Equal fields have equal addresses. */
struct data_field {
	/* "struct session.stats.hits", "rows[].key"; NULL if not known */
	const char *name;
	const char *type_name; /* with @name */
	/* without it: a clause with the cause and the fix */
	const char *why_unknown;

	/* Only for what the source declares, and not for a spill or a push. */
	struct data_type *type; /* the outermost one that is no array */
	uint64_t offset, size; /* in @type, with each array index taken as 0 */
	struct type_reading root; /* that it was found by */
	bool is_weak; /* bytes, a union or a bare number: any other reading says more */
};

extern const struct data_field field_of_stack_operation, field_of_spill,
	field_of_canary, field_of_constant;

enum unknown_field {
	UNKNOWN_WITHOUT_CODE,
	UNKNOWN_WITHOUT_DWARF,
	UNKNOWN_INEXACT,
	UNKNOWN_POINTER,
	UNKNOWN_OFFSET,
	UNKNOWN_TWO_READINGS,
	UNKNOWN_BY_ADDRESS,
	NR_UNKNOWN_FIELDS
};

extern const struct data_field unknown_fields[NR_UNKNOWN_FIELDS];

/* The way from a reading's type down to a scalar. */
struct field_path {
	struct type_reading root;
	struct path_step {
		struct data_type *type;
		uint64_t offset; /* in @type */
		/* NULL for an array's element, and in the last step */
		const struct type_member *member;
	} steps[FIELD_DEPTH_MAX];
	size_t nr_steps;
	unsigned int width; /* of the access; 0 if not known */
	size_t top; /* the first step that is no array */
	bool is_in_member_array, is_weak;
};

/* False if an access of @width bytes fits no field there. */
bool field_path__find(struct field_path *path,
		      const struct type_reading *reading, unsigned int width);
/* The dsos' pool owns the result. */
const struct data_field *field_path__field(const struct field_path *path);
/* Whether @field is the same place, as seen from a type within @path or from a twin of one. */
bool field_path__agrees(const struct field_path *path,
			const struct data_field *field);

/* The outermost part on the way to @field that @wanted accepts; NULL if there is none. */
const struct data_field *
data_field__enclosing(const struct data_field *field,
		      bool (*wanted)(const struct data_type *type));

#endif
