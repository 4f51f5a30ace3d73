// SPDX-License-Identifier: GPL-2.0
#include <zstd.h>

#include "cli/arguments.h"
#include "cli/complete.h"
#include "cli/plan-options.h"
#include "cli/run-options.h"
#include "ibsrec.h"
#include "util/number.h"
#include "util/text.h"

/* perf's --cpu takes numbers, and that of our other tools a generation. */
static void take_cpu(void *data, const char *text)
{
	char first = *text__skip_space(text);
	struct ibsrec *rec = data;

	if (first >= '0' && first <= '9')
		cli__take_cpus(&rec->target, text);
	else
		rec->cpu_name = text;
}

static void take_alloc(void *data, const char *size)
{
	struct recorder *recorder = data;

	recorder->heap.totals.threshold =
		cli__number("--alloc", size, NUMBER_SIZE, 1, INT64_MAX);
}

static void take_output(void *data, const char *path)
{
	struct ibsrec *rec = data;

	if (!*path)
		die_usage("-o names no file");
	rec->output = path;
}

static void take_compression(void *data, const char *level)
{
	struct recorder *recorder = data;

	recorder->writer.compression_level = (int)cli__number(
		"-z", level, NUMBER_COUNT, 0, ZSTD_maxCLevel());
}

static void take_archive(void *data, const char *path)
{
	struct recorder *recorder = data;

	if (path && !*path)
		die_usage("--archive= names no folder");
	recorder->binary_tracker.keep_all = true;
	recorder->binary_tracker.archive_path = path;
}

static void add_event_options(struct cli_command *command, struct ibsrec *rec)
{
	const struct cli_option options[] = {
		{ 0, "alloc", "SIZE",
		  "name COMMAND's heap blocks, from SIZE up (64K)",
		  .implied = "64K", .take = take_alloc,
		  .data = &rec->recorder },
		{}
	};

	cli__add_plan_options(command, &rec->plan, &rec->evlist);
	cli__add_options(command, NULL, options);
}

static void add_target_options(struct cli_command *command, struct ibsrec *rec)
{
	const struct cli_option options[] = {
		{ 'C', NULL, "LIST", "these CPUs, such as 0-3,8",
		  .take = cli__take_cpus, .data = &rec->target },
		{ 0, "cpu", "LIST", "the same as -C; or see --explain",
		  .take = take_cpu, .data = rec,
		  .complete = complete__cpu_names },
		{}
	};

	cli__add_target_options(command, &rec->target);
	cli__add_options(command, NULL, options);
}

static void add_time_options(struct cli_command *command, struct ibsrec *rec)
{
	const struct cli_option options[] = {
		{ 0, "samples", "N", "stop when each event has N samples",
		  .number = { &rec->evlist.enough_samples, NUMBER_COUNT, 1,
			      INT64_MAX } },
		{}
	};

	cli__add_time_options(command, &rec->run);
	cli__add_options(command, NULL, options);
}

static void add_output_options(struct cli_command *command, struct ibsrec *rec)
{
	struct recorder *recorder = &rec->recorder;
	const struct cli_option options[] = {
		{ 'o', "output", "FILE",
		  "default ibs.data; - is standard output", .take = take_output,
		  .data = rec, .complete = complete__files },
		{ 0, "max-size", "SIZE", "stop when the output has that size",
		  .number = { &recorder->writer.max_size, NUMBER_SIZE, 1,
			      INT64_MAX } },
		{ 'z', "compression-level", "N",
		  "compress with zstd (default level 1)", .implied = "1",
		  .take = take_compression, .data = recorder },
		{ 0, "archive", "DIR",
		  "keep binaries and symbols, in FILE.archive",
		  .optional = true, .take = take_archive, .data = recorder },

		{ 'q', "quiet", NULL, "no status line and no summary",
		  .flag = &rec->quiet },
		{ 0, "explain", NULL,
		  "show what would run where, and do not record;\n"
		  "with --cpu zen4, for that CPU",
		  .flag = &rec->explain },
		{}
	};

	cli__add_options(command, "Output", options);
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
	struct cli_command command = {
		.usage =
			"Usage: ibsrec [OPTION]... [-- COMMAND [ARG]...]\n"
			"Record IBS samples in perf.data format, until COMMAND ends or Ctrl-C.\n",
		.complete_operand = complete__files,
		.runs_workload = true,
		.version_letter = 'V',
	};
	char **workload;

	rec->output = "ibs.data";
	add_event_options(&command, rec);
	add_target_options(&command, rec);
	add_time_options(&command, rec);
	add_output_options(&command, rec);
	workload = cli__parse(&command, argc, argv);
	rec->run.workload.argv = *workload ? workload : NULL;

	cli__check_run_options(&rec->evlist, &rec->target);
	if (rec->cpu_name && !rec->explain)
		die_usage(
			"--cpu takes CPU numbers; a name such as zen4 goes only with --explain");
	if (rec->recorder.heap.totals.threshold)
		check_alloc(rec->run.workload.argv);
}
