/* SPDX-License-Identifier: GPL-2.0 */
/* <linux/perf_event.h>, with what the headers of RHEL 8 lack. */
#ifndef TOOLS_PERFDATA_UAPI_H
#define TOOLS_PERFDATA_UAPI_H

#include <linux/perf_event.h>

#ifndef PERF_ATTR_SIZE_VER7
#define PERF_ATTR_SIZE_VER7 128
#endif

/* An enumerator in newer headers, so #ifndef cannot tell. */
#define PERF_FORMAT_LOST (1U << 4)

#endif
