// SPDX-License-Identifier: GPL-2.0
#include <linux/cache.h>

#include "hw.h"

/* More ops, and fetches, than lie between a wake-up from CC6 and the NMI handler. */
#define ERRATUM_1215_OPS 2048
#define ERRATUM_1215_FETCHES 512

struct ibs_cpu ibs_host __ro_after_init;

bool ibs_hw_has_ctl2(void)
{
	return ibs_host.caps & IBS_CAP_CTL2;
}

static u32 ctl2_msr(const struct ibs_hw *hw)
{
	return hw->unit == IBS_UNIT_OP ? IBS_MSR_OP_CTL2 : IBS_MSR_FETCH_CTL2;
}

static u64 enable_bit(const struct ibs_hw *hw)
{
	return hw->unit == IBS_UNIT_OP ? IBS_OPCTL_EN : IBS_FETCHCTL_EN;
}

void ibs_hw_init(struct ibs_hw *hw, enum ibs_unit unit)
{
	hw->unit = unit;
	hw->ctl_msr = ibs_cpu_msr(&ibs_host, unit, IBS_REG_CTL);
	hw->fired_bits =
		enable_bit(hw) |
		(unit == IBS_UNIT_OP ? IBS_OPCTL_VAL : IBS_FETCHCTL_VAL);
	if (unit == IBS_UNIT_OP && ibs_cpu_quirk(&ibs_host, IBS_ERRATUM_1215))
		hw->count_base = ERRATUM_1215_OPS;
}

static struct ibs_mode fetch_mode(u64 config, u64 latency_steps)
{
	struct ibs_mode mode = {
		.ctl2 = IBS_FIELD(IBS_FETCHCTL2_THRESHOLD, latency_steps),
	};

	if (IBS_CONFIG_GET(USERONLY, config))
		mode.ctl2 |= IBS_FETCHCTL2_DROP_HIGH;
	if (IBS_CONFIG_GET(KERNELONLY, config))
		mode.ctl2 |= IBS_FETCHCTL2_DROP_LOW;
	if (IBS_CONFIG_GET(L3MISSONLY, config))
		mode.ctl |= IBS_FETCHCTL_L3_MISS_ONLY;
	/* Only RandEn varies the interval after a rejection (APM 13.3.5). */
	if (IBS_CONFIG_GET(RAND_EN, config) || config & IBS_CONFIG_FILTERS)
		mode.ctl |= IBS_FETCHCTL_RAND_EN;
	return mode;
}

static struct ibs_mode op_mode(u64 config, u64 latency_steps)
{
	bool l3_only = IBS_CONFIG_GET(L3MISSONLY, config);
	struct ibs_mode mode = {};

	if (IBS_CONFIG_GET(USERONLY, config))
		mode.ctl2 |= IBS_OPCTL2_DROP_HIGH;
	if (IBS_CONFIG_GET(KERNELONLY, config))
		mode.ctl2 |= IBS_OPCTL2_DROP_LOW;
	if (!IBS_CONFIG_GET(CYCLES, config) &&
	    ibs_host.caps & IBS_CAP_COUNT_OPS) {
		mode.ctl |= IBS_OPCTL_COUNT_OPS;
		if (ibs_host.caps & IBS_CAP_OP_COUNTER)
			mode.random_mask = IBS_FIELD_GET(
				IBS_OPCTL_CUR_CNT, IBS_OPCTL_CUR_CNT_RANDOM);
	}
	if (latency_steps) {
		mode.ctl |= IBS_OPCTL_LDLAT_EN |
			    IBS_FIELD(IBS_OPCTL_THRESHOLD, latency_steps - 1);
		l3_only |= ibs_cpu_quirk(&ibs_host, IBS_QUIRK_LDLAT_NEEDS_L3);
	}
	if (l3_only)
		mode.ctl |= IBS_OPCTL_L3_MISS_ONLY;
	return mode;
}

/* @config has been through ibs_filter_compile(). */
struct ibs_mode ibs_hw_mode(enum ibs_unit unit, u64 config)
{
	u64 steps = IBS_CONFIG_GET(LATENCY, config) / IBS_LATENCY_MIN;
	struct ibs_mode mode = unit == IBS_UNIT_OP ? op_mode(config, steps) :
						     fetch_mode(config, steps);

	mode.filters = config & IBS_CONFIG_FILTERS;
	mode.filters_by_miss = steps || IBS_CONFIG_GET(L3MISSONLY, config);
	return mode;
}

/* The nearest count to @wanted that the unit can be armed with. */
u32 ibs_hw_period(const struct ibs_hw *hw, u64 wanted)
{
	u64 longest = IBS_COUNT_MAX;

	if (hw->unit == IBS_UNIT_OP && ibs_host.caps & IBS_CAP_LONG_COUNT)
		longest = IBS_COUNT_MAX_LONG - hw->count_base;
	return round_up(clamp_t(u64, wanted, IBS_COUNT_MIN, longest),
			IBS_COUNT_STEP);
}

static bool shows_count(const struct ibs_hw *hw)
{
	return hw->unit == IBS_UNIT_FETCH || ibs_host.caps & IBS_CAP_OP_COUNTER;
}

static u32 current_count(const struct ibs_hw *hw, u64 ctl)
{
	if (hw->unit == IBS_UNIT_FETCH)
		return IBS_FIELD_GET(IBS_FETCHCTL_CNT, ctl) * IBS_COUNT_STEP;
	return shows_count(hw) ? IBS_FIELD_GET(IBS_OPCTL_CUR_CNT, ctl) : 0;
}

/* The count still to go; 0 if there is none, or the CPU does not tell. */
u32 ibs_hw_left(const struct ibs_hw *hw, u64 ctl)
{
	u32 limit, done = current_count(hw, ctl);

	if (ibs_hw_fired(hw, ctl) || !shows_count(hw))
		return 0;

	if (hw->unit == IBS_UNIT_FETCH)
		limit = IBS_FIELD_GET(IBS_FETCHCTL_MAX_CNT, ctl) *
			IBS_COUNT_STEP;
	else
		limit = IBS_FIELD_GET(IBS_OPCTL_MAX_CNT, ctl) * IBS_COUNT_STEP +
			(ctl & IBS_OPCTL_MAX_CNT_HIGH);
	return limit > done ? limit - done : 0;
}

static void write_ctl2(const struct ibs_hw *hw, u64 value)
{
	if (ibs_hw_has_ctl2())
		ibs_hw_write_msr(ctl2_msr(hw), value);
}

void ibs_hw_pause(const struct ibs_hw *hw)
{
	write_ctl2(hw, hw->mode.ctl2 | IBS_CTL2_DISABLE);
}

void ibs_hw_resume(const struct ibs_hw *hw)
{
	write_ctl2(hw, hw->mode.ctl2);
}

bool ibs_hw_enabled(const struct ibs_hw *hw)
{
	return ibs_hw_read_ctl(hw) & enable_bit(hw);
}

/* Pauses the unit. Returns Ctl as its last user left it. */
u64 ibs_hw_take_over(struct ibs_hw *hw)
{
	if (ibs_hw_has_ctl2())
		hw->found_ctl2 = __rdmsr(ctl2_msr(hw));
	ibs_hw_pause(hw);
	return ibs_hw_read_ctl(hw);
}

void ibs_hw_hand_back(const struct ibs_hw *hw)
{
	write_ctl2(hw, hw->found_ctl2);
}

static void arm_fetch(const struct ibs_hw *hw, u32 count, u64 more_bits)
{
	u64 ctl = hw->mode.ctl | more_bits |
		  IBS_FIELD(IBS_FETCHCTL_MAX_CNT, count / IBS_COUNT_STEP);

	if (ibs_cpu_quirk(&ibs_host, IBS_QUIRK_FETCH_RESET))
		ibs_hw_write_msr(hw->ctl_msr, ctl);
	ibs_hw_write_msr(hw->ctl_msr, ctl | IBS_FETCHCTL_EN);
}

void ibs_hw_rearm_fetch(const struct ibs_hw *hw, u32 count)
{
	arm_fetch(hw, count, 0);
}

/*
 * Starts the unit, which with Ctl2 must be paused. The first tag comes after
 * @left, which is 1 to @period.
 *
 * MaxCnt must be the period, since the hardware reuses it after each op that a
 * filter rejects. So the head start goes into the counter. A CPU whose counter
 * may not take it (erratum 719) has no filter, and gets a shorter MaxCnt. The
 * fetch counts are in steps of 16, and RandEn supplies their low bits.
 */
void ibs_hw_start(const struct ibs_hw *hw, u32 period, u32 left)
{
	u32 done = period - left;

	if (hw->unit == IBS_UNIT_OP && shows_count(hw))
		ibs_hw_arm_op(hw, period, done);
	else if (hw->unit == IBS_UNIT_OP)
		ibs_hw_arm_op(hw, ibs_hw_period(hw, left), 0);
	else if (ibs_cpu_has(&ibs_host, IBS_HAS_ZEN4))
		arm_fetch(hw, period,
			  IBS_FETCHCTL_RAND_EN |
				  IBS_FIELD(IBS_FETCHCTL_CNT,
					    done / IBS_COUNT_STEP));
	else
		arm_fetch(hw, round_up(left, IBS_COUNT_STEP),
			  IBS_FETCHCTL_RAND_EN);
}

/*
 * Erratum 1215: a count that runs out on the way into CC6 raises its NMI, but
 * Val is clear after the wake-up. The counter shows that it ran out. The op
 * unit's restarts below count_base, where otherwise it is only after a tagged op
 * that did not retire.
 */
bool ibs_hw_lost_sample(const struct ibs_hw *hw, u64 ctl)
{
	if (!(ctl & enable_bit(hw)))
		return false;
	if (!ibs_hw_left(hw, ctl))
		return true;
	return current_count(hw, ctl) < (hw->unit == IBS_UNIT_OP ?
						 hw->count_base :
						 ERRATUM_1215_FETCHES);
}

/*
 * After a lost sample. A fetch unit that counts again is left alone: a restart
 * would keep its count low, and so claim the next foreign NMI too.
 */
bool ibs_hw_needs_restart(const struct ibs_hw *hw, u64 ctl)
{
	return hw->unit == IBS_UNIT_OP || !current_count(hw, ctl) ||
	       !ibs_hw_left(hw, ctl);
}

/* Returns Ctl as it last stood. An NMI may still follow. */
u64 ibs_hw_stop(const struct ibs_hw *hw)
{
	u64 ctl;

	ibs_hw_pause(hw);
	ctl = ibs_hw_read_ctl(hw);

	/* Zero the count before En. Val keeps a count of zero from firing. */
	if (ibs_cpu_quirk(&ibs_host, IBS_ERRATUM_420))
		ibs_hw_write_msr(hw->ctl_msr, hw->fired_bits);
	ibs_hw_write_msr(hw->ctl_msr, 0);
	return ctl;
}
