// SPDX-License-Identifier: GPL-2.0
/* The list for people: events by unit and topic, then metrics by group. */
#include <string.h>

#include "events/events.h"
#include "ibslist.h"
#include "util/escape.h"

#define ID_WIDTH 6
#define NAME_WIDTH 36
#define DETAIL "        "

static void print_heading(const char *section, const char *topic)
{
	printf(wants_colour(stdout) ? "\n\033[1m%s: %s\033[0m\n" : "\n%s: %s\n",
	       section, topic);
}

/* Without IBS nothing is supported, which the first line has said once. */
static void print_refusal(const struct listing *listing, char *why)
{
	if (why && listing->cpu)
		printf(wants_colour(stdout) ? DETAIL
			       "\033[33munsupported:\033[0m %s\n" :
					      DETAIL "unsupported: %s\n",
		       why);
	free(why);
}

static void print_event(const struct listing *listing,
			const struct ibs_event *event)
{
	char *name = event__name(event), alias[IBS_ALIAS_MAX];

	printf("  %04X  %-*s %s\n", event->id, NAME_WIDTH, name,
	       event->description);
	free(name);
	print_refusal(listing, listing__why_no_event(listing, event));
	if (!listing->verbose)
		return;

	ibs_event_alias(event, alias);
	printf(DETAIL "derivation:  %s\n", event->derivation);
	printf(DETAIL "words:       config=0x%llx,config1=0x%llx,config2=0x0\n",
	       ibs_event_config(event), ibs_event_config1(event));
	printf(DETAIL "in perf:     %s/%s/\n", ibs_unit_pmu_name(event->unit),
	       alias);
}

static bool same_section(const struct ibs_event *a, const struct ibs_event *b)
{
	return a->unit == b->unit && !strcmp(a->topic, b->topic);
}

static bool starts_section(const struct listing *listing,
			   const struct ibs_event *event)
{
	array__for_each(other, &listing->events)
		if (same_section(*other, event))
			return *other == event;
	return false;
}

static void print_unit(const struct listing *listing, enum ibs_unit unit)
{
	array__for_each(first, &listing->events) {
		if ((*first)->unit != unit || !starts_section(listing, *first))
			continue;
		print_heading(ibs_unit_name(unit), (*first)->topic);
		array__for_each(event, &listing->events)
			if (same_section(*event, *first))
				print_event(listing, *event);
	}
}

static void print_metric(const struct listing *listing,
			 const struct metric *metric)
{
	printf("  %-*s %s (%s)\n", NAME_WIDTH + ID_WIDTH, metric->name,
	       metric->description, metric->unit);
	print_refusal(listing, listing__why_no_metric(listing, metric));
	if (listing->verbose)
		printf(DETAIL "expression:  %s\n", metric->expression);
}

void listing__print_text(const struct listing *listing)
{
	const char *group = "";

	if (listing->cpu)
		printf("For %s (family %Xh, model %02Xh, IBS capabilities %#x)\n",
		       listing->cpu_name, listing->cpu->family,
		       listing->cpu->model, listing->cpu->caps);
	else
		printf("Unsupported here, as this machine has no IBS: --check says why, --cpu zen4 shows a CPU that has.\n");

	print_unit(listing, IBS_UNIT_OP);
	print_unit(listing, IBS_UNIT_FETCH);
	array__for_each(metric, &listing->metrics) {
		if (strcmp(group, (*metric)->group) != 0)
			print_heading("metrics", (*metric)->group);
		group = (*metric)->group;
		print_metric(listing, *metric);
	}
}

void listing__print_names(const struct listing *listing)
{
	array__for_each(event, &listing->events) {
		char *name = event__name(*event);

		if (!listing->cpu || !ibs_event_lacks(*event, listing->cpu))
			puts(name);
		free(name);
	}
	array__for_each(metric, &listing->metrics)
		if (!listing->cpu || !metric__missing(*metric, listing->cpu))
			puts((*metric)->name);
}
