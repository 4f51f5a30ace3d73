/* SPDX-License-Identifier: GPL-2.0 */
/* Starting, re-arming and stopping one unit of this CPU. */
#ifndef IBS_HW_H
#define IBS_HW_H

#include <asm/msr.h>

#include <ibs/image.h>

/* The control bits that all events on a unit must agree on. */
struct ibs_mode {
	u64 ctl;
	u64 ctl2;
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
	struct ibs_mode mode;
	u64 found_ctl2;
};

void ibs_hw_init(struct ibs_hw *hw, enum ibs_unit unit);
struct ibs_mode ibs_hw_mode(enum ibs_unit unit, u64 config);
u32 ibs_hw_period(const struct ibs_hw *hw, u64 wanted);
u32 ibs_hw_counted(const struct ibs_hw *hw, u64 ctl);
u32 ibs_hw_left(const struct ibs_hw *hw, u64 ctl);

bool ibs_hw_take_over(struct ibs_hw *hw);
void ibs_hw_arm(const struct ibs_hw *hw, u32 count, u64 last_ctl);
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
