/* SPDX-License-Identifier: GPL-2.0 */
/* From the call stack of an allocation to a name for what was allocated. */
#ifndef TOOLS_MEMORY_CALL_PATH_H
#define TOOLS_MEMORY_CALL_PATH_H

#include "perfdata/heap-event.h"
#include "process/tasks.h"

/* Equal call stacks have equal addresses. */
struct call_path {
	struct call_path *callee; /* the frames further in, or NULL */
	struct insn *insn;
	const char *name; /* see call_path__name() */
	struct data_type *type; /* see call_path__type() */
	bool knows_type, is_type_of_wrapper;
};

/* @known holds the paths made so far. NULL if @event has no frames. */
struct call_path *call_path__of(struct pairmap *known, struct tasks *tasks,
				struct process *process,
				const struct heap_event *event);

/*
 * "function file:line < caller file:line", passing over allocators and their
 * wrappers. Interned. It reads debug information, so ask only for what is shown.
 */
const char *call_path__name(struct call_path *path);

/*
 * The struct that a block of @size from @path starts with, by what its caller
 * does with it; or NULL.
 */
struct data_type *call_path__type(struct call_path *path, uint64_t size);

/* Whether it is malloc's own request for memory, which it will hand out. */
bool call_path__is_allocators(const struct call_path *path);

#endif
