// SPDX-License-Identifier: GPL-2.0
/* What stands between the slashes of pmu/.../. */
#include <inttypes.h>
#include <string.h>

#include <ibs/facts.h>

#include "events/parse.h"
#include "filter/event-names.h"
#include "util/alloc.h"

#define NAME_MAX_LEN 255

enum {
	FOR_FETCH = 1 << IBS_UNIT_FETCH,
	FOR_OP = 1 << IBS_UNIT_OP,
	FOR_NON_IBS = 1 << IBS_NR_UNITS,
	FOR_IBS = FOR_FETCH | FOR_OP,
	FOR_ALL = FOR_IBS | FOR_NON_IBS,
};

enum term_target {
	TO_NAME,
	TO_PERIOD,
	TO_FREQ,
	TO_CONFIG1,
	TO_CONFIG2,
	TO_FIELD, /* of config */
	TO_INVERTED_FIELD,
	TO_ENCODING, /* a field that says what a core counter counts */
	TO_SUM,
};

struct term {
	const char *name;
	unsigned int events;
	enum term_target target;
	u64 mask;
	u64 min, max; /* one whose max is 1 needs no value */
};

static const struct term terms[] = {
	{ "name", FOR_ALL, TO_NAME, 0, 0, 0 },
	{ "period", FOR_IBS, TO_PERIOD, 0, IBS_PERIOD_MIN, INT64_MAX },
	{ "period", FOR_NON_IBS, TO_PERIOD, 0, 1, INT64_MAX },
	{ "freq", FOR_ALL, TO_FREQ, 0, 1, INT32_MAX },
	{ "config", FOR_IBS, TO_FIELD, UINT64_MAX, 0, UINT64_MAX },
	{ "config", FOR_NON_IBS, TO_ENCODING, UINT64_MAX, 0, UINT64_MAX },
	{ "config1", FOR_ALL, TO_CONFIG1, 0, 0, UINT64_MAX },
	{ "config2", FOR_ALL, TO_CONFIG2, 0, 0, UINT64_MAX },

	{ "sum", FOR_IBS, TO_SUM, IBS_CONFIG_MASK(SUM), 0, UINT8_MAX },
	{ "cycles", FOR_OP, TO_FIELD, IBS_CONFIG_MASK(CYCLES), 0, 1 },
	{ "cnt_ctl", FOR_OP, TO_INVERTED_FIELD, IBS_CONFIG_MASK(CYCLES), 0, 1 },
	{ "rand_en", FOR_FETCH, TO_FIELD, IBS_CONFIG_MASK(RAND_EN), 0, 1 },
	{ "l3missonly", FOR_IBS, TO_FIELD, IBS_CONFIG_MASK(L3MISSONLY), 0, 1 },
	{ "ldlat", FOR_OP, TO_FIELD, IBS_CONFIG_MASK(LATENCY), IBS_LATENCY_MIN,
	  IBS_LDLAT_MAX },
	{ "fetchlat", FOR_FETCH, TO_FIELD, IBS_CONFIG_MASK(LATENCY),
	  IBS_LATENCY_MIN, IBS_FETCHLAT_MAX },

	/* The format of AMD's core PMU */
	{ "event", FOR_NON_IBS, TO_ENCODING, IBS_BITS(35, 32) | IBS_BITS(7, 0),
	  0, 0xfff },
	{ "umask", FOR_NON_IBS, TO_FIELD, IBS_BITS(15, 8), 0, 0xff },
	{ "edge", FOR_NON_IBS, TO_FIELD, IBS_BIT(18), 0, 1 },
	{ "inv", FOR_NON_IBS, TO_FIELD, IBS_BIT(23), 0, 1 },
	{ "cmask", FOR_NON_IBS, TO_FIELD, IBS_BITS(31, 24), 0, 0xff },
	{}
};

static unsigned int kind_of(const struct event_draft *draft)
{
	return draft->spec.ibs ? 1U << draft->spec.unit : FOR_NON_IBS;
}

static const struct term *find_term(struct word word, unsigned int events)
{
	for (const struct term *term = terms; term->name; term++)
		if (term->events & events && word__is(word, term->name))
			return term;
	return NULL;
}

/* Spreads the low bits of @value over those of @mask. */
static u64 deposit(u64 value, u64 mask)
{
	u64 result = 0;

	for (; mask; mask &= mask - 1, value >>= 1)
		if (value & 1)
			result |= mask & -mask;
	return result;
}

static int scan_name(struct event_draft *draft, struct scanner *scanner)
{
	const char *start = scanner->at, *end;

	if (*start == '\'' || *start == '"') {
		end = strchr(start + 1, *start);
		if (!end)
			return scanner__fail(scanner, start,
					     "this quote is never closed");
		start++;
		scanner->at = text__skip_space(end + 1);
	} else {
		scanner->at = start + strcspn(start, ",/");
		for (end = start; text__skip_space(end) < scanner->at;)
			end = text__skip_space(end) + 1;
	}
	if (end == start || end - start > NAME_MAX_LEN)
		return scanner__fail(scanner, start,
				     "a name is 1 to %d bytes long",
				     NAME_MAX_LEN);
	draft->spec.name = must(strndup(start, end - start));
	return 0;
}

static int scan_value(const struct event_draft *draft, struct scanner *scanner,
		      const struct term *term, uint64_t *value)
{
	struct word word = scanner__word(scanner, ".");

	for (const struct ibs_fact *fact = ibs_facts; fact->name; fact++) {
		if (term->target == TO_SUM && fact->unit == draft->spec.unit &&
		    !fact->flags && word__is(word, fact->name)) {
			*value = fact->idx;
			return 0;
		}
	}
	if (scanner__number(scanner, word, NUMBER_COUNT, value))
		return -EINVAL;
	if (*value < term->min || *value > term->max)
		return scanner__fail(
			scanner, word.at, "%s must be at %s %llu", term->name,
			*value < term->min ? "least" : "most",
			*value < term->min ? term->min : term->max);
	return 0;
}

static void store(struct event_draft *draft, const struct term *term, u64 value)
{
	struct perf_event_attr *attr = &draft->spec.attr;

	switch (term->target) {
	case TO_PERIOD:
	case TO_FREQ:
		attr->freq = term->target == TO_FREQ;
		attr->sample_period = value;
		break;
	case TO_CONFIG1:
		attr->config1 = value;
		break;
	case TO_CONFIG2:
		attr->config2 = value;
		break;
	case TO_INVERTED_FIELD:
		attr->config |= deposit(!value, term->mask);
		break;
	default:
		draft->encoded |= term->target == TO_ENCODING;
		attr->config |= deposit(value, term->mask);
	}
}

static void spell(struct event_draft *draft, const struct term *term,
		  uint64_t value)
{
	bool hex = term->max == UINT64_MAX || term->target == TO_ENCODING;
	const struct ibs_fact *fact = ibs_fact_at(draft->spec.unit, value);

	if (term->target == TO_SUM && fact && !fact->flags &&
	    fact->idx == value)
		text__append(&draft->terms, ",", "sum=%s", fact->name);
	else
		text__append(&draft->terms, ",",
			     hex ? "%s=%#" PRIx64 : "%s=%" PRIu64, term->name,
			     value);
}

static int scan_term(struct event_draft *draft, struct scanner *scanner,
		     struct word word, const struct term *term)
{
	bool sets_rate = term->target == TO_PERIOD || term->target == TO_FREQ;
	uint64_t value = 1;

	if (draft->terms_seen & 1U << (term - terms))
		return scanner__fail(scanner, word.at, "%s is given twice",
				     term->name);
	draft->terms_seen |= 1U << (term - terms);
	if (sets_rate && draft->spec.attr.sample_period)
		return scanner__fail(scanner, word.at,
				     "give period or freq, not both");

	if (!scanner__accept(scanner, "=")) {
		if (term->max != 1)
			return scanner__expected(scanner, "'=' and a value");
	} else if (term->target == TO_NAME) {
		return scan_name(draft, scanner);
	} else if (scan_value(draft, scanner, term, &value)) {
		return -EINVAL;
	}

	store(draft, term, value);
	spell(draft, term, value);
	return 0;
}

static int unknown_term(const struct event_draft *draft,
			struct scanner *scanner, struct word word)
{
	struct suggester suggester = { .word = word.at, .len = word.len };
	char *known = NULL;

	for (const struct term *term = terms; term->name; term++) {
		if (!(term->events & kind_of(draft)))
			continue;
		suggester__offer(&suggester, term->name);
		text__append(&known, " ", "%s%s",
			     known ? "" : "this event takes: ", term->name);
	}
	if (find_term(word, FOR_ALL))
		scanner__fail(scanner, word.at, "%.*s is for other events; %s",
			      word__width(word), word.at, known);
	else
		scanner__unknown(scanner, "term", &suggester, known);
	free(known);
	return -EINVAL;
}

static int scan_item(struct event_draft *draft, struct scanner *scanner)
{
	struct word word = scanner__word(scanner, EVENT_NAME_CHARS);
	const struct term *term = find_term(word, kind_of(draft));
	const struct ibs_event *event;

	if (!word.len)
		return scanner__expected(scanner, "a term, or the closing '/'");
	if (term)
		return scan_term(draft, scanner, word, term);
	if (*scanner->at == '=')
		return unknown_term(draft, scanner, word);

	event = event__lookup(word, draft->spec.unit);
	if (draft->head && draft->spec.ibs && event)
		return scanner__fail(
			scanner, word.at,
			"only one event fits between the slashes; for samples that are both, add --filter %s",
			event->name);
	if (draft->head || (draft->spec.ibs && find_term(word, FOR_ALL)))
		return unknown_term(draft, scanner, word);
	if (!draft->spec.ibs)
		return event_draft__set_non_ibs(draft, scanner, word);
	if (!event)
		return event__unknown(scanner, word, draft->spec.unit, NULL);
	event_draft__set_event(draft, event);
	return 0;
}

int event_draft__scan_terms(struct event_draft *draft, struct scanner *scanner)
{
	while (!scanner__accept(scanner, "/")) {
		if (scan_item(draft, scanner))
			return -EINVAL;
		if (!scanner__accept(scanner, ",") && *scanner->at != '/')
			return scanner__expected(scanner,
						 "',' or the closing '/'");
	}
	return 0;
}
