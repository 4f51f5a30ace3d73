/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers as people type them. Spaces around them, and case, do not matter. */
#ifndef TOOLS_UTIL_NUMBER_H
#define TOOLS_UTIL_NUMBER_H

#include <stdint.h>

#define NS_PER_SECOND 1000000000ULL
#define NS_PER_MS 1000000ULL

enum number_kind {
	NUMBER_COUNT, /* 4096, 0X10, 100k, 1.5M, 1_000, 64Ki; k is 1000 */
	NUMBER_SIZE, /* the same, and 4KB or 2MiB; k is 1024 */
	/* 250ms, 1.5s, 2m, 1h, in nanoseconds. They differ on a bare number. */
	NUMBER_SECONDS,
	NUMBER_MILLISECONDS,
};

/* Returns 0, -EINVAL or -ERANGE. */
int number__parse(const char *text, enum number_kind kind, uint64_t *value);

#endif
