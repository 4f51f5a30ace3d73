// SPDX-License-Identifier: GPL-2.0
/* Two levels of TLB over the guest's real page tables. */
#include "model.h"
#include "exec/cpu_ldst.h"

/* QEMU's own TLB has just served the access, so a walk is needed only for code and prefetches. */
static const CPUTLBEntryFull *find_page(CPUX86State *env, uint64_t linear,
					MMUAccessType type, int mmu_index,
					bool *device)
{
	const CPUTLBEntry *entry = tlb_entry(env, mmu_index, linear);
	uint64_t tag = type == MMU_INST_FETCH ? entry->addr_code :
						entry->addr_read;
	CPUTLBEntryFull *page;
	void *host;

	if (tlb_hit(tag, linear)) {
		*device = tag & TLB_MMIO;
		return &env_tlb(env)
				->d[mmu_index]
				.fulltlb[tlb_index(env, mmu_index, linear)];
	}
	*device = probe_access_full(env, linear, type, mmu_index, true, &host,
				    &page, 0) &
		  TLB_MMIO;
	return page;
}

struct translation tlb_translate(struct core *core, struct tlb *tlb,
				 uint64_t linear, MMUAccessType type,
				 int mmu_index)
{
	struct translation result = { 0 };
	const CPUTLBEntryFull *page =
		find_page(core->env, linear, type, mmu_index, &result.device);
	uint64_t key;

	if (!page)
		return result;
	result.mapped = true;
	result.physical = (page->phys_addr & TARGET_PAGE_MASK) |
			  (linear & ~TARGET_PAGE_MASK);
	result.page_size = (page->lg_page_size - TARGET_PAGE_BITS) / 9;

	/* Entries are tagged by address space, and so outlive a context switch. */
	key = linear >> page->lg_page_size ^ (uint64_t)result.page_size << 62;
	if (!is_kernel_address(linear))
		key ^= address_space(core) << 24;
	if (tags_touch(tlb->l1, key))
		return result;
	result.outcome = tags_touch(tlb->l2, key) ? TLB_L2_HIT : TLB_WALK;
	result.latency =
		result.outcome == TLB_L2_HIT ? 7 : 40 + random_below(core, 80);
	return result;
}
