// SPDX-License-Identifier: GPL-2.0
/*
 * Where data comes from: 32 KiB of L1 and 256 KiB of L2 a core, 1 MiB of L3 a
 * complex, a directory that keeps them coherent, and two nodes of DRAM. There is
 * no hardware prefetcher.
 */
#include "model.h"
#include "hw/i386/x86.h"

/* Within this many ops, a load finds an earlier miss in flight, or a store in the queue. */
#define IN_FLIGHT_OPS 4
#define HOT_LINE_OPS 512
#define HOT_LINE_STORES 8

union line_state {
	uint16_t bits;
	struct {
		uint16_t sharers : DIRECTORY_SLOTS;
		uint16_t dirty : 1;
		uint16_t writer : 3;
		uint16_t contended : 1;
		uint16_t rival : 3; /* the writer before */
	};
};

/* One entry a line, for up to 8 GiB of physical addresses. */
static union line_state directory[1 << 27];
static struct {
	TAGS(tags, 16384);
} l3[MAX_CORES];

/* The upper half of RAM is node 1. */
static int home_node(uint64_t line)
{
	const X86MachineState *machine = (X86MachineState *)current_machine;
	uint64_t offset = line << LINE_SHIFT;

	if (offset >> 32)
		offset -= BIT_ULL(32) - machine->below_4g_mem_size;
	return offset >= current_machine->ram_size / 2;
}

static enum machine_source dram(const struct core *core, uint64_t line)
{
	return home_node(line) == core->node ? MACHINE_LOCAL_DRAM :
					       MACHINE_REMOTE_DRAM;
}

static enum machine_source cache_of(const struct core *core,
				    const struct core *owner)
{
	if (owner->complex == core->complex)
		return MACHINE_L3;
	return owner->node == core->node ? MACHINE_PEER_CACHE :
					   MACHINE_REMOTE_CACHE;
}

uint16_t memory_latency(struct core *core, enum machine_source source)
{
	static const uint16_t least[MACHINE_SOURCES] = {
		[MACHINE_MISS_BUFFER] = 90,
		[MACHINE_L2] = 10,
		[MACHINE_L3] = 40,
		[MACHINE_PEER_CACHE] = 190,
		[MACHINE_REMOTE_CACHE] = 480,
		[MACHINE_LOCAL_DRAM] = 230,
		[MACHINE_REMOTE_DRAM] = 420,
		[MACHINE_IO] = 900,
	};
	unsigned int base = least[source];
	unsigned int latency = base + random_below(core, base / 4) +
			       random_below(core, base / 4);

	/* Queueing and refresh give a long tail. */
	if (source >= MACHINE_L3 && one_in(core, 16))
		latency += random_below(core, 4 * base);
	return latency;
}

static struct hot_line *hot_line(struct core *core, uint64_t line)
{
	return &core->data.hot_lines[line % ARRAY_SIZE(core->data.hot_lines)];
}

static void note_store(struct core *core, uint64_t line)
{
	struct hot_line *hot = hot_line(core, line);

	if (hot->line != line || core->clock - hot->stored_at > HOT_LINE_OPS)
		*hot = (struct hot_line){ .line = line };
	hot->stored_at = core->clock;
	hot->stores += hot->stores < HOT_LINE_STORES;
}

static bool keeps_storing(struct core *core, uint64_t line)
{
	const struct hot_line *hot = hot_line(core, line);

	return (core->env->hflags & IBS_HF_WATCHED) && hot->line == line &&
	       hot->stores == HOT_LINE_STORES &&
	       core->clock - hot->stored_at <= HOT_LINE_OPS;
}

static void take_for_writing(union line_state *state, int core)
{
	if (state->writer != core)
		state->rival = state->writer;
	state->writer = core;
	state->sharers = BIT(core);
	state->dirty = true;
}

/*
 * A busy host runs the guest's CPUs in turns, milliseconds long, and a line that
 * they fight over would change hands once a turn. So a core that was storing to
 * the line when the host stopped it is taken to go on doing so.
 */
static void let_rival_store(struct core *core, union line_state *state,
			    uint64_t line)
{
	int rival = state->writer == core->slot ? state->rival : state->writer;

	if (rival != core->slot && keeps_storing(&cores[rival], line) &&
	    one_in(core, 2))
		take_for_writing(state, rival);
}

static bool complex_shares(const struct core *core, union line_state state)
{
	for (int i = 0; i < MIN(nr_cores, DIRECTORY_SLOTS); i++)
		if ((state.sharers & BIT(i)) &&
		    cores[i].complex == core->complex)
			return true;
	return false;
}

static enum machine_source beyond_l2(struct core *core, union line_state *state,
				     uint64_t line, struct access *access)
{
	const struct core *writer = &cores[state->writer];
	bool in_l3;

	if (!tags_hold(writer->data.l2, line) &&
	    !tags_hold(l3[writer->complex].tags, line))
		state->dirty = false;
	in_l3 = tags_touch(l3[core->complex].tags, line);
	if (state->dirty && writer != core &&
	    state->sharers == BIT(state->writer)) {
		access->modified = true;
		access->from_other_core = true;
		state->contended = true;
		return cache_of(core, writer);
	}
	if (in_l3 && complex_shares(core, *state)) {
		/* Silicon calls a line modified that this very core wrote. */
		access->modified = state->dirty &&
				   state->sharers == BIT(core->slot);
		return MACHINE_L3;
	}
	return state->dirty && writer != core ? cache_of(core, writer) :
						dram(core, line);
}

static enum machine_source find_line(struct core *core, uint64_t line,
				     bool store, struct access *access)
{
	union line_state *entry = &directory[line % ARRAY_SIZE(directory)];
	union line_state old = { qatomic_read(&entry->bits) }, state = old;
	enum machine_source source;
	bool usable;

	if (state.contended)
		let_rival_store(core, &state, line);
	usable = store ? state.sharers == BIT(core->slot) :
			 state.sharers & BIT(core->slot);
	if (tags_touch(core->data.l1, line) && usable)
		source = MACHINE_L1;
	else if (tags_touch(core->data.l2, line) && usable)
		source = MACHINE_L2;
	else
		source = beyond_l2(core, &state, line, access);

	state.sharers |= BIT(core->slot);
	if (store) {
		take_for_writing(&state, core->slot);
		note_store(core, line);
	}
	if (state.bits != old.bits)
		qatomic_set(&entry->bits, state.bits);
	return source;
}

/* What an access owes to the few ops before it. */
static void meet_earlier_ops(struct core *core, struct access *access,
			     uint64_t line)
{
	struct data_side *data = &core->data;

	if (access->source == MACHINE_LOCAL_DRAM ||
	    access->source == MACHINE_REMOTE_DRAM) {
		data->pending_line = line;
		data->pending_since = core->clock;
	} else if (access->source == MACHINE_L1 && line == data->pending_line &&
		   core->clock - data->pending_since <= IN_FLIGHT_OPS) {
		access->source = MACHINE_MISS_BUFFER;
	}

	if (access->kind & IBS_STORE) {
		data->last_store = access->linear;
		data->last_store_at = core->clock;
	} else {
		access->forwarded = access->linear == data->last_store &&
				    core->clock - data->last_store_at <=
					    IN_FLIGHT_OPS;
	}
}

/* Fill in all that follows from @access's address and kind. */
void memory_access(struct core *core, struct access *access, int mmu_index)
{
	uint64_t line;

	access->page = tlb_translate(core, &core->data.tlb, access->linear,
				     MMU_DATA_LOAD, mmu_index);
	if (!access->page.mapped)
		return;
	line = access->page.physical >> LINE_SHIFT;
	if (access->page.device) {
		access->source = MACHINE_IO;
	} else {
		access->source =
			find_line(core, line, access->kind & IBS_STORE, access);
		meet_earlier_ops(core, access, line);
	}
	if (access->source != MACHINE_L1)
		access->latency = memory_latency(core, access->source);
}

enum machine_source memory_read_code(struct core *core, uint64_t line)
{
	if (tags_touch(core->data.l2, line))
		return MACHINE_L2;
	return tags_touch(l3[core->complex].tags, line) ? MACHINE_L3 :
							  dram(core, line);
}
