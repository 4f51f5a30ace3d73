// SPDX-License-Identifier: GPL-2.0
/* Preloaded, it makes perf_event_open() refuse what Linux 4.18 does not know. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#define FLAGS_WORD 5
#define FIRST_NEW_FLAG 29 /* ksymbol */

long syscall(long number, long a, long b, long c, long d, long e, long f)
{
	long (*real)(long number, ...) = dlsym(RTLD_NEXT, "syscall");
	const struct perf_event_attr *attr = (void *)a;

	if (number == SYS_perf_event_open &&
	    (attr->sample_type >= 2 * PERF_SAMPLE_PHYS_ADDR ||
	     attr->read_format >= 2 * PERF_FORMAT_GROUP ||
	     ((const __u64 *)attr)[FLAGS_WORD] >> FIRST_NEW_FLAG)) {
		errno = EINVAL;
		return -1;
	}
	return real(number, a, b, c, d, e, f);
}
