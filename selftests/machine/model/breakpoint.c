// SPDX-License-Identifier: GPL-2.0
/*
 * Not IBS, but a fault of QEMU 7.2 that perf's static keys run into. A block
 * that is translated while another CPU writes its code can stay stale for good.
 * Linux patches code in three writes, each of which discards what the one before
 * left stale. The last replaces an int3, so that is all that can be left over.
 */
#include "model.h"
#include "exec/cpu_ldst.h"
#include "tcg/tcg.h"

#define INT3 0xcc

/* Does not return if the int3 being executed is no longer in memory. */
void ibs_check_breakpoint(CPUX86State *env, uintptr_t host_pc)
{
	if (cpu_ldub_code(env, current_pc(env)) == INT3)
		return;
	tb_phys_invalidate(tcg_tb_lookup(host_pc), -1);
	cpu_loop_exit_noexc(env_cpu(env));
}
