// SPDX-License-Identifier: GPL-2.0
/*
 * The allocations that are live in each process. They are kept beside its
 * mappings, and follow the recording's time as those do: a fork copies them, an
 * exec ends them, and an address that is reused has its new owner's name.
 */
#include <sys/param.h>

#include "memory/call-path.h"
#include "memory/resolver.h"
#include "perfdata/heap-notes.h"

static void add_block(struct data_resolver *resolver, struct process *process,
		      const struct heap_event *event, struct map *block)
{
	block->path = call_path__of(&resolver->call_paths, resolver->tasks,
				    process, event);
	if (!block->path)
		return;
	if (event->type == HEAP_ALLOCATE)
		maps__insert(&process->space.blocks, block);
	else if (!call_path__is_allocators(block->path))
		maps__insert(&process->space.mmaps, block);
}

static void free_block(struct maps *blocks, uint64_t address)
{
	const struct map *block = maps__search(blocks, address).found;

	if (block)
		maps__remove(blocks, block->start, block->end);
}

static void take_event(struct data_resolver *resolver,
		       const struct heap_event *event)
{
	struct process *process =
		tasks__thread(resolver->tasks, event->pid, event->pid)->process;
	struct map block = {
		.start = event->address,
		.end = event->address + MIN(event->size, ~event->address),
		.base = event->address,
	};

	switch (event->type) {
	case HEAP_ALLOCATE:
	case HEAP_MAP:
		add_block(resolver, process, event, &block);
		break;
	case HEAP_FREE:
		free_block(&process->space.blocks, event->address);
		break;
	case HEAP_UNMAP:
		maps__remove(&process->space.mmaps, block.start, block.end);
		break;
	}
}

bool data_resolver__take_heap_note(struct data_resolver *resolver,
				   const struct perf_event_header *note)
{
	struct heap_event event;

	if (!heap_event__read(&event, note))
		return false;
	take_event(resolver, &event);
	return true;
}

/* All blocks from one call path are one object, as large as the largest of them. */
void heap__resolve(struct data_lookup *lookup)
{
	const struct address_space *space = &lookup->process->space;
	const struct data_object *mapping = lookup->ref.mapping;
	const struct map *block, *found;
	struct data_object *object;
	const char *name;

	block = maps__search(&space->blocks, lookup->address).found;
	found = block ?: maps__search(&space->mmaps, lookup->address).found;
	if (!found)
		return;

	name = call_path__name(found->path);
	object = data_objects__get(lookup->objects, (uintptr_t)name,
				   mapping->owner);
	object->kind = block ? "heap" : mapping->owner ? "mmap" : "shared";
	object->name = name;
	object->allocation = object->allocation ?: found->path;
	object->size = MAX(object->size, found->end - found->base);
	data_object__take_owner(object, mapping);
	lookup->ref.object = object;
	lookup->ref.offset = lookup->address - found->base;
}

static const char *why_untracked(const struct address_space *space)
{
	if (!(space->loaded & LOADED_LOADER))
		return "it is linked statically";
	if (!(space->loaded & LOADED_HEAP_LIBRARY))
		return "it did not load " HEAP_LIBRARY
		       ": ibsrec did not start it, LD_PRELOAD was cleared, or the file is out of its reach";
	if (!(space->loaded & LOADED_HEAP_QUEUE))
		return "it lost ibsrec's descriptor, and may not open that again";
	if (space->program &&
	    (dso__defines(space->program, "malloc") ||
	     dso__defines(space->program, "runtime.mallocgc")))
		return "it has an allocator of its own";
	return NULL;
}

/* A process is judged again whenever it has loaded more. */
void heap__check_tracking(struct data_resolver *resolver,
			  const struct process *process)
{
	struct untracked_process *entry =
		pairmap__get(&resolver->untracked, process->id, 0);

	if (entry && entry->loaded == process->space.loaded)
		return;
	entry = entry ?:
			pairmap__set(&resolver->untracked, process->id, 0,
				     pool__new(resolver->objects.pool,
					       struct untracked_process));
	*entry = (struct untracked_process){ process->pid,
					     process->space.loaded,
					     process->comm,
					     why_untracked(&process->space) };
}

void heap__follow_loading(struct data_resolver *resolver, uint32_t pid)
{
	const struct process *process =
		pairmap__get(&resolver->tasks->processes, pid, 0);

	if (resolver->expects_allocations && process &&
	    (process->is_execed ||
	     pairmap__get(&resolver->untracked, process->id, 0)))
		heap__check_tracking(resolver, process);
}
