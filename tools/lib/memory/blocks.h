/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The allocations that are live in each process. They are kept beside its
 * mappings, and follow the recording's time as those do: a fork copies them, an
 * exec ends them, and an address that is reused has its new owner's name.
 */
#ifndef TOOLS_MEMORY_BLOCKS_H
#define TOOLS_MEMORY_BLOCKS_H

#include "memory/objects.h"

/* Takes in a NOTE_HEAP. False if it is damaged. */
bool blocks__update(struct tasks *tasks, const struct perf_event_header *note);

/* If @address was allocated, makes that the object of @datum. */
bool blocks__name(struct objects *objects, const struct process *process,
		  uint64_t address, struct datum *datum);

#endif
