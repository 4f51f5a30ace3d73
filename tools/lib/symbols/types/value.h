/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of a register's value: a number's stride, or a pointer's readings. */
#ifndef TOOLS_SYMBOLS_TYPES_VALUE_H
#define TOOLS_SYMBOLS_TYPES_VALUE_H

#include "symbols/types/field.h"

#define READINGS_MAX 4

/* A number has one reading, without a type. */
struct typed_value {
	struct type_reading readings[READINGS_MAX];
	unsigned int nr;
	/* A number with an origin is its reading's offset plus @factor times that one unknown. */
	unsigned int origin;
	uint64_t factor;
	/* equal in copies of one value; 0 if there are none */
	unsigned int identity;
};

/*
 * Stand-ins for a reading's type. Offsets count from the CFA, from a stack
 * pointer that was aligned, from the start of the file's thread-local block, and
 * from the file's address 0.
 */
extern struct data_type in_frame, in_aligned_frame, in_tls_block, in_file;

extern const struct typed_value any_value;

struct typed_value typed_value__at(struct data_type *type, uint64_t offset);

static inline struct typed_value typed_value__number(uint64_t number)
{
	return typed_value__at(NULL, number);
}

static inline bool typed_value__is_number(const struct typed_value *value)
{
	return !value->readings->type;
}

/* NULL unless @value has a reading of @type. */
const struct type_reading *typed_value__as(const struct typed_value *value,
					   const struct data_type *type);

struct typed_value typed_value__add(const struct typed_value *a,
				    const struct typed_value *b);
/* A pointer that is multiplied is taken as a number. */
struct typed_value typed_value__times(const struct typed_value *value,
				      uint64_t factor);

/* Adds what DWARF says of @value. */
void typed_value__learn(struct typed_value *value,
			const struct type_reading *reading);
/* Leaves in @value what holds for it and for @other. Returns whether that changed it. */
bool typed_value__merge(struct typed_value *value,
			const struct typed_value *other);

/* What an access through @address finds. */
struct typed_access {
	const struct data_field *field;
	uint64_t offset; /* of the access in field.type, unless @is_in_member_array */
	uint16_t width;
	bool is_in_member_array;
	bool is_in_variable; /* only a constant address led to it */
	bool is_sequential; /* a loop steps through an array of field.type */
};

/* @loaded, which may be NULL, gets what a load from there gives. */
struct typed_access typed_value__access(const struct typed_value *address,
					unsigned int width,
					struct typed_value *loaded);

#endif
