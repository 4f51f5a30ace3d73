// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>

#include "events/events.h"
#include "ibslist.h"

static const char usage[] =
	"Usage: ibslist [--cpu NAME] [-v | --json | --names] [PATTERN...]\n"
	"       ibslist [--cpu NAME] -e EVENTS [--filter EXPR]...\n"
	"       ibslist --check [--json]\n"
	"List IBS events and metrics, and whether this CPU supports them.\n"
	"\n"
	"  PATTERN            a part of a name, id, topic or group; a glob;\n"
	"                     or 'events' or 'metrics'\n"
	"      --cpu NAME     for another CPU: fam10h, fam15h, zen1 to zen6\n"
	"  -v, --verbose      also show derivations, words and expressions\n"
	"      --json         print JSON\n"
	"      --names        print only the supported names, one a line\n"
	"  -e, --event EVENTS show how these are encoded, and what runs where\n"
	"      --filter EXPR  narrow the events of the -e before it\n"
	"      --check        diagnose this host; exit 1 if it cannot sample\n"
	"  -h, --help\n"
	"      --version\n";

enum { OPT_CPU = 256, OPT_JSON, OPT_NAMES, OPT_FILTER, OPT_CHECK, OPT_VERSION };

static const struct option long_options[] = {
	{ "cpu", required_argument, NULL, OPT_CPU },
	{ "verbose", no_argument, NULL, 'v' },
	{ "json", no_argument, NULL, OPT_JSON },
	{ "names", no_argument, NULL, OPT_NAMES },
	{ "event", required_argument, NULL, 'e' },
	{ "filter", required_argument, NULL, OPT_FILTER },
	{ "check", no_argument, NULL, OPT_CHECK },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, OPT_VERSION },
	{}
};

struct options {
	struct listing listing;
	struct ibs_cpu named_cpu;
	struct event_list events;
	bool json, names, check;
};

static void take_option(struct options *options, int option)
{
	struct listing *listing = &options->listing;
	struct error error = {};

	switch (option) {
	case OPT_CPU:
		listing->cpu = &options->named_cpu;
		listing->cpu_name =
			host__named_cpu(optarg, &options->named_cpu)->name;
		break;
	case 'v':
		listing->verbose = true;
		break;
	case OPT_JSON:
		options->json = true;
		break;
	case OPT_NAMES:
		options->names = true;
		break;
	case 'e':
		if (event_list__parse(&options->events, optarg, &error))
			error__die(&error);
		break;
	case OPT_FILTER:
		if (event_list__filter(&options->events, optarg, &error))
			error__die(&error);
		break;
	case OPT_CHECK:
		options->check = true;
		break;
	case 'h':
		exit_with_help(usage);
	case OPT_VERSION:
		exit_with_version();
	default:
		die_usage(NULL);
	}
}

static void check_options(const struct options *options, bool has_patterns)
{
	if (options->check && (has_patterns || options->listing.cpu ||
			       options->events.nr || options->names))
		die_usage(
			"--check is about this host, and goes only with --json");
	if (options->events.nr &&
	    (has_patterns || options->json || options->names))
		die_usage("-e goes only with --filter and --cpu");
	if (options->json && options->names)
		die_usage("choose --json or --names");
}

static void explain(struct options *options, const struct host *host)
{
	const struct ibs_cpu *cpu = options->listing.cpu;
	struct error error = {};

	if (!cpu && event_list__has_ibs(&options->events))
		die("this machine has no IBS: name a CPU, as in --cpu zen4");
	if (event_list__resolve(&options->events, cpu,
				cpu != &host->cpu ||
					host__allows(host, HOST_KERNEL),
				&error))
		error__die(&error);
	event_list__explain(&options->events, true, stdout);
	event_list__exit(&options->events);
}

static void list(struct options *options, char **patterns)
{
	struct listing *listing = &options->listing;

	listing__select(listing, patterns);
	if (options->json)
		listing__print_json(listing);
	else if (options->names)
		listing__print_names(listing);
	else
		listing__print_text(listing);
	free(listing->events.at);
	free(listing->metrics.at);
}

int main(int argc, char **argv)
{
	static struct options options;
	static struct host host;
	int option;

	print_library_messages();
	while ((option = getopt_long(argc, argv, "e:hv", long_options, NULL)) >=
	       0)
		take_option(&options, option);
	check_options(&options, optind < argc);

	host__probe(&host);
	if (options.check)
		return finish_output(stdout, !check_host(&host, options.json));
	if (!options.listing.cpu && host.has_ibs) {
		options.listing.cpu = &host.cpu;
		options.listing.cpu_name = host__cpu_name(&host);
	}

	if (options.events.nr)
		explain(&options, &host);
	else
		list(&options, argv + optind);
	return finish_output(stdout, EXIT_SUCCESS);
}
