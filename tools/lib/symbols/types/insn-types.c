// SPDX-License-Identifier: GPL-2.0
/* Carries the values through a function's basic blocks until they settle. */
#include <dwarf.h>
#include <string.h>
#include <sys/param.h>

#include "symbols/calls.h"
#include "symbols/types/state.h"

/* Values only ever lose detail, so real code settles in a few. */
#define SWEEPS_MAX 40

#define UNKNOWN_TYPES(why)                                  \
	{                                                   \
		.load.field = &(why), .store.field = &(why) \
	}

/* The state in which a basic block starts. It has room for its own spills only. */
struct block_entry {
	bool has_changed;
	struct type_state state;
};

struct block_solver {
	struct type_flow flow;
	struct block_entry **entries; /* by step; NULL until a block is reached */
	struct pool pool;
};

static size_t state_size(const struct type_state *state)
{
	return offsetof(struct type_state, spills) +
	       state->nr_spills * sizeof(struct spill);
}

static bool merge_spills(struct type_state *state,
			 const struct type_state *other)
{
	bool changed = false;
	size_t kept = 0;

	for (struct spill *spill = state->spills;
	     spill < state->spills + state->nr_spills; spill++) {
		const struct spill *same = other->spills,
				   *end = same + other->nr_spills;

		while (same < end && (same->frame != spill->frame ||
				      same->offset != spill->offset))
			same++;
		changed |= same == end ||
			   typed_value__merge(&spill->value, &same->value);
		if (same < end)
			state->spills[kept++] = *spill;
	}
	state->nr_spills = kept;
	return changed;
}

static void reach(struct block_solver *solver, size_t step,
		  const struct type_state *state)
{
	struct block_entry *entry = solver->entries[step];

	if (!entry) {
		entry = pool__alloc(&solver->pool,
				    offsetof(struct block_entry, state) +
					    state_size(state));
		memcpy(&entry->state, state, state_size(state));
		entry->has_changed = true;
		solver->entries[step] = entry;
		return;
	}
	for (size_t i = 0; i < NR_GENERAL_REGISTERS; i++)
		entry->has_changed |= typed_value__merge(
			&entry->state.registers[i], &state->registers[i]);
	entry->has_changed |= merge_spills(&entry->state, state);
}

static void find_frame(struct block_solver *solver)
{
	struct type_flow *flow = &solver->flow;
	const struct type_reading *sp =
		typed_value__as(&flow->state.registers[DWARF_SP], &in_frame);
	const struct frame_rule *rule;

	if (sp && !sp->stride)
		return;
	rule = elf_file__frame_rule(flow->code->file,
				    flow->code->steps[flow->step].address,
				    &solver->pool);
	if (rule && rule->cfa_register >= 0)
		flow->state.registers[rule->cfa_register] =
			typed_value__at(&in_frame, -rule->cfa_offset);
}

/* Only a jump table, or an exception, can lead there. */
static bool is_hidden_target(const struct function_code *code, size_t step)
{
	const struct code_step *at = &code->steps[step], *before = at - 1;

	if (!step || at->first_source || at->is_padding)
		return false;
	while (before > code->steps && before->is_padding)
		before--;
	return !code_step__falls_through(before);
}

static void leave_block(struct block_solver *solver,
			const struct code_step *last)
{
	const struct function_code *code = solver->flow.code;
	const struct code_step *target =
		last->target && last->flow != FLOW_CALL ?
			function_code__find(code, last->target) :
			NULL;

	if (target)
		reach(solver, target - code->steps, &solver->flow.state);
	if (code_step__falls_through(last) &&
	    last + 1 < code->steps + code->nr_steps)
		reach(solver, last + 1 - code->steps, &solver->flow.state);
	for (size_t i = 0; last->flow == FLOW_JUMP && !last->target &&
			   !last->slot && i < code->nr_steps;
	     i++)
		if (is_hidden_target(code, i))
			reach(solver, i, &solver->flow.state);
}

static void run_block(struct block_solver *solver, size_t first)
{
	struct type_flow *flow = &solver->flow;
	const struct function_code *code = flow->code;
	struct type_state *state = &flow->state;

	memcpy(state, &solver->entries[first]->state,
	       state_size(&solver->entries[first]->state));
	/* Registers that are copies on one path into the block need not be on another. */
	for (size_t i = 0;
	     code->steps[first].first_source && i < NR_GENERAL_REGISTERS; i++) {
		state->registers[i].identity = 0;
		state->registers[i].origin = 0;
	}
	flow->block = first;
	flow->step = first;
	find_frame(solver);
	for (; type_flow__step(flow); flow->step++) {
		const struct code_step *step = &code->steps[flow->step];

		if (flow->step + 1 == code->nr_steps ||
		    code_step__starts_block(step + 1)) {
			if (!flow->results)
				leave_block(solver, step);
			return;
		}
	}
}

static void settle(struct block_solver *solver)
{
	bool has_changed = true;

	for (int sweep = 0; has_changed && sweep < SWEEPS_MAX; sweep++) {
		has_changed = false;
		for (size_t i = 0; i < solver->flow.code->nr_steps; i++) {
			if (!solver->entries[i] ||
			    !solver->entries[i]->has_changed)
				continue;
			solver->entries[i]->has_changed = false;
			has_changed = true;
			run_block(solver, i);
		}
	}
}

static void solve(struct block_solver *solver, struct insn_types *results)
{
	const struct function_code *code = solver->flow.code;
	struct type_state *blank = pool__new(&solver->pool, struct type_state);

	for (size_t i = 0; i < NR_GENERAL_REGISTERS; i++)
		blank->registers[i] = any_value;
	solver->entries =
		pool__alloc(&solver->pool, code->nr_steps * sizeof(void *));
	/* After the entry come the blocks that only the function's cold part jumps to. */
	for (size_t i = 0; i < code->nr_steps; i++) {
		if (solver->entries[i] || (i && !is_hidden_target(code, i)))
			continue;
		reach(solver, i, blank);
		settle(solver);
	}
	solver->flow.results = results;
	for (size_t i = 0; i < code->nr_steps; i++)
		if (solver->entries[i])
			run_block(solver, i);
}

static struct insn_types *analyse(const struct function_code *code,
				  struct dwarf_place *place)
{
	struct insn_types *results = pool__alloc(
		code->file->dso->dsos->pool, code->nr_steps * sizeof(*results));
	struct block_solver *solver = zalloc(sizeof(*solver));

	for (size_t i = 0; i < code->nr_steps; i++)
		results[i] = (struct insn_types)UNKNOWN_TYPES(
			unknown_fields[UNKNOWN_POINTER]);
	solver->flow.code = code;
	solver->flow.saved_by_callees =
		dwarf_srclang(&place->unit) == DW_LANG_Go ?
			1U << DWARF_SP | 1U << DWARF_BP :
			CALLEE_SAVED_REGISTERS;
	solver->flow.declared =
		pool__alloc(&solver->pool, code->nr_steps * sizeof(void *));
	solver->flow.decoded =
		must(malloc(MIN(code->nr_steps, DECODED_STEPS_MAX) *
			    sizeof(struct decoded_insn)));
	locations__read(&solver->flow.locations, code, &place->function,
			&solver->pool);
	solve(solver, results);
	free(solver->flow.locations.on_stack.at);
	free(solver->flow.decoded);
	pool__exit(&solver->pool);
	free(solver);
	return results;
}

/* A push or a call says what it touches, even without DWARF. */
static const struct insn_types *without_dwarf(struct elf_file *file,
					      uint64_t address)
{
	static const struct insn_types unknown =
		UNKNOWN_TYPES(unknown_fields[UNKNOWN_WITHOUT_DWARF]);
	static const struct insn_types pushes = {
		.load.field = &unknown_fields[UNKNOWN_WITHOUT_DWARF],
		.store.field = &field_of_stack_operation
	};
	static const struct insn_types pops = {
		.load.field = &field_of_stack_operation,
		.store.field = &unknown_fields[UNKNOWN_WITHOUT_DWARF]
	};
	struct decoded_insn decoded;

	if (!elf_file__decode(file, address, &decoded))
		return &unknown;
	switch (decoded.zydis.meta.category) {
	case ZYDIS_CATEGORY_PUSH:
	case ZYDIS_CATEGORY_CALL:
		return &pushes;
	case ZYDIS_CATEGORY_POP:
	case ZYDIS_CATEGORY_RET:
		return &pops;
	default:
		return &unknown;
	}
}

static const struct insn_types *find_types(struct insn *insn)
{
	static const struct insn_types inexact =
		UNKNOWN_TYPES(unknown_fields[UNKNOWN_INEXACT]);
	static const struct insn_types no_code =
		UNKNOWN_TYPES(unknown_fields[UNKNOWN_WITHOUT_CODE]);
	static const struct insn_types stub = {
		.load.field = &field_of_constant,
		.store.field = &field_of_stack_operation
	};
	struct symbol *symbol = insn->symbol;
	const struct function_code *code;
	const struct code_step *step;
	struct dwarf_place place;
	uint64_t address;
	struct elf_file *file = insn__file(insn, &address);

	if (!file)
		return insn->is_inexact ? &inexact : &no_code;
	if (symbol__is_stub(symbol))
		return &stub;
	if (file->is_32_bit || !elf_file__dwarf_place(file, address, &place) ||
	    !place.has_function)
		return without_dwarf(file, address);
	code = insn__function_code(insn);
	step = code ? function_code__find(code, address) : NULL;
	if (!step)
		return without_dwarf(file, address);
	symbol->types = symbol->types ?: analyse(code, &place);
	return &symbol->types[step - code->steps];
}

const struct insn_types *insn__find_types(struct insn *insn)
{
	struct insn_types *copy =
		pool__new(&insn->dso->dsos->hot_pool, struct insn_types);

	*copy = *find_types(insn);
	insn->types = copy;
	return insn->types;
}
