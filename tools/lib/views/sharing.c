// SPDX-License-Identifier: GPL-2.0
/* Contended cache lines: who touches which bytes, and whether they must. */
#include "views/accesses.h"
#include "views/attribution.h"
#include "views/columns.h"
#include "views/contention.h"
#include "views/views.h"

/* Handing data over once makes a conflict or two, and is no contention. */
#define SAMPLES_MIN 4

/* A line is "true" or "false" if under a tenth of its accesses disagree. */
#define MINORITY 10

struct sharing {
	struct report *report;
	struct accesses accesses;
	struct contention contention;
};

struct verdict {
	const char *kind;
	uint64_t threads, readers, writers;
	uint64_t offsets; /* a bit for each at which an access starts */
	const struct object *object;
	const struct site *site;
};

static void *sharing__start(struct report *report)
{
	struct sharing *sharing = pool__new(&report->pool, struct sharing);

	sharing->report = report;
	accesses__init(&sharing->accesses, &report->selection);
	contention__init(&sharing->contention, report);
	return sharing;
}

static void sharing__add(void *state, struct hit *hit)
{
	struct sharing *sharing = state;

	if (accesses__take(&sharing->accesses, hit))
		contention__add(&sharing->contention, hit);
}

static union toucher toucher_of(const struct node *node)
{
	return (union toucher){ .number = node->key.number };
}

static uint64_t bytes_of(union toucher toucher)
{
	return UINT64_MAX >> (LINE_BYTES - (toucher.width ?: 1))
				     << toucher.offset;
}

struct footprint {
	uint64_t read, written; /* a bit for each byte of the line */
};

/* Returns the bytes that one thread writes and another touches. */
static uint64_t survey_threads(const struct node *line, struct verdict *verdict)
{
	uint64_t touched = 0, touched_twice = 0, written = 0;
	struct pairmap by_tid = {};
	struct pool pool = {};

	node__for_each_child(node, line) {
		union toucher toucher = toucher_of(node);
		struct footprint *own =
			pairmap__get(&by_tid, toucher.tid, 0) ?:
				pairmap__set(&by_tid, toucher.tid, 0,
					     pool__new(&pool,
						       struct footprint));
		uint64_t bytes = bytes_of(toucher);

		touched_twice |= bytes & touched & ~(own->read | own->written);
		touched |= bytes;
		verdict->readers += toucher.loads && !own->read;
		verdict->writers += toucher.stores && !own->written;
		own->read |= toucher.loads ? bytes : 0;
		own->written |= toucher.stores ? bytes : 0;
		written |= own->written;
	}
	verdict->threads = by_tid.nr;
	pairmap__exit(&by_tid);
	pool__exit(&pool);
	return touched_twice & written;
}

static struct verdict judge(const struct node *line)
{
	uint64_t all = line->costs->samples, on_shared_bytes = 0;
	const struct node *object = node__dearest(node__dearest(line));
	struct verdict verdict = {
		.object = object->key.pointer,
		.site = node__dearest(object)->key.pointer,
	};
	uint64_t shared_bytes = survey_threads(line, &verdict);

	node__for_each_child(node, line) {
		verdict.offsets |= 1ULL << toucher_of(node).offset;
		if (bytes_of(toucher_of(node)) & shared_bytes)
			on_shared_bytes += node->costs->samples;
	}
	if (on_shared_bytes * MINORITY < all)
		verdict.kind = "false";
	else
		verdict.kind = (all - on_shared_bytes) * MINORITY < all ?
				       "true" :
				       "mixed";
	return verdict;
}

static const char *offsets_text(struct pool *pool, uint64_t offsets)
{
	const char *text = "";

	for (; offsets; offsets &= offsets - 1)
		text = pool__format(pool, "%s%s%d", text, *text ? " " : "",
				    __builtin_ctzll(offsets));
	return text;
}

static uint64_t position_of(const struct node *line)
{
	return ((const struct line *)line->key.pointer)->position;
}

static struct table *add_lines_table(struct document *doc)
{
	struct table *table =
		document__add_table(doc, "lines", "Contended cache lines", 0);

	table__column(table, "rank", "#", 0);
	table__column(table, "sharing", "Sharing", 0);
	table__column(table, "evidence", "Evidence", 0);
	table__column(table, "samples", "Samples", COLUMN_BAR);
	table__column(table, "hitm_samples", "HITM", 0);
	table__column(table, "count", "Accesses", COLUMN_DATA_ONLY);
	table__column(table, "cycles", "Cycles", COLUMN_LARGE);
	table__column(table, "threads", "Threads", COLUMN_DATA_ONLY);
	table__column(table, "readers", "Readers", 0);
	table__column(table, "writers", "Writers", 0);
	table__column(table, "address", "Cache line", 0);
	table__column(table, "offsets", "Offsets", COLUMN_TRUNCATE);
	add_object_columns(table);
	add_site_columns(table);
	return table;
}

static void add_line(const struct sharing *sharing, struct table *table,
		     const struct node *line, const struct verdict *verdict)
{
	uint64_t modified = line->costs[FOUND_MODIFIED].samples;
	struct report *report = sharing->report;

	table__count(table, table__rows(table) + 1);
	table__text(table, verdict->kind);
	table__text(table, modified ? "confirmed" : "suspected");
	table__count(table, line->costs->samples);
	add_count_cell(table, modified,
		       ibs_cpu_has(&report->recording.cpu, IBS_HAS_HIT_STATE));
	table__count(table, line->costs->count);
	table__count(table, line->costs[WAITING].cycles);
	table__count(table, verdict->threads);
	table__count(table, verdict->readers);
	table__count(table, verdict->writers);
	table__address(table, position_of(line));
	table__text(table, offsets_text(&report->pool, verdict->offsets));
	add_object_cells(table, verdict->object);
	add_site_cells(table, verdict->site);
}

static struct table *add_accesses_table(struct document *doc)
{
	struct table *table =
		document__add_table(doc, "accesses", "Who touches them", 0);

	table__column(table, "rank", "#", 0);
	table__column(table, "offset", "Offset", 0);
	table__column(table, "width", "Width", 0);
	table__column(table, "tid", "Tid", 0);
	table__column(table, "op", "Op", 0);
	table__column(table, "samples", "Samples", COLUMN_BAR);
	table__column(table, "cycles", "Cycles", COLUMN_LARGE);
	add_object_columns(table);
	add_site_columns(table);
	return table;
}

static void add_accesses(const struct sharing *sharing, struct table *table,
			 struct node *line, size_t rank)
{
	size_t limit = sharing->report->options->limit;
	struct ranking sites = forest__rank(&sharing->report->forest, line, 3,
					    CONFLICTING, limit);

	array__for_each(site, &sites) {
		const struct node *object = (*site)->parent;
		union toucher toucher = toucher_of(object->parent);

		if (table__rows(table) / 2 >= limit)
			return;
		table__count(table, rank);
		table__count(table, toucher.offset);
		add_count_cell(table, toucher.width, toucher.width);
		table__count(table, toucher.tid);
		table__text(
			table,
			op_type_name((toucher.loads ? IBS_TYPE_LOAD : 0) |
				     (toucher.stores ? IBS_TYPE_STORE : 0)));
		table__count(table, (*site)->costs->samples);
		table__count(table, (*site)->costs[WAITING].cycles);
		add_object_cells(table, object->key.pointer);
		add_site_cells(table, (*site)->key.pointer);
	}
}

static void add_finding(struct report *report, const struct node *line,
			const struct verdict *verdict)
{
	*array__push(&report->findings) = (struct finding){
		.view = "sharing",
		.cost = line->costs[WAITING],
		.site = verdict->site,
		.object = verdict->object,
		.text = pool__format(
			&report->pool,
			"%d threads contend for a cache line of %s in %s, by %s%s sharing",
			(int)verdict->threads, verdict->object->name,
			site__text(verdict->site),
			line->costs[FOUND_MODIFIED].samples ? "" : "suspected ",
			verdict->kind),
	};
}

static void add_notes(const struct sharing *sharing, struct document *doc,
		      bool found)
{
	const struct accesses *accesses = &sharing->accesses;

	if (!found && accesses->stores->source)
		document__note(doc, "No cache line was seen to be contended.");
	if (found &&
	    !ibs_cpu_has(&sharing->report->recording.cpu, IBS_HAS_HIT_STATE))
		document__note(
			doc,
			"This CPU does not say whether a load found its line modified, so sharing can only be suspected.");
	if (!accesses->stores->covered)
		note_coverage(doc, accesses->stores, "stores", "--for sharing");
	else if (!accesses->loads->covered)
		note_coverage(doc, accesses->loads, "loads", "--for sharing");
	note_missing_data_maps(sharing->report, doc);
}

static void sharing__finish(void *state, struct document *doc)
{
	struct table *lines = add_lines_table(doc);
	struct table *accesses = add_accesses_table(doc);
	struct sharing *sharing = state;
	struct report *report = sharing->report;
	struct ranking ranking = forest__rank(&report->forest,
					      sharing->contention.lines, 1,
					      CONFLICTING, SIZE_MAX);

	array__for_each(line, &ranking) {
		struct verdict verdict;

		if ((*line)->costs->samples < SAMPLES_MIN ||
		    table__rows(lines) == report->options->limit)
			continue;
		verdict = judge(*line);
		if (!table__rows(lines))
			add_finding(report, *line, &verdict);
		add_line(sharing, lines, *line, &verdict);
		add_accesses(sharing, accesses, *line, table__rows(lines));
	}
	add_notes(sharing, doc, table__rows(lines));
	contention__exit(&sharing->contention);
}

const struct view sharing_view = {
	.name = "sharing",
	.title = "Sharing",
	.help = "contended cache lines, telling false from true sharing",
	.start = sharing__start,
	.add = sharing__add,
	.finish = sharing__finish,
};
