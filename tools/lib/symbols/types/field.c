// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/param.h>

#include "symbols/types/field.h"

#define VECTOR_BYTES_MIN 16
#define ALTERNATIVES_SHOWN 3

#define SPECIAL(text)                           \
	{                                       \
		.name = text, .type_name = text \
	}

const struct data_field field_of_stack_operation = SPECIAL("(stack operation)");
const struct data_field field_of_spill = SPECIAL("(stack spill)");
const struct data_field field_of_canary = SPECIAL("(stack canary)");
const struct data_field field_of_constant = SPECIAL("(constant)");

const struct data_field unknown_fields[NR_UNKNOWN_FIELDS] = {
	[UNKNOWN_WITHOUT_CODE].why_unknown =
		"the code is not at hand; record with `ibsrec --archive`, or for the kernel install its debug files",
	[UNKNOWN_WITHOUT_DWARF].why_unknown =
		"the code has no DWARF; build with -g, or install its debug files",
	[UNKNOWN_INEXACT].why_unknown =
		"the hardware lost the instruction's address",
	[UNKNOWN_POINTER].why_unknown =
		"the pointer is void *, or the compiler kept no type for it",
	[UNKNOWN_OFFSET].why_unknown =
		"the access fits no field of the pointer's type, as after a cast",
	[UNKNOWN_TWO_READINGS].why_unknown =
		"the pointer has two types that disagree",
	[UNKNOWN_BY_ADDRESS].why_unknown =
		"the data address disagrees with the pointer's type",
};

/* @offset may stand for a negative number. */
static uint64_t wrap(uint64_t offset, uint64_t size)
{
	return (uint64_t)((int64_t)offset % (int64_t)size + (int64_t)size) %
	       size;
}

static bool covers(const struct type_member *member, uint64_t offset)
{
	return (int64_t)offset >= (int64_t)member->offset &&
	       (offset - member->offset < member->size ||
		member->type->has_open_end);
}

/* The last one, since a derived class may use the padding at the end of its base. */
static const struct type_member *struct_member(const struct data_type *type,
					       uint64_t offset)
{
	size_t low = 0, high = type->nr_members;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if ((int64_t)type->members[middle].offset <= (int64_t)offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low && covers(&type->members[low - 1], offset) ?
		       &type->members[low - 1] :
		       NULL;
}

/* To get at a bit-field, a compiler loads its whole unit, with any smaller members before it. */
static const struct type_member *or_bit_field(const struct data_type *type,
					      const struct type_member *member,
					      unsigned int width)
{
	if (!member || member->bits || member->size >= width ||
	    width > sizeof(uint64_t))
		return member;
	for (const struct type_member *next = member;
	     next < type->members + type->nr_members &&
	     next->offset < member->offset + width;
	     next++)
		if (next->bits)
			return next;
	return member;
}

/* Such a member only gives its union a size or an alignment. */
static bool is_filler(const struct type_member *member)
{
	return member->name && (strcasestr(member->name, "pad") ||
				strcasestr(member->name, "align") ||
				!strcmp(member->name, "__size"));
}

/* NULL unless only one can be meant. */
static const struct type_member *union_member(const struct data_type *type,
					      uint64_t offset)
{
	const struct type_member *found = NULL;

	for (size_t i = 0; i < type->nr_members; i++) {
		if (!covers(&type->members[i], offset) ||
		    is_filler(&type->members[i]))
			continue;
		if (found)
			return NULL;
		found = &type->members[i];
	}
	return found;
}

/* A pointer may be one into an array of its type. For a struct, only a stride shows that. */
static void fold_pointer(struct type_reading *reading)
{
	const struct data_type *type = reading->type;

	if (reading->is_variable || !type->size || type->has_open_end ||
	    reading->stride % type->size ||
	    (data_type__has_members(type) && !reading->stride))
		return;
	reading->offset = wrap(reading->offset, type->size);
	reading->stride = 0;
}

/* Moves @at into the element or member that holds it. False if there is none. */
static bool step_down(struct path_step *step, struct type_reading *at,
		      unsigned int width)
{
	struct data_type *type = at->type;

	if (type->kind == TYPE_ARRAY) {
		if (!type->target->size ||
		    (!at->stride && !type->has_open_end &&
		     at->offset >= type->size))
			return false;
		at->type = type->target;
		at->offset = wrap(at->offset, at->type->size);
		if (!(at->stride % at->type->size))
			at->stride = 0;
		return true;
	}
	if (type->kind == TYPE_STRUCT)
		step->member = or_bit_field(
			type, struct_member(type, at->offset), width);
	else if (type->kind == TYPE_UNION)
		step->member = union_member(type, at->offset);
	if (!step->member)
		return false;
	at->type = step->member->type;
	at->offset = step->member->bits ? 0 : at->offset - step->member->offset;
	return true;
}

/* One access may take a byte of a number, or several whole fields. */
static bool fits(const struct field_path *path, const struct type_reading *leaf)
{
	const struct data_type *type = leaf->type;

	if (leaf->offset >= type->size)
		return false;
	if (type->kind == TYPE_UNION)
		return true;
	if (leaf->stride ||
	    (type->kind != TYPE_SCALAR && type->kind != TYPE_POINTER))
		return false;
	if (!path->width)
		return true;
	if (path->nr_steps == 1 && !leaf->is_variable &&
	    type->size <= sizeof(uint64_t))
		return !leaf->offset && (path->width == type->size ||
					 path->width >= VECTOR_BYTES_MIN);
	return !leaf->offset || leaf->offset + path->width <= type->size;
}

static bool walk_down(struct field_path *path,
		      const struct type_reading *reading, unsigned int width)
{
	struct type_reading at = *reading;
	struct path_step *step;

	path->root = *reading;
	path->width = width;
	path->nr_steps = 0;
	path->top = 0;
	path->is_in_member_array = false;
	data_type__expand(at.type);
	fold_pointer(&at);
	do {
		if (path->nr_steps == FIELD_DEPTH_MAX)
			return false;
		step = &path->steps[path->nr_steps];
		*step = (struct path_step){ at.type, at.offset, NULL };
		if (at.type->kind == TYPE_ARRAY && path->top == path->nr_steps)
			path->top++;
		else if (at.type->kind == TYPE_ARRAY)
			path->is_in_member_array = true;
		path->nr_steps++;
	} while (step_down(step, &at, width));

	if (!fits(path, &at))
		return false;
	if (path->nr_steps > 1 && step[-1].type->kind == TYPE_ARRAY &&
	    at.type->size == 1)
		path->is_weak = true;
	else
		path->is_weak = at.type->kind == TYPE_UNION ||
				(path->nr_steps == 1 && !reading->is_variable);
	return true;
}

/* The one member array that a multiple of @stride can step through; else NULL. */
static const struct type_member *only_array(const struct data_type *type,
					    uint64_t stride)
{
	const struct type_member *found = NULL;

	for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->nr_members;
	     i++) {
		const struct data_type *member = type->members[i].type;

		if (member->kind == TYPE_STRUCT && only_array(member, stride))
			return NULL;
		if (member->kind != TYPE_ARRAY || !member->target->size ||
		    stride % member->target->size)
			continue;
		if (found)
			return NULL;
		found = &type->members[i];
	}
	return found;
}

/*
 * In a[i - 1], the compiler folds the constant into the offset, which then lies
 * before the array.
 */
bool field_path__find(struct field_path *path,
		      const struct type_reading *reading, unsigned int width)
{
	struct type_reading moved = *reading;
	const struct type_member *array;

	if (walk_down(path, reading, width))
		return true;
	array = reading->stride > 1 ?
			only_array(reading->type, reading->stride) :
			NULL;
	if (!array)
		return false;
	moved.offset = array->offset + wrap(reading->offset - array->offset,
					    array->type->target->size);
	return walk_down(path, &moved, width);
}

/* The offset of the last step in the type of step @first, with each array index as 0. */
static uint64_t folded_offset(const struct field_path *path, size_t first)
{
	uint64_t offset = 0;

	for (size_t i = first; i < path->nr_steps; i++)
		offset += path->steps[i].member ?
				  path->steps[i].member->offset :
				  0;
	return offset;
}

/* "a|b": all of @type's members that the access may mean. */
static const char *alternatives(struct pool *pool, const struct path_step *step,
				unsigned int width, bool of_bit_fields)
{
	const char *text = "";
	size_t shown = 0;

	for (size_t i = 0; i < step->type->nr_members; i++) {
		const struct type_member *member = &step->type->members[i];

		if (!member->name || !member->bits == of_bit_fields ||
		    member->offset >= step->offset + MAX(width, 1) ||
		    member->offset + member->size <= step->offset)
			continue;
		if (shown++ == ALTERNATIVES_SHOWN)
			return pool__format(pool, "%s|...", text);
		text = pool__format(pool, "%s%s%s", text, *text ? "|" : ".",
				    member->name);
	}
	return text;
}

/* A struct goes by its type. Anything else says more by the variable that it was reached by. */
static bool goes_by_name(const struct field_path *path)
{
	return path->root.name &&
	       (!data_type__has_members(path->root.type) ||
		path->root.type->is_anonymous || path->nr_steps == 1);
}

static const char *path_text(const struct field_path *path, struct pool *pool)
{
	const char *text = pool__format(
		pool, "%s%s",
		goes_by_name(path) ? path->root.name :
				     path->steps[path->top].type->name,
		goes_by_name(path) && !path->root.is_variable ? "[]" : "");
	bool is_unnamed = false;

	for (size_t i = 0; i < path->nr_steps; i++) {
		const struct path_step *step = &path->steps[i];
		const struct type_member *member = step->member;
		const char *part = "";

		if (step->type->kind == TYPE_ARRAY && i + 1 < path->nr_steps)
			part = "[]";
		else if (member && member->bits)
			part = alternatives(pool, step, path->width, true);
		else if (member && member->name)
			part = pool__format(pool, ".%s", member->name);
		else if (!member && is_unnamed &&
			 step->type->kind == TYPE_UNION)
			part = alternatives(pool, step, 1, false);
		is_unnamed = member && !member->name;
		text = pool__format(pool, "%s%s", text, part);
	}
	return text;
}

static const struct data_field *make_field(const struct field_path *path,
					   struct dsos *dsos)
{
	const struct path_step *last = &path->steps[path->nr_steps - 1];
	struct data_type *type = path->steps[path->top].type;
	const char *name = path_text(path, dsos->pool);
	struct data_field *field =
		pairmap__get(&dsos->fields, (uintptr_t)name, (uintptr_t)type);

	if (field)
		return field;
	field = pool__new(&dsos->hot_pool, struct data_field);
	*field = (struct data_field){
		.name = name,
		.type_name = pool__intern(dsos->pool, type->name, SIZE_MAX),
		.type = type,
		.offset = folded_offset(path, path->top),
		.size = path->nr_steps > 1 && last[-1].member ?
				last[-1].member->size :
				last->type->size,
		.root = path->root,
		.is_weak = path->is_weak,
	};
	return pairmap__set(&dsos->fields, (uintptr_t)name, (uintptr_t)type,
			    field);
}

/* Building a name is slow, so the result is remembered by a hash of all that it depends on. */
const struct data_field *field_path__field(const struct field_path *path)
{
	const struct path_step *last = &path->steps[path->nr_steps - 1];
	struct dsos *dsos = path->root.type->file->dso->dsos;
	uint64_t root = pair_hash((uintptr_t)path->root.type,
				  goes_by_name(path) ?
					  (uintptr_t)path->root.name +
						  path->root.is_variable :
					  0);
	uint64_t place = pair_hash(path->nr_steps << 16 | path->width,
				   folded_offset(path, 0) + last->offset);

	return pairmap__get(&dsos->fields, root, place) ?:
		       pairmap__set(&dsos->fields, root, place,
				    (void *)make_field(path, dsos));
}

/* Structs that begin alike, as the kinds of a tagged node do, share those fields. */
static bool has_same_member(const struct field_path *path,
			    const struct data_field *field)
{
	const struct type_member *member =
		path->nr_steps > 1 ? path->steps[path->nr_steps - 2].member :
				     NULL;
	const char *name = strrchr(field->name, '.');

	return member && member->name && name &&
	       !strcmp(member->name, name + 1) && member->size == field->size;
}

bool field_path__agrees(const struct field_path *path,
			const struct data_field *field)
{
	for (size_t i = 0; i < path->nr_steps; i++)
		if (path->steps[i].type == field->type &&
		    folded_offset(path, i) == field->offset)
			return true;
	return has_same_member(path, field);
}

const struct data_field *
data_field__enclosing(const struct data_field *field,
		      bool (*wanted)(const struct data_type *type))
{
	struct field_path path;

	if (!field->type || !field_path__find(&path, &field->root, 0))
		return NULL;
	for (size_t i = path.top; i < path.nr_steps; i++) {
		if (!wanted(path.steps[i].type))
			continue;
		path.steps[i].member = NULL;
		path.steps[i].offset = 0;
		path.nr_steps = i + 1;
		return field_path__field(&path);
	}
	return NULL;
}
