/* SPDX-License-Identifier: GPL-2.0 */
/* Steps from frame to frame, through a sample's copy of the registers and the stack. */
#ifndef TOOLS_SYMBOLS_UNWIND_H
#define TOOLS_SYMBOLS_UNWIND_H

#include "perfdata/sample.h"
#include "symbols/frame-rule.h"

struct unwinder {
	uint64_t registers[NR_DWARF_REGISTERS];
	uint32_t known; /* a bit for each */
	const char *stack;
	uint64_t stack_start, stack_size;
	bool is_past_copy; /* a step has failed for want of more stack */
};

/* False unless @sample has a 64-bit IP and SP. @mask is its attr's sample_regs_user. */
bool unwinder__init(struct unwinder *unwinder, const struct sample *sample,
		    uint64_t mask);
/* Goes to the caller of the frame that @rule describes. False if it cannot. */
bool unwinder__step(struct unwinder *unwinder, const struct frame_rule *rule);

#endif
