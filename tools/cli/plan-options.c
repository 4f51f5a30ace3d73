// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/complete.h"
#include "cli/plan-options.h"
#include "cli/run-options.h"
#include "util/text.h"

#define RING_SIZE_MAX (1ULL << 30)

/* As in perf: a bare number is pages, and any size is rounded up. */
static void take_ring_size(void *data, const char *text)
{
	u64 bytes = cli__number("-m", text, NUMBER_SIZE, 1, RING_SIZE_MAX);
	struct evlist *evlist = data;
	size_t size = getpagesize();

	if (!strpbrk(text, "bBkKmMgG") || strpbrk(text, "xX"))
		bytes = size * cli__number("-m", text, NUMBER_COUNT, 1,
					   RING_SIZE_MAX / size);
	while (size < bytes)
		size *= 2;
	evlist->ring_size = size;
}

static void take_presets(void *plan, const char *text)
{
	struct error error = {};

	if (recording_plan__add_presets(plan, text, &error))
		die_usage("%s", error.message);
}

static void complete_presets(void)
{
	for (const struct preset *preset = presets; preset->name; preset++)
		puts(preset->name);
}

static void take_call_graph(void *data, const char *text)
{
	const char *mode = text__skip_space(text);
	size_t len = text__word_len(mode, "");
	const char *rest = text__skip_space(mode + len);
	struct evlist *evlist = data;

	evlist->callchains = true;
	if (text__is(mode, len, "fp") && !*rest)
		evlist->user_stack_size = 0;
	else if (!text__is(mode, len, "dwarf") || (*rest && *rest != ','))
		die_usage(
			"--call-graph: '%s' is none of fp, dwarf and dwarf,SIZE",
			text);
	else if (*rest)
		evlist->user_stack_size = roundup(
			cli__number("--call-graph dwarf", rest + 1, NUMBER_SIZE,
				    1, EVLIST_STACK_SIZE_MAX),
			sizeof(u64));
	else
		evlist->user_stack_size = EVLIST_STACK_SIZE;
}

static void complete_call_graphs(void)
{
	puts("fp\ndwarf");
}

void cli__add_plan_options(struct cli_command *command,
			   struct recording_plan *plan, struct evlist *evlist)
{
	const struct cli_option options[] = {
		{ 'e', "event", "EVENTS",
		  "as ibslist names them; may be repeated",
		  .take = cli__take_events, .data = &plan->events,
		  .complete = complete__events },
		{ 0, "filter", "EXPR",
		  "a condition on the samples of the -e before it",
		  .take = cli__take_filter, .data = &plan->events },
		{ 0, "for", "PURPOSE", PRESET_NAMES, .take = take_presets,
		  .data = plan, .complete = complete_presets },
		{ 'g', NULL, NULL, "call chains, by frame pointer",
		  .flag = &evlist->callchains },
		{ 0, "call-graph", "MODE",
		  "fp, as -g; or dwarf[,SIZE], which copies the\nstack (8K) and needs no frame pointers",
		  .take = take_call_graph, .data = evlist,
		  .complete = complete_call_graphs },
		{ 'm', "mmap-pages", "N",
		  "each CPU's ring: pages, or a size such as 4M",
		  .take = take_ring_size, .data = evlist },
		{}
	};

	cli__add_options(
		command,
		"What to sample (default: every op and fetch, which feeds every view)",
		options);
	cli__add_sampling_options(command, evlist);
}

void cli__apply_plan(struct recording_plan *plan,
		     struct hardware_filter_limits limits,
		     const struct host *host, struct evlist *evlist)
{
	struct error error = {};

	limits.privileged = host__allows(host, HOST_KERNEL);
	if (recording_plan__complete(plan, &limits, &error))
		error__die(&error);

	for (size_t i = 0; i < plan->events.nr; i++)
		evlist__add(evlist, &plan->events.at[i],
			    i < plan->nr_sampled ? EVSEL_SAMPLE : EVSEL_TOTAL);
	evlist->data_mappings = plan->data_mappings;
	if (plan->user_stack_size && !evlist->callchains) {
		evlist->callchains = true;
		evlist->user_stack_size = plan->user_stack_size;
	}
}
