// SPDX-License-Identifier: GPL-2.0
/*
 * Follows each core through blocks of code, interrupts and resets. An
 * instruction is one op, unless fused.
 */
#include "model.h"
#include "exec/helper-proto.h"
#include "hw/boards.h"
#include "migration/vmstate.h"
#include "qemu/main-loop.h"

#define CORES_PER_COMPLEX 2
#define GATE_OPS 8
#define GATE_SIZE 16

struct core cores[MAX_CORES];
int nr_cores;

static bool nmi_on_its_way(const struct core *core)
{
	return core->units[MACHINE_FETCH].nmi_in != NO_NMI ||
	       core->units[MACHINE_OP].nmi_in != NO_NMI;
}

/* Unwatched code runs at QEMU's full speed. See IBS_HF_WATCHED for who may call this. */
void pipeline_update_watch(struct core *core)
{
	if (core->in_nmi || truth_is_on() || nmi_on_its_way(core) ||
	    unit_is_enabled(core, MACHINE_FETCH) ||
	    unit_is_enabled(core, MACHINE_OP)) {
		core->env->hflags |= IBS_HF_WATCHED;
	} else {
		core->env->hflags &= ~IBS_HF_WATCHED;
		core->block.shape.ops = 0;
	}
}

static struct branch resolve_branch(struct core *core)
{
	const struct block *block = &core->block;
	uint64_t fall_through = block->pc + block->shape.bytes;
	struct branch branch = { .kind = block->shape.branch,
				 .target = current_pc(core->env) };

	branch.taken = branch.target != fall_through ||
		       branch.kind > IBS_FUSED_CONDITIONAL;
	branch.mispredicted =
		predictor_misses(&core->predictor, &branch, fall_through);
	frontend_redirect(core, &branch, fall_through);
	return branch;
}

static void retire_ops(struct core *core, int ops, const struct branch *branch)
{
	for (int id = 0; id < MACHINE_UNITS; id++)
		if (core->units[id].nmi_in > 0)
			core->units[id].nmi_in =
				MAX(core->units[id].nmi_in - ops, 0);
	if (core->in_nmi)
		core->counters.nmi_instructions += ops;
	else
		core->clock += ops;
	if (core->block.in_truth)
		truth_add_block(core, ops, branch);
	if (is_counting(core, MACHINE_OP))
		op_count_block(core, ops, branch);
	core->block.shape.ops = 0;
}

/* The block has run to its end. */
void pipeline_retire(struct core *core)
{
	union ibs_shape shape = core->block.shape;
	struct branch branch;

	if (!shape.ops)
		return;
	core->frontend.slept |= shape.halts;
	if (!shape.branch || core->block.coasts) {
		retire_ops(core, shape.ops, NULL);
		if (shape.halts)
			unit_enter_sleep(core);
		return;
	}
	branch = resolve_branch(core);
	retire_ops(core, shape.ops, &branch);
}

/* Ops from the faulting one on will run again. A fault outside the block came after it. */
static void retire_before_fault(struct core *core)
{
	const struct block *block = &core->block;
	uint64_t offset = current_pc(core->env) - block->pc;
	int ops = 0;

	if (!block->shape.ops || offset >= block->shape.bytes) {
		pipeline_retire(core);
		return;
	}
	for (uint64_t done = 0; done < offset; ops++)
		done += block_op_length(block, ops);
	retire_ops(core, ops, NULL);
}

/* Does not return if the NMI can be taken now: the block starts over after it. */
static void raise_due_nmi(struct core *core)
{
	CPUState *cpu = env_cpu(core->env);
	bool due = false;

	for (int id = 0; id < MACHINE_UNITS; id++) {
		if (core->units[id].nmi_in)
			continue;
		core->units[id].nmi_in = NO_NMI;
		core->counters.unit_nmis[id]++;
		due = true;
	}
	if (!due || !unit_is_routed(core))
		return;
	qemu_mutex_lock_iothread();
	cpu_interrupt(cpu, CPU_INTERRUPT_NMI);
	qemu_mutex_unlock_iothread();
	if (!(core->env->hflags2 & HF2_NMI_MASK))
		cpu_loop_exit_noexc(cpu);
}

static bool is_warming_up(const struct core *core, enum machine_unit id)
{
	const struct unit *unit = &core->units[id];

	return is_counting(core, id) &&
	       unit->count + knobs[MACHINE_WARM_UP] >= unit->max;
}

static bool may_coast(const struct core *core)
{
	return knobs[MACHINE_WARM_UP] && !is_warming_up(core, MACHINE_OP) &&
	       !is_warming_up(core, MACHINE_FETCH);
}

void helper_ibs_block(CPUX86State *env, uint64_t lengths, uint64_t shape)
{
	struct core *core = core_of(env);
	struct block *block = &core->block;

	pipeline_retire(core);
	if (unlikely(core->replay.images.length ||
		     core->replay.awaits_kernel) &&
	    !nmi_on_its_way(core))
		replay_step(core);
	if (unlikely(nmi_on_its_way(core)))
		raise_due_nmi(core);

	block->pc = current_pc(env);
	block->lengths = lengths;
	block->shape.bits = shape;
	block->accessed = 0;
	block->in_truth = in_user_mode(core) && truth_covers(core);
	block->coasts = !block->in_truth && may_coast(core);
	block->models_data = block->in_truth ||
			     (!block->coasts && is_counting(core, MACHINE_OP));
	if (block->coasts)
		fetch_count(core, &(struct fetch){ .fate = FETCH_COMPLETED });
	else if (block->in_truth || is_counting(core, MACHINE_FETCH))
		frontend_fetch_block(core);
}

/* QEMU splits a wide access, and a read-modify-write, in parts: they are one op's. */
static void merge_access(struct core *core, struct access *first,
			 const struct access *next)
{
	if (next->linear == first->linear)
		first->kind |= next->kind;
	else if (next->linear == first->linear + first->width &&
		 next->kind == first->kind)
		first->width = MIN(first->width + next->width, 64);
	else if (one_in(core, 2))
		*first = *next;
}

void helper_ibs_access(CPUX86State *env, target_ulong linear,
		       uint32_t site_bits)
{
	union ibs_site site = { site_bits };
	struct core *core = core_of(env);
	struct block *block = &core->block;
	bool is_first = !(block->accessed & BIT(site.op));
	struct access later,
		*access = is_first ? &block->accesses[site.op] : &later;

	if (!block->models_data)
		return;
	*access = (struct access){ .linear = linear,
				   .kind = site.kind,
				   .width = site.width };
	memory_access(core, access, site.mmu_index);
	if (!is_first)
		merge_access(core, &block->accesses[site.op], access);
	block->accessed |= BIT(site.op);
}

/* Microcode reads the IDT on behalf of the interrupted instruction, even a user's. */
static void read_gate(struct core *core, int vector)
{
	struct access access = {
		.linear = core->env->idt.base + vector * GATE_SIZE,
		.kind = IBS_LOAD,
		.width = 8,
	};
	struct op op = { current_pc(core->env), IBS_MICROCODED, &access };

	memory_access(core, &access, MMU_KNOSMAP64_IDX);
	for (int i = 0; i < GATE_OPS; i++)
		op_count(core, &op);
}

static void enter_nmi(struct core *core)
{
	core->counters.nmis++;
	core->replay.awaits_kernel = NULL;
	unit_nmi_taken(core);
	if (core->in_nmi)
		return;
	core->in_nmi = true;
	core->nmi_rip = core->env->eip;
	core->nmi_rsp = core->env->regs[R_ESP];
}

void ibs_interrupt(CPUX86State *env, int vector, bool is_fault,
		   bool is_external)
{
	struct core *core = core_of(env);

	if (is_fault)
		retire_before_fault(core);
	else
		pipeline_retire(core);
	if (is_external && vector == EXCP02_NMI)
		enter_nmi(core);
	else if (is_fault && is_counting(core, MACHINE_OP))
		read_gate(core, vector);
	pipeline_update_watch(core);
}

/* An exception inside an NMI ends in an iret too: the NMI's is the one that goes back. */
void ibs_iret(CPUX86State *env)
{
	struct core *core = core_of(env);

	pipeline_retire(core);
	if (in_user_mode(core) ||
	    (env->eip == core->nmi_rip && env->regs[R_ESP] == core->nmi_rsp))
		core->in_nmi = false;
	pipeline_update_watch(core);
}

/* A machine is saved only just after boot, when this is all that differs from a reset. */
static VMStateField saved_fields[] = {
	VMSTATE_UINT64_ARRAY(msr, struct core, MACHINE_MSRS),
	VMSTATE_UINT32_ARRAY(lvt, struct core, APIC_EXTENDED_LVTS),
	VMSTATE_END_OF_LIST(),
};

static const VMStateDescription saved_core = {
	.name = "ibs",
	.fields = saved_fields,
};

static void create_core(struct core *core, CPUX86State *env)
{
	int per_node, in_node;

	nr_cores = current_machine->smp.cpus;
	g_assert(nr_cores <= MAX_CORES);
	per_node = DIV_ROUND_UP(nr_cores, 2);
	core->env = env;
	core->index = core - cores;
	core->slot = core->index % DIRECTORY_SLOTS;
	core->node = core->index / per_node;
	in_node = core->index % per_node;
	core->complex = core->node * per_node + in_node / CORES_PER_COMPLEX;
	core->generation = generation_of(env);
	core->random = 0x9e3779b97f4a7c15 * (core->index + 1);
	vmstate_register(NULL, core->index, &saved_core, core);
}

/* Power-on, the INIT that brings a CPU online, and waking from suspend. */
void ibs_reset(CPUX86State *env)
{
	struct core *core = core_of(env);

	if (!core->env)
		create_core(core, env);
	unit_reset_all(core);
	core->in_nmi = false;
	core->block.shape.ops = 0;
	core->replay.awaits_kernel = NULL;
}
