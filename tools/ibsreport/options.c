// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/sort-keys.h"
#include "host/host.h"
#include "util/number.h"
#include "util/text.h"
#include "views/views.h"

#define ROWS_ON_TERMINAL 15
#define ROWS_ON_PAGE 100
#define WINDOW_NS_DEFAULT 20000000

enum {
	OPT_FILTER = 256,
	OPT_LIMIT,
	OPT_WINDOW,
	OPT_JSON,
	OPT_CSV,
	OPT_TABLE,
	OPT_FOLDED,
	OPT_HTML,
	OPT_REGIONS,
	OPT_ARCHIVE,
	OPT_SYMFS,
	OPT_CPU,
	OPT_VERSION,
};

static const struct option long_options[] = {
	{ "input", required_argument, NULL, 'i' },
	{ "event", required_argument, NULL, 'e' },
	{ "filter", required_argument, NULL, OPT_FILTER },
	{ "sort", required_argument, NULL, 's' },
	{ "limit", required_argument, NULL, OPT_LIMIT },
	{ "window", required_argument, NULL, OPT_WINDOW },
	{ "json", no_argument, NULL, OPT_JSON },
	{ "csv", no_argument, NULL, OPT_CSV },
	{ "table", required_argument, NULL, OPT_TABLE },
	{ "folded", no_argument, NULL, OPT_FOLDED },
	{ "html", required_argument, NULL, OPT_HTML },
	{ "regions", required_argument, NULL, OPT_REGIONS },
	{ "archive", required_argument, NULL, OPT_ARCHIVE },
	{ "symfs", required_argument, NULL, OPT_SYMFS },
	{ "cpu", required_argument, NULL, OPT_CPU },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, OPT_VERSION },
	{}
};

static const char options_help[] =
	"\nOptions:\n"
	"  -i, --input FILE    the recording, or - for a pipe (default ibs.data)\n"
	"  -e, --event EVENTS  ask for these events, whichever were recorded\n"
	"      --filter EXPR   narrow the -e before it; with no -e, every event\n"
	"  -s, --sort KEYS     what top adds up by (default symbol,dso)\n"
	"      --limit N       rows of each ranking; 0 for all\n"
	"      --window TIME   how close in time sharing must be (default 20ms)\n"
	"      --json          print JSON; for dump, JSON Lines\n"
	"      --csv           print the view's first table as CSV\n"
	"      --table NAME    with --csv, another table\n"
	"      --folded        print call stacks for a flame graph\n"
	"      --html FILE     write all views, or the one named, as one page\n"
	"      --regions FILE  name memory by the START SIZE NAME lines of FILE\n"
	"      --archive DIR   the folder of ibsrec --archive (default FILE.archive)\n"
	"      --symfs DIR     look for binaries and sources under this root\n"
	"      --cpu NAME      decode as this CPU, not as the recording says\n"
	"  -h, --help          show this text\n"
	"      --version       show the version\n"
	"\nSort keys:\n ";

static _Noreturn void print_help(void)
{
	puts("Usage: ibsreport [OPTION...] [VIEW]\n"
	     "       ibsreport [OPTION...] diff [BEFORE [AFTER]]\n"
	     "Shows which code and data cost the time in an IBS recording.\n\nViews:");
	for (const struct view *const *view = all_views; *view; view++)
		printf("  %-9s %s\n", (*view)->name, (*view)->help);
	fputs(options_help, stdout);
	for (size_t i = 0; sort_keys[i].name; i++)
		printf(i == 9 ? "\n  %s" : " %s", sort_keys[i].name);
	putchar('\n');
	exit(finish_output(stdout, EXIT_SUCCESS));
}

static const struct view *find_view(const char *name)
{
	struct suggester suggester = { .word = name, .len = strlen(name) };

	for (const struct view *const *view = all_views; *view; view++) {
		if (!strcasecmp((*view)->name, name))
			return *view;
		suggester__offer(&suggester, (*view)->name);
	}
	if (!access(name, F_OK))
		die_usage(
			"%s is not a view; to read that file, put -i before it",
			name);
	die_usage("no view is called %s; %s", name,
		  suggester__text(&suggester, "try counts or top"));
}

static void set_format(struct options *options, enum format format)
{
	if (options->format && options->format != format)
		die_usage("choose one of --json, --csv, --folded and --html");
	options->format = format;
}

static const char *folder_option(const char *option, const char *path)
{
	struct stat st;

	if (stat(path, &st) || !S_ISDIR(st.st_mode))
		die("%s: %s is not a folder", option, path);
	return path;
}

static const char *page_option(const char *path)
{
	if (strcmp(path, "-") && recording__is_at(path))
		die("%s is a recording; give --html the name of the page to write, and -i that of the recording",
		    path);
	return path;
}

static void take_option(struct options *options, int option)
{
	switch (option) {
	case 'i':
		options->input = optarg;
		break;
	case 'e':
	case OPT_FILTER:
		*array__push(&options->selectors) =
			(struct selector_argument){ option != 'e', optarg };
		break;
	case 's':
		options->sort = optarg;
		break;
	case OPT_LIMIT:
		options->limit =
			number__option("--limit", optarg, NUMBER_COUNT, 0, UINT32_MAX) ?:
				SIZE_MAX;
		break;
	case OPT_WINDOW:
		options->window_ns = number__option(
			"--window", optarg, NUMBER_MILLISECONDS, 1, INT64_MAX);
		break;
	case OPT_JSON:
		set_format(options, FORMAT_JSON);
		break;
	case OPT_CSV:
		set_format(options, FORMAT_CSV);
		break;
	case OPT_TABLE:
		options->table = optarg;
		break;
	case OPT_FOLDED:
		set_format(options, FORMAT_FOLDED);
		break;
	case OPT_HTML:
		set_format(options, FORMAT_HTML);
		options->html_path = page_option(optarg);
		break;
	case OPT_REGIONS:
		*array__push(&options->regions) = optarg;
		break;
	case OPT_ARCHIVE:
		options->archive = folder_option("--archive", optarg);
		break;
	case OPT_SYMFS:
		options->symfs = folder_option("--symfs", optarg);
		break;
	case OPT_CPU:
		options->has_cpu = host__named_cpu(optarg, &options->cpu);
		break;
	case 'h':
		print_help();
	case OPT_VERSION:
		exit_with_version();
	default:
		die_usage(NULL);
	}
}

static void check_combination(struct options *options)
{
	bool page = options->format == FORMAT_HTML;

	if (options->sort && !options->view && !page)
		options->view = &top_view;
	if (options->sort && options->view && options->view != &top_view)
		die_usage("--sort is for the top view");
	if (options->table && options->format != FORMAT_CSV)
		die_usage("--table goes with --csv");
	if (options->format == FORMAT_FOLDED && options->view)
		die_usage("--folded takes no view; choose its event with -e");
	if (options->baseline && !strcmp(options->baseline, "-") &&
	    !strcmp(options->input, "-"))
		die_usage("only one of the recordings can come from a pipe");
	if (page && options->view == &dump_view)
		die_usage("dump makes no page; use --json or --csv");
}

void options__parse(struct options *options, int argc, char **argv)
{
	int option;

	*options = (struct options){ .input = "ibs.data",
				     .window_ns = WINDOW_NS_DEFAULT };
	while ((option = getopt_long(argc, argv, "i:e:s:h", long_options,
				     NULL)) != -1)
		take_option(options, option);
	if (optind < argc)
		options->view = find_view(argv[optind++]);
	if (options->view == &diff_view && optind < argc)
		options->baseline = argv[optind++];
	if (options->view == &diff_view && optind < argc)
		options->input = argv[optind++];
	if (options->view == &diff_view && optind < argc)
		die_usage("diff takes two recordings: %s is one too many",
			  argv[optind]);
	if (optind < argc)
		die_usage("one view at a time: %s is one too many",
			  argv[optind]);
	check_combination(options);

	if (options->limit)
		return;
	if (options->format == FORMAT_TEXT)
		options->limit = ROWS_ON_TERMINAL;
	else
		options->limit = options->html_path ? ROWS_ON_PAGE : SIZE_MAX;
}
