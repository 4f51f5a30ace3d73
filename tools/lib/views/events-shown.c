// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "views/columns.h"
#include "views/events-shown.h"

static const char *const extra_events[] = { "ibs_op:MISPREDICTED_BRANCH",
					    "ibs_op:DC_LOAD_LAT" };

static void add_event(struct events_shown *events, const struct query *event)
{
	if (!event->is_complete)
		return;
	if (events->nr < EVENTS_SHOWN)
		events->at[events->nr++] = event;
	else
		events->has_more = true;
}

static bool has_event(const struct events_shown *events, const char *name)
{
	for (size_t i = 0; i < events->nr; i++)
		if (!strcmp(events->at[i]->name, name))
			return true;
	return false;
}

/* A fetch covers many instructions, and lands on the line of the first. */
static bool is_of_fetches(const struct query *event)
{
	return event->recorded_event->desc->ibs &&
	       event->recorded_event->desc->unit == IBS_UNIT_FETCH;
}

void events_shown__init(struct events_shown *events, struct query_set *queries)
{
	array__for_each(event, &queries->events)
		if (queries->has_event_option || !events->nr ||
		    !is_of_fetches(*event))
			add_event(events, *event);
	for (size_t i = 0;
	     !queries->has_event_option && i < ARRAY_SIZE(extra_events); i++)
		if (!has_event(events, extra_events[i]))
			add_event(events, query_set__get_event(
						  queries, extra_events[i]));
}

void events_shown__add_notes(const struct events_shown *events,
			     struct view *view, struct document *doc)
{
	note_event_coverage(view, doc);
	if (events->has_more)
		document__note(
			doc, "Only %d events are shown. Choose others with -e.",
			EVENTS_SHOWN);
}
