// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/run-options.h"
#include "ibsstat.h"
#include "util/number.h"

#define INTERVAL_MIN_NS (10 * NS_PER_MS)

static const char usage[] =
	"Usage: ibsstat [-e EVENTS [--filter EXPR]]... [-M METRICS] [OPTION...] [-- COMMAND]\n"
	"Estimate how often events happen. With neither -e nor -M, give an overview.\n"
	"\n"
	"  -e, --event EVENTS       as ibslist shows them, and ordinary ones\n"
	"      --filter EXPR        narrow the events of the -e before it\n"
	"  -M, --metrics METRICS    names, groups, 'all', or NAME=EXPRESSION\n"
	"      --all-user           only user mode; --all-kernel: only the kernel\n"
	"      --explain            show what would run where, and stop\n"
	"\n"
	"  -a, --all-cpus           the whole machine; the default without a command\n"
	"  -C, --cpu LIST           these CPUs, as in 0-3,8\n"
	"  -p, --pid LIST           these processes, and their children\n"
	"  -t, --tid LIST           these threads\n"
	"  -G, --cgroup NAME        this cgroup\n"
	"  -D, --delay MS           wait before counting\n"
	"      --duration SECONDS   stop after this long\n"
	"\n"
	"  -F, --freq N             interrupts a second on each CPU (4000)\n"
	"  -c, --count N            or else one in N ops or fetches\n"
	"      --backend NAME       module, or kernel for the in-tree driver\n"
	"\n"
	"  -I, --interval-print MS  print this often\n"
	"      --interval-count N   and stop after N times\n"
	"  -A, --no-aggr            each CPU by itself\n"
	"      --csv, or -x,        print CSV\n"
	"  -j, --json               print JSON; with -I, one object a line\n"
	"  -o, --output FILE        instead of stdout\n"
	"  -h, --help\n"
	"      --version\n";

enum {
	OPT_FILTER = OPT_FIRST_FREE,
	OPT_ALL_USER,
	OPT_ALL_KERNEL,
	OPT_EXPLAIN,
	OPT_INTERVAL_COUNT,
	OPT_CSV,
	OPT_VERSION,
};

static const char short_options[] = "+e:M:I:Ax:jo:h" RUN_SHORT_OPTIONS;

static const struct option long_options[] = {
	{ "event", required_argument, NULL, 'e' },
	{ "filter", required_argument, NULL, OPT_FILTER },
	{ "metrics", required_argument, NULL, 'M' },
	{ "all-user", no_argument, NULL, OPT_ALL_USER },
	{ "all-kernel", no_argument, NULL, OPT_ALL_KERNEL },
	{ "explain", no_argument, NULL, OPT_EXPLAIN },
	{ "cpu", required_argument, NULL, 'C' },
	{ "interval-print", required_argument, NULL, 'I' },
	{ "interval-count", required_argument, NULL, OPT_INTERVAL_COUNT },
	{ "no-aggr", no_argument, NULL, 'A' },
	{ "field-separator", required_argument, NULL, 'x' },
	{ "csv", no_argument, NULL, OPT_CSV },
	{ "json", no_argument, NULL, 'j' },
	{ "output", required_argument, NULL, 'o' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, OPT_VERSION },
	{}
};

struct ibsstat {
	struct run run; /* first, for its callback */
	struct selection selection;
	struct host host;
	struct target target;
	struct evlist evlist;
	struct ledger ledger;
	struct display display;
	const char *output;
	u64 interval_ns, interval_count;
	bool explain;
};

static bool take_selection_option(struct selection *selection, int option)
{
	struct error error = {};
	int err = 0;

	if (option == 'e')
		err = event_list__parse(&selection->events, optarg, &error);
	else if (option == OPT_FILTER)
		err = event_list__filter(&selection->events, optarg, &error);
	else if (option == 'M')
		selection__add_metrics(selection, optarg);
	else if (option == OPT_ALL_USER)
		selection->only_user = true;
	else if (option == OPT_ALL_KERNEL)
		selection->only_kernel = true;
	else
		return false;
	if (err)
		error__die(&error);
	return true;
}

static void choose_format(struct display *display, enum format format)
{
	if (display->format != FORMAT_TEXT && display->format != format)
		die_usage("choose CSV or JSON");
	display->format = format;
}

static void take_option(struct ibsstat *stat, int option)
{
	switch (option) {
	case OPT_EXPLAIN:
		stat->explain = true;
		break;
	case 'I':
		stat->interval_ns = number__option("-I", optarg,
						   NUMBER_MILLISECONDS,
						   INTERVAL_MIN_NS, INT64_MAX);
		break;
	case OPT_INTERVAL_COUNT:
		stat->interval_count = number__option(
			"--interval-count", optarg, NUMBER_COUNT, 1, INT64_MAX);
		break;
	case 'A':
		stat->evlist.per_cpu = true;
		break;
	case 'x':
		if (strcmp(optarg, ",") != 0)
			die_usage("-x takes only a comma: write -x, or --csv");
		choose_format(&stat->display, FORMAT_CSV);
		break;
	case OPT_CSV:
		choose_format(&stat->display, FORMAT_CSV);
		break;
	case 'j':
		choose_format(&stat->display, FORMAT_JSON);
		break;
	case 'o':
		stat->output = strcmp(optarg, "-") != 0 ? optarg : NULL;
		break;
	case 'h':
		exit_with_help(usage);
	case OPT_VERSION:
		exit_with_version();
	default:
		die_usage(NULL);
	}
}

static void parse_options(struct ibsstat *stat, int argc, char **argv)
{
	struct option *options = run__long_options(long_options);
	int option;

	while ((option = getopt_long(argc, argv, short_options, options,
				     NULL)) >= 0)
		if (!take_selection_option(&stat->selection, option) &&
		    !run__option(&stat->run, &stat->evlist, &stat->target,
				 option))
			take_option(stat, option);
	free(options);
	stat->run.workload.argv = optind < argc ? argv + optind : NULL;

	if (stat->selection.only_user && stat->selection.only_kernel)
		die_usage("give --all-user or --all-kernel, not both");
	if (stat->interval_count && !stat->interval_ns)
		die_usage("--interval-count needs -I");
}

static void prepare(struct ibsstat *stat)
{
	char *why;

	host__probe(&stat->host);
	why = selection__close(&stat->selection) ?
		      host__why_no_ibs(&stat->host) :
		      NULL;
	if (why)
		die("%s", why);
	selection__resolve(&stat->selection, &stat->host);
	selection__add_to(&stat->selection, &stat->evlist);
}

static int explain(struct ibsstat *stat)
{
	struct event_list shown = stat->selection.events;

	if (evlist__choose_backend(&stat->evlist, &stat->host))
		return EXIT_FAILURE;
	shown.nr = stat->selection.nr_shown;
	event_list__explain(&shown, stat->evlist.backend != BACKEND_KERNEL,
			    stdout);
	return finish_output(stdout, EXIT_SUCCESS);
}

/* Only now is an older result given up. A pipe or a device cannot be cut. */
static int started(struct run *run)
{
	const struct ibsstat *stat = (const struct ibsstat *)run;

	if (stat->output && ftruncate(fileno(stat->display.out), 0) &&
	    errno != EINVAL)
		message("cannot empty %s: %m", stat->output);
	return 0;
}

/* Returns whether all that was wanted has been printed. */
static bool watch(struct ibsstat *stat, u64 interval_ns)
{
	struct display *display = &stat->display;
	u64 due = interval_ns;

	while (run__wait(&stat->run)) {
		evlist__read(&stat->evlist);
		ledger__update(&stat->ledger);
		if (!display->periodic || stat->run.elapsed_ns < due)
			continue;

		display__print(display, &stat->ledger, stat->run.elapsed_ns);
		ledger__clear(&stat->ledger);
		due = roundup(stat->run.elapsed_ns + 1, interval_ns);
		if (display->nr_printed == stat->interval_count ||
		    display->error)
			return true;
	}
	return false;
}

static int measure(struct ibsstat *stat)
{
	u64 interval_ns = stat->interval_ns ?: LEDGER_SLICE_NS;
	u64 nr_slices = howmany(interval_ns, LEDGER_SLICE_NS);
	struct display *display = &stat->display;
	struct run *run = &stat->run;
	bool printed;
	int status;

	display->periodic = stat->interval_ns;
	display->out = stat->output ? fopen(stat->output, "ae") : stdout;
	if (!display->out)
		die("cannot write %s: %m", stat->output);

	run->tick_ns = interval_ns / nr_slices;
	run->started = started;
	if (run__open(run, &stat->evlist, &stat->host, &stat->target) ||
	    run__start(run))
		return run__exit(run);

	ledger__init(&stat->ledger, &stat->selection, &stat->evlist);
	printed = watch(stat, run->tick_ns * nr_slices);
	run__stop(run);
	if (!printed) {
		ledger__update(&stat->ledger);
		display__print(display, &stat->ledger, run->elapsed_ns);
	}
	evlist__warn(&stat->evlist);
	status = run__exit(run);

	/* A reader such as head(1) may leave when it has had enough. */
	if (!display->error || display->error == EPIPE)
		return status;
	message("cannot write the output: %s", strerror(display->error));
	return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	static struct ibsstat stat;
	int status;

	print_library_messages();
	parse_options(&stat, argc, argv);
	prepare(&stat);
	status = stat.explain ? explain(&stat) : measure(&stat);

	ledger__exit(&stat.ledger);
	evlist__exit(&stat.evlist);
	target__exit(&stat.target);
	selection__exit(&stat.selection);
	return status;
}
