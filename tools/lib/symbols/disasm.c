// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include <ibs/types.h>

#include "symbols/disasm.h"

#define TEXT_BYTES_MAX 256

static enum flow flow_of(const ZydisDecodedInstruction *insn)
{
	switch (insn->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return FLOW_CONDITIONAL;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return FLOW_JUMP;
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_RET:
		return FLOW_RETURN;
	case ZYDIS_CATEGORY_SYSCALL:
	case ZYDIS_CATEGORY_SYSRET:
		return FLOW_SYSTEM;
	default:
		return insn->mnemonic == ZYDIS_MNEMONIC_UD2 ||
				       insn->mnemonic == ZYDIS_MNEMONIC_INT3 ||
				       insn->mnemonic == ZYDIS_MNEMONIC_HLT ?
			       FLOW_STOP :
			       FLOW_NEXT;
	}
}

static bool can_have_target(enum flow flow)
{
	return flow != FLOW_NEXT && flow <= FLOW_CALL;
}

/* Operands take as long as the rest, and a code_step needs only those of a branch. */
static bool decode(struct elf_file *file, uint64_t address,
		   struct decoded_insn *decoded, bool only_for_step)
{
	size_t size;
	const uint8_t *bytes = elf_file__bytes(file, address, &size);
	ZydisDecoderContext context;
	ZydisDecoder decoder;

	if (file->is_32_bit)
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
				 ZYDIS_STACK_WIDTH_32);
	else
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64,
				 ZYDIS_STACK_WIDTH_64);
	decoded->address = address;
	if (!bytes)
		return false;
	if (!only_for_step)
		return ZYAN_SUCCESS(ZydisDecoderDecodeFull(
			&decoder, bytes, size, &decoded->zydis,
			decoded->operands));
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
		    &decoder, &context, bytes, size, &decoded->zydis)))
		return false;
	return !can_have_target(flow_of(&decoded->zydis)) ||
	       ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder, &context,
						       &decoded->zydis,
						       decoded->operands, 1));
}

bool elf_file__decode(struct elf_file *file, uint64_t address,
		      struct decoded_insn *decoded)
{
	return decode(file, address, decoded, false);
}

struct code_step decoded_insn__step(const struct decoded_insn *decoded)
{
	struct code_step step = { .address = decoded->address,
				  .length = decoded->zydis.length,
				  .flow = flow_of(&decoded->zydis),
				  .is_padding = decoded->zydis.mnemonic ==
						ZYDIS_MNEMONIC_NOP };
	const ZydisDecodedOperand *first = decoded->operands;
	ZyanU64 address;

	if (!can_have_target(step.flow) ||
	    !ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded->zydis, first,
						   step.address, &address)))
		return step;
	if (first->type == ZYDIS_OPERAND_TYPE_MEMORY)
		step.slot = address;
	else
		step.target = address;
	return step;
}

const char *decoded_insn__text(const struct decoded_insn *decoded,
			       struct pool *pool)
{
	static const ZydisFormatterProperty unpadded[] = {
		ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
		ZYDIS_FORMATTER_PROP_DISP_PADDING,
		ZYDIS_FORMATTER_PROP_IMM_PADDING,
	};
	char text[TEXT_BYTES_MAX] = "";
	ZydisFormatter formatter;

	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
	ZydisFormatterSetProperty(
		&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
	for (size_t i = 0; i < ARRAY_SIZE(unpadded); i++)
		ZydisFormatterSetProperty(&formatter, unpadded[i],
					  ZYDIS_PADDING_DISABLED);
	ZydisFormatterFormatInstruction(&formatter, &decoded->zydis,
					decoded->operands,
					decoded->zydis.operand_count_visible,
					text, sizeof(text), decoded->address,
					NULL);
	return pool__intern(pool, text, sizeof(text));
}

bool insn__find_branch(const struct insn *insn, bool fused,
		       struct code_step *branch)
{
	struct decoded_insn decoded;
	uint64_t address;
	struct elf_file *file = insn__file(insn, &address);

	if (!file || !elf_file__decode(file, address, &decoded))
		return false;
	*branch = decoded_insn__step(&decoded);
	if (!fused || branch->flow != FLOW_NEXT)
		return branch->flow != FLOW_NEXT && branch->flow != FLOW_STOP;
	if (!elf_file__decode(file, address + branch->length, &decoded))
		return false;
	*branch = decoded_insn__step(&decoded);
	return branch->flow == FLOW_CONDITIONAL;
}

static void link_jumps(struct function_code *code)
{
	for (size_t i = 0; i < code->nr_steps; i++) {
		struct code_step *jump = &code->steps[i];
		struct code_step *target =
			(void *)function_code__find(code, jump->target);

		if (!jump->target || !target || jump->flow == FLOW_CALL)
			continue;
		jump->next_source = target->first_source;
		target->first_source = i + 1;
	}
}

static bool is_exit(const struct function_code *code,
		    const struct code_step *step)
{
	return step->flow == FLOW_RETURN ||
	       (step->flow == FLOW_JUMP &&
		!function_code__find(code, step->target));
}

static void list_exits(struct function_code *code, struct pool *pool)
{
	size_t nr = 0;

	for (size_t i = 0; i < code->nr_steps; i++)
		nr += is_exit(code, &code->steps[i]);
	code->exits = pool__alloc(pool, nr * sizeof(void *));
	for (size_t i = 0; i < code->nr_steps; i++)
		if (is_exit(code, &code->steps[i]))
			code->exits[code->nr_exits++] = &code->steps[i];
}

static void decode_function(struct function_code *code,
			    const struct symbol *symbol)
{
	ARRAY_OF(struct code_step) steps = {};
	uint64_t address = symbol->start + code->shift;
	struct decoded_insn decoded;

	while (address < symbol->end + code->shift &&
	       decode(code->file, address, &decoded, true)) {
		*array__push(&steps) = decoded_insn__step(&decoded);
		address += decoded.zydis.length;
	}
	code->nr_steps = steps.nr;
	code->steps = pool__alloc(symbol->dso->dsos->pool,
				  steps.nr * sizeof(*steps.at));
	if (steps.nr)
		memcpy(code->steps, steps.at, steps.nr * sizeof(*steps.at));
	free(steps.at);
	link_jumps(code);
	list_exits(code, symbol->dso->dsos->pool);
}

const struct function_code *insn__function_code(const struct insn *insn)
{
	struct symbol *symbol = insn->symbol;
	struct function_code *code = symbol->code;

	if (!code) {
		const struct insn start = { .dso = insn->dso,
					    .symbol = symbol,
					    .address = symbol->start };
		uint64_t address = 0;

		code = pool__new(insn->dso->dsos->pool, struct function_code);
		symbol->code = code;
		if (symbol->start < symbol->end &&
		    symbol->end - symbol->start <= FUNCTION_BYTES_MAX)
			code->file = insn__file(&start, &address);
		if (code->file) {
			code->shift = address - symbol->start;
			decode_function(code, symbol);
		}
	}
	return code->nr_steps ? code : NULL;
}

static int compare_with_step(const void *key, const void *item)
{
	const struct code_step *step = item;
	const uint64_t *address = key;

	return *address < step->address ?
		       -1 :
		       *address >= step->address + step->length;
}

const struct code_step *function_code__find(const struct function_code *code,
					    uint64_t address)
{
	return bsearch(&address, code->steps, code->nr_steps,
		       sizeof(*code->steps), compare_with_step);
}
