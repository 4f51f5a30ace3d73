// SPDX-License-Identifier: GPL-2.0
#include <asm/perf_regs.h>
#include <dwarf.h>
#include <string.h>

#include "symbols/unwind.h"

#define OPERANDS_MAX 8
#define NEEDED (1U << DWARF_IP | 1U << DWARF_SP)

struct dwarf_machine {
	struct unwinder *unwinder;
	uint64_t cfa;
	uint64_t operands[OPERANDS_MAX];
	size_t nr;
};

bool unwinder__init(struct unwinder *unwinder, const struct sample *sample,
		    uint64_t mask)
{
	static const uint8_t perf_numbers[NR_DWARF_REGISTERS] = {
		PERF_REG_X86_AX,  PERF_REG_X86_DX,  PERF_REG_X86_CX,
		PERF_REG_X86_BX,  PERF_REG_X86_SI,  PERF_REG_X86_DI,
		PERF_REG_X86_BP,  PERF_REG_X86_SP,  PERF_REG_X86_R8,
		PERF_REG_X86_R9,  PERF_REG_X86_R10, PERF_REG_X86_R11,
		PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14,
		PERF_REG_X86_R15, PERF_REG_X86_IP,
	};

	*unwinder = (struct unwinder){ .stack = sample->user_stack,
				       .stack_size = sample->user_stack_size };
	for (size_t i = 0; i < NR_DWARF_REGISTERS; i++)
		unwinder->known |=
			(uint32_t)registers__get(sample->user_regs, mask,
						 perf_numbers[i],
						 &unwinder->registers[i])
			<< i;
	unwinder->stack_start = unwinder->registers[DWARF_SP];
	return (unwinder->known & NEEDED) == NEEDED && unwinder->stack_start;
}

static bool read_stack(struct unwinder *unwinder, uint64_t address,
		       uint64_t *word)
{
	uint64_t into = address - unwinder->stack_start;

	if (into < unwinder->stack_size &&
	    unwinder->stack_size - into >= sizeof(*word))
		return memcpy(word, unwinder->stack + into, sizeof(*word));
	unwinder->is_past_copy |= address >= unwinder->stack_start;
	return false;
}

static bool push(struct dwarf_machine *machine, uint64_t operand)
{
	if (machine->nr == OPERANDS_MAX)
		return false;
	machine->operands[machine->nr++] = operand;
	return true;
}

static bool push_register(struct dwarf_machine *machine, uint64_t number,
			  uint64_t offset)
{
	const struct unwinder *unwinder = machine->unwinder;

	return number < NR_DWARF_REGISTERS && unwinder->known >> number & 1 &&
	       push(machine, unwinder->registers[number] + offset);
}

/* Those that linkers write for a PLT. */
static bool combine(uint8_t atom, uint64_t *a, uint64_t b)
{
	if (atom == DW_OP_plus)
		*a += b;
	else if (atom == DW_OP_and)
		*a &= b;
	else if (atom == DW_OP_ge)
		*a = (int64_t)*a >= (int64_t)b;
	else if (atom == DW_OP_shl)
		*a <<= b % 64;
	else
		return false;
	return true;
}

static bool execute(struct dwarf_machine *machine, const Dwarf_Op *op)
{
	uint64_t *top = machine->operands + machine->nr - !!machine->nr;

	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		return push(machine, machine->cfa);
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(machine, op->atom - DW_OP_lit0);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(machine, op->atom - DW_OP_breg0,
				     op->number);
	case DW_OP_bregx:
	case DW_OP_regx:
		return push_register(machine, op->number,
				     op->atom == DW_OP_bregx ? op->number2 : 0);
	case DW_OP_stack_value:
		return true;
	case DW_OP_plus_uconst:
		*top += op->number;
		return machine->nr;
	case DW_OP_deref:
		return machine->nr && read_stack(machine->unwinder, *top, top);
	default:
		return machine->nr-- > 1 && combine(op->atom, top - 1, *top);
	}
}

static bool evaluate(struct unwinder *unwinder,
		     struct dwarf_expression expression, uint64_t cfa,
		     uint64_t *result)
{
	struct dwarf_machine machine = { .unwinder = unwinder, .cfa = cfa };

	for (size_t i = 0; i < expression.nr; i++)
		if (!execute(&machine, &expression.ops[i]))
			return false;
	if (machine.nr)
		*result = machine.operands[machine.nr - 1];
	return machine.nr;
}

/* A slot below the stack pointer has been popped, so the register is restored already. */
static bool recover(struct unwinder *unwinder,
		    const struct saved_register *saved, uint64_t cfa,
		    uint64_t *value)
{
	uint8_t last = saved->place.ops[saved->place.nr - 1].atom;
	uint64_t result;

	if (!evaluate(unwinder, saved->place, cfa, &result))
		return false;
	if (last == DW_OP_stack_value || last == DW_OP_regx) {
		*value = result;
		return true;
	}
	if (result < unwinder->stack_start && saved->number != DWARF_IP)
		return unwinder->known >> saved->number & 1;
	return read_stack(unwinder, result, value);
}

bool unwinder__step(struct unwinder *unwinder, const struct frame_rule *rule)
{
	uint32_t known = unwinder->known & CALLEE_SAVED_REGISTERS;
	uint64_t registers[NR_DWARF_REGISTERS], cfa;

	if (!evaluate(unwinder, rule->cfa, 0, &cfa) ||
	    (cfa <= unwinder->registers[DWARF_SP] && !rule->is_signal))
		return false;
	memcpy(registers, unwinder->registers, sizeof(registers));
	for (const struct saved_register *saved = rule->saved;
	     saved < rule->saved + rule->nr_saved; saved++) {
		known &= ~(1U << saved->number);
		known |= (uint32_t)recover(unwinder, saved, cfa,
					   &registers[saved->number])
			 << saved->number;
	}
	registers[DWARF_SP] = cfa;
	memcpy(unwinder->registers, registers, sizeof(registers));
	unwinder->known = known;
	return known >> DWARF_IP & 1;
}
