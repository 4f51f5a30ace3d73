// SPDX-License-Identifier: GPL-2.0
/* The argument of -e: whatever parses can be resolved and explained. */
#include <string.h>

#include "cli/message.h"
#include "events/events.h"
#include "util/alloc.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = must(strndup((const char *)data, size));
	struct event_list list = {};
	struct error error = {};
	struct ibs_cpu cpu;

	ibs_cpu_init(&cpu, 0x1a, 0x50, 0x9fbff);
	if (event_list__parse(&list, text, &error) ||
	    event_list__resolve(&list, &cpu, size % 2, &error))
		error__print(&error);
	else
		event_list__explain(&list, true, stdout);

	event_list__exit(&list);
	error__exit(&error);
	free(text);
	return 0;
}
