// SPDX-License-Identifier: GPL-2.0
#include "cli/complete.h"
#include "cli/plan-options.h"
#include "cli/run-options.h"
#include "cli/view-names.h"
#include "ibstop.h"
#include "views/sort-keys.h"

#define INTERVAL_NS (2 * NS_PER_SECOND)
#define INTERVAL_MIN_NS (200 * NS_PER_MS)
#define INTERVAL_MAX_NS (3600 * NS_PER_SECOND)
#define ROWS_IN_BATCH 10

static void take_view(void *query, const char *name)
{
	((struct browser_query *)query)->view = cli__view(name, NULL);
}

static void add_target_options(struct cli_command *command, struct ibstop *top)
{
	const struct cli_option options[] = {
		{ 'C', "cpu", "LIST", "these CPUs, such as 0-3,8",
		  .take = cli__take_cpus, .data = &top->target },
		{}
	};

	cli__add_target_options(command, &top->target);
	cli__add_options(command, NULL, options);
}

static void add_output_options(struct cli_command *command, struct ibstop *top,
			       u64 *limit)
{
	struct tui_source *source = &top->source;
	const struct cli_option options[] = {
		{ 0, "view", "VIEW", "one of ibsreport's (default waits)",
		  .take = take_view, .data = &source->query,
		  .complete = complete__views },
		{ 's', "sort", "KEYS", "start in the top view, by these keys",
		  .string = &source->query.sort,
		  .complete = complete__sort_keys },
		{ 'd', "interval", "TIME",
		  "between refreshes (default 2 seconds)",
		  .number = { &source->interval_ns, NUMBER_SECONDS,
			      INTERVAL_MIN_NS, INTERVAL_MAX_NS } },
		{ 'b', "batch", NULL, "print each interval, and draw no screen",
		  .flag = &top->is_batch },
		{ 'j', "json", NULL, "the same, as one line of JSON each",
		  .flag = &top->is_json },
		{ 'n', "iterations", "N",
		  "with --batch, stop after N intervals",
		  .number = { &top->iterations, NUMBER_COUNT, 1, INT64_MAX } },
		{ 0, "limit", "N", "rows of each ranking (10 with --batch)",
		  .number = { limit, NUMBER_COUNT, 1, UINT32_MAX } },
		{}
	};

	cli__add_options(command, "Output", options);
}

static void choose_view(struct ibstop *top)
{
	struct browser_query *query = &top->source.query;
	struct error error = {};
	struct sort_order order;

	if (query->view == &diff_view)
		die_usage(
			"diff compares recordings: save two with the key w, and run `ibsreport diff`");
	if (query->sort && query->view && query->view != &top_view)
		die_usage("--sort is for the top view");
	if (sort_order__parse(&order, query->sort, &error))
		error__die(&error);
	/* The waits view needs every op. */
	if (!query->view)
		query->view = query->sort || top->plan.events.nr ||
					      top->plan.presets ?
				      &top_view :
				      &waits_view;
}

void ibstop__parse_options(struct ibstop *top, int argc, char **argv)
{
	struct cli_command command = {
		.usage =
			"Usage: ibstop [OPTION]... [-- COMMAND [ARG]...]\n"
			"Show live what waits for memory, page walks, contended lines and branches.\n"
			"On the screen, ? lists the keys.\n",
		.complete_operand = complete__files,
		.runs_workload = true,
	};
	char **workload;
	u64 limit = 0;

	top->source.interval_ns = INTERVAL_NS;
	cli__add_plan_options(&command, &top->plan, &top->evlist);
	add_target_options(&command, top);
	cli__add_time_options(&command, &top->run);
	add_output_options(&command, top, &limit);
	workload = cli__parse(&command, argc, argv);
	top->run.workload.argv = *workload ? workload : NULL;

	cli__check_run_options(&top->evlist, &top->target);
	top->is_batch |= top->is_json;
	if (top->iterations && !top->is_batch)
		die_usage("--iterations goes with --batch");
	choose_view(top);
	top->browser.view_options.limit = limit ?:
						  top->is_batch ?
						  ROWS_IN_BATCH :
						  TUI_ROWS_MAX;
}
