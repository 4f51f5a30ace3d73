// SPDX-License-Identifier: GPL-2.0
#include "symbols/types/value.h"

struct data_type in_frame, in_aligned_frame, in_tls_block, in_file;

const struct typed_value any_value = { .readings = { { .stride = 1,
						       .is_irregular = true } },
				       .nr = 1 };

struct typed_value typed_value__at(struct data_type *type, uint64_t offset)
{
	return (struct typed_value){
		.readings = { { .type = type, .offset = offset } }, .nr = 1
	};
}

const struct type_reading *typed_value__as(const struct typed_value *value,
					   const struct data_type *type)
{
	for (unsigned int i = 0; i < value->nr; i++)
		if (value->readings[i].type == type)
			return &value->readings[i];
	return NULL;
}

static uint64_t magnitude(uint64_t number)
{
	return (int64_t)number < 0 ? -number : number;
}

static uint64_t gcd(uint64_t a, uint64_t b)
{
	return b ? gcd(b, a % b) : a;
}

struct typed_value typed_value__add(const struct typed_value *a,
				    const struct typed_value *b)
{
	const struct type_reading *number =
		(typed_value__is_number(b) ? b : a)->readings;
	struct typed_value sum = typed_value__is_number(b) ? *a : *b;

	if (number->type)
		return any_value;
	for (unsigned int i = 0; i < sum.nr; i++) {
		sum.readings[i].offset += number->offset;
		sum.readings[i].stride =
			gcd(sum.readings[i].stride, number->stride);
		sum.readings[i].is_irregular |= number->is_irregular;
	}
	sum.identity = 0;
	if (typed_value__is_number(&sum) && a->origin &&
	    a->origin == b->origin) {
		sum.factor = a->factor + b->factor;
		sum.readings->stride = magnitude(sum.factor);
	} else if (!typed_value__is_number(&sum) ||
		   (a->readings->stride && b->readings->stride)) {
		sum.origin = 0;
	} else if (b->readings->stride) {
		sum.origin = b->origin;
		sum.factor = b->factor;
	}
	return sum;
}

struct typed_value typed_value__times(const struct typed_value *value,
				      uint64_t factor)
{
	struct typed_value product = typed_value__is_number(value) ? *value :
								     any_value;

	if (factor == 1)
		return *value;
	product.readings->offset *= factor;
	product.readings->stride *= magnitude(factor);
	product.factor *= factor;
	product.identity = 0;
	return product;
}

/* A pointer that has moved by whole elements is in an array, whatever its variable says. */
static void relearn(struct type_reading *known,
		    const struct type_reading *reading)
{
	uint64_t stride =
		gcd(known->stride, magnitude(known->offset - reading->offset));

	if (!known->type->size || stride % known->type->size) {
		*known = *reading;
		return;
	}
	known->offset = reading->offset;
	known->stride = stride;
}

void typed_value__learn(struct typed_value *value,
			const struct type_reading *reading)
{
	struct type_reading *known =
		(void *)typed_value__as(value, reading->type);

	if (known) {
		relearn(known, reading);
		return;
	}
	value->origin = 0;
	if (typed_value__is_number(value))
		value->nr = 0;
	if (value->nr == READINGS_MAX)
		value->nr--;
	value->readings[value->nr++] = *reading;
}

static bool is_null(const struct typed_value *value)
{
	return typed_value__is_number(value) && !value->readings->offset &&
	       !value->readings->stride;
}

static bool merge_reading(struct type_reading *reading,
			  const struct type_reading *other)
{
	struct type_reading before = *reading;

	reading->stride = gcd(gcd(reading->stride, other->stride),
			      magnitude(reading->offset - other->offset));
	reading->is_irregular |= other->is_irregular;
	reading->is_variable &= other->is_variable;
	if (reading->name != other->name)
		reading->name = NULL;
	return reading->stride != before.stride ||
	       reading->is_irregular != before.is_irregular ||
	       reading->is_variable != before.is_variable ||
	       reading->name != before.name;
}

/* @outer as a reading of @inner, if that is a member or a base of its type. */
static bool narrow(struct type_reading *outer, struct data_type *inner)
{
	struct field_path path;

	if (!inner || !data_type__has_members(inner) || !outer->type ||
	    !field_path__find(&path, outer, 0))
		return false;
	for (size_t i = 1; i < path.nr_steps; i++) {
		if (path.steps[i].type != inner)
			continue;
		*outer = (struct type_reading){
			.type = inner,
			.offset = path.steps[i].offset,
			.stride = path.steps[i - 1].member ? 0 : inner->size,
			.is_irregular = outer->is_irregular
		};
		return true;
	}
	return false;
}

/* False if @other has nothing in common with @reading. */
static bool merge_with_any(struct type_reading *reading,
			   const struct typed_value *other, bool *changed)
{
	const struct type_reading *same = typed_value__as(other, reading->type);
	struct type_reading part;

	for (unsigned int i = 0; !same && i < other->nr; i++) {
		part = other->readings[i];
		if (narrow(&part, reading->type)) {
			same = &part;
		} else if (narrow(reading, part.type)) {
			same = &part;
			*changed = true;
		}
	}
	*changed |= !same || merge_reading(reading, same);
	return same;
}

bool typed_value__merge(struct typed_value *value,
			const struct typed_value *other)
{
	unsigned int kept = 0;
	bool changed = false;

	value->identity = 0;
	value->origin = 0;
	/* A null pointer is never followed, so it takes nothing from the other's type. */
	if (is_null(other) && !typed_value__is_number(value))
		return false;
	if (is_null(value) && !typed_value__is_number(other)) {
		*value = *other;
		value->identity = 0;
		return true;
	}
	if (typed_value__is_number(value))
		return merge_reading(
			value->readings,
			(typed_value__is_number(other) ? other : &any_value)
				->readings);

	for (unsigned int i = 0; i < value->nr; i++)
		if (merge_with_any(&value->readings[i], other, &changed))
			value->readings[kept++] = value->readings[i];
	value->nr = kept;
	if (!kept)
		*value = any_value;
	return changed;
}

static bool says_more(const struct field_path *path,
		      const struct field_path *best)
{
	if (path->is_weak != best->is_weak)
		return best->is_weak;
	return path->nr_steps > best->nr_steps ||
	       (path->nr_steps == best->nr_steps &&
		path->root.type->size > best->root.type->size);
}

static void load_from(const struct field_path *path,
		      const struct data_field *field,
		      struct typed_value *loaded)
{
	const struct path_step *leaf = &path->steps[path->nr_steps - 1];

	if (leaf->type->kind == TYPE_POINTER && !leaf->offset &&
	    path->width == leaf->type->size &&
	    leaf->type->target->kind != TYPE_OPAQUE)
		typed_value__learn(loaded, &(struct type_reading){
						   .type = leaf->type->target,
						   .name = field->name });
}

static struct typed_access access_by(const struct field_path *path)
{
	const struct path_step *top = &path->steps[path->top];

	return (struct typed_access){
		.field = field_path__field(path),
		.offset = top->offset,
		.width = path->width,
		.is_in_member_array = path->is_in_member_array,
		.is_in_variable = path->root.is_variable,
		.is_sequential = path->root.stride &&
				 !path->root.is_irregular &&
				 !(path->root.stride % top->type->size),
	};
}

struct typed_access typed_value__access(const struct typed_value *address,
					unsigned int width,
					struct typed_value *loaded)
{
	struct typed_access access = {
		.field = &unknown_fields[UNKNOWN_POINTER], .width = width
	};
	struct field_path paths[READINGS_MAX], *best = paths;
	size_t nr = 0;

	if (loaded)
		*loaded = any_value;
	for (unsigned int i = 0; i < address->nr; i++) {
		const struct type_reading *reading = &address->readings[i];

		if (!reading->type || reading->type->kind == TYPE_OPAQUE)
			continue;
		access.field = &unknown_fields[UNKNOWN_OFFSET];
		if (!field_path__find(&paths[nr], reading, width))
			continue;
		if (says_more(&paths[nr], best))
			best = &paths[nr];
		nr++;
	}
	if (!nr)
		return access;

	access.field = &unknown_fields[UNKNOWN_TWO_READINGS];
	for (const struct field_path *path = paths; path < paths + nr; path++)
		if (path != best && !path->is_weak &&
		    !field_path__agrees(best, field_path__field(path)))
			return access;
	access = access_by(best);
	for (const struct field_path *path = paths; loaded && path < paths + nr;
	     path++)
		load_from(path, access.field, loaded);
	return access;
}
