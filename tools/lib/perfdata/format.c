// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <sys/stat.h>

#include "perfdata/format.h"

bool is_recording(const char *path)
{
	uint64_t magic = 0;
	struct stat st;
	FILE *file;
	bool whole;

	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return false;
	file = fopen(path, "re");
	if (!file)
		return false;
	whole = fread(&magic, sizeof(magic), 1, file);
	fclose(file);
	return whole && magic == PERF_FILE_MAGIC;
}
