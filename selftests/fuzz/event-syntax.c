// SPDX-License-Identifier: GPL-2.0
/* The argument of -e: whatever parses can be resolved and explained. */
#include <string.h>

#include "alloc.h"
#include "lang/events.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = must(strndup((const char *)data, size));
	struct event_list list = {};
	struct diag diag = {};
	struct ibs_cpu cpu;

	ibs_cpu_init(&cpu, 0x1a, 0x50, 0x9fbff);
	if (event_list__parse(&list, text, &diag) ||
	    event_list__resolve(&list, &cpu, size % 2, &diag))
		diag__print(&diag);
	else
		event_list__explain(&list, true, stdout);

	event_list__exit(&list);
	diag__exit(&diag);
	free(text);
	return 0;
}
