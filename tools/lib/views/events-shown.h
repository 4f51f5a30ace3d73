/* SPDX-License-Identifier: GPL-2.0 */
/* The events of a view that has room for only a few. */
#ifndef TOOLS_VIEWS_EVENTS_SHOWN_H
#define TOOLS_VIEWS_EVENTS_SHOWN_H

#include "views/view.h"

#define EVENTS_SHOWN 6

struct events_shown {
	const struct query *at[EVENTS_SHOWN];
	size_t nr;
	bool has_more;
};

/* Those of -e. Else the recorded ones, and where ops went wrong and waited. */
void events_shown__init(struct events_shown *events, struct query_set *queries);
void events_shown__add_notes(const struct events_shown *events,
			     struct view *view, struct document *doc);

#endif
