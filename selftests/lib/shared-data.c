// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "shared-data.h"

static void split(char *line, const char *separator, char **cells)
{
	line[strcspn(line, "\r\n")] = '\0';
	for (int i = 0; i < SHARED_COLUMNS_MAX; i++)
		cells[i] = strsep(&line, separator);
}

bool shared_table__open(struct shared_table *table, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/../shared/data/%s",
		 getenv("IBS_SRC") ?: ".", name);
	table->file = fopen(path, "r");
	if (!table->file)
		return false;
	if (!fgets(table->header, sizeof(table->header), table->file))
		abort();
	table->separator = strchr(table->header, '\t') ? "\t" : ",";
	split(table->header, table->separator, table->names);
	return true;
}

bool shared_table__next(struct shared_table *table)
{
	if (!fgets(table->row, sizeof(table->row), table->file)) {
		fclose(table->file);
		return false;
	}
	split(table->row, table->separator, table->cells);
	return true;
}

const char *shared_table__cell(const struct shared_table *table,
			       const char *column)
{
	for (int i = 0; i < SHARED_COLUMNS_MAX && table->names[i]; i++)
		if (!strcmp(table->names[i], column))
			return table->cells[i] ?: "";
	fprintf(stderr, "no column %s\n", column);
	abort();
}
