// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "cli/arguments.h"
#include "cli/complete.h"
#include "cli/run-options.h"
#include "ibsstat.h"

#define INTERVAL_MIN_NS (10 * NS_PER_MS)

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
		{ 'A', "no-aggr", NULL, "each CPU by itself",
		  .flag = &stat->evlist.per_cpu },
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
	add_output_options(&command, stat);
	workload = cli__parse(&command, argc, argv);
	stat->run.workload.argv = *workload ? workload : NULL;
	if (stat->output && !strcmp(stat->output, "-"))
		stat->output = NULL;

	cli__check_run_options(&stat->evlist, &stat->target);
	if (stat->selection.only_user && stat->selection.only_kernel)
		die_usage("give --all-user or --all-kernel, not both");
	if (stat->interval_count && !stat->interval_ns)
		die_usage("--interval-count needs -I");
}
