// SPDX-License-Identifier: GPL-2.0
/* What address translation costs, and which code and data make it walk. */
#include <string.h>
#include <sys/param.h>

#include "views/attribution.h"
#include "views/columns.h"
#include "views/view.h"

enum { L1_HIT, L2_HIT, WALK, NR_OUTCOMES };

static const u16 outcome_bits[] = { IBS_TLB_L1_HIT, IBS_TLB_L2_HIT,
				    IBS_TLB_MISS };

static const struct tlb_kind {
	const char *name;
	unsigned int outcome, latency; /* facts */
} tlb_kinds[IBS_NR_UNITS] = {
	[IBS_UNIT_FETCH] = { "instruction", IBS_FACT_FETCH_TLB,
			     IBS_FACT_FETCH_TLB_LATENCY },
	[IBS_UNIT_OP] = { "data", IBS_FACT_OP_TLB, IBS_FACT_OP_TLB_LATENCY },
};

struct translations {
	const struct query *any, *outcomes[NR_OUTCOMES];
	struct cost costs[NR_OUTCOMES], total;
	struct cost on_huge_pages[NR_OUTCOMES], on_known_pages[NR_OUTCOMES];
	struct attribution misses;
};

struct tlb {
	struct view view;
	struct translations units[IBS_NR_UNITS];
};

static const struct query *query_outcomes(struct view *view, enum ibs_unit unit,
					  u16 bits)
{
	return query_set__get(view->queries, unit,
			      IBS_TERM_ANY(tlb_kinds[unit].outcome, bits), 0);
}

static void add_to_outcome(struct sample_consumer *consumer, size_t unit,
			   const struct insn_samples *samples)
{
	u16 fact = pattern__fact(samples->pattern, tlb_kinds[unit].outcome);
	struct translations *it = &((struct tlb *)consumer)->units[unit];
	const struct cost *cost = &samples->cost;
	unsigned int outcome = __builtin_ctz(fact);

	cost__merge(&it->costs[outcome], cost);
	cost__merge(&it->total, cost);
	if (fact & IBS_TLB_PAGES)
		cost__merge(&it->on_known_pages[outcome], cost);
	if (fact & (IBS_TLB_PAGE_2M | IBS_TLB_PAGE_1G))
		cost__merge(&it->on_huge_pages[outcome], cost);
}

static void tlb__init(struct view *view)
{
	struct tlb *tlb = (struct tlb *)view;

	for (enum ibs_unit unit = 0; unit < IBS_NR_UNITS; unit++) {
		struct translations *it = &tlb->units[unit];

		it->any = query_outcomes(view, unit, IBS_TLB_OUTCOMES);
		for (size_t i = 0; i < NR_OUTCOMES; i++) {
			it->outcomes[i] =
				query_outcomes(view, unit, outcome_bits[i]);
			if (i == WALK || !view->findings_only)
				view__sum_by_insn(
					view,
					(struct insn_sum){
						.query = it->outcomes[i],
						.add = add_to_outcome,
						.index = unit,
						.cycles = tlb_kinds[unit]
								  .latency });
		}
		attribution__init(&it->misses, view, "Walks",
				  it->outcomes[WALK]->has_denominator);
	}
}

static void tlb__exit(struct view *view)
{
	for (enum ibs_unit unit = 0; unit < IBS_NR_UNITS; unit++)
		attribution__exit(&((struct tlb *)view)->units[unit].misses);
}

static bool tlb__wants(struct sample_consumer *consumer, struct sample_ctx *ctx)
{
	struct tlb *tlb = (struct tlb *)consumer;

	return sample_ctx__tlb(ctx) &&
	       query__matches(tlb->units[ctx->image.unit].outcomes[WALK], ctx);
}

static void tlb__add(struct sample_consumer *consumer, struct sample_ctx *ctx)
{
	enum ibs_unit unit = ctx->image.unit;

	attribution__add(&((struct tlb *)consumer)->units[unit].misses, ctx,
			 ibs_image_fact(&ctx->image, tlb_kinds[unit].latency));
}

static void add_outcomes(const struct translations *it, enum ibs_unit unit,
			 struct table *table)
{
	for (size_t i = 0; i < NR_OUTCOMES; i++) {
		const struct query *outcome = it->outcomes[i];
		const struct cost *cost = &it->costs[i];

		if (!outcome->is_complete && !cost->samples)
			continue;
		table__text(table, tlb_kinds[unit].name);
		table__text(table, tlb_outcome_name(outcome_bits[i]));
		add_part_cell(table, outcome, cost->count, it->any,
			      it->total.count);
		add_cost_cells(table, cost,
			       outcome->has_denominator && cost->cycles);
		add_share_cell(table, it->on_huge_pages[i].count,
			       it->on_known_pages[i].count,
			       outcome->has_denominator);
	}
}

static void tlb__render(struct view *view, struct document *doc)
{
	struct table *table = document__add_table(
		doc, "outcomes",
		"Translations, and cycles spent refilling the L1 TLB", 0);
	struct tlb *tlb = (struct tlb *)view;
	struct translations *data = &tlb->units[IBS_UNIT_OP];
	struct translations *code = &tlb->units[IBS_UNIT_FETCH];

	table__column(table, "side", "TLB", COLUMN_GROUP);
	table__column(table, "tlb", "Outcome", 0);
	table__column(table, "share", "Share", COLUMN_PERCENT | COLUMN_BAR);
	add_cost_columns(table, "Count");
	table__column(table, "huge_share", "On huge pages", COLUMN_PERCENT);
	add_outcomes(data, IBS_UNIT_OP, table);
	add_outcomes(code, IBS_UNIT_FETCH, table);

	attribution__add_code_table(&data->misses, doc, "code",
				    "Code that misses both data TLBs");
	attribution__add_data_table(&data->misses, doc, "data",
				    "Data that misses both data TLBs");
	attribution__add_code_table(&code->misses, doc, "fetches",
				    "Code that misses both instruction TLBs");

	note_coverage(doc, data->any, "loads and stores", "--for tlb");
	note_coverage(doc, code->any, "instruction fetches",
		      "-e ibs_fetch:ALL");
	add_data_notes(tlb->view.engine, doc);
}

static void advise(struct view *view, struct translations *data,
		   struct finding *finding)
{
	const struct data_object *mapping = finding->object->mapping ?:
						    finding->object;
	const struct cost *cost = cost_tree__child(&view->tree,
						   data->misses.data,
						   (uintptr_t)finding->object)
					  ->costs;

	if (cost->samples < ADVICE_SAMPLES_MIN ||
	    MAX(mapping->size, finding->object->size) < HUGE_PAGE_BYTES ||
	    data->on_huge_pages[WALK].count >
		    data->on_known_pages[WALK].count / 2 ||
	    !strcmp(mapping->kind, "kernel"))
		return;
	finding->most_gain = cost->cycles;
	finding->advice = pool__format(
		&view->scratch, "huge pages for %s%s%s, by %s",
		finding->object->name, mapping == finding->object ? "" : " in ",
		mapping == finding->object ? "" : mapping->name,
		mapping->owner ?
			"`madvise(MADV_HUGEPAGE)`, or `always` in /sys/kernel/mm/transparent_hugepage/enabled" :
			"`MAP_HUGETLB`, or `always` in /sys/kernel/mm/transparent_hugepage/shmem_enabled");
}

static void tlb__add_findings(struct view *view, struct findings *findings)
{
	struct translations *units = ((struct tlb *)view)->units;
	struct finding *finding = attribution__add_finding(
		&units[IBS_UNIT_OP].misses, findings, "misses the data TLB");

	if (finding && finding->object)
		advise(view, &units[IBS_UNIT_OP], finding);
	attribution__add_finding(&units[IBS_UNIT_FETCH].misses, findings,
				 "misses the instruction TLB");
}

const struct view_type tlb_view = {
	.name = "tlb",
	.title = "TLB",
	.help = "page walks, and the code and data behind them",
	.size = sizeof(struct tlb),
	.shows_fields = true,
	.init = tlb__init,
	.exit = tlb__exit,
	.wants = tlb__wants,
	.add = tlb__add,
	.render = tlb__render,
	.add_findings = tlb__add_findings,
};
