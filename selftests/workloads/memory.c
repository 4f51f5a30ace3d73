// SPDX-License-Identifier: GPL-2.0
/* Arrays on the wrong node, and a stride that defeats the TLB. */
#include <err.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "planted.h"

#define HUGE_PAGE_BYTES (2 * MIB)
#define ARRAY static _Alignas(PAGE_BYTES) unsigned char

ARRAY remote_array[MAX_ARRAY_BYTES];
ARRAY local_array[MAX_ARRAY_BYTES];
ARRAY strided_array[MAX_ARRAY_BYTES + HUGE_PAGE_BYTES];

/* A macro, so that each walk has a source line of its own. */
#define DEFINE_WALK(name)                                               \
	static HOT_SPOT unsigned long name(const unsigned char *array,  \
					   size_t bytes, size_t stride, \
					   unsigned long n)             \
	{                                                               \
		unsigned long sum = 0;                                  \
		/* As often round the array as it takes. */             \
		for (size_t at = 0; n--; at += stride) {                \
			if (at >= bytes)                                \
				at -= bytes;                            \
			sum += array[at];                               \
		}                                                       \
		return sum;                                             \
	}

DEFINE_WALK(walk_local)
DEFINE_WALK(walk_global) /* planted: remote-global */
DEFINE_WALK(walk_heap) /* planted: remote-heap */
DEFINE_WALK(walk_shared) /* planted: remote-shared */
DEFINE_WALK(walk_pages) /* planted: tlb */

/* Pages that were never written all map the kernel's one zero page. */
static void touch(unsigned char *array, size_t bytes)
{
	for (size_t at = 0; at < bytes; at += PAGE_BYTES)
		array[at] = 1;
}

void place_array(unsigned char *array, const struct plan *plan, bool remote)
{
	/* Or a long stride would plant TLB misses too. */
	if (plan->stride > PAGE_BYTES)
		madvise(array, plan->array_bytes, MADV_HUGEPAGE);
	run_on_cpu(0);
	bind_memory(array, plan->array_bytes, remote);
	touch(array, plan->array_bytes);
}

static unsigned char *align_up(unsigned char *start, size_t boundary)
{
	return start + (-(uintptr_t)start & (boundary - 1));
}

void plant_remote_global(const struct plan *plan)
{
	place_array(local_array, plan, false);
	place_array(remote_array, plan, !plan->fixed);
	walk_local(local_array, plan->array_bytes, plan->stride,
		   plan->iterations);
	walk_global(remote_array, plan->array_bytes, plan->stride,
		    plan->iterations);
}

static HOT_SPOT unsigned char *allocate_array(size_t bytes)
{
	unsigned char *block = malloc(bytes); /* planted: allocation */

	if (!block)
		err(1, "malloc");
	return block;
}

void plant_remote_heap(const struct plan *plan)
{
	unsigned char *block = allocate_array(plan->array_bytes + PAGE_BYTES);
	unsigned char *array = align_up(block, PAGE_BYTES);

	place_array(array, plan, !plan->fixed);
	walk_heap(array, plan->array_bytes, plan->stride, plan->iterations);
	free(block);
}

void plant_remote_shared(const struct plan *plan)
{
	unsigned char *array = map_memory(plan->array_bytes, MAP_SHARED);
	bool child;

	place_array(array, plan, !plan->fixed);
	child = fork_is_child();
	walk_shared(array, plan->array_bytes, plan->stride,
		    plan->iterations / 2);
	if (child)
		_exit(0);
	wait_for_child();
	munmap(array, plan->array_bytes);
}

/* The fix packs the same number of cache lines side by side. */
void plant_tlb(const struct plan *plan)
{
	unsigned char *array = align_up(strided_array, HUGE_PAGE_BYTES);
	size_t stride = plan->fixed ? CACHE_LINE : PAGE_BYTES + CACHE_LINE;
	size_t lines = plan->array_bytes / (PAGE_BYTES + CACHE_LINE);

	if (madvise(array, plan->array_bytes,
		    plan->huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE) &&
	    plan->huge_pages)
		err(1, "no transparent huge pages");
	run_on_cpu(0);
	touch(array, lines * stride);
	walk_pages(array, lines * stride, stride, plan->iterations);
}
