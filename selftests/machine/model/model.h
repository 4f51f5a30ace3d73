/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A model of AMD's Instruction-Based Sampling, compiled into QEMU.
 *
 * pipeline.c follows the guest's blocks of code. memory.c, frontend.c and
 * predictor.c decide what happened to each op and fetch; op.c and fetch.c count
 * them and write the tagged ones into the registers of unit.c, which raises the
 * NMI. control.c and replay.c serve the guest's tests.
 *
 * A core's state belongs to its own thread. Other threads read it, and share the
 * L3 and the line directory, without locks: a race changes one estimate at most.
 */
#ifndef IBS_MODEL_H
#define IBS_MODEL_H

#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/exec-all.h"

#include "hooks.h"
#include "protocol.h"
#include "registers.h"
#include "tags.h"

#define MAX_CORES 64
#define DIRECTORY_SLOTS \
	8 /* further cores share them, and so seem to share lines less */
#define LINE_SHIFT 6
#define NO_NMI (-1)

/* What no capability bit tells. */
enum trait {
	ERRATUM_420 = BIT(0),
	ERRATUM_717 = BIT(1),
	ERRATUM_718 = BIT(2),
	ERRATUM_719 = BIT(3),
	FETCH_RESETS_ON_ENABLE = BIT(4),
	MILAN_ERRATA = BIT(5), /* 1197, 1238, 1293, 1347, and no CacheHitSt */
	ZEN_FIELDS = BIT(
		6), /* L2Miss, SwPf, width and so on, in place of the older bits */
	ERRATUM_1606 = BIT(7), /* the latency threshold needs L3MissOnly */
	FETCH_NEEDS_PHYS = BIT(8),
	ERRATUM_1215 = BIT(9),
};

struct generation {
	unsigned int family, model;
	uint32_t caps;
	unsigned int traits;
	const uint8_t *source_codes; /* DataSrc for each machine_source */
	unsigned int reorder_buffer; /* in ops; only where there are filters */
};

enum page_size { PAGE_4K, PAGE_2M, PAGE_1G };
enum tlb_outcome { TLB_L1_HIT, TLB_L2_HIT, TLB_WALK };

struct translation {
	uint64_t physical;
	bool mapped;
	bool device;
	uint8_t page_size;
	uint8_t outcome;
	uint16_t latency;
};

struct access {
	uint64_t linear;
	struct translation page;
	uint8_t kind;
	uint8_t width;
	uint8_t source;
	bool modified; /* in the cache that it came from */
	bool from_other_core; /* which had modified it */
	bool forwarded;
	uint16_t latency;
};

struct branch {
	enum ibs_branch_kind kind;
	bool taken;
	bool mispredicted;
	uint64_t target;
};

struct op {
	uint64_t rip;
	enum ibs_op_kind kind;
	const struct access *access; /* or NULL */
	const struct branch *branch; /* or NULL */
};

enum fetch_fate { FETCH_KILLED, FETCH_ABORTED, FETCH_COMPLETED };

struct fetch {
	uint64_t linear;
	struct translation page;
	enum fetch_fate fate;
	bool op_cache_miss;
	uint8_t source;
	uint16_t latency;
};

/* The block that is running. It retires when the next begins: only then is its branch known. */
struct block {
	uint64_t pc;
	uint64_t lengths;
	union ibs_shape shape;
	bool in_truth;
	bool models_data;
	bool coasts; /* it is only counted: no cache, TLB or predictor sees it */
	uint16_t accessed; /* one bit for each op with an entry in accesses[] */
	struct access accesses[IBS_BLOCK_MAX];
};

struct unit {
	uint32_t count;
	uint32_t max;
	uint32_t dead_ops; /* until a rejected op retires, and the count starts over */
	bool running; /* enabled, and not holding a sample */
	int nmi_in; /* ops until its NMI, or NO_NMI */
	int stuck_nmis;
};

struct tlb {
	TAGS(l1, 64);
	TAGS(l2, 512);
};

struct hot_line {
	uint64_t line;
	uint64_t stored_at;
	unsigned int stores;
};

struct data_side {
	TAGS(l1, 512);
	TAGS(l2, 4096);
	struct tlb tlb;
	struct hot_line hot_lines[16];
	uint64_t pending_line, pending_since;
	uint64_t last_store, last_store_at;
};

struct frontend {
	TAGS(op_cache, 256);
	TAGS(icache, 512);
	struct tlb tlb;
	uint64_t window;
	bool slept;
};

struct predictor {
	int8_t runs[1 << 14];
	int8_t patterns[1 << 16];
	uint64_t targets[1 << 12];
	uint64_t returns[32];
	unsigned int depth;
	uint16_t history;
};

struct replay {
	GQueue images;
	uint64_t address_space;
	uint64_t next_at;
	struct unit *awaits_kernel;
};

struct core {
	CPUX86State *env;
	const struct generation *generation;
	int index, node, complex;
	int slot; /* in the line directory */
	uint64_t random;
	uint64_t clock; /* ops retired outside NMIs */
	bool in_nmi;
	uint64_t nmi_rip, nmi_rsp;
	struct block block;

	uint64_t msr[MACHINE_MSRS];
	uint32_t lvt[APIC_EXTENDED_LVTS];
	struct unit units[MACHINE_UNITS];

	struct replay replay;
	struct machine_counters counters;
	struct machine_truth truth;

	struct data_side data;
	struct frontend frontend;
	struct predictor predictor;
};

extern struct core cores[MAX_CORES];
extern int nr_cores;
extern uint64_t knobs[MACHINE_KNOBS];

static inline struct core *core_of(CPUX86State *env)
{
	return &cores[env_cpu(env)->cpu_index];
}

static inline bool has_cap(const struct core *core, uint32_t cap)
{
	return core->generation->caps & cap;
}

static inline bool has_trait(const struct core *core, enum trait trait)
{
	return core->generation->traits & trait;
}

static inline uint64_t current_pc(const CPUX86State *env)
{
	return env->hflags & HF_CS64_MASK ? env->eip :
					    env->segs[R_CS].base + env->eip;
}

static inline bool in_user_mode(const struct core *core)
{
	return (core->env->hflags & HF_CPL_MASK) == 3;
}

static inline bool is_kernel_address(uint64_t address)
{
	return address >> 63;
}

static inline uint64_t address_space(const struct core *core)
{
	return core->env->cr[3] & TARGET_PAGE_MASK;
}

static inline uint64_t random_bits(struct core *core)
{
	core->random ^= core->random << 13;
	core->random ^= core->random >> 7;
	core->random ^= core->random << 17;
	return core->random;
}

static inline uint32_t random_below(struct core *core, uint32_t limit)
{
	return (random_bits(core) >> 32) * limit >> 32;
}

static inline bool one_in(struct core *core, uint32_t odds)
{
	return odds && !random_below(core, odds);
}

static inline void played(struct core *core, enum machine_quirk quirk)
{
	core->counters.quirks[quirk]++;
}

static inline bool is_counting(const struct core *core, enum machine_unit unit)
{
	return core->units[unit].running && !knobs[MACHINE_HOLD];
}

static inline enum ibs_op_kind block_op_kind(const struct block *block, int op)
{
	return block->shape.kinds >> 2 * op & 3;
}

static inline int block_op_length(const struct block *block, int op)
{
	return block->lengths >> 4 * op & 15;
}

/* A compare and the jump after it are then one op, the last of the block. */
static inline bool is_fused(const struct core *core, int instructions,
			    const struct branch *branch)
{
	return branch && branch->kind == IBS_FUSED_CONDITIONAL &&
	       instructions > 1 && has_cap(core, CAP_FUSED);
}

static inline bool missed_l1(const struct access *access)
{
	return access->source != MACHINE_L1 && access->source != MACHINE_IO;
}

/* generations.c */
const struct generation *generation_of(const CPUX86State *env);

/* pipeline.c */
void pipeline_retire(struct core *core);
void pipeline_update_watch(struct core *core);

/* tlb.c */
struct translation tlb_translate(struct core *core, struct tlb *tlb,
				 uint64_t linear, MMUAccessType type,
				 int mmu_index);

/* memory.c */
void memory_access(struct core *core, struct access *access, int mmu_index);
enum machine_source memory_read_code(struct core *core, uint64_t line);
uint16_t memory_latency(struct core *core, enum machine_source source);

/* frontend.c */
void frontend_fetch_block(struct core *core);
void frontend_redirect(struct core *core, const struct branch *branch,
		       uint64_t fall_through);

/* predictor.c */
bool predictor_misses(struct predictor *predictor, const struct branch *branch,
		      uint64_t fall_through);

/* op.c */
void op_count_block(struct core *core, int ops, const struct branch *branch);
void op_count(struct core *core, const struct op *op);
void op_set_data3(struct core *core, uint64_t data3);

/* fetch.c */
void fetch_count(struct core *core, const struct fetch *fetch);

/* unit.c */
void unit_reset_all(struct core *core);
bool unit_is_enabled(const struct core *core, enum machine_unit unit);
bool unit_is_routed(const struct core *core);
int unit_random_skid(struct core *core);
void unit_tag(struct core *core, enum machine_unit unit, int skid);
void unit_reject(struct core *core, enum machine_unit unit);
bool unit_filter_fails(struct core *core, uint64_t address);
void unit_nmi_taken(struct core *core);
void unit_enter_sleep(struct core *core);
uint64_t unit_peek(const struct core *core, enum machine_msr msr);

/* replay.c */
int replay_queue(struct core *core, const struct machine_image *image);
uint64_t replay_progress(struct core *core);
void replay_drop(struct core *core);
void replay_step(struct core *core);

/* truth.c */
void truth_start(struct core *core, enum machine_scope scope);
void truth_stop(void);
bool truth_is_on(void);
bool truth_covers(const struct core *core);
void truth_add_block(struct core *core, int ops, const struct branch *branch);
void truth_add_fetch(struct core *core, const struct fetch *fetch);

#endif
