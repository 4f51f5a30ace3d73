// SPDX-License-Identifier: GPL-2.0
/* Loads by where they were served: how many, how slow, and what the TLB did. */
#include <math.h>

#include "views/accesses.h"
#include "views/attribution.h"
#include "views/columns.h"
#include "views/view.h"

/* Latencies from 2^(n-1) to below 2^n cycles fall in bucket n. */
#define BUCKETS 17

static const u16 tlb_outcomes[] = { IBS_TLB_L1_HIT, IBS_TLB_L2_HIT,
				    IBS_TLB_MISS };

/* Nearest first. */
static const u16 data_src_order[] = {
	IBS_SOURCE_L1,	       IBS_SOURCE_MAB,	      IBS_SOURCE_L2,
	IBS_SOURCE_L3,	       IBS_SOURCE_NEAR_CACHE, IBS_SOURCE_FAR_CACHE,
	IBS_SOURCE_DRAM,       IBS_SOURCE_PMEM,	      IBS_SOURCE_CXL,
	IBS_SOURCE_PEER_AGENT, IBS_SOURCE_IO,	      IBS_SOURCE_UNCACHED,
	IBS_SOURCE_UNKNOWN,
};

struct load_class {
	const char *name;
	const struct query *query;
	struct cost cost;
	struct cost by_tlb[ARRAY_SIZE(tlb_outcomes)];
	struct cost buckets[BUCKETS];
	struct cost_node *latencies;
};

struct memory {
	struct view view;
	struct accesses accesses;
	struct load_class classes[LOAD_CLASSES];
	struct cost total;
	struct attribution misses, local_misses;

	/* Those with samples, in the order to show them. */
	struct {
		const struct load_class *at[LOAD_CLASSES];
		size_t nr;
	} seen;
};

static void add_to_class(struct sample_consumer *consumer, size_t nth,
			 const struct insn_samples *samples)
{
	u16 tlb = pattern__fact(samples->pattern, IBS_FACT_OP_TLB);
	struct memory *memory = (struct memory *)consumer;

	cost__merge(&memory->total, &samples->cost);
	cost__merge(&memory->classes[nth].cost, &samples->cost);
	for (size_t i = 0; i < ARRAY_SIZE(tlb_outcomes); i++)
		if (tlb & tlb_outcomes[i])
			cost__merge(&memory->classes[nth].by_tlb[i],
				    &samples->cost);
}

static void memory__init(struct view *view)
{
	struct memory *memory = (struct memory *)view;
	struct accesses *accesses = &memory->accesses;

	accesses__init(accesses, view->queries);
	for (unsigned int nth = 0; nth < LOAD_CLASSES; nth++)
		memory->classes[nth] = (struct load_class){
			.name = data_src_name(data_src_of_class(nth)),
			.query = accesses->classes[nth],
			.latencies = cost_tree__new_root(&view->tree, 1),
		};
	if (!view->findings_only)
		accesses__sum_loads(accesses, view, add_to_class);
	attribution__init(&memory->misses, view, "Misses",
			  accesses->miss_latency->has_denominator);
	attribution__init(&memory->local_misses, view, "Misses", false);
}

static void memory__exit(struct view *view)
{
	attribution__exit(&((struct memory *)view)->misses);
	attribution__exit(&((struct memory *)view)->local_misses);
}

static bool is_from_local_dram(struct sample_ctx *ctx)
{
	return (sample_ctx__op_fact(ctx, IBS_FACT_OP_SOURCE) &
		(IBS_SOURCE_DRAM | IBS_SOURCE_REMOTE)) == IBS_SOURCE_DRAM;
}

/* The timed loads. */
static bool memory__wants(struct sample_consumer *consumer,
			  struct sample_ctx *ctx)
{
	struct memory *memory = (struct memory *)consumer;

	return accesses__take_load(&memory->accesses, ctx) &&
	       sample_ctx__op_fact(ctx, IBS_FACT_OP_MISS_LATENCY) &&
	       (!memory->view.findings_only || is_from_local_dram(ctx));
}

static void memory__add(struct sample_consumer *consumer,
			struct sample_ctx *ctx)
{
	u16 latency = sample_ctx__op_fact(ctx, IBS_FACT_OP_MISS_LATENCY);
	u16 data_src = sample_ctx__op_fact(ctx, IBS_FACT_OP_SOURCE);
	struct memory *memory = (struct memory *)consumer;
	struct load_class *load_class =
		&memory->classes[class_of_data_src(data_src)];

	if (!memory->view.findings_only)
		attribution__add(&memory->misses, ctx, latency);
	if (is_from_local_dram(ctx))
		attribution__add(&memory->local_misses, ctx, latency);
	if (memory->view.findings_only)
		return;
	cost__add(&load_class->buckets[32 - __builtin_clz(latency)], ctx->ops,
		  latency);
	cost_tree__add(&memory->view.tree, load_class->latencies, latency, 0,
		       ctx->ops, 0);
	cost__add(load_class->latencies->costs, ctx->ops, latency);
}

/* The least latency that @percent of the timed loads do not exceed. */
static uint64_t percentile(const struct ranking *latencies, uint64_t total,
			   unsigned int percent)
{
	double below = 0;

	array__for_each(node, latencies) {
		below += (double)(*node)->costs->count;
		if (below * 100 >= (double)total * percent)
			return (*node)->key.number;
	}
	return 0;
}

static void add_latency_cells(struct memory *memory, struct table *table,
			      const struct load_class *load_class)
{
	static const unsigned int percents[] = { 50, 90, 99 };
	const struct cost *timed = load_class->latencies->costs;
	bool has_denominator = load_class->query->has_denominator;
	struct ranking latencies;

	/* The hardware does not time a hit. */
	if (!timed->samples) {
		for (size_t i = 0; i < 3 + ARRAY_SIZE(percents); i++)
			table__blank(table);
		return;
	}

	table__count(table, timed->cycles);
	add_part_cell(table, load_class->query, timed->cycles,
		      memory->accesses.miss_latency, memory->total.cycles);
	table__number(table, has_denominator ? (double)timed->cycles /
						       (double)timed->count :
					       NAN);
	latencies = cost_tree__list(&memory->view.tree, load_class->latencies);
	for (size_t i = 0; i < ARRAY_SIZE(percents); i++)
		add_count_cell(table,
			       percentile(&latencies, timed->count,
					  percents[i]),
			       has_denominator);
}

static void add_sources(struct memory *memory, struct document *doc)
{
	struct table *table = document__add_table(
		doc, "sources", "Loads by data source; latency in cycles", 0);
	const struct query *loads = memory->accesses.loads;
	const struct meta_event *total =
		loads->has_denominator ?
			NULL :
			query_set__total(memory->view.queries, loads);

	table__column(table, "source", "Source", 0);
	table__column(table, "samples", "Samples", 0);
	table__column(table, "count", "Loads", COLUMN_LARGE);
	table__column(table, "share", "Of loads", COLUMN_PERCENT | COLUMN_BAR);
	table__column(table, "cycles", "Cycles", COLUMN_DATA_ONLY);
	table__column(table, "latency_share", "Of latency",
		      COLUMN_PERCENT | COLUMN_BAR);
	table__column(table, "mean", "Mean", 0);
	table__column(table, "p50", "p50", 0);
	table__column(table, "p90", "p90", 0);
	table__column(table, "p99", "p99", 0);

	array__for_each(it, &memory->seen) {
		const struct load_class *load_class = *it;

		table__text(table, load_class->name);
		table__count(table, load_class->cost.samples);
		table__count(table, load_class->cost.count);
		if (total)
			add_share_cell(table, load_class->cost.count,
				       total->count,
				       load_class->query->has_denominator);
		else
			add_part_cell(table, load_class->query,
				      load_class->cost.count, loads,
				      memory->total.count);
		add_latency_cells(memory, table, load_class);
	}
	if (!total)
		note_coverage(doc, loads, "loads", "--for memory");
	if (loads->recorded_event)
		note_coverage(doc, memory->accesses.miss_latency,
			      "loads that missed L1", "--for memory");
}

static void add_histogram(struct memory *memory, struct document *doc)
{
	struct table *table =
		document__add_table(doc, "histogram", "Latency of misses", 0);

	table__column(table, "source", "Source", COLUMN_GROUP);
	table__column(table, "from", "From", 0);
	table__column(table, "to", "To", 0);
	table__column(table, "samples", "Samples", 0);
	table__column(table, "count", "Loads", COLUMN_DATA_ONLY);
	table__column(table, "share", "Of source",
		      COLUMN_PERCENT | COLUMN_BAR | COLUMN_TEXT_BAR);

	array__for_each(it, &memory->seen) {
		for (unsigned int i = 1; i < BUCKETS; i++) {
			const struct cost *bucket = &(*it)->buckets[i];

			if (!bucket->samples)
				continue;
			table__text(table, (*it)->name);
			table__count(table, 1U << (i - 1));
			table__count(table, (1U << i) - 1);
			table__count(table, bucket->samples);
			table__count(table, bucket->count);
			add_share_cell(table, bucket->count,
				       (*it)->latencies->costs->count,
				       (*it)->query->has_denominator);
		}
	}
}

static void add_tlb(struct memory *memory, struct document *doc)
{
	struct table *table = document__add_table(
		doc, "tlb", "What the TLB did, for each data source", 0);

	table__column(table, "source", "Source", COLUMN_GROUP);
	table__column(table, "tlb", "TLB", 0);
	table__column(table, "share", "Of source", COLUMN_PERCENT | COLUMN_BAR);
	add_cost_columns(table, "Loads");

	array__for_each(it, &memory->seen) {
		bool has_denominator = (*it)->query->has_denominator;

		for (size_t i = 0; i < ARRAY_SIZE(tlb_outcomes); i++) {
			const struct cost *cost = &(*it)->by_tlb[i];

			if (!cost->samples)
				continue;
			table__text(table, (*it)->name);
			table__text(table, tlb_outcome_name(tlb_outcomes[i]));
			add_share_cell(table, cost->count, (*it)->cost.count,
				       has_denominator);
			add_cost_cells(table, cost,
				       has_denominator && cost->cycles);
		}
	}
}

static void memory__render(struct view *view, struct document *doc)
{
	struct memory *memory = (struct memory *)view;

	memory->seen.nr = 0;
	for (size_t i = 0; i < 2 * ARRAY_SIZE(data_src_order); i++) {
		const struct load_class *load_class =
			&memory->classes[class_of_data_src(
						 data_src_order[i / 2]) +
					 i % 2];

		if (load_class->cost.samples)
			memory->seen.at[memory->seen.nr++] = load_class;
	}
	add_sources(memory, doc);
	add_histogram(memory, doc);
	add_tlb(memory, doc);
	attribution__add_code_table(&memory->misses, doc, "code",
				    "Code that waits for misses");
}

static void memory__add_findings(struct view *view, struct findings *findings)
{
	struct memory *memory = (struct memory *)view;

	attribution__add_finding(&memory->local_misses, findings,
				 "waits for local DRAM");
}

const struct view_type memory_view = {
	.name = "memory",
	.title = "Memory",
	.help = "loads by data source, with latency and TLB outcome",
	.size = sizeof(struct memory),
	.shows_fields = true,
	.init = memory__init,
	.exit = memory__exit,
	.wants = memory__wants,
	.add = memory__add,
	.render = memory__render,
	.add_findings = memory__add_findings,
};
