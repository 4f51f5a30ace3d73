// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "memory/call-path.h"
#include "symbols/types/insn-types.h"
#include "util/text.h"

static const char *const allocators[] = { "libjemalloc*", "libtcmalloc*",
					  "libmimalloc*", NULL };

static const char *const runtimes[] = { "libc.so*",   "libc-2*", "ld-linux*",
					"libstdc++*", "libc++*", NULL };

/* Functions that only pass on someone else's request. */
static const char *const wrappers[] = {
	"*alloc",   "*alloc0",	 "*alloc_n",	  "*allocarray", "*memalign",
	"*mmap",    "*strdup",	 "operator new*", "std::*",	 "__gnu_cxx::*",
	"alloc::*", "<alloc::*", "core::*",	  "<core::*",	 "<T as *",
	"__rust_*", "__rdl_*",	 "_start",	  NULL
};

/* What a standard library's headers inline often has no qualified name. */
static const char *const library_sources[] = { "*/include/c++/*", "/rustc/*",
					       "/rust/deps/*", NULL };

/* One call in the source; a frame has several where functions were inlined. */
struct call {
	const struct insn *insn;
	const char *function;
	const struct srcline *line;
};

struct calls {
	ARRAY_OF(struct call) all; /* outermost first */
};

struct call_path *call_path__of(struct pairmap *known, struct tasks *tasks,
				struct process *process,
				const struct heap_event *event)
{
	struct call_path *path = NULL;

	for (unsigned int i = 0; i < event->nr_frames; i++) {
		/* A return address may belong to the next line. */
		struct insn *insn =
			tasks__insn(tasks, process, event->frames[i] - 1);
		struct call_path *callee = path;

		path = pairmap__get(known, (uintptr_t)callee, (uintptr_t)insn);
		if (path)
			continue;
		path = pool__new(tasks->dsos->pool, struct call_path);
		*path = (struct call_path){ .callee = callee, .insn = insn };
		pairmap__set(known, (uintptr_t)callee, (uintptr_t)insn, path);
	}
	return path;
}

bool call_path__is_allocators(const struct call_path *path)
{
	while (path->callee)
		path = path->callee;
	return text__matches_any(path->insn->dso->name, allocators);
}

static void add_calls(struct calls *calls, struct insn *insn)
{
	const struct srcloc *srcloc = insn__srcloc(insn);
	const char *function = symbol__name(insn->symbol);

	for (size_t i = 0; insn->inlined[i]; i++) {
		*array__push(&calls->all) =
			(struct call){ insn, function, insn->inlined_at[i] };
		function = insn->inlined[i];
	}
	*array__push(&calls->all) =
		(struct call){ insn, function, srcloc->line };
}

static bool is_allocator_wrapper(const struct call *call)
{
	return call->insn->dso->is_recorders ||
	       text__matches_any(call->insn->dso->name, allocators) ||
	       text__matches_any(call->insn->dso->name, runtimes) ||
	       text__matches_any(call->function, wrappers) ||
	       (call->line &&
		text__matches_any(call->line->file, library_sources));
}

static const char *describe(const struct call *call, struct pool *pool)
{
	if (!call->line)
		return insn__text(call->insn);
	return pool__format(pool, "%s %s:%d", call->function,
			    basename(call->line->file), call->line->number);
}

/* With its caller, two buffers from one helper get two names. */
const char *call_path__name(struct call_path *path)
{
	struct pool *pool = path->insn->dso->dsos->pool;
	const char *parts[2] = {};
	struct calls calls = {};
	size_t nr_parts = 0;

	if (path->name)
		return path->name;
	for (struct call_path *frame = path; frame; frame = frame->callee)
		add_calls(&calls, frame->insn);
	for (size_t i = calls.all.nr; i-- && nr_parts < ARRAY_SIZE(parts);)
		if (!is_allocator_wrapper(&calls.all.at[i]))
			parts[nr_parts++] = describe(&calls.all.at[i], pool);
	if (!nr_parts)
		parts[0] = describe(&calls.all.at[calls.all.nr - 1], pool);

	path->name = pool__format(pool, "%s%s%s", parts[0],
				  parts[1] ? " < " : "", parts[1] ?: "");
	free(calls.all.at);
	return path->name;
}

/* Looks from the innermost frame outwards. Returns whether all so far only pass the block on. */
static bool find_type(struct call_path *whole, struct call_path *frame)
{
	struct call call = { frame->insn, symbol__name(frame->insn->symbol),
			     NULL };

	if (frame->callee && !find_type(whole, frame->callee))
		return false;
	whole->type = insn__types(frame->insn)->result;
	if (whole->type || !is_allocator_wrapper(&call))
		return false;
	whole->is_type_of_wrapper |=
		!frame->insn->dso->is_recorders &&
		!text__matches_any(frame->insn->dso->name, runtimes);
	return true;
}

/* A wrapper may add a header, or hand out a part of the block. Then the sizes differ. */
struct data_type *call_path__type(struct call_path *path, uint64_t size)
{
	if (!path->knows_type)
		find_type(path, path);
	path->knows_type = true;
	return path->type && (path->is_type_of_wrapper ?
				      size == path->type->size :
				      size >= path->type->size) ?
		       path->type :
		       NULL;
}
