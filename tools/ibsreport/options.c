// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/complete.h"
#include "cli/message.h"
#include "cli/options.h"
#include "cli/tui/tui.h"
#include "cli/view-names.h"
#include "options.h"
#include "util/text.h"
#include "views/sort-keys.h"

#define ROWS_ON_TERMINAL 15
#define SORT_KEYS_ON_LINE 9
#define ROWS_ON_PAGE 5000 /* of which it shows the first 100 until asked */

static void print_views_and_sort_keys(void)
{
	puts("\nViews:");
	for (const struct view_type *const *view = view_types; *view; view++)
		printf("  %-9s %s\n", (*view)->name, (*view)->help);
	printf("  %-9s %s\n", dump_exporter.type.name, dump_exporter.type.help);
	fputs("\nSort keys:\n ", stdout);
	for (size_t i = 0; sort_keys[i].name; i++)
		printf(i && i % SORT_KEYS_ON_LINE == 0 ? "\n  %s" : " %s",
		       sort_keys[i].name);
	putchar('\n');
}

static void complete_views(void)
{
	complete__views();
	puts(dump_exporter.type.name);
	complete__files();
}

static void take_view(struct options *options, const char *name)
{
	if (!strcasecmp(dump_exporter.type.name, name))
		options->exporter = &dump_exporter;
	else if (strpbrk(name, "./") && !access(name, F_OK))
		die_usage(
			"%s is not a view; to read that file, put -i before it",
			name);
	else
		options->view = cli__view(name, dump_exporter.type.name);
}

static void set_format(struct options *options, enum format format,
		       const char *option)
{
	if (options->format && strcmp(options->format_option, option) != 0)
		die_usage("choose one of %s and %s", options->format_option,
			  option);
	options->format = format;
	options->format_option = option;
}

static void set_output(struct options *options, enum format format,
		       const char *option, const char *path)
{
	set_format(options, format, option);
	if (strcmp(path, "-") && is_recording(path))
		die("%s is a recording; give %s the name of the file to write, and -i that of the recording",
		    path, option);
	options->output = path;
}

static const char *folder_option(const char *option, const char *path)
{
	struct stat st;

	if (stat(path, &st) || !S_ISDIR(st.st_mode))
		die("%s: %s is not a folder", option, path);
	return path;
}

static void take_event(void *data, const char *text)
{
	struct options *options = data;

	*array__push(&options->engine.selectors) =
		(struct selector_argument){ .text = text };
}

static void take_filter(void *data, const char *text)
{
	struct options *options = data;

	*array__push(&options->engine.selectors) =
		(struct selector_argument){ .is_filter = true, .text = text };
}

static void take_limit(void *data, const char *text)
{
	struct options *options = data;

	options->views.limit =
		cli__number("--limit", text, NUMBER_COUNT, 0, UINT32_MAX) ?:
			SIZE_MAX;
}

static void take_window(void *data, const char *text)
{
	struct options *options = data;

	options->views.window_ns = cli__number(
		"--window", text, NUMBER_MILLISECONDS, 1, INT64_MAX);
}

static void take_json(void *options, const char *none __attribute__((unused)))
{
	set_format(options, FORMAT_JSON, "--json");
}

static void take_csv(void *options, const char *none __attribute__((unused)))
{
	set_format(options, FORMAT_CSV, "--csv");
}

static void take_folded(void *options, const char *none __attribute__((unused)))
{
	set_format(options, FORMAT_EXPORT, "--folded");
	((struct options *)options)->exporter = &folded_exporter;
}

static void take_tui(void *options, const char *none __attribute__((unused)))
{
	set_format(options, FORMAT_TUI, "--tui");
}

static void take_html(void *options, const char *path)
{
	set_output(options, FORMAT_HTML, "--html", path);
}

#define DEFINE_TAKE_EXPORT(name)                                          \
	static void take_##name(void *options, const char *path)          \
	{                                                                 \
		set_output(options, FORMAT_EXPORT, "--" #name, path);     \
		((struct options *)options)->exporter = &name##_exporter; \
	}

DEFINE_TAKE_EXPORT(pprof)
DEFINE_TAKE_EXPORT(bolt)
DEFINE_TAKE_EXPORT(profgen)
DEFINE_TAKE_EXPORT(pack)

#define DEFINE_TAKE_NARROWING(name, term)                                  \
	static void take_##name(void *options, const char *text)           \
	{                                                                  \
		*array__push(                                              \
			&((struct options *)options)->engine.narrowings) = \
			(struct narrowing_argument){ term, text, false };  \
	}

DEFINE_TAKE_NARROWING(symbols, NARROW_SYMBOL)
DEFINE_TAKE_NARROWING(dsos, NARROW_DSO)
DEFINE_TAKE_NARROWING(comms, NARROW_COMM)
DEFINE_TAKE_NARROWING(pids, NARROW_PID)
DEFINE_TAKE_NARROWING(tids, NARROW_TID)
DEFINE_TAKE_NARROWING(cpus, NARROW_CPU)
DEFINE_TAKE_NARROWING(time, NARROW_TIME)

static void take_regions(void *data, const char *path)
{
	struct options *options = data;

	*array__push(&options->engine.regions) = path;
}

static void take_archive(void *data, const char *path)
{
	struct options *options = data;

	options->engine.archive = folder_option("--archive", path);
}

static void take_symfs(void *data, const char *path)
{
	struct options *options = data;

	options->engine.symfs = folder_option("--symfs", path);
}

static void take_cpu(void *data, const char *name)
{
	struct options *options = data;

	/* perf's --cpu takes numbers. */
	if (isdigit((unsigned char)*text__skip_space(name))) {
		take_cpus(options, name);
		return;
	}
	cli__named_cpu(name, &options->cpu);
	options->engine.cpu = &options->cpu;
}

static void add_input_options(struct cli_command *command,
			      struct options *options)
{
	const struct cli_option table[] = {
		{ 'i', "input", "FILE",
		  "a recording or a pack, or - for a pipe (ibs.data)",
		  .string = &options->input, .complete = complete__files },
		{ 0, "regions", "FILE",
		  "name memory by the START SIZE NAME lines of FILE",
		  .take = take_regions, .data = options,
		  .complete = complete__files },
		{ 0, "archive", "DIR",
		  "the folder of ibsrec --archive (default FILE.archive)",
		  .take = take_archive, .data = options,
		  .complete = complete__folders },
		{ 0, "symfs", "DIR",
		  "look for binaries and sources under this root",
		  .take = take_symfs, .data = options,
		  .complete = complete__folders },
		{ 0, "cpu", "NAME",
		  "decode as this CPU, not as the recording says;\nwith numbers, the same as -C",
		  .take = take_cpu, .data = options,
		  .complete = complete__cpu_names },
		{}
	};

	cli__add_options(command, "Input", table);
}

static void add_analysis_options(struct cli_command *command,
				 struct options *options)
{
	const struct cli_option table[] = {
		{ 'e', "event", "EVENTS",
		  "ask for these events, whichever were recorded",
		  .take = take_event, .data = options,
		  .complete = complete__events },
		{ 0, "filter", "EXPR",
		  "narrow the -e before it; with no -e, every event",
		  .take = take_filter, .data = options },
		{ 's', "sort", "KEYS",
		  "what top adds up by (default symbol,dso)",
		  .string = &options->views.sort,
		  .complete = complete__sort_keys },
		{ 'M', "metric", "METRIC", "rank top's rows by a metric",
		  .string = &options->views.metric,
		  .complete = complete__metrics },
		{ 0, "children", NULL, "add to each row of top what it called",
		  .flag = &options->views.children },
		{ 'g', "call-graph", NULL,
		  "show the callers of each row of top",
		  .flag = &options->views.callers },
		{ 0, "window", "TIME",
		  "how close in time sharing must be (automatic)",
		  .take = take_window, .data = options },
		{}
	};

	cli__add_options(command, "Analysis", table);
}

static void add_narrowing_options(struct cli_command *command,
				  struct options *options)
{
	const struct cli_option table[] = {
		{ 'S', "symbols", "NAMES",
		  "these functions; * and ? match anything",
		  .take = take_symbols, .data = options },
		{ 'd', "dsos", "NAMES", "these binaries", .take = take_dsos,
		  .data = options },
		{ 'c', "comms", "NAMES", "these commands", .take = take_comms,
		  .data = options },
		{ 0, "pid", "LIST", "these processes", .take = take_pids,
		  .data = options },
		{ 0, "tid", "LIST", "these threads", .take = take_tids,
		  .data = options },
		{ 'C', NULL, "LIST", "these CPUs, such as 0-3,8",
		  .take = take_cpus, .data = options },
		{ 0, "time", "FROM,TO",
		  "as 2s,10s from the first sample, or 10%-50%",
		  .take = take_time, .data = options },
		{}
	};

	cli__add_options(command, "Narrow any view to", table);
}

static void add_export_options(struct cli_command *command,
			       struct options *options)
{
	const struct cli_option table[] = {
		{ 0, "pprof", "FILE",
		  "write a profile for pprof, Parca or Pyroscope",
		  .take = take_pprof, .data = options,
		  .complete = complete__files },
		{ 0, "bolt", "FILE",
		  "write a binary's branches for llvm-bolt --pa",
		  .take = take_bolt, .data = options,
		  .complete = complete__files },
		{ 0, "profgen", "FILE",
		  "the same for llvm-profgen --unsymbolized-profile",
		  .take = take_profgen, .data = options,
		  .complete = complete__files },
		{ 0, "pack", "FILE",
		  "write the recording and its binaries as one file",
		  .take = take_pack, .data = options,
		  .complete = complete__files },
		{ 0, "sources", NULL,
		  "with --pack, add the sampled source files",
		  .flag = &options->packs_sources },
		{}
	};

	cli__add_options(command, "For other tools", table);
}

static void add_output_options(struct cli_command *command,
			       struct options *options)
{
	const struct cli_option table[] = {
		{ 0, "limit", "N", "rows of each ranking; 0 for all",
		  .take = take_limit, .data = options },
		{ 0, "json", NULL, "print JSON; for dump, JSON Lines",
		  .take = take_json, .data = options },
		{ 0, "csv", NULL, "print the view's first table as CSV",
		  .take = take_csv, .data = options },
		{ 0, "table", "NAME", "with --csv, another table",
		  .string = &options->table },
		{ 0, "folded", NULL, "print call stacks for a flame graph",
		  .take = take_folded, .data = options },
		{ 0, "tui", NULL,
		  "browse the views, with the screens of ibstop",
		  .take = take_tui, .data = options },
		{ 0, "html", "FILE",
		  "write all views, or the one named, as one page",
		  .take = take_html, .data = options,
		  .complete = complete__files },
		{}
	};

	cli__add_options(command, "Output", table);
}

/* These choose the top view, and go with no other. A page of all views applies them to its top. */
static void check_top_options(struct options *options)
{
	const struct view_options *views = &options->views;
	const char *option = views->metric   ? "-M" :
			     views->sort     ? "--sort" :
			     views->children ? "--children" :
			     views->callers  ? "-g" :
					       NULL;

	if (!option)
		return;
	if (options->exporter || (options->view && options->view != &top_view))
		die_usage("%s is for the top view", option);
	if (views->metric && (views->children || views->callers))
		die_usage(
			"-M ranks each row by its own samples, so it takes no --children or -g");
	if (views->metric)
		options->view = &top_metric_view;
	else if (options->format != FORMAT_HTML)
		options->view = &top_view;
}

static void check_combination(struct options *options)
{
	bool is_for_people = options->format == FORMAT_HTML ||
			     options->format == FORMAT_TUI;

	check_top_options(options);
	if (options->table && options->format != FORMAT_CSV)
		die_usage("--table goes with --csv");
	if (options->packs_sources && options->exporter != &pack_exporter)
		die_usage("--sources goes with --pack");
	if (options->exporter == &pack_exporter &&
	    (options->engine.narrowings.nr || options->engine.selectors.nr))
		die_usage(
			"--pack keeps the whole recording; narrow the views when you read it");
	if (options->views.baseline && !strcmp(options->views.baseline, "-") &&
	    !strcmp(options->input, "-"))
		die_usage("only one of the recordings can come from a pipe");
	if (is_for_people && options->exporter)
		die_usage("dump makes no page; use --json or --csv");
	if (options->format == FORMAT_TUI &&
	    (!strcmp(options->input, "-") || options->view == &diff_view))
		die_usage("--tui browses one recording, which must be a file");

	if (options->packs_sources)
		options->exporter = &pack_with_sources_exporter;
	if (!options->view && !options->exporter && !is_for_people)
		options->view = &summary_view;
	options->views.notes_warnings = options->format != FORMAT_TEXT;
}

void options__parse(struct options *options, int argc, char **argv)
{
	struct cli_command command = {
		.usage =
			"Usage: ibsreport [OPTION...] [VIEW]\n"
			"       ibsreport [OPTION...] annotate [FUNCTION]\n"
			"       ibsreport [OPTION...] diff [BEFORE [AFTER]]\n"
			"Shows which code and data cost the time in an IBS recording.\n",
		.print_more_help = print_views_and_sort_keys,
		.complete_operand = complete_views,
	};
	char **operand;

	*options = (struct options){ .input = DEFAULT_RECORDING };
	add_input_options(&command, options);
	add_analysis_options(&command, options);
	add_narrowing_options(&command, options);
	add_output_options(&command, options);
	add_export_options(&command, options);
	operand = cli__parse(&command, argc, argv);
	if (*operand && options->format == FORMAT_EXPORT)
		die_usage(
			"%s takes no view; choose its event with -e, and its recording with -i",
			options->format_option);
	if (*operand)
		take_view(options, *operand++);
	if (options->view == &annotate_view && *operand)
		options->views.function = *operand++;
	if (options->view == &diff_view && *operand)
		options->views.baseline = *operand++;
	if (options->view == &diff_view && *operand)
		options->input = *operand++;
	if (options->view == &diff_view && *operand)
		die_usage("diff takes two recordings: %s is one too many",
			  *operand);
	if (*operand)
		die_usage("one view at a time: %s is one too many", *operand);
	check_combination(options);

	if (options->views.limit)
		return;
	if (options->format == FORMAT_TEXT)
		options->views.limit = ROWS_ON_TERMINAL;
	else if (options->format == FORMAT_TUI)
		options->views.limit = TUI_ROWS_MAX;
	else
		options->views.limit = options->format == FORMAT_HTML ?
					       ROWS_ON_PAGE :
					       SIZE_MAX;
}
