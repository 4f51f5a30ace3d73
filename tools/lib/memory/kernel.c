// SPDX-License-Identifier: GPL-2.0
/* The layout is that of Linux's Documentation/arch/x86/x86_64/mm.rst. */
#include <asm/perf_regs.h>

#include "memory/kernel.h"

#define ENTRY_AREA_START 0xfffffe0000000000
#define ENTRY_AREA_END 0xfffffe8000000000
#define IMAGE_START 0xffffffff80000000

/* THREAD_SIZE: each task's stack is aligned to it. */
#define STACK_BYTES (16UL << 10)
/* KASLR moves the direct map by multiples of this. */
#define DIRECT_MAP_ALIGNMENT (1UL << 30)

static bool is_on_interrupted_stack(const struct event_desc *desc,
				    const struct sample *sample,
				    uint64_t address)
{
	uint64_t sp;

	return registers__get(sample->intr_regs, desc->attr.sample_regs_intr,
			      PERF_REG_X86_SP, &sp) &&
	       (sp - 1) / STACK_BYTES == address / STACK_BYTES;
}

const char *kernel_memory__name(const struct recording *recording,
				const struct event_desc *desc,
				const struct sample *sample, uint64_t address,
				uint64_t physical)
{
	static const char *const in_direct_map[KERNEL_PAGE_USES] = {
		[KERNEL_PAGE_SLAB] = "[kernel slab]",
		[KERNEL_PAGE_CACHE] = "[kernel page cache]",
		[KERNEL_PAGE_USER] = "[kernel view of user pages]",
		[KERNEL_PAGE_TABLE] = "[kernel page tables]",
		[KERNEL_PAGE_PER_CPU] = "[kernel per-CPU data]",
	};
	enum kernel_page_use use =
		meta__kernel_page_use(&recording->meta, physical);

	if (is_on_interrupted_stack(desc, sample, address))
		return "[kernel stack]";
	if (address >= IMAGE_START)
		return "[kernel image and modules]";
	if (address >= ENTRY_AREA_START && address < ENTRY_AREA_END)
		return "[kernel entry area]";
	if (!physical)
		return "[kernel memory]";
	if (!((address - physical) % DIRECT_MAP_ALIGNMENT))
		return in_direct_map[use] ?: "[kernel direct map]";
	if (!use)
		return "[kernel vmalloc or vmemmap]";
	return use == KERNEL_PAGE_RESERVED ? "[kernel vmemmap]" :
					     "[kernel vmalloc]";
}
