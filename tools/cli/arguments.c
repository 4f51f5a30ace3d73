// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>

#include "cli/arguments.h"
#include "cli/message.h"
#include "events/events.h"
#include "host/host.h"
#include "util/text.h"

uint64_t cli__number(const char *option, const char *text,
		     enum number_kind kind, uint64_t min, uint64_t max)
{
	static const char *const examples[] = {
		[NUMBER_COUNT] = "a whole number, such as 4096, 0x1000 or 100k",
		[NUMBER_SIZE] = "a size, such as 4096, 64K or 1.5G",
		[NUMBER_SECONDS] = "a time, such as 10 (seconds), 500ms or 2m",
		[NUMBER_MILLISECONDS] =
			"a time, such as 500 (milliseconds), 1.5s or 2m",
	};
	uint64_t value = 0, limit;
	int err = number__parse(text, kind, &value);
	const char *side;

	if (err == -EINVAL)
		die_usage("%s takes %s, not '%s'", option, examples[kind],
			  text);
	if (!err && value >= min && value <= max)
		return value;

	limit = !err && value < min ? min : max;
	side = !err && value < min ? "least" : "most";
	if (kind >= NUMBER_SECONDS)
		die_usage("%s must be at %s %gs, not '%s'", option, side,
			  (double)limit / NS_PER_SECOND, text);
	die_usage("%s must be at %s %" PRIu64 ", not '%s'", option, side, limit,
		  text);
}

void cli__idlist(struct idlist *list, const char *option, const char *text)
{
	struct error error = {};

	if (!*text__skip_space(text))
		die_usage("%s needs at least one number", option);
	if (!idlist__parse(list, text, &error))
		return;
	error__set_at(&error, error.code, text, text + error.offset, "%s: %s",
		      option, error.message);
	error__die(&error);
}

const struct ibs_generation *cli__named_cpu(const char *text,
					    struct ibs_cpu *cpu)
{
	const struct ibs_generation *it = host__named_cpu(text, cpu);
	char *known = NULL;

	if (it)
		return it;
	for (it = ibs_generations; it->name; it++)
		text__append(&known, " ", "%s", it->name);
	die_usage("unknown CPU '%s'; choose one of: %s", text, known);
}

void cli__take_events(void *events, const char *text)
{
	struct error error = {};

	if (event_list__parse(events, text, &error))
		error__die(&error);
}

void cli__take_filter(void *events, const char *text)
{
	struct error error = {};

	if (event_list__filter(events, text, &error))
		error__die(&error);
}
