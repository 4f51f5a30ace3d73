/* SPDX-License-Identifier: GPL-2.0 */
/* The mappings of one address space. */
#ifndef TOOLS_PROCESS_MAPS_H
#define TOOLS_PROCESS_MAPS_H

#include <stdbool.h>
#include <stdint.h>

struct map {
	uint64_t start, end;
	uint64_t base; /* the address at which offset 0 would lie */
	const char *name;
	struct dso *dso; /* of code */
	const char *shared_file; /* of shared data: the same in every process */
	union {
		struct call_path *path; /* of an allocation */
		const struct region *region; /* that this is, or is left of */
	};
};

/* A new map replaces whatever it overlaps. All zeroes is an empty set. */
struct maps {
	void *root;
};

/* For an address in no map, the nearest on each side. Any may be NULL. */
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
void maps__copy(struct maps *to, const struct maps *from);
void maps__exit(struct maps *maps);

#endif
