// SPDX-License-Identifier: GPL-2.0
/* Branch instructions, ranked by their mispredictions. */
#include "views/columns.h"
#include "views/views.h"

#define TARGETS_SHOWN 3

/*
 * MISSED comes from the best source of mispredictions, and so does STALLED,
 * which adds their cycles from tagging to retirement. The others come from the
 * best source of all branches, which may be a thinner one.
 */
enum { MISSED, STALLED, RETIRED, PREDICTED, TAKEN, NR_COSTS };

struct branches {
	struct report *report;
	const struct question *missed, *retired;
	struct node *sites; /* location, then target */
};

static void *branches__start(struct report *report)
{
	struct branches *branches = pool__new(&report->pool, struct branches);
	struct selection *selection = &report->selection;

	branches->report = report;
	branches->missed =
		selection__ask_event(selection, "ibs_op:MISPREDICTED_BRANCH");
	branches->retired =
		selection__ask_event(selection, "ibs_op:BRANCH_RETIRED");
	branches->sites = forest__plant(&report->forest, NR_COSTS);
	return branches;
}

static void add_target(struct node *site, struct hit *hit)
{
	uint64_t target = ibs_image_target(&hit->image);
	struct report *report = hit->report;

	if (target)
		forest__add(&report->forest, site,
			    (uintptr_t)tasks__locate(&report->tasks,
						     hit->thread->process,
						     target),
			    0, hit->ops, 0);
}

static void branches__add(void *state, struct hit *hit)
{
	struct branches *branches = state;
	bool missed = question__count(branches->missed, hit);
	bool retired = question__count(branches->retired, hit);
	struct node *site;
	u16 type;

	if (!missed && !retired)
		return;
	type = hit__op_fact(hit, IBS_FACT_OP_TYPE);
	site = forest__child(&branches->report->forest, branches->sites,
			     (uintptr_t)hit__location(hit));
	if (missed) {
		cost__add(&site->costs[MISSED], hit->ops, 0);
		cost__add(&branches->sites->costs[MISSED], hit->ops, 0);
		cost__add(&site->costs[STALLED], hit->ops,
			  hit__op_fact(hit, IBS_FACT_OP_TAG_TO_RETIRE));
	}
	if (retired)
		cost__add(&site->costs[RETIRED], hit->ops, 0);
	if (retired && !(type & IBS_TYPE_MISPREDICTED))
		cost__add(&site->costs[PREDICTED], hit->ops, 0);
	if (retired && type & IBS_TYPE_TAKEN)
		cost__add(&site->costs[TAKEN], hit->ops, 0);
	if (type & IBS_TYPE_TAKEN &&
	    (type & IBS_TYPE_MISPREDICTED ? missed : retired))
		add_target(site, hit);
}

static bool has_miss_rate(const struct branches *branches,
			  const struct node *site)
{
	uint64_t missed = site->costs[MISSED].count;

	return is_sound_part(branches->missed, missed, branches->retired,
			     missed + site->costs[PREDICTED].count);
}

static const char *targets_text(const struct branches *branches,
				struct node *site)
{
	struct report *report = branches->report;
	struct ranking targets =
		forest__rank(&report->forest, site, 1, 0, SIZE_MAX);
	const char *text = NULL;

	for (size_t i = 0; i < targets.nr && i < TARGETS_SHOWN; i++)
		text = pool__format(&report->pool, "%s%s%s", text ?: "",
				    i ? ", " : "",
				    location__text(targets.at[i]->key.pointer));
	if (targets.nr > TARGETS_SHOWN)
		text = pool__format(&report->pool, "%s and %zu more", text,
				    targets.nr - TARGETS_SHOWN);
	return text;
}

static void add_row(const struct branches *branches, struct table *table,
		    struct node *site)
{
	struct location *location = site->key.pointer;
	const struct cost *costs = site->costs;
	bool whole = branches->retired->whole;

	add_share_cell(table, costs[MISSED].count,
		       branches->sites->costs[MISSED].count,
		       branches->missed->whole);
	table__count(table, costs[MISSED].samples);
	table__count(table, costs[MISSED].count);
	add_share_cell(table, costs[MISSED].count,
		       costs[MISSED].count + costs[PREDICTED].count,
		       has_miss_rate(branches, site));
	add_share_cell(table, costs[TAKEN].count, costs[RETIRED].count, whole);
	add_count_cell(table, costs[RETIRED].samples, whole);
	add_site_cells(table, location__site(location));
	table__address(table, location->address);
	table__text(table, targets_text(branches, site));
}

static void add_finding(const struct branches *branches,
			const struct node *node)
{
	const struct site *site = location__site(node->key.pointer);
	const struct cost *costs = node->costs;
	struct report *report = branches->report;
	const char *rate = "";

	if (has_miss_rate(branches, node))
		rate = pool__format(&report->pool, " %.3g%% of the time",
				    100.0 * (double)costs[MISSED].count /
					    (double)(costs[MISSED].count +
						     costs[PREDICTED].count));
	*array__push(&report->findings) = (struct finding){
		.view = "branches",
		.cost = costs[STALLED],
		.site = site,
		.text = pool__format(&report->pool,
				     "A branch in %s is mispredicted%s",
				     site__text(site), rate),
	};
}

static void branches__finish(void *state, struct document *doc)
{
	struct table *table =
		document__add_table(doc, "sites", "Mispredicted branches", 0);
	struct branches *branches = state;
	struct report *report = branches->report;
	struct ranking sites = forest__rank(&report->forest, branches->sites, 1,
					    MISSED, report->options->limit);

	table__column(table, "share", "Share", COLUMN_PERCENT | COLUMN_BAR);
	table__column(table, "samples", "Samples", 0);
	table__column(table, "count", "Mispredicted", COLUMN_LARGE);
	table__column(table, "miss_rate", "Miss rate", COLUMN_PERCENT);
	table__column(table, "taken_rate", "Taken", COLUMN_PERCENT);
	table__column(table, "branch_samples", "Of samples", 0);
	add_site_columns(table);
	table__column(table, "ip", "Address", 0);
	table__column(table, "targets", "Targets",
		      COLUMN_OPTIONAL | COLUMN_TRUNCATE);
	array__for_each(site, &sites)
		if ((*site)->costs[MISSED].samples)
			add_row(branches, table, *site);

	if (table__rows(table))
		add_finding(branches, sites.at[0]);
	else if (branches->missed->covered)
		document__note(doc, "No sampled branch was mispredicted.");
	note_coverage(doc, branches->retired, "branches", "--for branches");
}

const struct view branches_view = {
	.name = "branches",
	.title = "Branches",
	.help = "branches ranked by mispredictions, with rates and targets",
	.start = branches__start,
	.add = branches__add,
	.finish = branches__finish,
};
