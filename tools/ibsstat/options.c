// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "cli/arguments.h"
#include "cli/complete.h"
#include "cli/run-options.h"
#include "ibsstat.h"

#define INTERVAL_MIN_NS (10 * NS_PER_MS)
#define REPEAT_MAX 100

static void take_metrics(void *selection, const char *text)
{
	selection__add_metrics(selection, text);
}

static void choose_format(struct display *display, enum display_format format)
{
	if (display->format != FORMAT_TEXT && display->format != format)
		die_usage("choose CSV or JSON");
	display->format = format;
}

/* @separator is the argument of -x, or NULL for --csv. */
static void take_csv(void *display, const char *separator)
{
	if (separator && strcmp(separator, ",") != 0)
		die_usage("-x takes only a comma: write -x, or --csv");
	choose_format(display, FORMAT_CSV);
}

static void take_json(void *display, const char *none __attribute__((unused)))
{
	choose_format(display, FORMAT_JSON);
}

static void add_event_options(struct cli_command *command, struct ibsstat *stat)
{
	struct selection *selection = &stat->selection;
	const struct cli_option options[] = {
		{ 'e', "event", "EVENTS",
		  "as ibslist names them, or perf's, such as cycles",
		  .take = cli__take_events, .data = &selection->events,
		  .complete = complete__events },
		{ 0, "filter", "EXPR", "narrow the events of the -e before it",
		  .take = cli__take_filter, .data = &selection->events },
		{ 'M', "metrics", "METRICS",
		  "names, groups, 'all', or NAME=EXPRESSION",
		  .take = take_metrics, .data = selection,
		  .complete = complete__metrics },
		{ 0, "all-user", NULL, "only user mode",
		  .flag = &selection->only_user },
		{ 0, "all-kernel", NULL, "only the kernel",
		  .flag = &selection->only_kernel },
		{}
	};

	cli__add_options(command, "What to count", options);
	cli__add_sampling_options(command, &stat->evlist);
}

static void add_target_options(struct cli_command *command,
			       struct ibsstat *stat)
{
	const struct cli_option options[] = {
		{ 'C', "cpu", "LIST", "these CPUs, such as 0-3,8",
		  .take = cli__take_cpus, .data = &stat->target },
		{}
	};

	cli__add_target_options(command, &stat->target);
	cli__add_options(command, NULL, options);
}

static void choose_aggregation(struct interval_counts *totals,
			       enum aggregation aggregation)
{
	if (totals->aggregation && totals->aggregation != aggregation)
		die_usage("choose one of -A and the --per options");
	totals->aggregation = aggregation;
}

#define DEFINE_TAKE_PER(name, aggregation)                                    \
	static void take_per_##name(void *totals,                             \
				    const char *none __attribute__((unused))) \
	{                                                                     \
		choose_aggregation(totals, aggregation);                      \
	}

DEFINE_TAKE_PER(cpu, PER_CPU)
DEFINE_TAKE_PER(node, PER_NODE)
DEFINE_TAKE_PER(socket, PER_SOCKET)
DEFINE_TAKE_PER(thread, PER_THREAD)
DEFINE_TAKE_PER(cgroup, PER_CGROUP)

static void take_per_cache(void *totals, const char *level)
{
	if (strcasecmp(level, "L3") != 0)
		die_usage(
			"--per-cache knows only L3, the cache of a CCX; for a core's own, use -A");
	choose_aggregation(totals, PER_CACHE);
}

static void add_aggregation_options(struct cli_command *command,
				    struct interval_counts *totals)
{
	const struct cli_option options[] = {
		{ 'A', "no-aggr", NULL, "CPU", .take = take_per_cpu,
		  .data = totals },
		{ 0, "per-cache", "L3", "CCX", .implied = "L3",
		  .take = take_per_cache, .data = totals },
		{ 0, "per-node", NULL, "NUMA node", .take = take_per_node,
		  .data = totals },
		{ 0, "per-socket", NULL, "socket", .take = take_per_socket,
		  .data = totals },
		{ 0, "per-thread", NULL, "thread", .take = take_per_thread,
		  .data = totals },
		{ 0, "per-cgroup", NULL, "cgroup", .take = take_per_cgroup,
		  .data = totals },
		{}
	};

	cli__add_options(command, "Figures for each", options);
}

static void check_output_options(const struct ibsstat *stat)
{
	if (stat->interval_count && !stat->interval_ns)
		die_usage("--interval-count needs -I");
	if (!!stat->output + !!stat->log_fd + !!stat->prometheus.path > 1)
		die_usage("choose one of -o, --log-fd and --prometheus");
	if (stat->prometheus.path && stat->display.format != FORMAT_TEXT)
		die_usage(
			"--prometheus has a format of its own, so it takes no --csv or --json");
	if (stat->repeat < 2)
		return;
	if (!stat->run.workload.argv && !stat->run.duration_ns)
		die_usage("-r needs a COMMAND, or --duration");
	if (stat->interval_ns || stat->prometheus.path ||
	    aggregation__needs_samples(stat->totals.aggregation))
		die_usage(
			"-r gives one mean for the same CPUs, so it takes no -I, --prometheus, --per-thread or --per-cgroup");
}

static void add_output_options(struct cli_command *command,
			       struct ibsstat *stat)
{
	const struct cli_option options[] = {
		{ 'I', "interval-print", "MS", "print this often",
		  .number = { &stat->interval_ns, NUMBER_MILLISECONDS,
			      INTERVAL_MIN_NS, INT64_MAX } },
		{ 0, "interval-count", "N", "and stop after N times",
		  .number = { &stat->interval_count, NUMBER_COUNT, 1,
			      INT64_MAX } },
		{ 'r', "repeat", "N", "run COMMAND N times, and print the mean",
		  .number = { &stat->repeat, NUMBER_COUNT, 1, REPEAT_MAX } },
		{ 0, "csv", NULL, "print CSV", .take = take_csv,
		  .data = &stat->display },
		{ 'x', "field-separator", ",", "the same as --csv",
		  .take = take_csv, .data = &stat->display },
		{ 'j', "json", NULL, "print JSON; with -I, one object a line",
		  .take = take_json, .data = &stat->display },
		{ 'o', "output", "FILE", "instead of stdout",
		  .string = &stat->output, .complete = complete__files },
		{ 0, "append", NULL, "keep what that file holds",
		  .flag = &stat->append },
		{ 0, "log-fd", "N",
		  "print to this descriptor instead of stdout",
		  .number = { &stat->log_fd, NUMBER_COUNT, 1, INT32_MAX } },
		{ 0, "prometheus", "FILE",
		  "replace FILE at each -I, for node_exporter",
		  .string = &stat->prometheus.path,
		  .complete = complete__files },
		{ 0, "explain", NULL, "show what would run where, and stop",
		  .flag = &stat->explain },
		{}
	};

	cli__add_options(command, "Output", options);
}

void ibsstat__parse_options(struct ibsstat *stat, int argc, char **argv)
{
	struct cli_command command = {
		.usage =
			"Usage: ibsstat [-e EVENTS [--filter EXPR]]... [-M METRICS] [OPTION...] [-- COMMAND]\n"
			"Estimate how often events happen. With neither -e nor -M, give an overview.\n",
		.complete_operand = complete__files,
		.runs_workload = true,
	};
	char **workload;

	add_event_options(&command, stat);
	add_target_options(&command, stat);
	cli__add_time_options(&command, &stat->run);
	add_aggregation_options(&command, &stat->totals);
	add_output_options(&command, stat);
	workload = cli__parse(&command, argc, argv);
	stat->run.workload.argv = *workload ? workload : NULL;
	if (stat->output && !strcmp(stat->output, "-"))
		stat->output = NULL;

	cli__check_run_options(&stat->evlist, &stat->target);
	if (stat->selection.only_user && stat->selection.only_kernel)
		die_usage("give --all-user or --all-kernel, not both");
	check_output_options(stat);
}
