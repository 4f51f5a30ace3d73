// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/complete.h"
#include "cli/message.h"
#include "cli/options.h"
#include "options.h"
#include "util/text.h"
#include "views/sort-keys.h"

#define ROWS_ON_TERMINAL 15
#define ROWS_ON_PAGE 5000 /* of which it shows the first 100 until asked */
#define WINDOW_NS_DEFAULT 20000000

static void print_views_and_sort_keys(void)
{
	puts("\nViews:");
	for (const struct view_type *const *view = view_types; *view; view++)
		printf("  %-9s %s\n", (*view)->name, (*view)->help);
	printf("  %-9s %s\n", dump_exporter.type.name, dump_exporter.type.help);
	fputs("\nSort keys:\n ", stdout);
	for (size_t i = 0; sort_keys[i].name; i++)
		printf(i == 9 ? "\n  %s" : " %s", sort_keys[i].name);
	putchar('\n');
}

static void complete_views(void)
{
	for (const struct view_type *const *view = view_types; *view; view++)
		puts((*view)->name);
	puts(dump_exporter.type.name);
	complete__files();
}

static void complete_sort_keys(void)
{
	for (size_t i = 0; sort_keys[i].name; i++)
		puts(sort_keys[i].name);
}

static void take_view(struct options *options, const char *name)
{
	struct suggester suggester = { .word = name, .len = strlen(name) };

	if (!strcasecmp(dump_exporter.type.name, name)) {
		options->exporter = &dump_exporter;
		return;
	}
	suggester__offer(&suggester, dump_exporter.type.name);
	for (const struct view_type *const *view = view_types; *view; view++) {
		if (!strcasecmp((*view)->name, name)) {
			options->view = *view;
			return;
		}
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
	set_format(options, FORMAT_JSON);
}

static void take_csv(void *options, const char *none __attribute__((unused)))
{
	set_format(options, FORMAT_CSV);
}

static void take_folded(void *options, const char *none __attribute__((unused)))
{
	set_format(options, FORMAT_FOLDED);
}

static void take_html(void *data, const char *path)
{
	struct options *options = data;

	set_format(options, FORMAT_HTML);
	if (strcmp(path, "-") && is_recording(path))
		die("%s is a recording; give --html the name of the page to write, and -i that of the recording",
		    path);
	options->html_path = path;
}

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

	cli__named_cpu(name, &options->cpu);
	options->engine.cpu = &options->cpu;
}

static void add_input_options(struct cli_command *command,
			      struct options *options)
{
	const struct cli_option table[] = {
		{ 'i', "input", "FILE",
		  "the recording, or - for a pipe (default ibs.data)",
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
		  "decode as this CPU, not as the recording says",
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
		  .complete = complete_sort_keys },
		{ 0, "window", "TIME",
		  "how close in time sharing must be (default 20ms)",
		  .take = take_window, .data = options },
		{}
	};

	cli__add_options(command, "Analysis", table);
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
		{ 0, "html", "FILE",
		  "write all views, or the one named, as one page",
		  .take = take_html, .data = options,
		  .complete = complete__files },
		{}
	};

	cli__add_options(command, "Output", table);
}

static void check_combination(struct options *options)
{
	bool page = options->format == FORMAT_HTML;

	if (options->views.sort && !options->view && !page)
		options->view = &top_view;
	if (options->views.sort &&
	    (options->exporter ||
	     (options->view && options->view != &top_view)))
		die_usage("--sort is for the top view");
	if (options->table && options->format != FORMAT_CSV)
		die_usage("--table goes with --csv");
	if (options->format == FORMAT_FOLDED &&
	    (options->view || options->exporter))
		die_usage("--folded takes no view; choose its event with -e");
	if (options->views.baseline && !strcmp(options->views.baseline, "-") &&
	    !strcmp(options->input, "-"))
		die_usage("only one of the recordings can come from a pipe");
	if (page && options->exporter)
		die_usage("dump makes no page; use --json or --csv");

	if (options->format == FORMAT_FOLDED)
		options->exporter = &folded_exporter;
	else if (!options->view && !options->exporter && !page)
		options->view = &summary_view;
	options->views.notes_warnings = options->format != FORMAT_TEXT;
}

void options__parse(struct options *options, int argc, char **argv)
{
	struct cli_command command = {
		.usage =
			"Usage: ibsreport [OPTION...] [VIEW]\n"
			"       ibsreport [OPTION...] diff [BEFORE [AFTER]]\n"
			"Shows which code and data cost the time in an IBS recording.\n",
		.print_more_help = print_views_and_sort_keys,
		.complete_operand = complete_views,
	};
	char **operand;

	*options = (struct options){ .input = "ibs.data",
				     .views.window_ns = WINDOW_NS_DEFAULT };
	add_input_options(&command, options);
	add_analysis_options(&command, options);
	add_output_options(&command, options);
	operand = cli__parse(&command, argc, argv);
	if (*operand)
		take_view(options, *operand++);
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
	else
		options->views.limit = options->html_path ? ROWS_ON_PAGE :
							    SIZE_MAX;
}
