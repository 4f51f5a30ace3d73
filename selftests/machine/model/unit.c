// SPDX-License-Identifier: GPL-2.0
/* The MSRs and the extended LVT, and what starting and stopping a unit does. */
#include "model.h"
#include "tcg/helper-tcg.h"

/* The firmware's choice of extended LVT entry. */
#define LVT_OFFSET 0
#define STUCK_NMIS 4
#define SLEEP_ENTRY_COUNTS 1024

static const struct {
	enum machine_msr ctl, ctl2;
	uint64_t enable, valid, max, mode;
} layouts[MACHINE_UNITS] = {
	[MACHINE_FETCH] = { MACHINE_FETCH_CTL, MACHINE_FETCH_CTL2, FETCH_ENABLE,
			    FETCH_VALID, FETCH_MAX,
			    FETCH_RANDOM | FETCH_L3_ONLY },
	[MACHINE_OP] = { MACHINE_OP_CTL, MACHINE_OP_CTL2, OP_ENABLE, OP_VALID,
			 OP_MAX | OP_MAX_HIGH,
			 OP_COUNT_OPS | OP_L3_ONLY | OP_THRESHOLD |
				 OP_THRESHOLD_ON },
};

void unit_reset_all(struct core *core)
{
	memset(core->msr, 0, sizeof(core->msr));
	core->msr[MACHINE_IBS_CTL] = IBS_CTL_OFFSET_VALID | LVT_OFFSET;
	for (int i = 0; i < APIC_EXTENDED_LVTS; i++)
		core->lvt[i] = LVT_MASKED;
	for (int id = 0; id < MACHINE_UNITS; id++)
		core->units[id] = (struct unit){ .nmi_in = NO_NMI };
}

bool unit_is_enabled(const struct core *core, enum machine_unit id)
{
	return (core->msr[layouts[id].ctl] & layouts[id].enable) &&
	       !(core->msr[layouts[id].ctl2] & CTL2_DISABLE);
}

bool unit_is_routed(const struct core *core)
{
	uint32_t entry = core->lvt[LVT_OFFSET];

	return !(entry & LVT_MASKED) &&
	       field_get(LVT_MODE, entry) == LVT_MODE_NMI;
}

/* Inside an NMI the next one is latched at once: the kernel relies on their coming back to back. */
int unit_random_skid(struct core *core)
{
	return core->in_nmi ? 0 : random_below(core, knobs[MACHINE_SKID] + 1);
}

/* The data registers hold a sample: stop counting, and interrupt after @skid ops. */
void unit_tag(struct core *core, enum machine_unit id, int skid)
{
	struct unit *unit = &core->units[id];

	core->msr[layouts[id].ctl] |= layouts[id].valid;
	core->counters.tagged[id]++;
	unit->count = id == MACHINE_OP ? random_below(core, 128) : unit->max;
	unit->running = false;
	unit->nmi_in = skid;
}

/*
 * A filter turned the tagged op or fetch down, so a whole interval starts with
 * the same MaxCnt (APM 13.3.5). The op count starts over only when that op
 * retires, and the ops dispatched meanwhile count for nothing. The fetch count
 * gets random low bits only with RandEn.
 */
void unit_reject(struct core *core, enum machine_unit id)
{
	unsigned int longest = core->generation->reorder_buffer;
	struct unit *unit = &core->units[id];

	played(core, MACHINE_FILTERED);
	if (id == MACHINE_FETCH) {
		unit->count = core->msr[MACHINE_FETCH_CTL] & FETCH_RANDOM ?
				      random_below(core, 16) :
				      0;
		return;
	}
	unit->count = 1 + random_below(core, 127);
	unit->dead_ops = knobs[MACHINE_LONGEST_DEAD_TIME] ?
				 longest :
				 random_below(core, longest + 1);
}

/*
 * One public run on Zen 5 got 1 in 13 of the samples that it should have, and
 * more of some functions than of others. The cause is not known.
 */
bool unit_filter_fails(struct core *core, uint64_t address)
{
	static const unsigned int passing_of_52[] = { 1, 2, 4, 9 };
	unsigned int hash =
		(address & ~TARGET_PAGE_MASK) * 0x9e3779b97f4a7c15 >> 62;

	if (!knobs[MACHINE_FAULTY_FILTER] ||
	    random_below(core, 52) < passing_of_52[hash])
		return false;
	played(core, MACHINE_FILTER_FAULT);
	return true;
}

/*
 * Erratum 1215: a count that runs out on the way into CC6 raises its NMI, but
 * Val is clear when the core wakes up.
 */
void unit_enter_sleep(struct core *core)
{
	for (int id = 0; id < MACHINE_UNITS; id++) {
		struct unit *unit = &core->units[id];

		if (!has_trait(core, ERRATUM_1215) || !is_counting(core, id) ||
		    unit->count + SLEEP_ENTRY_COUNTS < unit->max ||
		    !one_in(core, 4))
			continue;
		played(core, MACHINE_ERRATUM_1215);
		unit->count = id == MACHINE_OP ? random_below(core, 128) : 0;
		unit->nmi_in = 0;
	}
}

/* Handlers will see every Val that is set, so this NMI stands for all that are on their way. */
void unit_nmi_taken(struct core *core)
{
	for (int id = 0; id < MACHINE_UNITS; id++) {
		struct unit *unit = &core->units[id];

		if (unit->nmi_in != NO_NMI)
			core->counters.unit_nmis[id]++;
		unit->nmi_in = NO_NMI;
		if (unit->stuck_nmis && --unit->stuck_nmis)
			unit->nmi_in = 2000;
	}
}

uint64_t unit_peek(const struct core *core, enum machine_msr msr)
{
	switch (msr) {
	case MACHINE_FETCH_CTL:
		return core->msr[msr] |
		       field_put(FETCH_COUNT,
				 core->units[MACHINE_FETCH].count >> 4);
	case MACHINE_OP_CTL:
		return core->msr[msr] |
		       field_put(OP_COUNT, core->units[MACHINE_OP].count);
	default:
		return core->msr[msr];
	}
}

static void load_fetch_count(struct core *core, uint64_t old, uint64_t ctl)
{
	struct unit *unit = &core->units[MACHINE_FETCH];
	uint32_t count = field_get(FETCH_COUNT, ctl) << 4;

	unit->max = field_get(FETCH_MAX, ctl) << 4;
	if (has_trait(core, FETCH_RESETS_ON_ENABLE) &&
	    (old & ctl & FETCH_ENABLE) && unit->max) {
		/* The count goes on from where it was, and has to wrap to reach MaxCnt again. */
		if ((old & FETCH_VALID) && !(ctl & FETCH_VALID)) {
			played(core, MACHINE_FETCH_NOT_RESET);
			unit->count++;
		}
		return;
	}
	if (has_trait(core, ERRATUM_719) && count && (ctl & FETCH_ENABLE)) {
		played(core, MACHINE_ERRATUM_719);
		count = 0;
	}
	if (ctl & FETCH_RANDOM)
		count |= random_below(core, 16);
	unit->count = unit->max ? MIN(count, unit->max) : count;
}

static void write_ctl(struct core *core, enum machine_unit id, uint64_t ctl)
{
	struct unit *unit = &core->units[id];
	uint64_t old = core->msr[layouts[id].ctl];

	if (unit->running && (ctl & layouts[id].enable) &&
	    (ctl & layouts[id].max) &&
	    ((old ^ ctl) & (layouts[id].max | layouts[id].mode)))
		core->counters.reprogrammed++;

	if (id == MACHINE_FETCH) {
		load_fetch_count(core, old, ctl);
		core->msr[MACHINE_FETCH_CTL] = ctl & ~FETCH_COUNT;
	} else {
		unit->max = field_get(OP_MAX, ctl) << 4 | (ctl & OP_MAX_HIGH);
		unit->count = field_get(OP_COUNT, ctl);
		unit->dead_ops = 0;
		core->msr[MACHINE_OP_CTL] = ctl & ~OP_COUNT;
	}
}

/* A count that ran out just as the unit was stopped. */
static void play_late_nmi(struct core *core, enum machine_unit id)
{
	struct unit *unit = &core->units[id];
	bool by_ctl2 = core->msr[layouts[id].ctl2] & CTL2_DISABLE;

	/*
	 * Ctl2 stops a unit without erasing Val, so there the NMI comes with a
	 * sample or not at all.
	 */
	if (by_ctl2 && knobs[MACHINE_HOLD])
		return;
	core->counters.late_nmis++;
	if (by_ctl2 || (!knobs[MACHINE_HOLD] && one_in(core, 2))) {
		core->msr[layouts[id].ctl] |= layouts[id].valid;
		unit->nmi_in = 16 + unit_random_skid(core);
	} else {
		unit->nmi_in = unit_random_skid(core);
	}
}

static void stopped_running(struct core *core, enum machine_unit id)
{
	struct unit *unit = &core->units[id];
	bool enabled = unit_is_enabled(core, id);

	if (has_trait(core, ERRATUM_420) && !enabled) {
		played(core, MACHINE_ERRATUM_420);
		unit->stuck_nmis = STUCK_NMIS;
		unit->nmi_in = 0;
		return;
	}
	if (core->in_nmi || unit->nmi_in != NO_NMI ||
	    !one_in(core, knobs[MACHINE_LATE_NMI_ODDS]))
		return;
	if (!enabled) {
		play_late_nmi(core, id);
	} else if (has_trait(core, ERRATUM_420) && !unit->max) {
		played(core, MACHINE_ZERO_COUNT_NMI);
		core->counters.late_nmis++;
		unit->nmi_in = 0;
	}
}

static void write_control(struct core *core, enum machine_unit id,
			  enum machine_msr msr, uint64_t value)
{
	struct unit *unit = &core->units[id];
	bool was_running = unit->running;

	if (msr == layouts[id].ctl)
		write_ctl(core, id, value);
	else
		core->msr[msr] = value;
	unit->running = unit_is_enabled(core, id) && unit->max &&
			!(core->msr[layouts[id].ctl] & layouts[id].valid);
	if (was_running && !unit->running)
		stopped_running(core, id);
}

static bool msr_exists(const struct core *core, enum machine_msr msr)
{
	static const uint32_t needs[MACHINE_MSRS] = {
		[MACHINE_BR_TARGET] = CAP_BRANCH_TARGET,
		[MACHINE_FETCH_EXTD] = CAP_FETCH_EXTD,
		[MACHINE_OP_DATA4] = CAP_DATA4,
		[MACHINE_OP_CTL2] = CAP_CTL2,
		[MACHINE_FETCH_CTL2] = CAP_CTL2,
	};

	return has_cap(core, needs[msr] ?: UINT32_MAX);
}

static uint64_t reserved_bits(const struct core *core, enum machine_msr msr)
{
	switch (msr) {
	case MACHINE_FETCH_CTL:
		return BITS(63, 62) |
		       flag_if(!has_cap(core, CAP_ZEN4), FETCH_L3_ONLY);
	case MACHINE_OP_CTL:
		return BITS(31, 27) |
		       flag_if(!has_cap(core, CAP_ZEN4), OP_L3_ONLY) |
		       flag_if(!has_cap(core, CAP_LONG_COUNT),
			       OP_MAX_HIGH | OP_COUNT_HIGH) |
		       flag_if(!has_cap(core, CAP_LOAD_LATENCY),
			       OP_THRESHOLD | OP_THRESHOLD_ON);
	case MACHINE_FETCH_CTL2:
		return BITS(63, 7);
	case MACHINE_OP_CTL2:
		return BITS(63, 4);
	default:
		return 0;
	}
}

static bool holds_stale_address(const struct core *core, enum machine_msr msr)
{
	switch (msr) {
	case MACHINE_FETCH_PHYSAD:
		return !(core->msr[MACHINE_FETCH_CTL] & FETCH_PHYS_VALID);
	case MACHINE_OP_RIP:
		return core->msr[MACHINE_OP_DATA] & DATA_RIP_INVALID;
	case MACHINE_BR_TARGET:
		return !(core->msr[MACHINE_OP_DATA] & DATA_BRANCH);
	case MACHINE_DC_LINAD:
		return !(core->msr[MACHINE_OP_DATA3] & DATA3_LINEAR_VALID);
	case MACHINE_DC_PHYSAD:
		return !(core->msr[MACHINE_OP_DATA3] & DATA3_PHYS_VALID) ||
		       (has_cap(core, CAP_ZEN4) &&
			holds_stale_address(core, MACHINE_DC_LINAD));
	default:
		return false;
	}
}

bool ibs_rdmsr(CPUX86State *env, uintptr_t host_pc)
{
	uint32_t msr = env->regs[R_ECX] - MACHINE_MSR_BASE;
	struct core *core = core_of(env);
	uint64_t value;

	if (msr >= MACHINE_MSRS)
		return false;
	if (!msr_exists(core, msr))
		raise_exception_ra(env, EXCP0D_GPF, host_pc);
	core->counters.reads[msr]++;
	core->counters.nmi_reads[msr] += core->in_nmi;
	core->counters.invalid_reads += holds_stale_address(core, msr);
	value = unit_peek(core, msr);
	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
	return true;
}

bool ibs_wrmsr(CPUX86State *env, uintptr_t host_pc)
{
	uint64_t value = (uint32_t)env->regs[R_EAX] | env->regs[R_EDX] << 32;
	uint32_t msr = env->regs[R_ECX] - MACHINE_MSR_BASE;
	struct core *core = core_of(env);

	if (msr >= MACHINE_MSRS)
		return false;
	if (!msr_exists(core, msr) || msr == MACHINE_IBS_CTL ||
	    (value & reserved_bits(core, msr)))
		raise_exception_ra(env, EXCP0D_GPF, host_pc);
	core->counters.writes[msr]++;
	core->counters.nmi_writes[msr] += core->in_nmi;

	/*
	 * The ops before the write ran under the old value. One may set a Val
	 * that is now erased.
	 */
	pipeline_retire(core);
	if (msr == MACHINE_FETCH_CTL || msr == MACHINE_FETCH_CTL2)
		write_control(core, MACHINE_FETCH, msr, value);
	else if (msr == MACHINE_OP_CTL || msr == MACHINE_OP_CTL2)
		write_control(core, MACHINE_OP, msr, value);
	else
		core->msr[msr] = value;
	pipeline_update_watch(core);
	return true;
}

static uint32_t *lvt_entry(CPUX86State *env, unsigned int offset)
{
	unsigned int index = (offset - APIC_EXTENDED_LVT) / 16;

	return index < APIC_EXTENDED_LVTS ? &core_of(env)->lvt[index] : NULL;
}

bool ibs_apic_read(CPUX86State *env, unsigned int offset, uint32_t *value)
{
	const uint32_t *entry = lvt_entry(env, offset);

	if (entry)
		*value = *entry;
	return entry;
}

bool ibs_apic_write(CPUX86State *env, unsigned int offset, uint32_t value)
{
	uint32_t *entry = lvt_entry(env, offset);

	if (entry)
		*entry = value;
	return entry;
}
