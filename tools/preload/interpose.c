// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in front of whichever allocator the program uses. A small block costs
 * one test and one jump each way. Rust's allocator and libstdc++'s new call these.
 */
#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "preload.h"

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4 /* Linux 5.7 */
#endif

#define noinline __attribute__((__noinline__))

static struct {
	/* 0 until we have started, so that the first call takes a slow path. */
	size_t threshold;
	bool is_glibc;

	void *(*malloc)(size_t size);
	void (*free)(void *block);
	void *(*calloc)(size_t nr, size_t size);
	void *(*realloc)(void *block, size_t size);
	void *(*memalign)(size_t alignment, size_t size);
	void *(*aligned_alloc)(size_t alignment, size_t size);
	int (*posix_memalign)(void **block, size_t alignment, size_t size);
	void *(*valloc)(size_t size);
	void *(*pvalloc)(size_t size);
	size_t (*malloc_usable_size)(void *block);
	typeof(mmap) *mmap;
	typeof(munmap) *munmap;
	typeof(mremap) *mremap;
} next;

static bool is_listened_to(void)
{
	return next.threshold && next.threshold != SIZE_MAX;
}

bool in_same_library(void *function, void *other)
{
	Dl_info a, b;

	return dladdr(function, &a) && dladdr(other, &b) &&
	       a.dli_fbase == b.dli_fbase;
}

#define FIND(name) (next.name = dlsym(RTLD_NEXT, #name))

/*
 * Other libraries' constructors may allocate before ours runs; no thread can be
 * made without. False if it is dlsym() that asks, which can do without.
 */
static bool find_allocator(void)
{
	static volatile bool is_finding;

	if (next.malloc || is_finding)
		return next.malloc;
	is_finding = true;
	FIND(free);
	FIND(calloc);
	FIND(realloc);
	FIND(memalign);
	FIND(aligned_alloc);
	FIND(posix_memalign);
	FIND(valloc);
	FIND(pvalloc);
	FIND(mmap);
	FIND(munmap);
	FIND(mremap);
	if (!in_same_library(FIND(malloc_usable_size), next.free))
		next.malloc_usable_size = NULL;
	next.is_glibc = in_same_library(gnu_get_libc_version, next.free);
	FIND(malloc);
	return true;
}

/* Until libc has set up the environment, we only pass calls on. */
static bool start(void)
{
	int saved_errno = errno;

	if (next.threshold)
		return true;
	if (!find_allocator())
		return false;
	if (environ) {
		next.threshold = SIZE_MAX;
		next.threshold = sender__connect();
	}
	errno = saved_errno;
	return true;
}

static __attribute__((constructor)) void start_at_load(void)
{
	start();
}

static void *track(void *block, size_t size, struct caller caller)
{
	if (block && size >= next.threshold && is_listened_to())
		sender__obtained(HEAP_ALLOCATE, block, size, caller);
	return block;
}

/*
 * We keep no table of blocks: looking one up would cost each free() a cache
 * miss. glibc has the size just before the block, where free() reads it anyway.
 */
static bool is_surely_small(const size_t *block)
{
	return next.is_glibc && (!block || block[-1] < next.threshold);
}

static bool may_be_tracked(void *block)
{
	return block && is_listened_to() &&
	       (!next.malloc_usable_size ||
		next.malloc_usable_size(block) >= next.threshold);
}

#define UNPACK(...) __VA_ARGS__

/* The slow path is a function of its own, so that the fast one has no frame. */
#define INTERPOSE(name, parameters, arguments, bytes)              \
	static noinline void *tracked_##name(UNPACK parameters,    \
					     struct caller caller) \
	{                                                          \
		if (!start())                                      \
			return NULL;                               \
		return track(next.name arguments, bytes, caller);  \
	}                                                          \
	EXPORT void *name parameters                               \
	{                                                          \
		if ((bytes) < next.threshold)                      \
			return next.name arguments;                \
		return tracked_##name(UNPACK arguments, CALLER);   \
	}

/* clang-format off */
INTERPOSE(malloc, (size_t size), (size), size)
INTERPOSE(calloc, (size_t nmemb, size_t size), (nmemb, size), nmemb * size)
INTERPOSE(memalign, (size_t alignment, size_t size), (alignment, size), size)
INTERPOSE(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
INTERPOSE(valloc, (size_t size), (size), size)
INTERPOSE(pvalloc, (size_t size), (size), size)
/* clang-format on */

EXPORT int posix_memalign(void **memptr, size_t alignment, size_t size)
{
	int err = start() ? next.posix_memalign(memptr, alignment, size) :
			    ENOMEM;

	if (!err)
		track(*memptr, size, CALLER);
	return err;
}

void allocator__obtained(void *block, size_t size, struct caller caller)
{
	if (start())
		track(block, size, caller);
}

void allocator__releasing(void *block)
{
	if (may_be_tracked(block))
		sender__released(HEAP_FREE, block, 0, sender__now());
}

bool allocator__has(void *function)
{
	return start() && in_same_library(function, next.free);
}

static noinline void tracked_free(void *block)
{
	allocator__releasing(block);
	if (start())
		next.free(block);
}

EXPORT void free(void *ptr)
{
	if (is_surely_small(ptr))
		next.free(ptr);
	else
		tracked_free(ptr);
}

/* Once the call is made, another thread may be given the old address. */
static noinline void *tracked_realloc(void *old, size_t size,
				      struct caller caller)
{
	uint64_t before = may_be_tracked(old) ? sender__now() : 0;
	void *block = start() ? next.realloc(old, size) : NULL;

	if (before && (block || !size))
		sender__released(HEAP_FREE, old, 0, before);
	return track(block, size, caller);
}

/* libc's reallocarray() comes here too. */
EXPORT void *realloc(void *ptr, size_t size)
{
	if (size < next.threshold && is_surely_small(ptr))
		return next.realloc(ptr, size);
	return tracked_realloc(ptr, size, CALLER);
}

static size_t whole_pages(size_t size)
{
	return size + (-size & (getpagesize() - 1));
}

static void track_mapping(void *address, size_t size, struct caller caller)
{
	if (size >= next.threshold && is_listened_to())
		sender__obtained(HEAP_MAP, address, size, caller);
}

/* A mapped file has a name already. */
EXPORT void *mmap(void *addr, size_t len, int prot, int flags, int fd,
		  off_t offset)
{
	void *mapped = start() ? next.mmap(addr, len, prot, flags, fd, offset) :
				 MAP_FAILED;

	if (mapped == MAP_FAILED)
		return mapped;
	if (flags & MAP_FIXED)
		sender__released(HEAP_UNMAP, mapped, whole_pages(len),
				 sender__now());
	if (flags & MAP_ANONYMOUS)
		track_mapping(mapped, len, CALLER);
	return mapped;
}

EXPORT typeof(mmap64) mmap64 __attribute__((alias("mmap")));

EXPORT int munmap(void *addr, size_t len)
{
	uint64_t before = sender__now();

	if (!start() || next.munmap(addr, len))
		return -1;
	sender__released(HEAP_UNMAP, addr, whole_pages(len), before);
	return 0;
}

EXPORT void *mremap(void *addr, size_t old_len, size_t new_len, int flags, ...)
{
	uint64_t before = sender__now();
	void *mapped, *wanted = NULL;
	va_list rest;

	va_start(rest, flags);
	if (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP))
		wanted = va_arg(rest, void *);
	va_end(rest);

	mapped = start() ? next.mremap(addr, old_len, new_len, flags, wanted) :
			   MAP_FAILED;
	if (mapped == MAP_FAILED)
		return mapped;
	if (!(flags & MREMAP_DONTUNMAP))
		sender__released(HEAP_UNMAP, addr, whole_pages(old_len),
				 before);
	if (flags & MREMAP_FIXED)
		sender__released(HEAP_UNMAP, mapped, whole_pages(new_len),
				 before);
	track_mapping(mapped, new_len, CALLER);
	return mapped;
}
