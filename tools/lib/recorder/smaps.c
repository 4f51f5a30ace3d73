// SPDX-License-Identifier: GPL-2.0
/* Linux's Documentation/filesystems/proc.rst has both formats. */
#include <ctype.h>
#include <string.h>

#include <ibs/types.h>

#include "recorder/smaps.h"
#include "util/text.h"

#define RESIDENT_BYTES_MIN (64 << 10)

static const struct {
	const char *label;
	bool is_resident, is_huge;
} sizes[] = {
	{ "Rss:", true, false },
	{ "AnonHugePages:", false, true },
	{ "ShmemPmdMapped:", false, true },
	{ "FilePmdMapped:", false, true },
	{ "Shared_Hugetlb:", true, true },
	{ "Private_Hugetlb:", true, true },
};

static void add_size(struct meta_mapping *mapping, const char *line)
{
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		size_t len = strlen(sizes[i].label);
		uint64_t bytes = strncmp(line, sizes[i].label, len) ?
					 0 :
					 strtoull(line + len, NULL, 10) << 10;

		mapping->resident += sizes[i].is_resident ? bytes : 0;
		mapping->huge += sizes[i].is_huge ? bytes : 0;
	}
}

static void drop_last_if_tiny(struct smaps *smaps)
{
	const struct meta_mapping *last =
		smaps->nr ? &smaps->at[smaps->nr - 1] : NULL;

	smaps->nr -= last && !last->name && last->resident < RESIDENT_BYTES_MIN;
}

/* "START-END rw-p OFFSET DEVICE INODE  NAME" */
static void start_mapping(struct smaps *smaps, char *line)
{
	struct meta_mapping *mapping;
	const char *name;

	drop_last_if_tiny(smaps);
	mapping = array__push(smaps);
	mapping->start = strtoull(line, &line, 16);
	mapping->end = strtoull(line + !!*line, &line, 16);
	name = line + strcspn(line, "[/");
	if (!strncmp(name, "[anon", strlen("[anon")))
		mapping->name = must(strndup(name, strcspn(name, "\n")));
}

static int compare_start(const void *key, const void *item)
{
	const struct meta_mapping *mapping = item;
	const uint64_t *start = key;

	return (*start > mapping->start) - (*start < mapping->start);
}

/* "START POLICY anon=12 N0=4 N1=8 ...". A policy may have spaces: "prefer (many):0-1". */
static void add_placement(struct smaps *smaps, char *line)
{
	uint64_t start = strtoull(line, &line, 16);
	struct meta_mapping *mapping = bsearch(&start, smaps->at, smaps->nr,
					       sizeof(*mapping), compare_start);
	char *word;

	while (mapping && (word = strtok_r(line, "\n ", &line))) {
		if (!mapping->policy || *word == '(' ||
		    !strcmp(mapping->policy, "weighted"))
			text__append(&mapping->policy, " ", "%s", word);
		else if (word[0] == 'N' && isdigit((unsigned char)word[1]))
			text__append(&mapping->pages_by_node, " ", "%s", word);
	}
}

void smaps__read(struct smaps *smaps, FILE *file, FILE *numa_maps)
{
	char *line = NULL;
	size_t size = 0;

	while (getline(&line, &size, file) > 0) {
		if (!isupper((unsigned char)*line))
			start_mapping(smaps, line);
		else if (smaps->nr)
			add_size(&smaps->at[smaps->nr - 1], line);
	}
	drop_last_if_tiny(smaps);
	while (smaps->nr && numa_maps && getline(&line, &size, numa_maps) > 0)
		add_placement(smaps, line);
	free(line);
}

void smaps__exit(struct smaps *smaps)
{
	array__for_each(mapping, smaps) {
		free(mapping->name);
		free(mapping->policy);
		free(mapping->pages_by_node);
	}
	free(smaps->at);
	*smaps = (struct smaps){};
}
