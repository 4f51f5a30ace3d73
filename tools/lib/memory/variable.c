// SPDX-License-Identifier: GPL-2.0
/* Names data by the symbol tables of the binaries that are mapped around it. */
#include "memory/resolver.h"

/* Only a binary's own file, or anonymous memory, can hold its variables. */
static bool can_belong_to(const struct map *map, const struct map *code)
{
	return code && code->dso->kind != DSO_JIT &&
	       (!map || map->name == code->name || !map__is_file(map));
}

/* Goes by the distance from @code, as .bss is mapped without a name. */
static bool try_binary(struct data_lookup *lookup, const struct map *code)
{
	struct data_object *object;
	struct symbol *symbol;

	if (!can_belong_to(lookup->map, code))
		return false;
	symbol = dso__variable(code->dso, code, lookup->address,
			       &lookup->ref.offset);
	if (!symbol)
		return false;

	object = data_objects__get(lookup->objects, lookup->process->id,
				   (uintptr_t)symbol);
	if (!object->name) {
		object->kind = "variable";
		object->variable = symbol;
		object->name = pool__intern(lookup->objects->pool,
					    symbol__name(symbol), SIZE_MAX);
		object->size = symbol->end - symbol->start;
		data_object__take_owner(object, lookup->ref.mapping);
	}
	lookup->ref.object = object;
	return true;
}

void variable__resolve(struct data_lookup *lookup)
{
	struct map_search code;

	if (lookup->ref.space != lookup->process->id)
		return;
	code = maps__search(&lookup->process->space.code, lookup->address);
	if (!try_binary(lookup, code.found ?: code.below))
		try_binary(lookup, code.above);
}

static bool holds_variables_of(const struct map *map, const struct map *code)
{
	return can_belong_to(map, code) &&
	       dso__has_variables_in(code->dso, code, map->start, map->end);
}

bool variable__may_be_in_map(const struct data_lookup *lookup)
{
	const struct map *map = lookup->map;
	struct map_search code;

	if (lookup->ref.space != lookup->process->id)
		return false;
	code = maps__search(&lookup->process->space.code, map->start);
	return code.found || (code.above && code.above->start < map->end) ||
	       holds_variables_of(map, code.below) ||
	       holds_variables_of(map, code.above);
}
