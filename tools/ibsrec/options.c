// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>
#include <zstd.h>

#include "cli/run-options.h"
#include "ibsrec.h"
#include "util/number.h"
#include "util/text.h"

#define RING_SIZE_MAX (1ULL << 30)

static const char usage[] =
	"Usage: ibsrec [OPTION]... [-- COMMAND [ARG]...]\n"
	"Record IBS samples in perf.data format, until COMMAND ends or Ctrl-C.\n"
	"\n"
	"What to sample (default: every op and fetch, which feeds every view):\n"
	"  -e, --event EVENTS     as ibslist names them; may be repeated\n"
	"      --filter EXPR      a condition on the samples of the -e before it\n"
	"      --for PURPOSE      numa, sharing, branches, memory or tlb\n"
	"  -F, --freq N           interrupts a second on each CPU (default 4000)\n"
	"  -c, --count N          or one interrupt every N ops\n"
	"  -g                     call chains, by frame pointer\n"
	"      --alloc[=SIZE]     name COMMAND's heap blocks, from SIZE up (64K)\n"
	"Where (default: COMMAND, or all CPUs without one):\n"
	"  -a, --all-cpus\n"
	"  -C, --cpu LIST         these CPUs, such as 0-3,8\n"
	"  -p, --pid LIST         these processes and their descendants\n"
	"  -t, --tid LIST         these threads\n"
	"  -G, --cgroup NAME      this cgroup\n"
	"When:\n"
	"  -D, --delay MS         start sampling that much later\n"
	"      --duration TIME    stop after it, such as 30 or 5m\n"
	"      --max-size SIZE    stop when the output has that size\n"
	"Output:\n"
	"  -o, --output FILE      default ibs.data; - is standard output\n"
	"  -z, --compression-level[=N]   compress with zstd (default level 1)\n"
	"      --archive[=DIR]    keep binaries and symbols, in FILE.archive\n"
	"  -m, --mmap-pages N     each CPU's ring: pages, or a size such as 4M\n"
	"  -q, --quiet            no status line and no summary\n"
	"Other:\n"
	"      --backend NAME     module, or kernel for the in-tree driver\n"
	"      --explain          show what would run where, and do not record;\n"
	"                         with --cpu zen4, for that CPU\n"
	"  -h, --help\n"
	"  -V, --version\n";

enum {
	OPT_FILTER = OPT_FIRST_FREE,
	OPT_FOR,
	OPT_CALL_GRAPH,
	OPT_ALLOC,
	OPT_CPU,
	OPT_MAX_SIZE,
	OPT_ARCHIVE,
	OPT_EXPLAIN,
};

static const char short_options[] = "+e:go:z::m:qhV" RUN_SHORT_OPTIONS;

static const struct option long_options[] = {
	{ "event", required_argument, NULL, 'e' },
	{ "filter", required_argument, NULL, OPT_FILTER },
	{ "for", required_argument, NULL, OPT_FOR },
	{ "call-graph", required_argument, NULL, OPT_CALL_GRAPH },
	{ "alloc", optional_argument, NULL, OPT_ALLOC },
	{ "cpu", required_argument, NULL, OPT_CPU },
	{ "max-size", required_argument, NULL, OPT_MAX_SIZE },
	{ "output", required_argument, NULL, 'o' },
	{ "compression-level", optional_argument, NULL, 'z' },
	{ "archive", optional_argument, NULL, OPT_ARCHIVE },
	{ "mmap-pages", required_argument, NULL, 'm' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "explain", no_argument, NULL, OPT_EXPLAIN },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{}
};

/* As in perf: a bare number is pages, and any size is rounded up. */
static size_t ring_size(const char *text)
{
	u64 bytes = number__option("-m", text, NUMBER_SIZE, 1, RING_SIZE_MAX);
	size_t size = getpagesize();

	if (!strpbrk(text, "bBkKmMgG") || strpbrk(text, "xX"))
		bytes = size * number__option("-m", text, NUMBER_COUNT, 1,
					      RING_SIZE_MAX / size);
	while (size < bytes)
		size *= 2;
	return size;
}

/* perf's --cpu takes numbers, and that of our other tools a generation. */
static void take_cpu(struct ibsrec *rec, const char *text)
{
	char first = *text__skip_space(text);

	if (first >= '0' && first <= '9')
		target__option(&rec->target, 'C', text);
	else
		rec->cpu_name = text;
}

static bool take_sampling_option(struct ibsrec *rec, int option)
{
	struct evlist *evlist = &rec->evlist;
	struct error error = {};

	switch (option) {
	case 'e':
		if (event_list__parse(&rec->events, optarg, &error))
			error__die(&error);
		return true;
	case OPT_FILTER:
		if (event_list__filter(&rec->events, optarg, &error))
			error__die(&error);
		return true;
	case OPT_FOR:
		ibsrec__add_purposes(rec, optarg);
		return true;
	case OPT_CALL_GRAPH:
		if (!text__is(optarg, strlen(optarg), "fp"))
			die_usage(
				"--call-graph: only fp is supported; build with -fno-omit-frame-pointer");
		evlist->callchains = true;
		return true;
	case 'g':
		evlist->callchains = true;
		return true;
	case 'm':
		evlist->ring_size = ring_size(optarg);
		return true;
	default:
		return run__option(&rec->run, evlist, &rec->target, option);
	}
}

static bool take_output_option(struct ibsrec *rec, int option)
{
	struct recorder *recorder = &rec->recorder;

	switch (option) {
	case 'o':
		if (!*optarg)
			die_usage("-o names no file");
		rec->output = optarg;
		return true;
	case 'z':
		recorder->writer.compression_level = (int)number__option(
			"-z", optarg ?: "1", NUMBER_COUNT, 0, ZSTD_maxCLevel());
		return true;
	case OPT_MAX_SIZE:
		recorder->writer.max_size = number__option(
			"--max-size", optarg, NUMBER_SIZE, 1, INT64_MAX);
		return true;
	case OPT_ARCHIVE:
		if (optarg && !*optarg)
			die_usage("--archive= names no folder");
		recorder->catalog.keep_all = true;
		recorder->catalog.archive_path = optarg;
		return true;
	case OPT_ALLOC:
		recorder->heap.totals.threshold = number__option(
			"--alloc", optarg ?: "64K", NUMBER_SIZE, 1, INT64_MAX);
		return true;
	case 'q':
		rec->quiet = true;
		return true;
	default:
		return false;
	}
}

static void take_option(struct ibsrec *rec, int option)
{
	switch (option) {
	case OPT_CPU:
		take_cpu(rec, optarg);
		break;
	case OPT_EXPLAIN:
		rec->explain = true;
		break;
	case 'h':
		exit_with_help(usage);
	case 'V':
		exit_with_version();
	default:
		if (!take_sampling_option(rec, option) &&
		    !take_output_option(rec, option))
			die_usage(NULL);
	}
}

static void check_alloc(char *const *command)
{
	uint64_t size;

	if (!command)
		die_usage(
			"--alloc works only on a command that ibsrec starts; for a running process, see ibsreport --regions");
	if (!number__parse(*command, NUMBER_SIZE, &size))
		die_usage("write --alloc=%s, without a space", *command);
}

void ibsrec__parse_options(struct ibsrec *rec, int argc, char **argv)
{
	struct option *options = run__long_options(long_options);
	int option;

	rec->output = "ibs.data";
	while ((option = getopt_long(argc, argv, short_options, options,
				     NULL)) != -1)
		take_option(rec, option);
	free(options);
	if (optind < argc)
		rec->run.workload.argv = argv + optind;

	if (rec->cpu_name && !rec->explain)
		die_usage(
			"--cpu takes CPU numbers; a name such as zen4 goes only with --explain");
	if (rec->recorder.heap.totals.threshold)
		check_alloc(rec->run.workload.argv);
}
