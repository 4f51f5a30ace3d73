// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "memory/blocks.h"
#include "memory/call-path.h"
#include "perfdata/heap-notes.h"

static void add_block(struct tasks *tasks, struct process *process,
		      const struct heap_event *event, struct map *block)
{
	struct layout *layout;

	block->path = call_path__of(tasks, process, event);
	if (!block->path)
		return;
	layout = process__own_layout(process);
	if (event->type == HEAP_ALLOCATE)
		maps__insert(&layout->blocks, block);
	else if (!call_path__is_allocators(block->path))
		maps__insert(&layout->areas, block);
}

static void free_block(struct process *process, uint64_t address)
{
	const struct map *block;

	if (!process->layout)
		return;
	block = maps__search(&process->layout->blocks, address).found;
	if (block)
		maps__remove(&process__own_layout(process)->blocks,
			     block->start, block->end);
}

static void take_event(struct tasks *tasks, const struct heap_event *event)
{
	struct process *process =
		tasks__thread(tasks, event->pid, event->pid)->process;
	struct map block = {
		.start = event->address,
		.end = event->address + MIN(event->size, ~event->address),
		.base = event->address,
	};

	switch (event->type) {
	case HEAP_ALLOCATE:
	case HEAP_MAP:
		add_block(tasks, process, event, &block);
		break;
	case HEAP_FREE:
		free_block(process, event->address);
		break;
	case HEAP_UNMAP:
		maps__remove(&process__own_layout(process)->areas, block.start,
			     block.end);
		break;
	}
}

bool blocks__update(struct tasks *tasks, const struct perf_event_header *note)
{
	struct heap_event event;

	if (!heap_event__read(&event, note))
		return false;
	take_event(tasks, &event);
	return true;
}

/* All blocks from one site are one object, as large as the largest of them. */
bool blocks__name(struct objects *objects, const struct process *process,
		  uint64_t address, struct datum *datum)
{
	const struct process *owner = datum->mapping->process;
	const struct map *block, *area;
	struct object *object;
	const char *name;

	if (!process->layout)
		return false;
	block = maps__search(&process->layout->blocks, address).found;
	area = block ?: maps__search(&process->layout->areas, address).found;
	if (!area)
		return false;

	name = call_path__name(area->path);
	object = objects__get(objects, name, (uintptr_t)owner);
	object->kind = block ? "heap" : owner ? "mmap" : "shared";
	object->name = name;
	object->process = owner;
	object->size = MAX(object->size, area->end - area->base);
	datum->object = object;
	datum->offset = address - area->base;
	return true;
}
