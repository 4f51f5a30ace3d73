// SPDX-License-Identifier: GPL-2.0
/* Loads by where they were served: how many, how slow, and what the TLB did. */
#include <math.h>

#include "views/accesses.h"
#include "views/attribution.h"
#include "views/columns.h"
#include "views/views.h"

/* Latencies from 2^(n-1) to below 2^n cycles fall in bucket n. */
#define BUCKETS 17

static const u16 tlb_outcomes[] = { IBS_TLB_L1_HIT, IBS_TLB_L2_HIT,
				    IBS_TLB_MISS };

/* Nearest first. */
static const u16 source_order[] = {
	IBS_SOURCE_L1,	       IBS_SOURCE_MAB,	      IBS_SOURCE_L2,
	IBS_SOURCE_L3,	       IBS_SOURCE_NEAR_CACHE, IBS_SOURCE_FAR_CACHE,
	IBS_SOURCE_DRAM,       IBS_SOURCE_PMEM,	      IBS_SOURCE_CXL,
	IBS_SOURCE_PEER_AGENT, IBS_SOURCE_IO,	      IBS_SOURCE_UNCACHED,
	IBS_SOURCE_UNKNOWN,
};

struct served {
	const char *name;
	const struct question *question;
	struct cost cost;
	struct cost by_tlb[ARRAY_SIZE(tlb_outcomes)];
	struct cost buckets[BUCKETS];
	struct node *latencies;
};

struct memory {
	struct report *report;
	struct accesses accesses;
	struct served classes[LOAD_CLASSES];
	struct cost total;
	struct blame misses, local_misses;

	/* Those with samples, in the order to show them. */
	struct {
		const struct served *at[LOAD_CLASSES];
		size_t nr;
	} seen;
};

static void *memory__start(struct report *report)
{
	struct memory *memory = pool__new(&report->pool, struct memory);
	struct accesses *accesses = &memory->accesses;

	memory->report = report;
	accesses__init(accesses, &report->selection);
	for (unsigned int nth = 0; nth < LOAD_CLASSES; nth++)
		memory->classes[nth] = (struct served){
			.name = source_name(source_of_class(nth)),
			.question = accesses->classes[nth],
			.latencies = forest__plant(&report->forest, 1),
		};
	blame__init(&memory->misses, report, "Misses",
		    accesses->miss_latency->whole);
	blame__init(&memory->local_misses, report, "Misses", false);
	return memory;
}

static void memory__add(void *state, struct hit *hit)
{
	struct memory *memory = state;
	struct served *served;
	u16 source, latency;

	if (!accesses__take_load(&memory->accesses, hit))
		return;
	source = hit__op_fact(hit, IBS_FACT_OP_SOURCE);
	latency = hit__op_fact(hit, IBS_FACT_OP_MISS_LATENCY);
	served = &memory->classes[class_of_source(source)];

	cost__add(&memory->total, hit->ops, latency);
	cost__add(&served->cost, hit->ops, latency);
	for (size_t i = 0; i < ARRAY_SIZE(tlb_outcomes); i++)
		if (hit__tlb(hit) & tlb_outcomes[i])
			cost__add(&served->by_tlb[i], hit->ops, latency);
	if (!latency)
		return;

	cost__add(&served->buckets[32 - __builtin_clz(latency)], hit->ops,
		  latency);
	forest__add(&memory->report->forest, served->latencies, latency, 0,
		    hit->ops, 0);
	cost__add(served->latencies->costs, hit->ops, latency);
	blame__add(&memory->misses, hit, latency);
	if (source & IBS_SOURCE_DRAM && !(source & IBS_SOURCE_REMOTE))
		blame__add(&memory->local_misses, hit, latency);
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
			      const struct served *served)
{
	static const unsigned int percents[] = { 50, 90, 99 };
	const struct cost *timed = served->latencies->costs;
	bool whole = served->question->whole;
	struct ranking latencies;

	/* The hardware does not time a hit. */
	if (!timed->samples) {
		for (size_t i = 0; i < 3 + ARRAY_SIZE(percents); i++)
			table__blank(table);
		return;
	}

	table__count(table, timed->cycles);
	add_part_cell(table, served->question, timed->cycles,
		      memory->accesses.miss_latency, memory->total.cycles);
	table__number(table,
		      whole ? (double)timed->cycles / (double)timed->count :
			      NAN);
	latencies = forest__list(&memory->report->forest, served->latencies);
	for (size_t i = 0; i < ARRAY_SIZE(percents); i++)
		add_count_cell(table,
			       percentile(&latencies, timed->count,
					  percents[i]),
			       whole);
}

static void add_sources(struct memory *memory, struct document *doc)
{
	struct table *table = document__add_table(
		doc, "sources", "Loads by data source; latency in cycles", 0);
	const struct question *loads = memory->accesses.loads;
	const struct meta_event *total =
		loads->whole ?
			NULL :
			selection__total(&memory->report->selection, loads);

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
		const struct served *served = *it;

		table__text(table, served->name);
		table__count(table, served->cost.samples);
		table__count(table, served->cost.count);
		if (total)
			add_share_cell(table, served->cost.count, total->count,
				       served->question->whole);
		else
			add_part_cell(table, served->question,
				      served->cost.count, loads,
				      memory->total.count);
		add_latency_cells(memory, table, served);
	}
	if (!total)
		note_coverage(doc, loads, "loads", "--for memory");
	if (loads->source)
		note_coverage(doc, memory->accesses.miss_latency,
			      "loads that missed L1", "--for memory");
}

static void add_histogram(struct memory *memory, struct document *doc)
{
	struct table *table =
		document__add_table(doc, "histogram", "Latency of misses", 0);

	table__column(table, "source", "Source", 0);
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
				       (*it)->question->whole);
		}
	}
}

static void add_tlb(struct memory *memory, struct document *doc)
{
	struct table *table = document__add_table(
		doc, "tlb", "What the TLB did, for each data source", 0);

	table__column(table, "source", "Source", 0);
	table__column(table, "tlb", "TLB", 0);
	table__column(table, "share", "Of source", COLUMN_PERCENT | COLUMN_BAR);
	add_cost_columns(table, "Loads");

	array__for_each(it, &memory->seen) {
		bool whole = (*it)->question->whole;

		for (size_t i = 0; i < ARRAY_SIZE(tlb_outcomes); i++) {
			const struct cost *cost = &(*it)->by_tlb[i];

			if (!cost->samples)
				continue;
			table__text(table, (*it)->name);
			table__text(table, tlb_outcome_name(tlb_outcomes[i]));
			add_share_cell(table, cost->count, (*it)->cost.count,
				       whole);
			add_cost_cells(table, cost, whole && cost->cycles);
		}
	}
}

static void memory__finish(void *state, struct document *doc)
{
	struct memory *memory = state;

	for (size_t i = 0; i < 2 * ARRAY_SIZE(source_order); i++) {
		const struct served *served =
			&memory->classes[class_of_source(source_order[i / 2]) +
					 i % 2];

		if (served->cost.samples)
			memory->seen.at[memory->seen.nr++] = served;
	}
	add_sources(memory, doc);
	add_histogram(memory, doc);
	add_tlb(memory, doc);
	blame__add_code_table(&memory->misses, doc, "code",
			      "Code that waits for misses");
	blame__add_finding(&memory->local_misses, "memory",
			   "waits for local DRAM");
}

const struct view memory_view = {
	.name = "memory",
	.title = "Memory",
	.help = "loads by data source, with latency and TLB outcome",
	.start = memory__start,
	.add = memory__add,
	.finish = memory__finish,
};
