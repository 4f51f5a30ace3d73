// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <string.h>

#include "symbols/calls.h"
#include "symbols/frame-rule.h"

/* What a call and "push %rbp" put between the CFA and the frame pointer. */
#define FRAME_LINK_BYTES 16

static Dwarf_Frame *find_frame(struct elf_file *file, uint64_t address)
{
	Dwarf_Frame *frame = NULL;
	Dwarf_Addr bias = 0;
	Dwarf_CFI *table = dwfl_module_eh_cfi(file->module, &bias);

	if (!dwarf_cfi_addrframe(table, address + file->bias - bias, &frame))
		return frame;
	table = dwfl_module_dwarf_cfi(file->module, &bias);
	return dwarf_cfi_addrframe(table, address + file->bias - bias, &frame) ?
		       NULL :
		       frame;
}

static struct dwarf_expression copy_of(const Dwarf_Op *ops, size_t nr,
				       struct pool *pool)
{
	return (struct dwarf_expression){ memcpy(pool__alloc(pool,
							     nr * sizeof(*ops)),
						 ops, nr * sizeof(*ops)),
					  nr };
}

static struct frame_rule *read_rule(Dwarf_Frame *frame, struct pool *pool)
{
	struct saved_register saved[NR_DWARF_REGISTERS];
	struct frame_rule *rule;
	Dwarf_Op room[3], *ops;
	size_t nr, nr_saved = 0;

	for (enum dwarf_register number = 0; number < NR_DWARF_REGISTERS;
	     number++)
		if (number != DWARF_SP &&
		    !dwarf_frame_register(frame, number, room, &ops, &nr) && nr)
			saved[nr_saved++] = (struct saved_register){
				number, copy_of(ops, nr, pool)
			};
	if (dwarf_frame_cfa(frame, &ops, &nr) || !nr)
		return NULL;

	rule = pool__alloc(pool, sizeof(*rule) + nr_saved * sizeof(*saved));
	rule->cfa = copy_of(ops, nr, pool);
	rule->cfa_register = nr == 1 && ops->atom == DW_OP_bregx &&
					     ops->number <
						     NR_GENERAL_REGISTERS ?
				     (int)ops->number :
				     -1;
	rule->cfa_offset = (int64_t)ops->number2;
	rule->nr_saved = nr_saved;
	memcpy(rule->saved, saved, nr_saved * sizeof(*saved));
	rule->is_outermost = !nr_saved ||
			     saved[nr_saved - 1].number != DWARF_IP;
	dwarf_frame_info(frame, NULL, NULL, &rule->is_signal);
	return rule;
}

const struct frame_rule *
elf_file__frame_rule(struct elf_file *file, uint64_t address, struct pool *pool)
{
	Dwarf_Frame *frame = file->is_32_bit ? NULL : find_frame(file, address);
	const struct frame_rule *rule = frame ? read_rule(frame, pool) : NULL;

	free(frame);
	return rule;
}

const struct frame_rule *insn__frame_rule(struct insn *insn)
{
	struct elf_file *file;
	uint64_t address;

	if (!insn->knows_frame_rule) {
		file = insn__file(insn, &address);
		insn->frame_rule =
			file ? elf_file__frame_rule(file, address,
						    insn->dso->dsos->pool) :
			       NULL;
		insn->knows_frame_rule = true;
	}
	return insn->frame_rule;
}

static bool saves_bp(const struct frame_rule *rule)
{
	for (size_t i = 0; i < rule->nr_saved; i++)
		if (rule->saved[i].number == DWARF_BP)
			return true;
	return false;
}

/* Compilers put other work between "push %rbp" and "mov %rsp,%rbp". */
static bool is_about_to_set_bp(struct insn *insn)
{
	const struct function_code *code = insn__function_code(insn);
	const struct code_step *step = insn__step(insn);

	for (; step && step->flow == FLOW_NEXT &&
	       step + 1 < code->steps + code->nr_steps;
	     step++) {
		const struct frame_rule *next = insn__frame_rule(
			insn__at(insn, step[1].address - code->shift));

		if (!next || next->cfa_offset != FRAME_LINK_BYTES)
			return false;
		if (next->cfa_register == DWARF_BP)
			return true;
	}
	return false;
}

enum bp_use insn__bp_use(struct insn *insn)
{
	const struct frame_rule *rule = insn__frame_rule(insn);

	if (!rule || (rule->cfa_register == DWARF_BP &&
		      rule->cfa_offset == FRAME_LINK_BYTES))
		return BP_IS_FRAME_POINTER;
	if (!saves_bp(rule))
		return BP_IS_CALLERS;
	/* After "pop %rbp", GCC's rule still names the slot. */
	if (rule->cfa_register == DWARF_SP &&
	    (rule->cfa_offset < FRAME_LINK_BYTES ||
	     (rule->cfa_offset == FRAME_LINK_BYTES && is_about_to_set_bp(insn))))
		return BP_IS_CALLERS;
	return BP_IS_DATA;
}
