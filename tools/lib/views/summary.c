// SPDX-License-Identifier: GPL-2.0
/* One screen: what was recorded, where it fell, and what cost the most. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "util/number.h"
#include "util/text.h"
#include "views/columns.h"
#include "views/view.h"

#define FUNCTION_ROWS 10 /* shared among the events */
#define FUNCTIONS_MIN 2
#define FINDINGS_MAX 5
#define FINDING_SAMPLES_MIN 5
#define FINDING_PART_MIN 100 /* a hundredth of the largest */

static const struct view_type *const finder_types[] = {
	&branches_view, &sharing_view, &locks_view,
	&numa_view,	&tlb_view,     &memory_view
};

struct summary {
	struct view view;
	struct view *finders[ARRAY_SIZE(finder_types)];

	struct cost_node *functions; /* a cost for each event */
};

static void add_to_function(struct sample_consumer *consumer, size_t event,
			    const struct insn_samples *samples)
{
	struct summary *summary = (struct summary *)consumer;

	cost__merge(&summary->functions->costs[event], &samples->cost);
	cost_tree__merge(&summary->view.tree, summary->functions,
			 (uintptr_t)samples->insn->symbol, event,
			 &samples->cost);
}

static void summary__init(struct view *view)
{
	struct summary *summary = (struct summary *)view;

	summary->functions =
		cost_tree__new_root(&view->tree, view->queries->events.nr);
	view__sum_each_by_insn(view, view->queries->events.at,
			       view->queries->events.nr,
			       (struct insn_sum){ .add = add_to_function });
	for (size_t i = 0; i < ARRAY_SIZE(finder_types); i++)
		summary->finders[i] =
			view__get_for_findings(finder_types[i], view);
}

static void summary__exit(struct view *view)
{
	struct summary *summary = (struct summary *)view;

	for (size_t i = 0; i < ARRAY_SIZE(finder_types); i++)
		view__delete(summary->finders[i]);
}

static void add_fact(struct table *table, const char *key, const char *heading,
		     const char *text)
{
	table__column(table, key, heading, COLUMN_OPTIONAL);
	table__text(table, text);
}

static void add_recording(struct view *view, struct document *doc)
{
	struct table *table =
		document__add_table(doc, "recording", NULL, TABLE_RECORD);
	const struct recording *recording = &view->engine->recording;
	const struct env *env = &recording->env;
	uint64_t duration =
		recording->meta.run.duration_ns ?:
			view->engine->last_time - MIN(view->engine->first_time,
						      view->engine->last_time);

	add_fact(table, "command", "Command", env->command);
	add_fact(table, "host", "Host",
		 env->name ?
			 pool__format(&view->scratch, "%s, Linux %s", env->name,
				      env->release ?: "of unknown version") :
			 NULL);
	add_fact(table, "cpu", "CPU",
		 pool__format(
			 &view->scratch,
			 "%s (family %xh, model %02xh), %u CPUs in %zu node%s",
			 env->cpu_name ?: "Unnamed", recording->cpu.family,
			 recording->cpu.model, env->nr_cpus, env->nodes.nr,
			 env->nodes.nr == 1 ? "" : "s"));
	table__column(table, "seconds", "Seconds", 0);
	table__number(table, (double)duration / NS_PER_SECOND);
	table__column(table, "samples", "Samples", COLUMN_DATA_ONLY);
	table__count(table, view->engine->nr_ibs_samples);
}

static void add_functions(struct summary *summary, struct document *doc)
{
	struct table *table =
		document__add_table(doc, "functions", "Top functions", 0);
	struct view *view = &summary->view;
	size_t nr_events = view->queries->events.nr;

	table__column(table, "event", "Event", COLUMN_TRUNCATE | COLUMN_GROUP);
	table__column(table, "share", "Share", COLUMN_PERCENT | COLUMN_BAR);
	table__column(table, "samples", "Samples", 0);
	table__column(table, "symbol", "Function", COLUMN_TRUNCATE);
	table__column(table, "dso", "Binary", COLUMN_TRUNCATE);
	for (size_t i = 0; i < nr_events; i++) {
		const struct query *event = view->queries->events.at[i];
		struct ranking top = cost_tree__rank(
			&view->tree, summary->functions, 1, i,
			MAX(FUNCTION_ROWS / nr_events, FUNCTIONS_MIN));

		array__for_each(node, &top) {
			const struct cost *cost = &(*node)->costs[i];
			struct symbol *symbol = (*node)->key.pointer;

			if (!cost->samples)
				break;
			table__text(table, event->name);
			add_share_cell(table, cost->count,
				       summary->functions->costs[i].count,
				       event->is_complete);
			table__count(table, cost->samples);
			table__text(table, symbol__name(symbol));
			table__text(table, symbol->dso->name);
		}
	}
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return cost__compare(&a->cost, &b->cost);
}

static const char *rounded(struct pool *pool, uint64_t number)
{
	static const char *const scales[] = { "", " thousand", " million",
					      " billion", " trillion" };
	double value = (double)number;
	size_t scale = 0;

	for (; value >= 999.5 && scale + 1 < ARRAY_SIZE(scales); scale++)
		value /= 1000;
	return pool__format(pool, "%.*f%s", scale && value < 10, value,
			    scales[scale]);
}

static const char *with_word(struct pool *pool, const char *command,
			     const char *option, const char *text)
{
	char *word = text__shell_word(text);

	command = pool__format(pool, "%s %s%s", command, option, word);
	free(word);
	return command;
}

/* A single branch or miss is best seen among its instructions. */
static const char *next_command(struct view *view,
				const struct finding *finding)
{
	bool annotates = finding->function &&
			 (!strcmp(finding->view, "branches") ||
			  !strcmp(finding->view, "memory"));
	const char *command =
		pool__format(&view->scratch, "ibsreport %s",
			     annotates ? "annotate" : finding->view);
	const char *path = view->options->input ?: view->engine->path;

	if (finding->function)
		command = with_word(&view->scratch, command,
				    annotates ? "" : "--symbols ",
				    finding->function);
	return strcmp(path, DEFAULT_RECORDING) ?
		       with_word(&view->scratch, command, "-i ", path) :
		       command;
}

static void add_finding(struct view *view, struct table *table,
			const struct finding *finding)
{
	const char *command = next_command(view, finding), *advice = "";
	const struct cost *cost = &finding->cost;
	struct pool *pool = &view->scratch;

	if (finding->advice)
		advice = pool__format(
			pool, " Try: %s%s%s%s.", finding->advice,
			finding->most_gain ? "; that saves at most " : "",
			finding->most_gain ? rounded(pool, finding->most_gain) :
					     "",
			finding->most_gain ? " cycles" : "");
	table__text(table, finding->view);
	table__count(table, cost->samples);
	table__count(table, cost->cycles);
	add_site_cells(table, finding->srcloc);
	add_object_cells(table, finding->object);
	table__text(table, command);
	table__text(table, finding->advice);
	add_count_cell(table, finding->most_gain, finding->most_gain);
	table__textf(table,
		     "%s: about %s %s (%" PRIu64 " samples). See `%s`.%s",
		     finding->text, rounded(pool, cost->cycles ?: cost->count),
		     cost->cycles ? "cycles" : "times", cost->samples, command,
		     advice);
}

static void add_findings(struct view *view, struct findings *findings,
			 struct document *doc)
{
	struct table *table = document__add_table(doc, "findings",
						  "Largest costs", TABLE_PROSE);
	uint64_t largest = 0;

	table__column(table, "view", "View", 0);
	table__column(table, "samples", "Samples", 0);
	table__column(table, "cycles", "Cycles", COLUMN_LARGE);
	add_site_columns(table);
	add_object_columns(table);
	table__column(table, "command", "Next", 0);
	table__column(table, "advice", "Try", 0);
	table__column(table, "most_gain", "Saves at most", COLUMN_LARGE);
	table__column(table, "text", "Finding", 0);

	array__sort(findings, compare_findings);
	array__for_each(finding, findings) {
		uint64_t cycles = finding->cost.cycles;

		if (finding->cost.samples < FINDING_SAMPLES_MIN ||
		    (cycles && cycles < largest / FINDING_PART_MIN) ||
		    table__rows(table) == FINDINGS_MAX)
			continue;
		largest = MAX(largest, cycles);
		add_finding(view, table, finding);
	}
	if (table__rows(table) > 1)
		document__note(
			doc,
			"Ops wait side by side, so cycles rank the costs but do not add up to the run time.");
}

static void summary__render(struct view *view, struct document *doc)
{
	struct summary *summary = (struct summary *)view;
	struct findings findings = {};

	add_recording(view, doc);
	add_events_table(&summary->view, doc, summary->functions->costs, 0);
	add_functions(summary, doc);
	for (size_t i = 0; i < ARRAY_SIZE(finder_types); i++)
		view__add_findings(summary->finders[i], &findings);
	add_findings(view, &findings, doc);
	free(findings.at);
}

const struct view_type summary_view = {
	.name = "summary",
	.title = "Summary",
	.help = "what was recorded, top functions and largest costs (the default)",
	.size = sizeof(struct summary),
	.shows_fields = true,
	.init = summary__init,
	.exit = summary__exit,
	.render = summary__render,
};
