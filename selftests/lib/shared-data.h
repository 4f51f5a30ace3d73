/* SPDX-License-Identifier: GPL-2.0 */
/* The public data in ../shared/data, which a checkout may not have. */
#ifndef SELFTESTS_SHARED_DATA_H
#define SELFTESTS_SHARED_DATA_H

#include <stdbool.h>
#include <stdio.h>

#define SHARED_DATA_ABSENT "the public data is not in ../shared/data"
#define SHARED_COLUMNS_MAX 64

/* A CSV or TSV file with a header line and no quoting. */
struct shared_table {
	FILE *file;
	const char *separator;
	char header[2048];
	char row[2048];
	char *names[SHARED_COLUMNS_MAX];
	char *cells[SHARED_COLUMNS_MAX];
};

bool shared_table__open(struct shared_table *table, const char *name);

/* Closes the file when it returns false. */
bool shared_table__next(struct shared_table *table);

/* A column that does not exist aborts. */
const char *shared_table__cell(const struct shared_table *table,
			       const char *column);

#endif
