/* SPDX-License-Identifier: GPL-2.0 */
/* Small text files, such as those of /sys and /proc, by printf-style path. */
#ifndef TOOLS_HOST_SYSFS_H
#define TOOLS_HOST_SYSFS_H

#include "util/idlist.h"

#define SYSFS_CPUS "/sys/devices/system/cpu"
#define SYSFS_PMUS "/sys/bus/event_source/devices"

/* The text without its last newline, to be freed; or NULL, with errno set. */
char *sysfs__read(const char *fmt, ...) __attribute__((format(printf, 1, 2)));

/* The decimal number that the file starts with, or else @fallback. */
long sysfs__read_long(long fallback, const char *fmt, ...)
	__attribute__((format(printf, 2, 3)));

/* Adds the CPUs that are online to @cpus. */
int sysfs__online_cpus(struct idlist *cpus, struct error *error);

#endif
