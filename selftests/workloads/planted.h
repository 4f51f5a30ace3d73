/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PLANTED_H
#define PLANTED_H

#include <stdbool.h>
#include <stddef.h>

/* A hot spot keeps its own name and address, whatever the optimiser thinks. */
#ifdef __clang__
#define HOT_SPOT __attribute__((noinline))
#else
#define HOT_SPOT __attribute__((noipa))
#endif

#define CACHE_LINE 64UL
#define PAGE_BYTES 4096UL
#define MIB (1UL << 20)
#define MAX_ARRAY_BYTES (512 * MIB)

struct plan {
	unsigned long iterations;
	size_t array_bytes;
	size_t stride; /* of the walks that are to miss every cache */
	unsigned long gap; /* ops between two rare loads */
	bool fixed;
	bool huge_pages;
};

/* Counts only the CPUs that the process was allowed at its start. */
void run_on_cpu(unsigned int nth);
void bind_memory(void *start, size_t bytes, bool remote);
/* Pins the caller to its first CPU, and gives @array pages on that node or another. */
void place_array(unsigned char *array, const struct plan *plan, bool remote);
void *map_memory(size_t bytes, int visibility);
bool fork_is_child(void);
void wait_for_child(void);

void plant_branch(const struct plan *plan);
void plant_remote_global(const struct plan *plan);
void plant_remote_heap(const struct plan *plan);
void plant_remote_shared(const struct plan *plan);
void plant_rare_remote(const struct plan *plan);
void plant_rare_switching(const struct plan *plan);
void plant_memory_bound(const struct plan *plan);
void plant_tlb(const struct plan *plan);
void plant_false_sharing(const struct plan *plan);
void plant_queue(const struct plan *plan);
void plant_true_sharing(const struct plan *plan);
void plant_process_sharing(const struct plan *plan);
void plant_migrating(const struct plan *plan);
void plant_read_only(const struct plan *plan);
void plant_forked_private(const struct plan *plan);

#endif
