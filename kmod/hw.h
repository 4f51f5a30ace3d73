/* SPDX-License-Identifier: GPL-2.0 */
/* Starting, re-arming and stopping one unit of this CPU. */
#ifndef IBS_HW_H
#define IBS_HW_H

#include <asm/msr.h>

#include <ibs/image.h>

extern struct ibs_cpu ibs_host;

/* The control bits that hold for all events that see the same sample. */
struct ibs_mode {
	u64 ctl;
	u32 random_mask; /* the bits of CurCnt that a re-arm keeps */
	u8 ctl2;
	bool filters; /* the hardware rejects some tagged ops or fetches */
	bool filters_by_miss; /* by L3 miss or by latency, so nearly all */
};

static inline bool ibs_mode_equal(struct ibs_mode a, struct ibs_mode b)
{
	return a.ctl == b.ctl && a.ctl2 == b.ctl2;
}

/* The way to the next sample: it comes after @left, and stands for @period. */
struct ibs_interval {
	u32 left;
	u32 period;
};

struct ibs_hw {
	enum ibs_unit unit;
	u32 ctl_msr;
	u64 fired_bits; /* En and Val */
	u32 count_base; /* added to CurCnt and MaxCnt; see ibs_hw_lost_sample() */
	struct ibs_mode mode;
	u64 found_ctl2;
};

void ibs_hw_init(struct ibs_hw *hw, enum ibs_unit unit);
struct ibs_mode ibs_hw_mode(enum ibs_unit unit, u64 config);
u32 ibs_hw_period(const struct ibs_hw *hw, u64 wanted);
u32 ibs_hw_left(const struct ibs_hw *hw, u64 ctl);

u64 ibs_hw_take_over(struct ibs_hw *hw);
void ibs_hw_start(const struct ibs_hw *hw, u32 period, u32 left);
void ibs_hw_rearm_fetch(const struct ibs_hw *hw, u32 count);
bool ibs_hw_lost_sample(const struct ibs_hw *hw, u64 ctl);
bool ibs_hw_needs_restart(const struct ibs_hw *hw, u64 ctl);
bool ibs_hw_enabled(const struct ibs_hw *hw);
u64 ibs_hw_stop(const struct ibs_hw *hw);
void ibs_hw_hand_back(const struct ibs_hw *hw);

/* From Zen 6 on a unit can be paused. Elsewhere these two do nothing. */
bool ibs_hw_has_ctl2(void);
void ibs_hw_pause(const struct ibs_hw *hw);
void ibs_hw_resume(const struct ibs_hw *hw);

/* IBS exists only on bare metal, so skip the paravirtual call. */
static inline u64 ibs_hw_read_ctl(const struct ibs_hw *hw)
{
	return __rdmsr(hw->ctl_msr);
}

static __always_inline void ibs_hw_write_msr(u32 msr, u64 value)
{
	native_wrmsr(msr, lower_32_bits(value), upper_32_bits(value));
}

/* Arms the op unit to tag the op at which its counter, from @done, reaches @count. */
static __always_inline void ibs_hw_arm_op(const struct ibs_hw *hw, u32 count,
					  u32 done)
{
	count += hw->count_base;
	if (unlikely(ibs_cpu_quirk(&ibs_host, IBS_ERRATUM_718)))
		ibs_hw_write_msr(IBS_MSR_OP_DATA3, 0);
	ibs_hw_write_msr(
		IBS_MSR_OP_CTL,
		hw->mode.ctl | IBS_OPCTL_EN |
			IBS_FIELD(IBS_OPCTL_MAX_CNT, count / IBS_COUNT_STEP) |
			(count & IBS_OPCTL_MAX_CNT_HIGH) |
			IBS_FIELD(IBS_OPCTL_CUR_CNT, done + hw->count_base));
}

/*
 * After the sample in @ctl. The hardware has randomised CurCnt's low bits,
 * which keeps the samples from falling into step with a loop.
 */
static __always_inline void ibs_hw_rearm_op(const struct ibs_hw *hw, u32 period,
					    u64 ctl)
{
	ibs_hw_arm_op(hw, period,
		      IBS_FIELD_GET(IBS_OPCTL_CUR_CNT, ctl) &
			      hw->mode.random_mask);
}

/* Val alone may be set late, after a stop, and then brings no sample. */
static inline bool ibs_hw_fired(const struct ibs_hw *hw, u64 ctl)
{
	return !(~ctl & hw->fired_bits);
}

static __always_inline u64 ibs_hw_read_reg(const struct ibs_image *image,
					   unsigned int reg)
{
	return __rdmsr(ibs_cpu_msr(image->cpu, image->unit, reg));
}

#endif /* IBS_HW_H */
