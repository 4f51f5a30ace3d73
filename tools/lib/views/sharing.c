// SPDX-License-Identifier: GPL-2.0
/* Contended cache lines: who touches which bytes, and whether they must. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/lock-names.h"
#include "views/accesses.h"
#include "views/columns.h"
#include "views/contention.h"
#include "views/view.h"

/* Handing data over once makes a conflict or two, and is no contention. */
#define SAMPLES_MIN 4

/* A line is "true" or "false" if under a tenth of its accesses disagree. */
#define MINORITY 10

#define ACCESSES_SHOWN_MIN 4 /* for each line */

/* A line whose conflicts are all far apart in time must change hands this often. */
#define HANDOVERS_MIN 3

/* In percent of all accesses: the least of a line that a report should not miss. */
#define LINE_SHARE_WANTED 0.1

#define THREADS_NAMED 8

enum {
	CONFLICTING, /* all accesses in conflict; no cycles, as stores tell none */
	WAITING, /* the same, with the loads' latency */
	NR_LINE_COSTS
};

/* Where in which object a line starts; that may be before the object does. */
struct object_place {
	const struct data_object *object;
	uint64_t offset;
};

struct cache_line {
	uint64_t position;
	struct cost_node *node; /* in sharing.lines */
	const struct object_place *last_place;
	uint32_t last_tid;
	uint64_t handovers;
	uint64_t found_modified; /* samples with that flag of line_access */
	bool was_transferred, has_close_conflict;
	bool is_shown; /* so its accesses are wanted in the tree */
	struct cost_node *ccxs; /* of its accesses */
};

struct sharing {
	struct view view;
	struct accesses accesses;
	struct contention contention;
	/* cache_line, accessor, object_place, then site */
	struct cost_node *lines;
	/* All below a line waits here, since few lines are shown and a site takes DWARF. */
	struct cost_buffer pending;
	struct field_counts fields;
	/* the CCX of a store, then that of the next access */
	struct cost_node *transfers;
	uint64_t last_transfer; /* contention.nr_accesses when one was counted */
	struct pairmap known_lines, known_places;
};

struct line_access_kind {
	const char *name;
	uint64_t threads, readers, writers;
	uint64_t offsets; /* a bit for each at which an access starts */
	const struct cost_node *place; /* the costliest accessor's costliest */
	const struct srcloc *srcloc;
	const char *tids; /* the first few */
};

/* The words of a cost_key. KEY_CODE is a site, or with IS_INSN its instruction. */
enum { KEY_LINE, KEY_ACCESSOR, KEY_PLACE, KEY_CODE };
enum { IS_INSN = 1 };

static const struct srcloc *site_of(struct sharing *sharing,
				    const struct cost_key *key, uint64_t nr)
{
	union accessor accessor = { .number = key->words[KEY_ACCESSOR] };
	const struct object_place *place = key->pointers[KEY_PLACE];
	struct insn *insn = key->pointers[KEY_CODE] - IS_INSN;
	const struct data_field *field;

	if (!(key->words[KEY_CODE] & IS_INSN))
		return key->pointers[KEY_CODE];
	field = field_ref__resolve(insn, accessor.loads, place->object, 0,
				   accessor.offset)
			.field;
	field_counts__add(&sharing->fields, field, nr);
	return insn__site(insn, field, NULL);
}

static void add_below_line(void *context, const struct cost_key *key,
			   const struct cost *cost)
{
	const struct cost untimed = { cost->samples, cost->count, 0 };
	const struct cache_line *line = key->pointers[KEY_LINE];
	struct sharing *sharing = context;
	const uint64_t path[] = {
		key->words[KEY_ACCESSOR], key->words[KEY_PLACE],
		(uintptr_t)site_of(sharing, key, cost->samples)
	};
	struct cost_node *node = line->node;

	for (size_t i = 0; i < ARRAY_SIZE(path); i++) {
		node = cost_tree__merge(&sharing->view.tree, node, path[i],
					CONFLICTING, &untimed);
		cost__merge(&node->costs[WAITING], cost);
	}
}

static const struct object_place *find_place(struct sharing *sharing,
					     struct cache_line *line,
					     const struct line_access *access)
{
	uint64_t offset = access->object_offset - access->accessor.offset;
	struct object_place *place;

	if (line->last_place && line->last_place->object == access->object &&
	    line->last_place->offset == offset)
		return line->last_place;
	place = pairmap__get(&sharing->known_places, (uintptr_t)access->object, offset) ?:
			pairmap__set(&sharing->known_places,
				     (uintptr_t)access->object, offset,
				     pool__new(&sharing->view.pool,
					       struct object_place));
	*place = (struct object_place){ access->object, offset };
	line->last_place = place;
	return place;
}

static uintptr_t code_of(struct sharing *sharing, struct line_access *access,
			 const struct conflict *conflict)
{
	struct insn *insn = line_access__insn(access);
	const struct data_field *field;

	if (!access->caller && !data_object__may_have_type(access->object))
		return (uintptr_t)insn | IS_INSN;
	field = line_access__field(access, conflict).field;
	field_counts__add(&sharing->fields, field, 1);
	return (uintptr_t)insn__site(insn, field, access->caller);
}

static void count_access(struct sharing *sharing, struct cache_line *line,
			 struct line_access *access,
			 const struct conflict *conflict)
{
	line->handovers += line->last_tid &&
			   line->last_tid != access->accessor.tid;
	line->last_tid = access->accessor.tid;
	line->found_modified += access->found_modified;
	line->was_transferred |= access->transferred;
	cost__add(&line->node->costs[CONFLICTING], access->ops, 0);
	cost__add(&line->node->costs[WAITING], access->ops, access->latency);
	cost_tree__add(&sharing->view.tree, line->ccxs,
		       env__ccx_of_cpu(&sharing->view.engine->recording.env,
				       access->cpu),
		       0, access->ops, 0);
	cost_buffer__add(&sharing->pending, (struct cost_key){ .words = {
		[KEY_LINE] = (uintptr_t)line,
		[KEY_ACCESSOR] = access->accessor.number,
		[KEY_PLACE] = (uintptr_t)find_place(sharing, line, access),
		[KEY_CODE] = code_of(sharing, access, conflict),
	} }, access->ops, access->latency);
}

/*
 * The hardware does not name the cache that a line came from; the last sampled
 * store stands for it.
 */
static void count_transfer(struct sharing *sharing,
			   const struct conflict *conflict)
{
	const struct env *env = &sharing->view.engine->recording.env;
	int from = env__ccx_of_cpu(env, conflict->earlier->cpu),
	    to = env__ccx_of_cpu(env, conflict->later->cpu);
	struct cost_tree *tree = &sharing->view.tree;

	if (from != ENV_UNKNOWN && to != ENV_UNKNOWN &&
	    (from == to ?
		     conflict->later->latency && !conflict->later->transferred :
		     conflict->later->latency || conflict->later->transferred))
		cost_tree__add(tree,
			       cost_tree__child(tree, sharing->transfers, from),
			       to, 0, conflict->later->ops, 0);
}

static void take_conflict(struct view *view, const struct conflict *conflict)
{
	struct sharing *sharing = (struct sharing *)view;
	struct cache_line *line = pairmap__get(
		&sharing->known_lines, conflict->space, conflict->position);

	if (!line) {
		line = pairmap__set(&sharing->known_lines, conflict->space,
				    conflict->position,
				    pool__new(&view->pool, struct cache_line));
		line->position = conflict->position;
		line->node = cost_tree__add_child(&view->tree, sharing->lines,
						  (uintptr_t)line);
		line->ccxs = cost_tree__new_root(&view->tree, 1);
	}
	line->has_close_conflict |= conflict->is_close;
	if (line_access__count_once(conflict->earlier))
		count_access(sharing, line, conflict->earlier, conflict);
	if (line_access__count_once(conflict->later))
		count_access(sharing, line, conflict->later, conflict);
	if (conflict->earlier->accessor.stores &&
	    sharing->last_transfer != sharing->contention.nr_accesses) {
		sharing->last_transfer = sharing->contention.nr_accesses;
		count_transfer(sharing, conflict);
	}
}

static void sharing__init(struct view *view)
{
	struct sharing *sharing = (struct sharing *)view;

	accesses__init(&sharing->accesses, view->queries);
	contention__init(&sharing->contention, view, take_conflict);
	view->consumer.needs_no_insns = true;
	sharing->pending.apply = add_below_line;
	sharing->pending.context = sharing;
	sharing->lines = cost_tree__new_root(&view->tree, NR_LINE_COSTS);
	sharing->transfers = cost_tree__new_root(&view->tree, 1);
}

static void sharing__add(struct sample_consumer *consumer,
			 struct sample_ctx *ctx)
{
	struct sharing *sharing = (struct sharing *)consumer;

	if (accesses__take(&sharing->accesses, ctx))
		contention__add(&sharing->contention, ctx);
}

static struct cache_line *line_of(const struct cost_node *node)
{
	return node->key.pointer;
}

static const struct data_object *object_of(const struct cost_node *place)
{
	return ((const struct object_place *)place->key.pointer)->object;
}

static union accessor accessor_of(const struct cost_node *node)
{
	return (union accessor){ .number = node->key.number };
}

struct footprint {
	uint64_t read, written; /* a bit for each byte of the line */
};

/* Returns the bytes that one thread writes and another touches. */
static uint64_t find_shared_bytes(struct pool *scratch,
				  const struct cost_node *line,
				  struct line_access_kind *kind)
{
	uint64_t touched = 0, touched_twice = 0, written = 0;
	struct pairmap by_tid = {};
	struct pool pool = {};

	cost_node__for_each_child(node, line) {
		union accessor accessor = accessor_of(node);
		struct footprint *own =
			pairmap__get(&by_tid, accessor.tid, 0) ?:
				pairmap__set(&by_tid, accessor.tid, 0,
					     pool__new(&pool,
						       struct footprint));
		uint64_t bytes = accessor__bytes(accessor);

		if (!own->read && !own->written && by_tid.nr <= THREADS_NAMED)
			kind->tids = pool__format(scratch, "%s%s%u",
						  kind->tids ?: "",
						  kind->tids ? " " : "",
						  accessor.tid);
		touched_twice |= bytes & touched & ~(own->read | own->written);
		touched |= bytes;
		kind->readers += accessor.loads && !own->read;
		kind->writers += accessor.stores && !own->written;
		own->read |= accessor.loads ? bytes : 0;
		own->written |= accessor.stores ? bytes : 0;
		written |= own->written;
	}
	kind->threads = by_tid.nr;
	pairmap__exit(&by_tid);
	pool__exit(&pool);
	return touched_twice & written;
}

/* A mutex's other words, such as its owner, belong to it even if only one thread was seen there. */
static bool is_by_lock_function(const struct cost_node *accessor)
{
	const struct srcloc *site =
		cost_node__costliest_child(cost_node__costliest_child(accessor))
			->key.pointer;

	return symbol__is_lock_function(site->symbol);
}

static struct line_access_kind classify_line(struct pool *scratch,
					     const struct cost_node *line)
{
	uint64_t all = line->costs->samples, on_shared_bytes = 0;
	const struct cost_node *object =
		cost_node__costliest_child(cost_node__costliest_child(line));
	struct line_access_kind kind = {
		.place = object,
		.srcloc = cost_node__costliest_child(object)->key.pointer,
	};
	uint64_t shared_bytes = find_shared_bytes(scratch, line, &kind);

	cost_node__for_each_child(node, line) {
		kind.offsets |= 1ULL << accessor_of(node).offset;
		if (accessor__bytes(accessor_of(node)) & shared_bytes ||
		    (shared_bytes && is_by_lock_function(node)))
			on_shared_bytes += node->costs->samples;
	}
	if (on_shared_bytes * MINORITY < all)
		kind.name = "false";
	else
		kind.name = (all - on_shared_bytes) * MINORITY < all ? "true" :
								       "mixed";
	return kind;
}

static const char *offsets_text(struct pool *pool, uint64_t offsets)
{
	const char *text = "";

	for (; offsets; offsets &= offsets - 1)
		text = pool__format(pool, "%s%s%d", text, *text ? " " : "",
				    __builtin_ctzll(offsets));
	return text;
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
	table__column(table, "address", "Cache line", COLUMN_DATA_ONLY);
	table__column(table, "offsets", "In line", COLUMN_TRUNCATE);
	add_object_columns(table);
	table__column(table, "data_offset", "At", 0);
	add_site_columns(table);
	return table;
}

static void add_place_cells(struct table *table, const struct cost_node *node)
{
	const struct object_place *place = node->key.pointer;

	add_object_cells(table, place->object);
	add_count_cell(table, place->offset + accessor_of(node->parent).offset,
		       place->object->size);
}

static void add_line(struct sharing *sharing, struct table *table,
		     const struct cost_node *line,
		     const struct line_access_kind *kind)
{
	struct view *view = &sharing->view;

	table__count(table, table__rows(table) + 1);
	table__text(table, kind->name);
	table__text(table,
		    line_of(line)->was_transferred ? "confirmed" : "suspected");
	table__count(table, line->costs->samples);
	add_count_cell(table, line_of(line)->found_modified,
		       ibs_cpu_has(&view->engine->recording.cpu,
				   IBS_HAS_HIT_STATE));
	table__count(table, line->costs->count);
	table__count(table, line->costs[WAITING].cycles);
	table__count(table, kind->threads);
	table__count(table, kind->readers);
	table__count(table, kind->writers);
	table__address(table, line_of(line)->position);
	table__text(table, offsets_text(&view->scratch, kind->offsets));
	add_place_cells(table, kind->place);
	add_site_cells(table, kind->srcloc);
}

static struct table *add_accesses_table(struct document *doc)
{
	struct table *table =
		document__add_table(doc, "accesses", "Who touches them", 0);

	table__column(table, "rank", "#", COLUMN_GROUP);
	table__column(table, "offset", "In line", 0);
	table__column(table, "width", "Width", 0);
	table__column(table, "tid", "Tid", 0);
	table__column(table, "op", "Op", 0);
	table__column(table, "samples", "Samples", COLUMN_BAR);
	table__column(table, "cycles", "Cycles", COLUMN_LARGE);
	add_object_columns(table);
	table__column(table, "data_offset", "At", 0);
	add_site_columns(table);
	return table;
}

/* Many readers must not hide the one thread that writes. */
static void show_a_writer(struct ranking *srclocs)
{
	for (size_t i = 0; i < srclocs->nr + srclocs->left_out; i++) {
		if (!accessor_of(srclocs->at[i]->parent->parent).stores)
			continue;
		if (i >= srclocs->nr)
			srclocs->at[srclocs->nr - 1] = srclocs->at[i];
		return;
	}
}

static void add_accesses(struct sharing *sharing, struct table *table,
			 struct cost_node *line, size_t rank)
{
	size_t limit =
		MAX(sharing->view.options->limit / 3, ACCESSES_SHOWN_MIN);
	struct ranking srclocs = cost_tree__rank(&sharing->view.tree, line, 3,
						 CONFLICTING, limit);

	show_a_writer(&srclocs);
	table->rows_left_out += srclocs.left_out;
	array__for_each(srcloc, &srclocs) {
		const struct cost_node *object = (*srcloc)->parent;
		union accessor accessor = accessor_of(object->parent);

		table__count(table, rank);
		table__count(table, accessor.offset);
		add_count_cell(table, accessor.width, accessor.width);
		table__count(table, accessor.tid);
		table__text(
			table,
			op_type_name((accessor.loads ? IBS_TYPE_LOAD : 0) |
				     (accessor.stores ? IBS_TYPE_STORE : 0)));
		table__count(table, (*srcloc)->costs->samples);
		table__count(table, (*srcloc)->costs[WAITING].cycles);
		add_place_cells(table, object);
		add_site_cells(table, (*srcloc)->key.pointer);
	}
}

static const char *advice_for(struct view *view, const struct cost_node *line,
			      const struct line_access_kind *kind)
{
	const struct cost_node *ccxs = line_of(line)->ccxs;
	int ccx = (int)cost_node__costliest_child(ccxs)->key.number;
	const struct env *env = &view->engine->recording.env;

	if (line->costs->samples < ADVICE_SAMPLES_MIN)
		return NULL;
	if (!strcmp(kind->name, "false"))
		return kind->srcloc->field ?
			       "a cache line for each thread's data; `ibsreport types` has the layout" :
			       "a cache line for each thread's data";
	if (!ccxs->child->sibling || ccx == ENV_UNKNOWN ||
	    kind->threads > THREADS_NAMED)
		return NULL;
	return pool__format(
		&view->scratch,
		"one CCX for these threads, by `for t in %s; do taskset -pc %s $t; done`",
		kind->tids, env->ccxs.at[ccx]);
}

static void add_finding(struct view *view, const struct cost_node *line,
			const struct line_access_kind *kind,
			struct findings *findings)
{
	*array__push(findings) = (struct finding){
		.view = "sharing",
		.cost = line->costs[WAITING],
		.srcloc = kind->srcloc,
		.object = object_of(kind->place),
		.advice = advice_for(view, line, kind),
		.most_gain = line->costs[WAITING].cycles,
		.text = pool__format(
			&view->scratch,
			"%d threads contend for the cache line of %s in %s, by %s%s sharing",
			(int)kind->threads,
			data_text(&view->scratch, kind->srcloc->field,
				  object_of(kind->place)),
			srcloc__text(kind->srcloc),
			line_of(line)->was_transferred ? "" : "suspected ",
			kind->name),
	};
}

static void add_notes(struct sharing *sharing, struct document *doc, bool found)
{
	const struct accesses *accesses = &sharing->accesses;

	if (found && !ibs_cpu_has(&sharing->view.engine->recording.cpu,
				  IBS_HAS_HIT_STATE))
		document__note(
			doc,
			"This CPU does not say whether a load found its line modified, so only a store from another node confirms sharing.");
	if (!accesses->stores->is_complete)
		note_coverage(doc, accesses->stores, "stores", "--for sharing");
	else if (!accesses->loads->is_complete)
		note_coverage(doc, accesses->loads, "loads", "--for sharing");
	add_data_notes(sharing->view.engine, doc);
	add_type_notes(&sharing->fields, doc);
}

static void note_too_few(struct sharing *sharing, struct document *doc,
			 size_t nr_doubtful)
{
	/* Chance must leave a line its samples, and they must fall on two threads. */
	uint64_t wanted = (uint64_t)(2 * SAMPLES_MIN * 100 / LINE_SHARE_WANTED),
		 seen = sharing->contention.nr_accesses;

	document__note(doc, "No cache line was seen to be contended.");
	if (nr_doubtful)
		document__note(
			doc,
			"%zu lines had a conflict, but too few to tell from handing data over.",
			nr_doubtful);
	if (seen < wanted)
		document__note(
			doc,
			"That rests on %" PRIu64
			" samples of loads and stores. To show a line that has %g%% of them takes %" PRIu64
			" more: record with `ibsrec --for sharing --samples %" PRIu64
			"`.",
			seen, LINE_SHARE_WANTED, wanted - seen, wanted);
}

static void add_transfers(struct sharing *sharing, struct document *doc)
{
	struct table *table = document__add_table(
		doc, "transfers",
		"Line transfers: from the CCX that wrote, to the one that missed",
		0);
	struct cost_tree *tree = &sharing->view.tree;
	struct cost_tree seen = { .pool = tree->scratch,
				  .scratch = tree->scratch };
	struct cost_node *all = cost_tree__new_root(&seen, 1);
	struct ranking ccxs;

	cost_node__for_each_child(from, sharing->transfers) {
		cost_tree__child(&seen, all, from->key.number);
		cost_node__for_each_child(to, from)
			cost_tree__child(&seen, all, to->key.number);
	}
	ccxs = cost_tree__list(&seen, all);
	table__column(table, "from_ccx", "From CCX", 0);
	table__column(table, "cpus", "CPUs", COLUMN_TRUNCATE);
	array__for_each(to, &ccxs)
		table__column(table,
			      pool__format(tree->scratch, "ccx_%" PRIu64,
					   (*to)->key.number),
			      pool__format(tree->scratch, "To %" PRIu64,
					   (*to)->key.number),
			      COLUMN_HEAT | COLUMN_LARGE);
	array__for_each(from, &ccxs) {
		const struct cost_node *row = cost_tree__find(
			tree, sharing->transfers, (*from)->key.number);

		table__count(table, (*from)->key.number);
		table__text(table, sharing->view.engine->recording.env.ccxs
					   .at[(*from)->key.number]);
		array__for_each(to, &ccxs) {
			const struct cost_node *cell =
				cost_tree__find(tree, row, (*to)->key.number);

			table__count(table, cell ? cell->costs->count : 0);
		}
	}
	cost_tree__exit(&seen);
}

static bool is_contended(const struct cost_node *node)
{
	const struct cache_line *line = node->key.pointer;

	return node->costs->samples >= SAMPLES_MIN &&
	       (line->has_close_conflict || line->handovers >= HANDOVERS_MIN);
}

static bool is_of_shown_line(void *context __attribute__((unused)),
			     const struct cost_key *key)
{
	return ((const struct cache_line *)key->pointers[KEY_LINE])->is_shown;
}

/* The @limit most contended lines, with all below them. @nr_doubtful counts those not contended. */
static struct ranking rank_lines(struct sharing *sharing, size_t limit,
				 size_t *nr_doubtful)
{
	struct ranking all = cost_tree__rank(
		&sharing->view.tree, sharing->lines, 1, CONFLICTING, SIZE_MAX);
	struct ranking shown = { .at = all.at };

	array__for_each(line, &all) {
		if (!is_contended(*line))
			continue;
		if (shown.nr == limit) {
			shown.left_out++;
			continue;
		}
		line_of(*line)->is_shown = true;
		shown.at[shown.nr++] = *line;
	}
	*nr_doubtful = all.nr - shown.nr - shown.left_out;
	cost_buffer__flush_some(&sharing->pending, is_of_shown_line);
	return shown;
}

static void sharing__render(struct view *view, struct document *doc)
{
	struct table *lines = add_lines_table(doc);
	struct table *accesses = add_accesses_table(doc);
	struct sharing *sharing = (struct sharing *)view;
	size_t nr_doubtful;
	struct ranking ranking =
		rank_lines(sharing, view->options->limit, &nr_doubtful);

	lines->rows_left_out = ranking.left_out;
	array__for_each(line, &ranking) {
		struct line_access_kind kind =
			classify_line(&view->scratch, *line);

		add_line(sharing, lines, *line, &kind);
		add_accesses(sharing, accesses, *line, table__rows(lines));
	}
	add_transfers(sharing, doc);
	if (!table__rows(lines) && sharing->accesses.stores->recorded_event)
		note_too_few(sharing, doc, nr_doubtful);
	add_notes(sharing, doc, table__rows(lines));
}

static void sharing__exit(struct view *view)
{
	struct sharing *sharing = (struct sharing *)view;

	contention__exit(&sharing->contention);
	cost_buffer__exit(&sharing->pending);
	pairmap__exit(&sharing->known_lines);
	pairmap__exit(&sharing->known_places);
}

static void sharing__add_findings(struct view *view, struct findings *findings)
{
	size_t nr_doubtful;
	struct ranking ranking =
		rank_lines((struct sharing *)view, 1, &nr_doubtful);

	array__for_each(line, &ranking) {
		struct line_access_kind kind =
			classify_line(&view->scratch, *line);

		add_finding(view, *line, &kind, findings);
	}
}

const struct view_type sharing_view = {
	.name = "sharing",
	.title = "Sharing",
	.help = "contended cache lines, telling false from true sharing",
	.size = sizeof(struct sharing),
	.init = sharing__init,
	.wants = view__wants_accesses,
	.add = sharing__add,
	.render = sharing__render,
	.exit = sharing__exit,
	.add_findings = sharing__add_findings,
};
