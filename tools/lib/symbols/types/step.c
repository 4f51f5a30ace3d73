// SPDX-License-Identifier: GPL-2.0
/* What each kind of instruction does to the values in the registers. */
#include <dwarf.h>
#include <string.h>

#include "symbols/types/state.h"

#define WORD_BYTES 8

/* A pointer's low bits may hold a tag, which such a mask clears. */
#define TAG_MASK_MIN (-8)

/* The instruction in hand. */
struct typed_insn {
	struct type_flow *flow;
	const struct decoded_insn *decoded;
	struct typed_value address, loaded; /* of its explicit memory operand */
};

static int register_number(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ?
		       dwarf_register_of(operand->reg.value) :
		       -1;
}

static struct typed_value *register_of(struct typed_insn *insn,
				       const ZydisDecodedOperand *operand)
{
	int number = register_number(operand);

	return number < 0 ? NULL : &insn->flow->state.registers[number];
}

static void forget_register(struct typed_insn *insn,
			    const ZydisDecodedOperand *operand)
{
	int number = register_number(operand);

	if (number >= 0)
		insn->flow->state.registers[number] = any_value;
}

/* A value's identity is the step that made it; 1 is added, since 0 is none. */
static unsigned int identity_of_step(const struct type_flow *flow)
{
	return flow->step + 1;
}

static void note_result(struct type_flow *flow, unsigned int identity,
			const struct type_reading *reading)
{
	struct insn_types *maker =
		flow->results && identity ? &flow->results[identity - 1] : NULL;

	if (maker && !reading->offset &&
	    data_type__has_members(reading->type) &&
	    (!maker->result || maker->result->size < reading->type->size))
		maker->result = reading->type;
}

/* What holds for a register holds for its copies. */
static void learn(struct type_flow *flow, struct typed_value *value,
		  const struct type_reading *reading)
{
	struct typed_value *registers = flow->state.registers;
	unsigned int identity = value->identity;

	note_result(flow, identity, reading);
	if (!identity) {
		typed_value__learn(value, reading);
		return;
	}
#pragma GCC unroll 16
	for (size_t i = 0; i < NR_GENERAL_REGISTERS; i++)
		if (registers[i].identity == identity)
			typed_value__learn(&registers[i], reading);
}

static struct typed_value read_operand(struct typed_insn *insn,
				       const ZydisDecodedOperand *operand)
{
	const struct typed_value *reg = register_of(insn, operand);

	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return type_flow__constant(insn->flow, operand->imm.value.u);
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return insn->loaded;
	if (reg && (operand->size == 64 ||
		    (operand->size == 32 && typed_value__is_number(reg))))
		return *reg;
	return any_value;
}

static void set_register(struct type_flow *flow, struct typed_value *reg,
			 struct typed_value value)
{
	*reg = value;
	if (typed_value__is_number(reg) && !reg->identity &&
	    flow->declared[flow->step])
		typed_value__learn(reg, flow->declared[flow->step]);
	/* Two registers that hold 0 are not the same pointer. */
	if (typed_value__is_number(reg) && !reg->readings->stride)
		reg->identity = 0;
	else
		reg->identity = reg->identity ?: identity_of_step(flow);
}

static void move_stack_pointer(struct type_flow *flow, int64_t bytes)
{
	struct typed_value *sp = &flow->state.registers[DWARF_SP],
			   change = typed_value__number(bytes);

	*sp = typed_value__add(sp, &change);
}

static struct typed_value pop(struct type_flow *flow)
{
	struct typed_value value;

	type_flow__access(flow, &flow->state.registers[DWARF_SP], WORD_BYTES,
			  &value);
	move_stack_pointer(flow, WORD_BYTES);
	return value;
}

static struct typed_value masked(const struct typed_value *value,
				 const ZydisDecodedOperand *mask)
{
	uint64_t bits = mask->imm.value.u;

	if (mask->type != ZYDIS_OPERAND_TYPE_IMMEDIATE || !bits)
		return any_value;
	if (typed_value__as(value, &in_frame))
		return typed_value__at(&in_aligned_frame, 0);
	if (!typed_value__is_number(value) && mask->imm.value.s < 0 &&
	    mask->imm.value.s >= TAG_MASK_MIN)
		return *value;
	return typed_value__times(&any_value, bits & -bits);
}

/* The new value of the first operand, which is a register of 32 or 64 bits. */
static struct typed_value compute(struct typed_insn *insn)
{
	const ZydisDecodedOperand *operands = insn->decoded->operands;
	struct typed_value a = read_operand(insn, &operands[0]), b = any_value;
	bool has_constant = false;

	if (insn->decoded->zydis.operand_count > 1) {
		b = read_operand(insn, &operands[1]);
		has_constant = operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	}
	if (insn->decoded->zydis.meta.category == ZYDIS_CATEGORY_CMOV) {
		typed_value__merge(&a, &b);
		for (unsigned int i = 0; i < a.nr; i++)
			a.readings[i].is_irregular = true;
		return a;
	}

	switch (insn->decoded->zydis.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
		return b;
	case ZYDIS_MNEMONIC_LEA:
		return insn->address;
	case ZYDIS_MNEMONIC_POP:
		return pop(insn->flow);
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
		b = typed_value__number(insn->decoded->zydis.mnemonic ==
							ZYDIS_MNEMONIC_INC ?
						1 :
						-1);
		return typed_value__add(&a, &b);
	case ZYDIS_MNEMONIC_SUB:
		if (!typed_value__is_number(&b))
			return any_value;
		b = typed_value__times(&b, -1);
		/* fallthrough */
	case ZYDIS_MNEMONIC_ADD:
		return typed_value__add(&a, &b);
	case ZYDIS_MNEMONIC_NEG:
		return typed_value__times(&a, -1);
	case ZYDIS_MNEMONIC_SHL:
		return has_constant ?
			       typed_value__times(
				       &a,
				       1ULL << operands[1].imm.value.u % 64) :
			       any_value;
	case ZYDIS_MNEMONIC_IMUL:
		return operands[2].type == ZYDIS_OPERAND_TYPE_IMMEDIATE ?
			       typed_value__times(&b, operands[2].imm.value.u) :
			       any_value;
	case ZYDIS_MNEMONIC_AND:
		return masked(&a, &operands[1]);
	case ZYDIS_MNEMONIC_XOR:
		return register_of(insn, &operands[0]) ==
				       register_of(insn, &operands[1]) ?
			       typed_value__number(0) :
			       any_value;
	default:
		return any_value;
	}
}

static bool is_stack_operand(const ZydisDecodedOperand *operand)
{
	return operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
	       (operand->mem.base == ZYDIS_REGISTER_RSP ||
		operand->mem.base == ZYDIS_REGISTER_RBP);
}

static void take_memory_operand(struct typed_insn *insn,
				const ZydisDecodedOperand *operand)
{
	struct typed_access access = { .field = &field_of_stack_operation,
				       .width = WORD_BYTES };
	struct type_flow *flow = insn->flow;
	unsigned int width = operand->size / 8;
	struct insn_types *result;

	if (!is_stack_operand(operand)) {
		/* A prefetch or a string instruction touches what its address is the start of. */
		if (insn->decoded->zydis.meta.category ==
			    ZYDIS_CATEGORY_PREFETCH ||
		    insn->decoded->zydis.meta.category ==
			    ZYDIS_CATEGORY_STRINGOP)
			width = 0;
		insn->address =
			type_flow__address(flow, insn->decoded, operand);
		if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
			return;
		access = type_flow__access(flow, &insn->address, width,
					   &insn->loaded);
		if (insn->decoded->zydis.attributes &
			    (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE |
			     ZYDIS_ATTRIB_HAS_REPNE) &&
		    access.field->type &&
		    data_type__has_members(access.field->type) &&
		    !access.is_in_member_array)
			access.field = &unknown_fields[UNKNOWN_OFFSET];
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			type_flow__store(flow, &insn->address, width, NULL);
	}
	result = flow->results ? &flow->results[flow->step] : NULL;
	if (result && operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
		result->load = access;
	if (result && operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		result->store = access;
}

/* A pointer without a type has that of the field which it is stored in. */
static void store_register(struct typed_insn *insn, struct typed_value *reg)
{
	struct typed_value declared;

	type_flow__access(insn->flow, &insn->address, WORD_BYTES, &declared);
	if (typed_value__is_number(reg) && reg->readings->stride &&
	    !typed_value__is_number(&declared))
		learn(insn->flow, reg, declared.readings);
	type_flow__store(insn->flow, &insn->address, WORD_BYTES, reg);
}

static struct typed_value pointer_of_type(const struct data_type *type)
{
	return type->kind == TYPE_POINTER && type->target->kind != TYPE_OPAQUE ?
		       typed_value__at(type->target, 0) :
		       any_value;
}

/*
 * @returns is cleared if DWARF says that the callee does not. GCC keeps values in
 * whichever registers it knows a callee to leave alone, and reads no other after
 * the call, so @kept becomes all but %rax if that holds the whole result.
 */
static struct typed_value result_of_call(struct typed_insn *insn, bool *returns,
					 unsigned int *kept)
{
	struct type_flow *flow = insn->flow;
	struct elf_file *file = flow->code->file;
	uint64_t target = flow->code->steps[flow->step].target;
	struct typed_value callee = read_operand(insn, insn->decoded->operands);
	const struct symbol *stub = target ? elf_file__stub(file, target) :
					     NULL;
	const struct data_type *type;
	struct dwarf_place place;

	if (stub && !strcmp(stub->linkage_name, "__tls_get_addr@plt"))
		return type_flow__tls_address(flow,
					      &flow->state.registers[DWARF_DI]);
	if (!target)
		return callee.readings->type && callee.readings->type->kind ==
							TYPE_FUNCTION ?
			       pointer_of_type(callee.readings->type->target) :
			       any_value;
	if (!elf_file__dwarf_place(file, target, &place) || !place.has_function)
		return any_value;
	*returns = !dwarf_hasattr_integrate(&place.function, DW_AT_noreturn);
	type = die__type(file, &place.function);
	if (*kept == CALLEE_SAVED_REGISTERS && type->size <= WORD_BYTES)
		*kept = ~(1U << DWARF_AX);
	return pointer_of_type(type);
}

static bool take_call(struct typed_insn *insn)
{
	struct type_flow *flow = insn->flow;
	struct typed_value *registers = flow->state.registers;
	bool returns = true;
	unsigned int kept = flow->saved_by_callees;
	struct typed_value result = result_of_call(insn, &returns, &kept);

	if (flow->results)
		flow->results[flow->step].argument =
			type_flow__access(flow, &registers[DWARF_DI], 0, NULL)
				.field;
	for (unsigned int i = 0; i < NR_GENERAL_REGISTERS; i++)
		if (!(kept >> i & 1))
			registers[i] = any_value;
	set_register(flow, &registers[DWARF_AX], result);
	return returns;
}

static void write_registers(struct typed_insn *insn)
{
	const ZydisDecodedOperand *first = insn->decoded->operands;
	struct typed_value *target = register_of(insn, first),
			   value = any_value;
	bool is_pop = insn->decoded->zydis.mnemonic == ZYDIS_MNEMONIC_POP;

	if (!(first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) ||
	    first->size < 32)
		target = NULL;
	if (target)
		value = compute(insn);
	for (const ZydisDecodedOperand *operand = first;
	     operand < first + insn->decoded->zydis.operand_count; operand++)
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
		    !(is_pop && target))
			forget_register(insn, operand);
	if (target)
		set_register(insn->flow, target, value);
}

/* So that x * 8 - x is known to be a multiple of 7. */
static void name_unknowns(struct type_flow *flow)
{
#pragma GCC unroll 16
	for (unsigned int i = 0; i < NR_GENERAL_REGISTERS; i++) {
		struct typed_value *reg = &flow->state.registers[i];

		if (reg->origin || !typed_value__is_number(reg) ||
		    !reg->readings->stride)
			continue;
		reg->origin = identity_of_step(flow) * NR_GENERAL_REGISTERS + i;
		reg->factor = reg->readings->stride;
	}
}

static const struct decoded_insn *decode_step(struct type_flow *flow)
{
	size_t slot = flow->step % DECODED_STEPS_MAX;

	if (flow->decoded_steps[slot] != flow->step + 1)
		elf_file__decode(flow->code->file,
				 flow->code->steps[flow->step].address,
				 &flow->decoded[slot]);
	flow->decoded_steps[slot] = flow->step + 1;
	return &flow->decoded[slot];
}

bool type_flow__step(struct type_flow *flow)
{
	struct typed_insn insn = { .flow = flow,
				   .decoded = decode_step(flow),
				   .loaded = any_value };
	const ZydisDecodedOperand *operands = insn.decoded->operands;
	struct typed_value *registers = flow->state.registers, value;

	for (const struct register_location *location =
		     flow->locations.by_step[flow->step];
	     location; location = location->next) {
		struct typed_value *reg = &registers[location->number];

		if (reg->identity > flow->block &&
		    reg->identity <= flow->step && typed_value__is_number(reg))
			flow->declared[reg->identity - 1] = location->reading;
		learn(flow, reg, location->reading);
	}
	name_unknowns(flow);

	if (insn.decoded->zydis.mnemonic == ZYDIS_MNEMONIC_NOP)
		return true;
	for (size_t i = 0; i < insn.decoded->zydis.operand_count; i++)
		if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
			take_memory_operand(&insn, &operands[i]);

	switch (insn.decoded->zydis.mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return take_call(&insn);
	case ZYDIS_MNEMONIC_PUSH:
		value = read_operand(&insn, operands);
		move_stack_pointer(flow, -WORD_BYTES);
		type_flow__store(flow, &registers[DWARF_SP], WORD_BYTES,
				 &value);
		return true;
	case ZYDIS_MNEMONIC_LEAVE:
		registers[DWARF_SP] = registers[DWARF_BP];
		registers[DWARF_BP] = pop(flow);
		return true;
	case ZYDIS_MNEMONIC_MOV:
		if (operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    operands[1].size == 64 && register_of(&insn, &operands[1]))
			store_register(&insn, register_of(&insn, &operands[1]));
		/* fallthrough */
	default:
		write_registers(&insn);
		return true;
	}
}
