// SPDX-License-Identifier: GPL-2.0
#include "memory/call-path.h"
#include "memory/field.h"
#include "symbols/types/index.h"

static const struct static_variable *dwarf_variable(struct symbol *symbol)
{
	struct elf_file *file;
	uint64_t address;

	if (symbol->knows_variable)
		return symbol->variable;
	symbol->knows_variable = true;
	file = variable__file(symbol, &address);
	if (file)
		symbol->variable = static_variables__find(
			&elf_file__type_index(file)->globals, file, address);
	if (symbol->variable && symbol->variable->address != address)
		symbol->variable = NULL;
	return symbol->variable;
}

/* What the object's own type says of @offset. False if it has none. */
static bool find_in_object(struct field_path *path,
			   const struct data_object *object, uint64_t offset,
			   unsigned int width)
{
	const struct static_variable *variable =
		object->variable ? dwarf_variable(object->variable) : NULL;
	struct type_reading reading = { .offset = offset };

	if (variable) {
		reading.type = variable->type;
		reading.name = variable->name;
		reading.is_variable = true;
	} else if (object->allocation) {
		reading.type =
			call_path__type(object->allocation, object->size);
	}
	return reading.type && field_path__find(path, &reading, width);
}

/* An object starts on a multiple of its alignment, and within its block. */
static bool is_possible(const struct typed_access *access,
			const struct data_object *object, uint64_t offset,
			uint64_t position)
{
	if (access->is_in_member_array)
		return true;
	return !((position - access->offset) &
		 (access->field->type->alignment - 1)) &&
	       !(object->allocation && offset < access->offset);
}

struct field_ref field_ref__resolve(struct insn *insn, bool loads,
				    const struct data_object *object,
				    uint64_t offset, uint64_t position)
{
	const struct insn_types *types = insn__types(insn);
	const struct typed_access *access = loads ? &types->load :
						    &types->store;
	const struct data_field *field = access->field;
	struct field_ref ref = { field, 0, NO_ELEMENT, access->is_sequential };
	bool is_strong = field->type && !field->is_weak &&
			 !access->is_in_variable;
	struct field_path path;

	if (!object || field == &field_of_stack_operation ||
	    field == &field_of_spill)
		return ref;

	if (find_in_object(&path, object, offset, access->width) &&
	    !(is_strong && path.is_weak)) {
		ref.field = is_strong && !field_path__agrees(&path, field) ?
				    &unknown_fields[UNKNOWN_BY_ADDRESS] :
				    field_path__field(&path);
		ref.instance = position - path.steps[path.top].offset;
		if (path.top)
			ref.element = offset / path.steps[1].type->size;
	} else if (field->type &&
		   !is_possible(access, object, offset, position)) {
		ref.field = &unknown_fields[UNKNOWN_BY_ADDRESS];
	} else if (field->type && !access->is_in_member_array) {
		ref.instance = position - access->offset;
	}
	return ref;
}
