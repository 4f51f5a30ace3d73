// SPDX-License-Identifier: GPL-2.0
#include "cli/arguments.h"
#include "cli/complete.h"
#include "cli/options.h"
#include "ibslist.h"

static const char usage[] =
	"Usage: ibslist [--cpu NAME] [-v | --json | --names] [PATTERN...]\n"
	"       ibslist [--cpu NAME] -e EVENTS [--filter EXPR]...\n"
	"       ibslist --check [--json]\n"
	"List IBS events and metrics, and whether this CPU supports them.\n"
	"A PATTERN is a part of a name, id, topic or group; a glob; or 'events' or\n"
	"'metrics'.\n";

static void take_cpu(void *data, const char *name)
{
	struct ibslist *ibslist = data;

	ibslist->listing.cpu = &ibslist->named_cpu;
	ibslist->listing.cpu_name =
		cli__named_cpu(name, &ibslist->named_cpu)->name;
}

static void complete_patterns(void)
{
	complete__events();
	complete__metrics();
}

static void check_options(const struct ibslist *ibslist, bool has_patterns)
{
	if (ibslist->check && (has_patterns || ibslist->listing.cpu ||
			       ibslist->events.nr || ibslist->names))
		die_usage(
			"--check is about this host, and goes only with --json");
	if (ibslist->events.nr &&
	    (has_patterns || ibslist->json || ibslist->names))
		die_usage("-e goes only with --filter and --cpu");
	if (ibslist->json && ibslist->names)
		die_usage("choose --json or --names");
}

char **ibslist__parse_options(struct ibslist *ibslist, int argc, char **argv)
{
	const struct cli_option options[] = {
		{ 0, "cpu", "NAME",
		  "for another CPU: fam10h, fam15h, zen1 to zen6",
		  .take = take_cpu, .data = ibslist,
		  .complete = complete__cpu_names },
		{ 'v', "verbose", NULL,
		  "also show derivations, words and expressions",
		  .flag = &ibslist->listing.verbose },
		{ 0, "json", NULL, "print JSON", .flag = &ibslist->json },
		{ 0, "names", NULL,
		  "print only the supported names, one a line",
		  .flag = &ibslist->names },
		{ 'e', "event", "EVENTS",
		  "show how these are encoded, and what runs where",
		  .take = cli__take_events, .data = &ibslist->events,
		  .complete = complete__events },
		{ 0, "filter", "EXPR", "narrow the events of the -e before it",
		  .take = cli__take_filter, .data = &ibslist->events },
		{ 0, "check", NULL,
		  "diagnose this host; exit 1 if it cannot sample",
		  .flag = &ibslist->check },
		{}
	};
	struct cli_command command = { .usage = usage,
				       .complete_operand = complete_patterns };
	char **patterns;

	cli__add_options(&command, "Options", options);
	patterns = cli__parse(&command, argc, argv);
	check_options(ibslist, *patterns);
	return patterns;
}
