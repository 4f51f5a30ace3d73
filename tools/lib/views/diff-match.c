// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "views/columns.h"
#include "views/diff-match.h"

/* What is known of the binaries that have one name. */
struct namesakes {
	bool mapped[NR_SIDES], sampled[NR_SIDES];
	const char *build_ids[NR_SIDES];
	bool has_symbols[NR_SIDES], has_lines[NR_SIDES];
};

/* Names of both sides are interned in one pool, to serve as keys. */
static struct pool *pool_of(const struct pairing *pairing)
{
	return &pairing__report(pairing, AFTER)->pool;
}

static bool same_text(const char *a, const char *b)
{
	return !strcmp(a ?: "", b ?: "");
}

static const char *why_unlike(const struct pairing *pairing,
			      const size_t *events)
{
	const struct selection *x =
		&pairing__report(pairing, BEFORE)->selection;
	const struct selection *y = &pairing__report(pairing, AFTER)->selection;
	const struct question *a = x->events.at[events[BEFORE]];
	const struct question *b = y->events.at[events[AFTER]];
	const struct stream *p, *q;

	if (!a->covered || !b->covered)
		return "not both recordings cover it";
	if (a->source->bias != b->source->bias)
		return "only one was sampled by cycles, or with a hardware filter";
	if (x->modes != y->modes)
		return "the recordings differ in user and kernel mode";
	if (a->asks.whole && b->asks.whole)
		return NULL;

	p = a->source->stream;
	q = b->source->stream;
	if (a->source->holds.modes != b->source->holds.modes ||
	    (!same_text(p->filter, q->filter) &&
	     !(x->scope_text && y->scope_text)))
		return "it was recorded with different filters";
	return NULL;
}

static bool has_name(const struct pairing *pairing, enum side side, size_t nth,
		     const char *name)
{
	return !strcasecmp(pairing__event(pairing, side, nth)->name, name);
}

/* Events that differ only in their --filter have one name, and pair in order. */
static bool find_counterpart(const struct pairing *pairing, enum side side,
			     size_t nth, size_t *found)
{
	const char *name = pairing__event(pairing, side, nth)->name;
	size_t nr = pairing__report(pairing, !side)->selection.events.nr;
	size_t earlier = 0;

	for (size_t i = 0; i < nth; i++)
		earlier += has_name(pairing, side, i, name);
	for (*found = 0; *found < nr; ++*found)
		if (has_name(pairing, !side, *found, name) && !earlier--)
			return true;
	return false;
}

static struct pair *add_pair(struct pairing *pairing, enum level level,
			     const size_t *events)
{
	struct pair *pair = pool__new(pool_of(pairing), struct pair);

	memcpy(pair->events, events, sizeof(pair->events));
	return *array__push(&pairing->pairs[level]) = pair;
}

/* ibsrec --for adds a few unfiltered samples, only for others to divide by. */
static bool is_background(const struct report *report, const char *name)
{
	const char *event = strchr(name, ':');

	return report->recording.meta.run.purpose &&
	       !report->selection.has_event_option &&
	       !strcmp(event ?: "", ":ALL");
}

static void pair_event(struct pairing *pairing, enum side side, size_t nth,
		       struct document *doc)
{
	const char *name = pairing__event(pairing, side, nth)->name, *why;
	size_t events[NR_SIDES] = { nth, nth };
	struct pair *pair;

	if (is_background(pairing__report(pairing, side), name))
		return;
	/* Both sides answer the same -e, whose names may repeat. */
	if (!pairing__report(pairing, side)->selection.has_event_option &&
	    !find_counterpart(pairing, side, nth, &events[!side])) {
		document__note(
			doc,
			"Only %s recorded %s. With -e, an event is asked of both.",
			pairing__report(pairing, side)->path, name);
		return;
	}
	if (side == BEFORE)
		return;

	why = why_unlike(pairing, events);
	if (why) {
		document__note(
			doc,
			"%s is left out: %s. Record both with the same options.",
			name, why);
		return;
	}
	pair = add_pair(pairing, BY_EVENT, events);
	for_each_side(it)
		pairmap__set(&pairing->known, it, events[it], pair);
}

static struct namesakes *namesakes_of(struct pairing *pairing,
				      const struct dso *dso)
{
	uintptr_t name =
		(uintptr_t)pool__intern(pool_of(pairing), dso->name, SIZE_MAX);

	return pairmap__get(&pairing->binaries, name, 0) ?:
		       pairmap__set(&pairing->binaries, name, 0,
				    pool__new(pool_of(pairing),
					      struct namesakes));
}

static void survey_binary(struct pairing *pairing, enum side side,
			  const struct dso *dso)
{
	struct namesakes *binary = namesakes_of(pairing, dso);

	binary->mapped[side] = true;
	binary->build_ids[side] = dso->build_id;
}

static void survey(struct pairing *pairing, enum side side,
		   const struct site *site)
{
	const struct dso *dso = site->symbol->dso;
	struct namesakes *binary = namesakes_of(pairing, dso);

	binary->sampled[side] = true;
	binary->has_symbols[side] |= dso->code.symbols.nr > 0;
	binary->has_lines[side] |= !!site->line;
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

static struct pair *add_to(struct pairing *pairing, enum level level,
			   const struct pair *event, const char *key,
			   enum side side, const struct tally_entry *entry)
{
	struct pair *pair =
		pairmap__get(&pairing->known, (uintptr_t)event, (uintptr_t)key) ?:
			pairmap__set(&pairing->known, (uintptr_t)event,
				     (uintptr_t)key,
				     add_pair(pairing, level, event->events));

	amount__merge(&pair->amounts[side], &entry->amount);
	pair->dso = entry->site->symbol->dso->name;
	return pair;
}

/*
 * A line is known by its distance from the start of its function, so edits
 * elsewhere in the file do not move it, and neither does inlining.
 */
static void add_line(struct pairing *pairing, const struct pair *event,
		     const char *binary, enum side side,
		     const struct tally_entry *entry)
{
	const struct site *site = entry->site;
	struct pool *pool = pool_of(pairing);
	const char *function =
		plain_name(pool, site->inlined ?: function_text(site->symbol));
	struct pair *pair =
		add_to(pairing, BY_LINE, event,
		       pool__format(pool, "%s\n%s\n%s\n%d", binary, function,
				    basename(site->line->file),
				    site->line->number - site->first_line),
		       side, entry);

	pair->function = function;
	pair->lines[side] = site->line;
}

/* The name under which a function meets its counterpart. */
static const char *function_of(struct pairing *pairing, enum side side,
			       struct symbol *symbol, struct document *doc)
{
	struct dso *dso = symbol->dso;
	const struct namesakes *binary = namesakes_of(pairing, dso);
	struct pool *pool = pool_of(pairing);

	/* Or all its functions would seem to be new, or gone. */
	if (binary->sampled[!side] &&
	    binary->has_symbols[side] != binary->has_symbols[!side]) {
		document__note(
			doc,
			"%s has no symbols for %s, so that is compared as a whole. `ibsrec --archive` keeps a binary past its rebuild.",
			pairing__report(pairing, binary->has_symbols[BEFORE])
				->path,
			dso->name);
		return pool__format(pool, "[all of %s]", dso->name);
	}
	/* An address means nothing in another build. */
	if (symbol->is_unnamed &&
	    !(dso->build_id &&
	      same_text(dso->build_id, binary->build_ids[!side])))
		symbol = &dso->unknown;
	return plain_name(pool, function_text(symbol));
}

static void add_entry(struct pairing *pairing, enum side side,
		      const struct tally_entry *entry, struct document *doc)
{
	struct pair *event = pairmap__get(&pairing->known, side, entry->event);
	const struct site *site = entry->site;
	const struct namesakes *binary =
		namesakes_of(pairing, site->symbol->dso);
	/* A name that only one side has may be that of a renamed build. */
	const char *name = binary->mapped[!side] ? site->symbol->dso->name : "";
	const char *function, *key;

	if (!event)
		return;
	amount__merge(&event->amounts[side], &entry->amount);

	function = function_of(pairing, side, site->symbol, doc);
	key = pool__format(pool_of(pairing), "%s\n%s", name, function);
	add_to(pairing, BY_FUNCTION, event, key, side, entry)->function =
		function;
	if (site->line && (!binary->sampled[!side] || binary->has_lines[!side]))
		add_line(pairing, event, name, side, entry);
}

void pairing__match(struct pairing *pairing, struct document *doc)
{
	for_each_side(side) {
		const struct tally *tally = pairing->sides[side];

		for (size_t i = 0; i < tally->report->selection.events.nr; i++)
			pair_event(pairing, side, i, doc);
		array__for_each(dso, &tally->report->dsos.all)
			survey_binary(pairing, side, *dso);
		array__for_each(entry, &tally->entries)
			survey(pairing, side, (*entry)->site);
	}
	for_each_side(side)
		array__for_each(entry, &pairing->sides[side]->entries)
			add_entry(pairing, side, *entry, doc);
}

void pairing__exit(struct pairing *pairing)
{
	for (enum level level = 0; level < NR_LEVELS; level++)
		free(pairing->pairs[level].at);
	pairmap__exit(&pairing->known);
	pairmap__exit(&pairing->binaries);
}
