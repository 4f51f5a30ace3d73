/* SPDX-License-Identifier: GPL-2.0 */
/* Small text files, such as those of /sys and /proc, by printf-style path. */
#ifndef TOOLS_HOST_SYSFS_H
#define TOOLS_HOST_SYSFS_H

#include "util/idlist.h"

#define SYSFS_CPUS "/sys/devices/system/cpu"
#define SYSFS_NODES "/sys/devices/system/node"
#define SYSFS_PMUS "/sys/bus/event_source/devices"

/* The cores of a CCX share the L3 cache, which is also "index3" in sysfs. */
#define CCX_CACHE_LEVEL 3
#define SYSFS_CCX_CACHE SYSFS_CPUS "/cpu%d/cache/index3"

/* The text without its last newline, to be freed; or NULL, with errno set. */
char *sysfs__read(const char *fmt, ...) __attribute__((format(printf, 1, 2)));

/* The decimal number that the file starts with, or else @fallback. */
long sysfs__read_long(long fallback, const char *fmt, ...)
	__attribute__((format(printf, 2, 3)));

/* Adds the CPUs that are online to @cpus. */
int sysfs__online_cpus(struct idlist *cpus, struct error *error);

/* Adds the ids of a file such as "0-3,8", if it can be read. */
void sysfs__read_list(struct idlist *list, const char *fmt, ...)
	__attribute__((format(printf, 2, 3)));
/* Adds the CPUs that the PMU of that attr.type counts on, if it names any. */
void sysfs__pmu_cpumask(unsigned int type, struct idlist *cpus);

#endif
