// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>

#include "symbols/types/locations.h"

#define NO_BASE (-2)

struct location_reader {
	struct locations *locations;
	const struct function_code *code;
	struct pool *pool;
	int frame_base; /* as stack_location.base, or NO_BASE */

	/* Of the variable in hand. */
	struct type_reading variable;
	size_t first_step, end_step;
};

/* The first step at or after a DWARF @address. */
static size_t step_from(const struct function_code *code, Dwarf_Addr address)
{
	const struct code_step *step;

	address -= code->file->debug_info->shift;
	step = function_code__find(code, address);
	if (step)
		return step - code->steps + (step->address < address);
	return address < code->steps->address ? 0 : code->nr_steps;
}

static void add_to_register(struct location_reader *reader, unsigned int number,
			    struct type_reading reading)
{
	struct type_reading *kept =
		pool__new(reader->pool, struct type_reading);

	if (number >= NR_GENERAL_REGISTERS || number == DWARF_SP)
		return;
	*kept = reading;
	for (size_t i = reader->first_step; i < reader->end_step; i++) {
		struct register_location *location =
			pool__new(reader->pool, struct register_location);

		*location = (struct register_location){
			number, kept, reader->locations->by_step[i]
		};
		reader->locations->by_step[i] = location;
	}
}

/* The piece at reader.variable.offset equals a register plus @addend. */
static void add_value(struct location_reader *reader, unsigned int number,
		      uint64_t addend)
{
	struct typed_value piece = { .readings = { reader->variable },
				     .nr = 1 },
			   pointer;

	typed_value__access(&piece, sizeof(uint64_t), &pointer);
	pointer.readings->offset = -addend;
	if (!typed_value__is_number(&pointer))
		add_to_register(reader, number, *pointer.readings);
}

/* The piece lies in memory, at a register plus @offset. */
static void add_memory(struct location_reader *reader, int base,
		       uint64_t offset, uint64_t size)
{
	struct type_reading reading = reader->variable;

	if (base == BASE_IS_CFA || base == DWARF_SP || base == DWARF_BP) {
		*array__push(&reader->locations->on_stack) =
			(struct stack_location){ reader->first_step,
						 reader->end_step,
						 base,
						 offset,
						 size,
						 reading };
	} else if (base != NO_BASE && size == reading.type->size) {
		reading.offset -= offset;
		add_to_register(reader, base, reading);
	}
}

static void add_piece(struct location_reader *reader, const Dwarf_Op *ops,
		      size_t nr, uint64_t size)
{
	unsigned int in = ops->atom - DW_OP_reg0,
		     from = ops->atom - DW_OP_breg0;

	if (nr == 1 && in < NR_GENERAL_REGISTERS)
		add_value(reader, in, 0);
	else if (nr == 2 && from < NR_GENERAL_REGISTERS &&
		 ops[1].atom == DW_OP_stack_value)
		add_value(reader, from, ops->number);
	else if (nr == 1 && from < NR_GENERAL_REGISTERS)
		add_memory(reader, (int)from, ops->number, size);
	else if (nr == 1 && ops->atom == DW_OP_fbreg)
		add_memory(reader, reader->frame_base, ops->number, size);
}

static void add_range(struct location_reader *reader, Dwarf_Addr start,
		      Dwarf_Addr end, const Dwarf_Op *ops, size_t nr)
{
	size_t first = 0;

	/* An empty range is a location view: it holds just before that instruction. */
	reader->first_step = step_from(reader->code, start);
	reader->end_step =
		step_from(reader->code, start == end ? end + 1 : end);
	reader->variable.offset = 0;
	if (reader->first_step >= reader->end_step)
		return;
	for (size_t i = 0; i < nr; i++) {
		if (ops[i].atom == DW_OP_bit_piece)
			return;
		if (ops[i].atom != DW_OP_piece)
			continue;
		add_piece(reader, ops + first, i - first, ops[i].number);
		reader->variable.offset += ops[i].number;
		first = i + 1;
	}
	if (!first && nr)
		add_piece(reader, ops, nr,
			  reader->variable.type->size ?: UINT32_MAX);
}

static void add_variable(struct location_reader *reader, Dwarf_Die *die,
			 Dwarf_Die *scope)
{
	struct elf_file *file = reader->code->file;
	Dwarf_Addr base, start, end;
	Dwarf_Attribute attribute;
	ptrdiff_t next = 0;
	Dwarf_Op *ops;
	size_t nr;

	if (!dwarf_attr(die, DW_AT_location, &attribute))
		return;
	reader->variable = (struct type_reading){ .type = die__type(file, die),
						  .is_variable = true };
	reader->variable.name = pool__intern(
		file->dso->dsos->pool,
		dwarf_diename(die) ?: reader->variable.type->name, SIZE_MAX);
	if (!dwarf_getlocation(&attribute, &ops, &nr)) {
		while ((next = dwarf_ranges(scope, next, &base, &start, &end)) >
		       0)
			if (start < end)
				add_range(reader, start, end, ops, nr);
		return;
	}
	while ((next = dwarf_getlocations(&attribute, next, &base, &start, &end,
					  &ops, &nr)) > 0)
		add_range(reader, start, end, ops, nr);
}

/* @scope is the nearest DIE, from @parent outwards, that has addresses. */
static void add_children(struct location_reader *reader, Dwarf_Die *parent,
			 Dwarf_Die *scope, int depth)
{
	Dwarf_Die die;

	die__for_each_child(die, parent) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			add_variable(reader, &die, scope);
		else if (depth < DIE_NESTING_MAX &&
			 (tag == DW_TAG_lexical_block ||
			  tag == DW_TAG_inlined_subroutine ||
			  tag == DW_TAG_GNU_formal_parameter_pack))
			add_children(reader, &die,
				     die__has_addresses(&die) ? &die : scope,
				     depth + 1);
	}
}

/* GCC's is the CFA, and clang's is %rsp or %rbp. */
static int frame_base_of(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t nr;

	if (dwarf_getlocation(dwarf_attr(function, DW_AT_frame_base,
					 &attribute),
			      &ops, &nr) ||
	    nr != 1)
		return NO_BASE;
	if (ops->atom == DW_OP_call_frame_cfa)
		return BASE_IS_CFA;
	return ops->atom == DW_OP_reg6 || ops->atom == DW_OP_reg7 ?
		       ops->atom - DW_OP_reg0 :
		       NO_BASE;
}

void locations__read(struct locations *locations,
		     const struct function_code *code, Dwarf_Die *function,
		     struct pool *pool)
{
	struct location_reader reader = { .locations = locations,
					  .code = code,
					  .pool = pool,
					  .frame_base =
						  frame_base_of(function) };

	locations->by_step = pool__alloc(pool, code->nr_steps * sizeof(void *));
	add_children(&reader, function, function, 0);
}
