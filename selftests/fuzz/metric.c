// SPDX-License-Identifier: GPL-2.0
/* A metric's expression asks for no event that it did not declare. */
#include <string.h>

#include "alloc.h"
#include "lang/metrics.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static double count_of(const struct ibs_event *event, void *context)
{
	const struct metric_events *events = context;

	for (size_t i = 0; i < events->nr; i++)
		if (events->at[i] == event)
			return (double)i;
	abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = must(strndup((const char *)data, size));
	const struct metric metric = { .expression = text };
	struct metric_events events;
	struct diag diag = {};

	if (metric__events(&metric, &events, &diag))
		diag__print(&diag);
	else
		metric__value(&metric, count_of, &events);
	diag__exit(&diag);
	free(text);
	return 0;
}
