// SPDX-License-Identifier: GPL-2.0
/* What address translation costs, and which code and data make it walk. */
#include "views/attribution.h"
#include "views/columns.h"
#include "views/views.h"

enum { L1_HIT, L2_HIT, WALK, NR_OUTCOMES };

static const u16 outcome_bits[] = { IBS_TLB_L1_HIT, IBS_TLB_L2_HIT,
				    IBS_TLB_MISS };

static const struct side {
	const char *name;
	unsigned int outcome, latency; /* facts */
} sides[IBS_NR_UNITS] = {
	[IBS_UNIT_FETCH] = { "instruction", IBS_FACT_FETCH_TLB,
			     IBS_FACT_FETCH_TLB_LATENCY },
	[IBS_UNIT_OP] = { "data", IBS_FACT_OP_TLB, IBS_FACT_OP_TLB_LATENCY },
};

struct translations {
	const struct question *any, *outcomes[NR_OUTCOMES];
	struct cost costs[NR_OUTCOMES], total;
	struct cost on_huge_pages[NR_OUTCOMES], on_known_pages[NR_OUTCOMES];
	struct blame misses;
};

struct tlb {
	struct report *report;
	struct translations units[IBS_NR_UNITS];
};

static const struct question *ask(struct report *report, enum ibs_unit unit,
				  u16 bits)
{
	return selection__ask(&report->selection, unit,
			      IBS_TERM_ANY(sides[unit].outcome, bits), 0);
}

static void *tlb__start(struct report *report)
{
	struct tlb *tlb = pool__new(&report->pool, struct tlb);

	tlb->report = report;
	for (enum ibs_unit unit = 0; unit < IBS_NR_UNITS; unit++) {
		struct translations *it = &tlb->units[unit];

		it->any = ask(report, unit, IBS_TLB_OUTCOMES);
		for (size_t i = 0; i < NR_OUTCOMES; i++)
			it->outcomes[i] = ask(report, unit, outcome_bits[i]);
		blame__init(&it->misses, report, "Walks",
			    it->outcomes[WALK]->whole);
	}
	return tlb;
}

static void tlb__add(void *state, struct hit *hit)
{
	u16 fact = hit__tlb(hit), latency;
	struct translations *it;
	unsigned int outcome;

	if (!(fact & IBS_TLB_OUTCOMES))
		return;
	it = &((struct tlb *)state)->units[hit->image.unit];
	outcome = __builtin_ctz(fact);
	if (!question__count(it->outcomes[outcome], hit))
		return;

	latency = ibs_image_fact(&hit->image, sides[hit->image.unit].latency);
	cost__add(&it->costs[outcome], hit->ops, latency);
	cost__add(&it->total, hit->ops, latency);
	if (fact & IBS_TLB_PAGES)
		cost__add(&it->on_known_pages[outcome], hit->ops, 0);
	if (fact & (IBS_TLB_PAGE_2M | IBS_TLB_PAGE_1G))
		cost__add(&it->on_huge_pages[outcome], hit->ops, 0);
	if (outcome == WALK)
		blame__add(&it->misses, hit, latency);
}

static void add_outcomes(const struct translations *it, enum ibs_unit unit,
			 struct table *table)
{
	for (size_t i = 0; i < NR_OUTCOMES; i++) {
		const struct question *outcome = it->outcomes[i];
		const struct cost *cost = &it->costs[i];

		if (!outcome->covered && !cost->samples)
			continue;
		table__text(table, sides[unit].name);
		table__text(table, tlb_outcome_name(outcome_bits[i]));
		add_part_cell(table, outcome, cost->count, it->any,
			      it->total.count);
		add_cost_cells(table, cost, outcome->whole && cost->cycles);
		add_share_cell(table, it->on_huge_pages[i].count,
			       it->on_known_pages[i].count, outcome->whole);
	}
}

static void tlb__finish(void *state, struct document *doc)
{
	struct table *table = document__add_table(
		doc, "outcomes",
		"Translations, and cycles spent refilling the L1 TLB", 0);
	struct tlb *tlb = state;
	struct translations *data = &tlb->units[IBS_UNIT_OP];
	struct translations *code = &tlb->units[IBS_UNIT_FETCH];

	table__column(table, "side", "TLB", 0);
	table__column(table, "tlb", "Outcome", 0);
	table__column(table, "share", "Share", COLUMN_PERCENT | COLUMN_BAR);
	add_cost_columns(table, "Count");
	table__column(table, "huge_share", "On huge pages", COLUMN_PERCENT);
	add_outcomes(data, IBS_UNIT_OP, table);
	add_outcomes(code, IBS_UNIT_FETCH, table);

	blame__add_code_table(&data->misses, doc, "code",
			      "Code that misses both data TLBs");
	blame__add_data_table(&data->misses, doc, "data",
			      "Data that misses both data TLBs");
	blame__add_code_table(&code->misses, doc, "fetches",
			      "Code that misses both instruction TLBs");
	blame__add_finding(&data->misses, "tlb", "misses the data TLB");
	blame__add_finding(&code->misses, "tlb", "misses the instruction TLB");

	note_coverage(doc, data->any, "loads and stores", "--for tlb");
	note_coverage(doc, code->any, "instruction fetches",
		      "-e ibs_fetch:ALL");
	note_missing_data_maps(tlb->report, doc);
}

const struct view tlb_view = {
	.name = "tlb",
	.title = "TLB",
	.help = "page walks, and the code and data behind them",
	.start = tlb__start,
	.add = tlb__add,
	.finish = tlb__finish,
};
