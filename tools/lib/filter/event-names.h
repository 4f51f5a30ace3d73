/* SPDX-License-Identifier: GPL-2.0 */
/* The spellings of IBS events, for all three parsers. */
#ifndef TOOLS_FILTER_EVENT_NAMES_H
#define TOOLS_FILTER_EVENT_NAMES_H

#include <ibs/events.h>

#include "filter/scanner.h"

#define ANY_UNIT IBS_NR_UNITS

/* The unit that @word names, as ours or as the in-tree PMU; else ANY_UNIT. */
enum ibs_unit event__unit_named(struct word word);

/* By name, id or alias. NULL if @unit has none, or if both units have one. */
const struct ibs_event *event__lookup(struct word word, enum ibs_unit unit);

/* Says why event__lookup() found nothing. @others holds further names to offer. */
int event__unknown(struct scanner *scanner, struct word word,
		   enum ibs_unit unit, const struct suggester *others);

/* Reads [UNIT:]NAME. Without a prefix, @unit decides. */
int event__scan(struct scanner *scanner, enum ibs_unit unit,
		const struct ibs_event **event);

#endif
