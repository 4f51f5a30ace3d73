// SPDX-License-Identifier: GPL-2.0
/* Which events and metrics are listed, and whether the CPU supports them. */
#include <fnmatch.h>
#include <string.h>

#include "events/events.h"
#include "ibslist.h"
#include "util/text.h"

#define NO_IBS "this machine has no IBS"

/* A pattern with wildcards must match a whole name; any other, a part. */
static bool matches(const char *pattern, const char *name)
{
	if (strpbrk(pattern, "*?["))
		return !fnmatch(pattern, name, FNM_CASEFOLD);
	return strcasestr(name, pattern);
}

static bool event_matches(const char *pattern, const struct ibs_event *event)
{
	char *name = event__name(event), *id = strfmt("%04X", event->id);
	bool found = matches(pattern, name) || matches(pattern, event->name) ||
		     matches(pattern, id) || matches(pattern, event->topic) ||
		     !strcasecmp(pattern, "events") ||
		     event__find(pattern) == event;

	free(name);
	free(id);
	return found;
}

static bool metric_matches(const char *pattern, const struct metric *metric)
{
	return matches(pattern, metric->name) ||
	       matches(pattern, metric->group) ||
	       !strcasecmp(pattern, "metrics");
}

static void require_match(const char *pattern)
{
	struct suggester suggester = { .word = pattern,
				       .len = strlen(pattern) };
	const struct ibs_event *event;

	ibs_for_each_event(event) {
		if (event_matches(pattern, event))
			return;
		suggester__offer(&suggester, event->name);
	}
	for_each_metric(metric) {
		if (metric_matches(pattern, metric))
			return;
		suggester__offer(&suggester, metric->name);
	}
	die("no event or metric matches '%s'; %s", pattern,
	    suggester__text(&suggester, "without a pattern, all are listed"));
}

void listing__select(struct listing *listing, char **patterns)
{
	const struct ibs_event *event;

	for (char **pattern = patterns; *pattern; pattern++)
		require_match(*pattern);

	ibs_for_each_event(event) {
		bool wanted = !*patterns;

		for (char **pattern = patterns; *pattern; pattern++)
			wanted |= event_matches(*pattern, event);
		if (wanted)
			*array__push(&listing->events) = event;
	}
	for_each_metric(metric) {
		bool wanted = !*patterns;

		for (char **pattern = patterns; *pattern; pattern++)
			wanted |= metric_matches(*pattern, metric);
		if (wanted)
			*array__push(&listing->metrics) = metric;
	}
}

char *listing__why_no_event(const struct listing *listing,
			    const struct ibs_event *event)
{
	enum ibs_feature lacks;

	if (!listing->cpu)
		return strfmt(NO_IBS);
	lacks = ibs_event_lacks(event, listing->cpu);
	return lacks ? strfmt("%s", ibs_feature_reason(lacks)) : NULL;
}

char *listing__why_no_metric(const struct listing *listing,
			     const struct metric *metric)
{
	return listing->cpu ? metric__why_unsupported(metric, listing->cpu) :
			      strfmt(NO_IBS);
}
