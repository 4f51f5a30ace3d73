/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libibsalloc.so, which ibsrec --alloc preloads. It runs inside other people's
 * programs: it takes no lock, allocates nothing, prints nothing and keeps errno.
 */
#ifndef TOOLS_PRELOAD_H
#define TOOLS_PRELOAD_H

#include <stdbool.h>

#include "perfdata/heap-event.h"

#pragma GCC visibility push(hidden)

#define EXPORT __attribute__((visibility("default")))

/* Where the program called us. */
struct caller {
	uintptr_t ip, sp;
};

#define CALLER                                                    \
	((struct caller){ (uintptr_t)__builtin_return_address(0), \
			  (uintptr_t)__builtin_dwarf_cfa() })

/* Returns the smallest size to track: SIZE_MAX if ibsrec is not listening. */
size_t sender__connect(void);
uint64_t sender__now(void);
void sender__obtained(enum heap_event_type type, const void *address,
		      size_t size, struct caller caller);
void sender__released(enum heap_event_type type, const void *address,
		      size_t size, uint64_t time);

/* interpose.c, for operators.c. The first two do nothing for a small block. */
void allocator__obtained(void *block, size_t size, struct caller caller);
void allocator__releasing(void *block);
bool in_same_library(void *function, void *other);
/* Whether @function belongs to the library that has the real free(). */
bool allocator__has(void *function);

/* Fills in the frames of @event. */
void stack__capture(struct heap_event *event, struct caller caller);

#pragma GCC visibility pop

#endif
