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

static __attribute__((noinline)) void *
tracked_new(operator_fn function, uintptr_t size, uintptr_t second,
	    uintptr_t third, struct caller caller)
{
	void *block = function(size, second, third);

	allocator__obtained(block, size, caller);
	return block;
}

#define OPERATOR(name, body)                                                   \
	EXPORT void *name(uintptr_t first, uintptr_t second, uintptr_t third); \
	EXPORT void *name(uintptr_t first, uintptr_t second, uintptr_t third)  \
	{                                                                      \
		static struct next_operator next;                              \
		operator_fn function =                                         \
			__atomic_load_n(&next.function, __ATOMIC_ACQUIRE) ?:   \
				find_next(&next, #name, CALLER.ip);            \
                                                                               \
		return next.is_allocators ? body :                             \
					    function(first, second, third);    \
	}

static void *tracked_delete(operator_fn function, uintptr_t block,
			    uintptr_t second, uintptr_t third)
{
	allocator__releasing(
		(void *)block); /* NOLINT(performance-no-int-to-ptr) */
	return function(block, second, third);
}

#define NEW(arguments)                                                \
	OPERATOR(_Znwm##arguments,                                    \
		 tracked_new(function, first, second, third, CALLER)) \
	OPERATOR(_Znam##arguments,                                    \
		 tracked_new(function, first, second, third, CALLER))
#define DELETE(arguments)                                        \
	OPERATOR(_ZdlPv##arguments,                              \
		 tracked_delete(function, first, second, third)) \
	OPERATOR(_ZdaPv##arguments,                              \
		 tracked_delete(function, first, second, third))

/* clang-format off */
NEW()
NEW(RKSt9nothrow_t)
NEW(St11align_val_t)
NEW(St11align_val_tRKSt9nothrow_t)
DELETE()
DELETE(m)
DELETE(RKSt9nothrow_t)
DELETE(St11align_val_t)
DELETE(mSt11align_val_t)
DELETE(St11align_val_tRKSt9nothrow_t)
/* clang-format on */
