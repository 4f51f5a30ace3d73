// SPDX-License-Identifier: GPL-2.0
/* A metric's expression asks for no event that it did not declare. */
#include <string.h>

#include "cli/message.h"
#include "events/metrics.h"
#include "util/alloc.h"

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
	struct error error = {};

	if (metric__events(&metric, &events, &error))
		error__print(&error);
	else
		metric__value(&metric, count_of, &events);
	error__exit(&error);
	free(text);
	return 0;
}
