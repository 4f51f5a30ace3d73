// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "views/columns.h"
#include "views/diff-match.h"

/* What is known of the binaries that have one name. */
struct same_name_dsos {
	bool mapped[NR_SIDES], sampled[NR_SIDES];
	const char *build_ids[NR_SIDES];
	bool has_symbols[NR_SIDES], has_lines[NR_SIDES];
	/* one with samples in unnamed code */
	const struct dso *stripped[NR_SIDES];
	bool names_listed[NR_SIDES];
};

static bool same_text(const char *a, const char *b)
{
	return !strcmp(a ?: "", b ?: "");
}

static const char *why_unlike(const struct diff_match *diff_match,
			      const size_t *events)
{
	const struct query_set *x =
		&diff_match__engine(diff_match, BEFORE)->queries;
	const struct query_set *y =
		&diff_match__engine(diff_match, AFTER)->queries;
	const struct query *a =
		diff_match__event(diff_match, BEFORE, events[BEFORE])->query;
	const struct query *b =
		diff_match__event(diff_match, AFTER, events[AFTER])->query;
	const struct event_desc *p, *q;

	if (!a->is_complete || !b->is_complete)
		return "not both recordings cover it";
	if (a->recorded_event->bias != b->recorded_event->bias)
		return "only one was sampled by cycles, or is biased otherwise";
	if (x->modes != y->modes)
		return "the recordings differ in user and kernel mode";
	/* The denser the samples, the more conflicts they show. */
	if (diff_match__event(diff_match, AFTER, events[AFTER])->is_contention &&
	    a->recorded_event->density != b->recorded_event->density)
		return "the recordings differ in how often they sample";
	if (!query__is_as_recorded(a) && !query__is_as_recorded(b))
		return NULL;

	p = a->recorded_event->desc;
	q = b->recorded_event->desc;
	if (a->recorded_event->is_partial != b->recorded_event->is_partial ||
	    a->recorded_event->recorded.modes !=
		    b->recorded_event->recorded.modes ||
	    (!same_text(p->filter, q->filter) &&
	     !(x->scope_text && y->scope_text)))
		return "it was recorded with different filters";
	return NULL;
}

static bool has_name(const struct diff_match *diff_match,
		     enum diff_side_index side, size_t nth, const char *name)
{
	return !strcasecmp(diff_match__event(diff_match, side, nth)->name,
			   name);
}

/* Events that differ only in their --filter have one name, and pair in order. */
static bool find_counterpart(const struct diff_match *diff_match,
			     enum diff_side_index side, size_t nth,
			     size_t *found)
{
	const char *name = diff_match__event(diff_match, side, nth)->name;
	size_t nr = diff_match__engine(diff_match, !side)->queries.events.nr;
	size_t earlier = 0;

	for (size_t i = 0; i < nth; i++)
		earlier += has_name(diff_match, side, i, name);
	for (*found = 0; *found < nr; ++*found)
		if (has_name(diff_match, !side, *found, name) && !earlier--)
			return true;
	return false;
}

static struct diff_pair *add_pair(struct diff_match *diff_match,
				  enum diff_level level, const size_t *events)
{
	struct diff_pair *pair = pool__new(diff_match->pool, struct diff_pair);

	memcpy(pair->events, events, sizeof(pair->events));
	return *array__push(&diff_match->pairs[level]) = pair;
}

static void add_event_pair(struct diff_match *diff_match, const size_t *events)
{
	struct diff_pair *pair = add_pair(diff_match, BY_EVENT, events);

	for_each_side(side)
		pairmap__set(&diff_match->known, side, events[side], pair);
}

/* ibsrec --for adds a few unfiltered samples, only for others to divide by. */
static bool is_background(const struct engine *engine, const char *name)
{
	const char *event = strchr(name, ':');

	return engine->recording.meta.run.purpose &&
	       !engine->queries.has_event_option &&
	       !strcmp(event ?: "", ":ALL");
}

static void pair_event(struct diff_match *diff_match, enum diff_side_index side,
		       size_t nth, struct document *doc)
{
	const char *name = diff_match__event(diff_match, side, nth)->name, *why;
	size_t events[NR_SIDES] = { nth, nth };

	if (is_background(diff_match__engine(diff_match, side), name))
		return;
	/* Both sides answer the same -e, whose names may repeat. */
	if (!diff_match__engine(diff_match, side)->queries.has_event_option &&
	    !find_counterpart(diff_match, side, nth, &events[!side])) {
		document__note(
			doc,
			"Only %s recorded %s. With -e, an event is asked of both.",
			diff_match__engine(diff_match, side)->path, name);
		return;
	}
	if (side == BEFORE)
		return;

	why = why_unlike(diff_match, events);
	if (why)
		document__note(
			doc,
			"%s is left out: %s. Record both with the same options.",
			name, why);
	else
		add_event_pair(diff_match, events);
}

/* Both sides have the same costs, after their events. */
static void pair_costs(struct diff_match *diff_match)
{
	size_t events[NR_SIDES];

	for_each_side(side)
		events[side] =
			diff_match__engine(diff_match, side)->queries.events.nr;
	for (; events[AFTER] < diff_match->sides[AFTER]->measures.nr;
	     events[BEFORE]++, events[AFTER]++)
		if (!why_unlike(diff_match, events))
			add_event_pair(diff_match, events);
}

static struct same_name_dsos *same_name_dsos_of(struct diff_match *diff_match,
						const struct dso *dso)
{
	uintptr_t name =
		(uintptr_t)pool__intern(diff_match->pool, dso->name, SIZE_MAX);

	return pairmap__get(&diff_match->binaries, name, 0) ?:
		       pairmap__set(&diff_match->binaries, name, 0,
				    pool__new(diff_match->pool,
					      struct same_name_dsos));
}

static void survey_binary(struct diff_match *diff_match,
			  enum diff_side_index side, const struct dso *dso)
{
	struct same_name_dsos *binary = same_name_dsos_of(diff_match, dso);

	binary->mapped[side] = true;
	binary->build_ids[side] = dso->build_id;
}

static void survey(struct diff_match *diff_match, enum diff_side_index side,
		   const struct srcloc *srcloc)
{
	const struct dso *dso = srcloc->symbol->dso;
	struct same_name_dsos *binary = same_name_dsos_of(diff_match, dso);

	binary->sampled[side] = true;
	binary->has_symbols[side] |= dso->code.symbols.nr > 0;
	binary->has_lines[side] |= !!srcloc->line;
	if (dso->file &&
	    (srcloc->symbol->is_unnamed || srcloc->symbol == &dso->unknown))
		binary->stripped[side] = dso;
}

/* Without the suffix of a compiler's clone, which differs from build to build. */
static const char *plain_name(struct pool *pool, const char *name)
{
	static const char *const suffixes[] = { " [clone ", ".constprop.",
						".isra.",   ".part.",
						".cold",    ".lto_priv.",
						".llvm.",   ".__uniq." };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		const char *suffix = strstr(name, suffixes[i]);

		name = pool__intern(pool, name,
				    suffix ? (size_t)(suffix - name) :
					     SIZE_MAX);
	}
	return name;
}

static struct diff_pair *add_to(struct diff_match *diff_match,
				enum diff_level level,
				const struct diff_pair *event, const char *key,
				enum diff_side_index side,
				const struct diff_entry *entry)
{
	struct diff_pair *pair =
		pairmap__get(&diff_match->known, (uintptr_t)event, (uintptr_t)key) ?:
			pairmap__set(&diff_match->known, (uintptr_t)event,
				     (uintptr_t)key,
				     add_pair(diff_match, level,
					      event->events));

	accumulator__merge(&pair->sums[side], &entry->sum);
	pair->dso = entry->srcloc->symbol->dso->name;
	return pair;
}

/*
 * A line is known by its distance from the start of its function, so edits
 * elsewhere in the file do not move it, and neither does inlining.
 */
static void add_line(struct diff_match *diff_match,
		     const struct diff_pair *event, const char *binary,
		     enum diff_side_index side, const struct diff_entry *entry)
{
	const struct srcloc *srcloc = entry->srcloc;
	struct pool *pool = diff_match->pool;
	const char *function = plain_name(
		pool, srcloc->inlined ?: function_text(srcloc->symbol));
	struct diff_pair *pair =
		add_to(diff_match, BY_LINE, event,
		       pool__format(pool, "%s\n%s\n%s\n%d", binary, function,
				    basename(srcloc->line->file),
				    srcloc->line->number - srcloc->first_line),
		       side, entry);

	pair->function = function;
	pair->lines[side] = srcloc->line;
}

/* Whether the stripped build of @binary on @side has kept a symbol. */
static bool has_kept_name(struct diff_match *diff_match,
			  struct same_name_dsos *binary,
			  enum diff_side_index side, const char *name)
{
	uintptr_t key = (uintptr_t)&binary->stripped[side];

	if (!binary->names_listed[side])
		array__for_each(symbol, &binary->stripped[side]->code.symbols)
			pairmap__set(
				&diff_match->binaries, key,
				(uintptr_t)plain_name(diff_match->pool,
						      symbol->linkage_name),
				binary);
	binary->names_listed[side] = true;
	return strstr(name, "@plt") ||
	       pairmap__get(&diff_match->binaries, key,
			    (uintptr_t)plain_name(diff_match->pool, name));
}

/* An address means nothing in another build, nor a name that the other side lost. */
static bool has_counterpart(struct diff_match *diff_match,
			    enum diff_side_index side,
			    const struct symbol *symbol)
{
	const struct dso *dso = symbol->dso;
	struct same_name_dsos *binary = same_name_dsos_of(diff_match, dso);

	if (symbol->is_unnamed)
		return dso->build_id &&
		       same_text(dso->build_id, binary->build_ids[!side]) &&
		       (binary->stripped[!side] || !binary->sampled[!side]);
	return symbol == &dso->unknown || !binary->stripped[!side] ||
	       has_kept_name(diff_match, binary, !side, symbol->linkage_name);
}

/* The name under which a function meets its counterpart. */
static const char *function_of(struct diff_match *diff_match,
			       enum diff_side_index side, struct symbol *symbol,
			       struct document *doc)
{
	struct dso *dso = symbol->dso;
	const struct same_name_dsos *binary =
		same_name_dsos_of(diff_match, dso);
	struct pool *pool = diff_match->pool;

	/*
	 * With symbols on one side only, every function would seem to be new,
	 * or gone.
	 */
	if (binary->sampled[!side] &&
	    binary->has_symbols[side] != binary->has_symbols[!side]) {
		document__note(
			doc,
			"%s has no symbols for %s, so that is compared as a whole. `ibsrec --archive` keeps a binary past its rebuild.",
			diff_match__engine(diff_match,
					   binary->has_symbols[BEFORE])
				->path,
			dso->name);
		return pool__format(pool, "[all of %s]", dso->name);
	}
	if (!has_counterpart(diff_match, side, symbol)) {
		if (!symbol->is_unnamed)
			document__note(
				doc,
				"%s is stripped in %s, so the functions that it does not name are compared together.",
				dso->name,
				diff_match__engine(diff_match, !side)->path);
		symbol = &dso->unknown;
	}
	return plain_name(pool, function_text(symbol));
}

static void add_field(struct diff_match *diff_match,
		      const struct diff_pair *event, enum diff_side_index side,
		      const struct diff_entry *entry)
{
	const struct data_field *field = entry->srcloc->field;
	struct diff_pair *pair =
		add_to(diff_match, BY_FIELD, event,
		       pool__format(diff_match->pool, "\t%s", field->name),
		       side, entry);

	pair->field = field->name;
	pair->type = field->type_name;
}

static void add_entry(struct diff_match *diff_match, enum diff_side_index side,
		      const struct diff_entry *entry, struct document *doc)
{
	struct diff_pair *event =
		pairmap__get(&diff_match->known, side, entry->event);
	const struct srcloc *srcloc = entry->srcloc;
	const struct same_name_dsos *binary =
		same_name_dsos_of(diff_match, srcloc->symbol->dso);
	/* A name that only one side has may be that of a renamed build. */
	const char *name = binary->mapped[!side] ? srcloc->symbol->dso->name :
						   "";
	const char *function, *key;

	if (!event)
		return;
	accumulator__merge(&event->sums[side], &entry->sum);

	function = function_of(diff_match, side, srcloc->symbol, doc);
	key = pool__format(diff_match->pool, "%s\n%s", name, function);
	add_to(diff_match, BY_FUNCTION, event, key, side, entry)->function =
		function;
	if (srcloc->field && srcloc->field->type &&
	    (!binary->sampled[!side] || binary->has_lines[!side]))
		add_field(diff_match, event, side, entry);
	if (srcloc->line &&
	    !diff_match__event(diff_match, side, entry->event)->view &&

	    (!binary->sampled[!side] || binary->has_lines[!side]))
		add_line(diff_match, event, name, side, entry);
}

void diff_match__run(struct diff_match *diff_match, struct document *doc)
{
	for_each_side(side) {
		const struct diff_side *diff_side = diff_match->sides[side];

		for (size_t i = 0;
		     i < diff_side->view.engine->queries.events.nr; i++)
			pair_event(diff_match, side, i, doc);
		array__for_each(dso, &diff_side->view.engine->dsos.all)
			survey_binary(diff_match, side, *dso);
		array__for_each(entry, &diff_side->entries)
			survey(diff_match, side, (*entry)->srcloc);
	}
	pair_costs(diff_match);
	for_each_side(side)
		array__for_each(entry, &diff_match->sides[side]->entries)
			add_entry(diff_match, side, *entry, doc);
}

void diff_match__exit(struct diff_match *diff_match)
{
	for (enum diff_level level = 0; level < NR_LEVELS; level++)
		free(diff_match->pairs[level].at);
	pairmap__exit(&diff_match->known);
	pairmap__exit(&diff_match->binaries);
}
