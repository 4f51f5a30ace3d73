/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the event parser share. */
#ifndef TOOLS_EVENTS_PARSE_H
#define TOOLS_EVENTS_PARSE_H

#include "events/events.h"
#include "filter/scanner.h"

/* Besides letters, digits and '_', as in task-clock and LS_DISPATCH.LD_DISPATCH. */
#define EVENT_NAME_CHARS "-."

/* An event while it is being read. */
struct event_draft {
	struct event_spec spec;
	const char *start; /* in the input */
	char *head; /* its name, without unit, terms or modifiers */
	char *terms; /* in standard spelling */
	bool in_cpu_pmu; /* written cpu/.../ */
	bool encoded; /* a name or a term has said what to count */
	unsigned int terms_seen;
	unsigned int modifiers;
	unsigned int precision;
};

void event_draft__set_event(struct event_draft *draft,
			    const struct ibs_event *event);
int event_draft__set_non_ibs(struct event_draft *draft, struct scanner *scanner,
			     struct word name);

/* Reads what follows the opening '/', and the closing one. */
int event_draft__scan_terms(struct event_draft *draft, struct scanner *scanner);

bool modifiers__spelled_by(struct word word);
/* Modifiers add up: an event's own, then its group's. */
int event_draft__add_modifiers(struct event_draft *draft,
			       struct scanner *scanner, struct word word);
/* Sets the attr, and appends the letters to the allocated *@letters. */
int event_draft__apply_modifiers(struct event_draft *draft,
				 struct scanner *scanner, bool leads,
				 char **letters);
void event_draft__drop_leader_modifiers(struct event_draft *draft,
					unsigned int own);

int event_list__check_precise(const struct event_list *list,
			      struct error *error);

#endif
