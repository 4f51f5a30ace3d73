/* SPDX-License-Identifier: GPL-2.0 */
/* Events that are not IBS: libpfm4 knows their names. */
#ifndef TOOLS_EVENTS_NON_IBS_H
#define TOOLS_EVENTS_NON_IBS_H

#include "filter/scanner.h"
#include "perfdata/uapi.h"

/* Sets the type and configs of @attr. Returns 0 or -EINVAL. */
int non_ibs__encode(struct scanner *scanner, struct word name,
		    struct perf_event_attr *attr);

#endif
