// SPDX-License-Identifier: GPL-2.0
/* Memory operands: their addresses, and the stack, globals and thread-locals behind them. */
#include <string.h>

#include "symbols/types/index.h"
#include "symbols/types/state.h"

/* From the thread pointer, as the x86-64 psABI and glibc have them. */
#define TLS_SELF_OFFSET 0
#define TLS_CANARY_OFFSET 0x28

/* A smaller constant is no address: Linux maps nothing there. */
#define ADDRESS_MIN 0x10000

int dwarf_register_of(ZydisRegister reg)
{
	static const uint8_t by_encoding[] = { DWARF_AX, DWARF_CX, DWARF_DX,
					       DWARF_BX, DWARF_SP, DWARF_BP,
					       DWARF_SI, DWARF_DI };
	unsigned int id = ZydisRegisterGetLargestEnclosing(
				  ZYDIS_MACHINE_MODE_LONG_64, reg) -
			  ZYDIS_REGISTER_RAX;

	if (id >= NR_GENERAL_REGISTERS)
		return -1;
	return id < sizeof(by_encoding) ? by_encoding[id] : (int)id;
}

static struct type_index *index_of(const struct type_flow *flow)
{
	return elf_file__type_index(flow->code->file);
}

/* Adds a reading of the variable that @place points into. */
static bool learn_variable(struct type_flow *flow,
			   struct static_variables *variables,
			   struct type_reading place, struct typed_value *value)
{
	const struct static_variable *variable = static_variables__find(
		variables, flow->code->file, place.offset);

	if (!variable)
		return false;
	place.type = variable->type;
	place.name = variable->name;
	place.offset -= variable->address;
	place.is_variable = true;
	typed_value__learn(value, &place);
	return true;
}

static struct typed_value file_address(struct type_flow *flow, uint64_t address)
{
	struct typed_value value = typed_value__number(0);

	return learn_variable(flow, &index_of(flow)->globals,
			      (struct type_reading){ .offset = address },
			      &value) ?
		       value :
		       typed_value__at(&in_file, address);
}

struct typed_value type_flow__constant(struct type_flow *flow, uint64_t number)
{
	struct typed_value value = typed_value__number(number);

	if (number >= ADDRESS_MIN && elf_file__first_address(flow->code->file))
		learn_variable(flow, &index_of(flow)->globals, *value.readings,
			       &value);
	return value;
}

static struct typed_value register_value(struct type_flow *flow,
					 ZydisRegister reg)
{
	int number = dwarf_register_of(reg);

	if (reg == ZYDIS_REGISTER_NONE)
		return typed_value__number(0);
	return number < 0 ? any_value : flow->state.registers[number];
}

struct typed_value type_flow__address(struct type_flow *flow,
				      const struct decoded_insn *decoded,
				      const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;
	struct typed_value sum, part;

	if (memory->base == ZYDIS_REGISTER_RIP)
		return file_address(flow, decoded->address +
						  decoded->zydis.length +
						  memory->disp.value);

	sum = register_value(flow, memory->index);
	sum = typed_value__times(&sum, memory->scale ?: 1);
	part = register_value(flow, memory->base);
	sum = typed_value__add(&sum, &part);
	part = typed_value__is_number(&sum) ?
		       type_flow__constant(flow, memory->disp.value) :
		       typed_value__number(memory->disp.value);
	sum = typed_value__add(&sum, &part);
	if (memory->segment != ZYDIS_REGISTER_FS)
		return sum;
	part = typed_value__at(&in_tls_block, index_of(flow)->tls_bytes);
	return typed_value__add(&sum, &part);
}

static const struct type_reading *
stack_reading(const struct typed_value *address)
{
	return typed_value__as(address, &in_frame) ?:
		       typed_value__as(address, &in_aligned_frame);
}

static void learn_stack_variables(struct type_flow *flow,
				  const struct type_reading *place,
				  struct typed_value *address)
{
	const struct typed_value cfa = typed_value__at(&in_frame, 0);

	array__for_each(location, &flow->locations.on_stack) {
		struct type_reading reading = location->start;
		const struct type_reading *base;
		uint64_t into;

		if (flow->step < location->first_step ||
		    flow->step >= location->end_step)
			continue;
		base = typed_value__as(
			location->base == BASE_IS_CFA ?
				&cfa :
				&flow->state.registers[location->base],
			place->type);
		into = base ? place->offset - base->offset - location->offset :
			      UINT64_MAX;
		if (into >= location->size || base->stride)
			continue;
		reading.offset += into;
		reading.stride = place->stride;
		reading.is_irregular = place->is_irregular;
		typed_value__learn(address, &reading);
	}
}

static struct spill *find_spill(struct type_state *state,
				const struct type_reading *place)
{
	for (size_t i = 0; !place->stride && i < state->nr_spills; i++)
		if (state->spills[i].frame == place->type &&
		    state->spills[i].offset == place->offset)
			return &state->spills[i];
	return NULL;
}

static struct typed_access access_stack(struct type_flow *flow,
					struct typed_value address,
					unsigned int width,
					struct typed_value *loaded)
{
	const struct type_reading place = *stack_reading(&address);
	const struct spill *spill = find_spill(&flow->state, &place);
	struct typed_access access;

	learn_stack_variables(flow, &place, &address);
	access = typed_value__access(&address, width, loaded);
	if (!access.field->name && !place.stride)
		access.field = &field_of_spill;
	if (!spill || width != sizeof(uint64_t))
		return access;

	/* A callee may have changed a variable, so its declared type comes first. */
	if (typed_value__is_number(loaded) ?
		    access.field == &field_of_spill ||
			    !typed_value__is_number(&spill->value) :
		    !!typed_value__as(&spill->value, loaded->readings->type))
		*loaded = spill->value;
	loaded->identity = 0;
	loaded->origin = 0;
	return access;
}

static struct typed_access access_tls(struct type_flow *flow,
				      struct typed_value address,
				      unsigned int width,
				      struct typed_value *loaded)
{
	const struct type_reading place =
		*typed_value__as(&address, &in_tls_block);
	struct type_index *index = index_of(flow);
	struct typed_access access;

	learn_variable(flow, &index->thread_locals, place, &address);
	access = typed_value__access(&address, width, loaded);
	if (place.stride)
		return access;
	if (place.offset == index->tls_bytes + TLS_CANARY_OFFSET)
		access.field = &field_of_canary;
	if (place.offset == index->tls_bytes + TLS_SELF_OFFSET) {
		access.field = &field_of_constant;
		*loaded = typed_value__at(&in_tls_block, index->tls_bytes);
	}
	return access;
}

static bool is_read_only(const struct elf_file *file, uint64_t address)
{
	array__for_each(segment, &file->segments)
		if (address - segment->p_vaddr < segment->p_memsz)
			return !(segment->p_flags & PF_W);
	return false;
}

/* A literal, a jump table or a slot of the global offset table. */
static bool load_constant(struct type_flow *flow, uint64_t address,
			  struct typed_value *loaded)
{
	struct type_index *index = index_of(flow);
	const struct got_slot *slot = pairmap__get(&index->got, address, 0);

	if (slot && slot->kind == GOT_ADDRESS)
		*loaded = file_address(flow, slot->value);
	else if (slot && slot->kind == GOT_FROM_THREAD_POINTER)
		*loaded = typed_value__number(slot->value - index->tls_bytes);
	return slot || is_read_only(flow->code->file, address);
}

struct typed_access type_flow__access(struct type_flow *flow,
				      const struct typed_value *address,
				      unsigned int width,
				      struct typed_value *loaded)
{
	const struct type_reading *in_the_file =
		typed_value__as(address, &in_file);
	struct typed_access access;
	struct typed_value unused;

	loaded = loaded ?: &unused;
	if (stack_reading(address))
		return access_stack(flow, *address, width, loaded);
	if (typed_value__as(address, &in_tls_block))
		return access_tls(flow, *address, width, loaded);
	access = typed_value__access(address, width, loaded);
	if (!access.field->name && in_the_file &&
	    load_constant(flow, in_the_file->offset, loaded))
		access.field = &field_of_constant;
	return access;
}

void type_flow__store(struct type_flow *flow, const struct typed_value *address,
		      unsigned int width, const struct typed_value *value)
{
	const struct type_reading *place = stack_reading(address);
	struct type_state *state = &flow->state;
	size_t kept = 0;

	if (!place || place->stride)
		return;
	for (size_t i = 0; i < state->nr_spills; i++) {
		const struct spill *spill = &state->spills[i];

		if (spill->frame != place->type ||
		    spill->offset + sizeof(uint64_t) - 1 - place->offset >=
			    width + sizeof(uint64_t) - 1)
			state->spills[kept++] = *spill;
	}
	state->nr_spills = kept;
	if (value && kept < SPILLS_MAX &&
	    (!typed_value__is_number(value) || value->readings->stride != 1))
		state->spills[state->nr_spills++] =
			(struct spill){ place->type, place->offset, *value };
}

/* Its argument points to a pair of slots: the module, and the offset in its block. */
struct typed_value type_flow__tls_address(struct type_flow *flow,
					  const struct typed_value *argument)
{
	const struct type_reading *pair = typed_value__as(argument, &in_file);
	const struct got_slot *slot;
	const uint8_t *bytes;
	uint64_t offset;
	size_t size;

	if (!pair)
		return any_value;
	slot = pairmap__get(&index_of(flow)->got, pair->offset + sizeof(offset),
			    0);
	if (slot)
		return typed_value__at(&in_tls_block, slot->value);
	bytes = elf_file__bytes(flow->code->file, pair->offset + sizeof(offset),
				&size);
	if (!bytes || size < sizeof(offset))
		return any_value;
	memcpy(&offset, bytes, sizeof(offset));
	return typed_value__at(&in_tls_block, offset);
}
