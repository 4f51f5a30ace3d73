// SPDX-License-Identifier: GPL-2.0
/*
 * C++'s new and delete. Those of libstdc++ call malloc() and free(), so we only
 * pass them on. tcmalloc and jemalloc have their own, which we track here.
 */
#include <dlfcn.h>
#include <stdlib.h>

#include "preload.h"

/* After the size or the block, each takes at most two words, which we pass on. */
typedef void *(*operator_fn)(uintptr_t first, uintptr_t second,
			     uintptr_t third);

struct next_operator {
	operator_fn function; /* set last */
	bool is_allocators;
};

/* A C program may load libstdc++ later, for one library alone. That stays loaded. */
static void *find_for_caller(const char *name, uintptr_t caller)
{
	void *handle = NULL, *found;
	Dl_info info;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	if (dladdr((void *)caller, &info))
		handle = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
	found = handle ? dlsym(handle, name) : NULL;
	if (found && !in_same_library(found, find_for_caller))
		return found;
	handle = dlopen("libstdc++.so.6", RTLD_LAZY);
	return handle ? dlsym(handle, name) : NULL;
}

static __attribute__((noinline)) operator_fn
find_next(struct next_operator *next, const char *name, uintptr_t caller)
{
	void *found = dlsym(RTLD_NEXT, name) ?: find_for_caller(name, caller);

	if (!found)
		abort();
	next->is_allocators = allocator__has(found);
	__atomic_store_n(&next->function, (operator_fn)found, __ATOMIC_RELEASE);
	return (operator_fn)found;
}

static inline operator_fn next_function(struct next_operator *next,
					const char *name, struct caller caller)
{
	return __atomic_load_n(&next->function, __ATOMIC_ACQUIRE) ?:
		       find_next(next, name, caller.ip);
}

static inline __attribute__((always_inline)) void *
call_new(struct next_operator *next, const char *name, uintptr_t size,
	 uintptr_t second, uintptr_t third, struct caller caller)
{
	operator_fn function = next_function(next, name, caller);
	void *block;

	/* A tail call, so that our frame is not among the callers of malloc(). */
	if (!next->is_allocators)
		return function(size, second, third);
	block = function(size, second, third);
	allocator__obtained(block, size, caller);
	return block;
}

static inline __attribute__((always_inline)) void *
call_delete(struct next_operator *next, const char *name, uintptr_t block,
	    uintptr_t second, uintptr_t third, struct caller caller)
{
	operator_fn function = next_function(next, name, caller);

	if (next->is_allocators)
		allocator__releasing((void *)block);
	return function(block, second, third);
}

#define OPERATOR(call, name)                                                   \
	static struct next_operator next##name;                                \
	EXPORT void *name(uintptr_t first, uintptr_t second, uintptr_t third); \
	EXPORT void *name(uintptr_t first, uintptr_t second, uintptr_t third)  \
	{                                                                      \
		return call(&next##name, #name, first, second, third, CALLER); \
	}

OPERATOR(call_new, _Znwm)
OPERATOR(call_new, _Znam)
OPERATOR(call_new, _ZnwmRKSt9nothrow_t)
OPERATOR(call_new, _ZnamRKSt9nothrow_t)
OPERATOR(call_new, _ZnwmSt11align_val_t)
OPERATOR(call_new, _ZnamSt11align_val_t)
OPERATOR(call_new, _ZnwmSt11align_val_tRKSt9nothrow_t)
OPERATOR(call_new, _ZnamSt11align_val_tRKSt9nothrow_t)
OPERATOR(call_delete, _ZdlPv)
OPERATOR(call_delete, _ZdaPv)
OPERATOR(call_delete, _ZdlPvm)
OPERATOR(call_delete, _ZdaPvm)
OPERATOR(call_delete, _ZdlPvRKSt9nothrow_t)
OPERATOR(call_delete, _ZdaPvRKSt9nothrow_t)
OPERATOR(call_delete, _ZdlPvSt11align_val_t)
OPERATOR(call_delete, _ZdaPvSt11align_val_t)
OPERATOR(call_delete, _ZdlPvmSt11align_val_t)
OPERATOR(call_delete, _ZdaPvmSt11align_val_t)
OPERATOR(call_delete, _ZdlPvSt11align_val_tRKSt9nothrow_t)
OPERATOR(call_delete, _ZdaPvSt11align_val_tRKSt9nothrow_t)
