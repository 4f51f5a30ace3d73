// SPDX-License-Identifier: GPL-2.0
#include "ibs_pseudo.h"

static __always_inline void write_msr(u32 msr, u64 value)
{
	native_wrmsr(msr, lower_32_bits(value), upper_32_bits(value));
}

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
}

/* @config has been through ibs_filter_compile(). */
struct ibs_mode ibs_hw_mode(enum ibs_unit unit, u64 config)
{
	u64 steps = IBS_CONFIG_GET(LATENCY, config) / IBS_LATENCY_MIN;
	bool l3_only = IBS_CONFIG_GET(L3MISSONLY, config);
	struct ibs_mode mode = {};

	if (unit == IBS_UNIT_FETCH) {
		if (IBS_CONFIG_GET(RAND_EN, config))
			mode.ctl |= IBS_FETCHCTL_RAND_EN;
		if (l3_only)
			mode.ctl |= IBS_FETCHCTL_L3_MISS_ONLY;
		mode.ctl2 = IBS_FIELD(IBS_FETCHCTL2_THRESHOLD, steps);
		return mode;
	}

	if (!IBS_CONFIG_GET(CYCLES, config) &&
	    ibs_host.caps & IBS_CAP_COUNT_OPS)
		mode.ctl |= IBS_OPCTL_COUNT_OPS;
	if (steps) {
		mode.ctl |= IBS_OPCTL_LDLAT_EN |
			    IBS_FIELD(IBS_OPCTL_THRESHOLD, steps - 1);
		l3_only |= ibs_cpu_quirk(&ibs_host, IBS_QUIRK_LDLAT_NEEDS_L3);
	}
	if (l3_only)
		mode.ctl |= IBS_OPCTL_L3_MISS_ONLY;
	return mode;
}

/* The nearest count to @wanted that the unit can be armed with. */
u32 ibs_hw_period(const struct ibs_hw *hw, u64 wanted)
{
	u64 longest = IBS_COUNT_MAX;

	if (hw->unit == IBS_UNIT_OP && ibs_host.caps & IBS_CAP_LONG_COUNT)
		longest = IBS_COUNT_MAX_LONG;
	return round_up(clamp_t(u64, wanted, IBS_COUNT_MIN, longest),
			IBS_COUNT_STEP);
}

static bool shows_count(const struct ibs_hw *hw)
{
	return hw->unit == IBS_UNIT_FETCH || ibs_host.caps & IBS_CAP_OP_COUNTER;
}

/* The count since the unit was armed; 0 if the CPU does not tell. */
u32 ibs_hw_counted(const struct ibs_hw *hw, u64 ctl)
{
	if (hw->unit == IBS_UNIT_FETCH)
		return IBS_FIELD_GET(IBS_FETCHCTL_CNT, ctl) * IBS_COUNT_STEP;
	return shows_count(hw) ? IBS_FIELD_GET(IBS_OPCTL_CUR_CNT, ctl) : 0;
}

/* The count still to go; 0 if there is none, or the CPU does not tell. */
u32 ibs_hw_left(const struct ibs_hw *hw, u64 ctl)
{
	u32 limit, done = ibs_hw_counted(hw, ctl);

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
		write_msr(ctl2_msr(hw), value);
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

/* Pauses the unit. Returns true if its last user left it on, or with a sample. */
bool ibs_hw_take_over(struct ibs_hw *hw)
{
	if (ibs_hw_has_ctl2())
		hw->found_ctl2 = __rdmsr(ctl2_msr(hw));
	ibs_hw_pause(hw);
	return ibs_hw_read_ctl(hw) & hw->fired_bits;
}

void ibs_hw_hand_back(const struct ibs_hw *hw)
{
	write_ctl2(hw, hw->found_ctl2);
}

/*
 * With Ctl2, the unit must be paused. A shortened first interval goes into
 * MaxCnt too, since some CPUs ignore a written start count (erratum 719).
 * @last_ctl is 0 on a start.
 */
void ibs_hw_arm(const struct ibs_hw *hw, u32 count, u64 last_ctl)
{
	u64 ctl = hw->mode.ctl;

	if (hw->unit == IBS_UNIT_OP) {
		ctl |= IBS_FIELD(IBS_OPCTL_MAX_CNT, count / IBS_COUNT_STEP) |
		       (count & IBS_OPCTL_MAX_CNT_HIGH);
		/* These keep the samples from falling into step with a loop. */
		if (ctl & IBS_OPCTL_COUNT_OPS &&
		    ibs_host.caps & IBS_CAP_OP_COUNTER)
			ctl |= last_ctl & IBS_OPCTL_CUR_CNT_RANDOM;
		if (ibs_cpu_quirk(&ibs_host, IBS_ERRATUM_718))
			write_msr(IBS_MSR_OP_DATA3, 0);
	} else {
		ctl |= IBS_FIELD(IBS_FETCHCTL_MAX_CNT, count / IBS_COUNT_STEP);
		if (ibs_cpu_quirk(&ibs_host, IBS_QUIRK_FETCH_RESET))
			write_msr(hw->ctl_msr, ctl);
	}

	write_msr(hw->ctl_msr, ctl | enable_bit(hw));
}

/* Returns Ctl as it last stood. An NMI may still follow. */
u64 ibs_hw_stop(const struct ibs_hw *hw)
{
	u64 ctl;

	ibs_hw_pause(hw);
	ctl = ibs_hw_read_ctl(hw);

	/* Zero the count before En. Val keeps a count of zero from firing. */
	if (ibs_cpu_quirk(&ibs_host, IBS_ERRATUM_420))
		write_msr(hw->ctl_msr, hw->fired_bits);
	write_msr(hw->ctl_msr, 0);
	return ctl;
}
