// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/kernel-page-flags.h>
#include <unistd.h>

#include "host/sysfs.h"
#include "perfdata/sample.h"
#include "recorder/kernel-pages.h"

/* From Linux's include/linux/kernel-page-flags.h, which is not for user space. */
#define KPF_RESERVED 32

/* The first per-CPU chunk is made of whole, aligned blocks of this size. */
#define PER_CPU_ATOM_SHIFT 21

#define REMEMBERED 16384
/* Each is a system call, and the rings must not wait. */
#define LOOKUPS_PER_ROUND 8192

struct kernel_pages {
	int fd;
	unsigned int round, lookups_left;
	struct pairmap per_cpu_atoms;
	struct {
		struct meta_kernel_page noted;
		unsigned int round; /* in which it was looked up */
	} recent[REMEMBERED];
};

struct kernel_pages *kernel_pages__new(void)
{
	int fd = open("/proc/kpageflags", O_RDONLY | O_CLOEXEC);
	struct kernel_pages *pages;
	struct idlist cpus = {};

	if (fd < 0)
		return NULL;
	pages = zalloc(sizeof(*pages));
	pages->fd = fd;
	kernel_pages__end_round(pages);

	/* crash_notes holds the physical address of a per-CPU variable. */
	sysfs__read_list(&cpus, SYSFS_CPUS "/present");
	array__for_each(cpu, &cpus) {
		char *address =
			sysfs__read(SYSFS_CPUS "/cpu%d/crash_notes", *cpu);

		if (address)
			pairmap__set(&pages->per_cpu_atoms,
				     strtoull(address, NULL, 16) >>
					     PER_CPU_ATOM_SHIFT,
				     0, pages);
		free(address);
	}
	idlist__exit(&cpus);
	return pages;
}

void kernel_pages__delete(struct kernel_pages *pages)
{
	if (!pages)
		return;
	close(pages->fd);
	pairmap__exit(&pages->per_cpu_atoms);
	free(pages);
}

static enum kernel_page_use look_up(const struct kernel_pages *pages, u64 frame)
{
	u64 flags;

	if (pread(pages->fd, &flags, sizeof(flags),
		  (off_t)(frame * sizeof(flags))) != sizeof(flags))
		return 0;
	if (flags & 1ULL << KPF_SLAB)
		return KERNEL_PAGE_SLAB;
	if (flags & 1ULL << KPF_PGTABLE)
		return KERNEL_PAGE_TABLE;
	if (flags & 1ULL << KPF_ANON)
		return KERNEL_PAGE_USER;
	if (flags & 1ULL << KPF_LRU)
		return KERNEL_PAGE_CACHE;
	if (!(flags & 1ULL << KPF_RESERVED))
		return KERNEL_PAGE_OTHER;
	return pairmap__get(&pages->per_cpu_atoms,
			    frame >> (PER_CPU_ATOM_SHIFT - META_PAGE_SHIFT),
			    0) ?
		       KERNEL_PAGE_PER_CPU :
		       KERNEL_PAGE_RESERVED;
}

void kernel_pages__sample(struct kernel_pages *pages, const struct evsel *evsel,
			  const struct perf_event_header *record,
			  struct writer *writer)
{
	struct meta_kernel_page page;
	struct perf_event_attr attr;
	typeof(*pages->recent) *slot;
	struct sample sample;

	if (!pages->lookups_left ||
	    (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) !=
		    PERF_RECORD_MISC_KERNEL)
		return;
	attr = evsel__attr(evsel);
	if (sample__parse(&sample, &attr, record) || !sample.phys_addr ||
	    !ibs_is_kernel_address(sample.addr))
		return;
	page.frame = sample.phys_addr >> META_PAGE_SHIFT;
	slot = &pages->recent[page.frame % REMEMBERED];
	if (slot->noted.frame == page.frame && slot->round == pages->round)
		return;

	pages->lookups_left--;
	slot->round = pages->round;
	page.use = look_up(pages, page.frame);
	if (slot->noted.frame != page.frame || slot->noted.use != page.use)
		writer__take_note(writer, meta_kernel_page__encode(&page));
	slot->noted = page;
}

void kernel_pages__end_round(struct kernel_pages *pages)
{
	pages->round++;
	pages->lookups_left = LOOKUPS_PER_ROUND;
}
