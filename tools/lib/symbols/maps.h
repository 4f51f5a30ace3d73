/* SPDX-License-Identifier: GPL-2.0 */
/* Address ranges that do not overlap: mappings, heap blocks or regions. */
#ifndef TOOLS_SYMBOLS_MAPS_H
#define TOOLS_SYMBOLS_MAPS_H

#include <stdbool.h>
#include <stdint.h>

struct map {
	uint64_t start, end;
	uint64_t base; /* the address at which offset 0 would lie */
	const char *name;
	bool is_anonymous; /* its name is "//anon" */
	bool is_heap; /* "[heap]" */
	struct dso *dso; /* of code */
	const char *shared_file; /* of shared data: the same in every process */
	union {
		struct call_path *path; /* of an allocation */
		const struct region *region; /* that this is, or is left of */
	};
};

/* A new map replaces whatever it overlaps. All zeroes is an empty set. */
struct maps {
	struct map_node *root;
};

/* For an address in no map, the nearest on each side. Any may be NULL. Valid until a change. */
struct map_search {
	const struct map *found, *below, *above;
};

void maps__insert(struct maps *maps, const struct map *map);
void maps__remove(struct maps *maps, uint64_t start, uint64_t end);
struct map_search maps__search(const struct maps *maps, uint64_t address);
/* In order of address. */
void maps__walk(const struct maps *maps,
		void (*visit)(const struct map *map, void *context),
		void *context);
/* Takes constant time. The copy and the original then change independently. */
struct maps maps__copy(const struct maps *maps);
void maps__exit(struct maps *maps);

#endif
