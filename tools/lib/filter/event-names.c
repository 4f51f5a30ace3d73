// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "filter/event-names.h"
#include "util/alloc.h"

#define ID_DIGITS 4
#define NAME_BYTES_MAX 64

static bool strip_prefix(struct word *word, const char *prefix)
{
	size_t len = strlen(prefix);

	if (word->len <= len || strncasecmp(word->at, prefix, len))
		return false;
	word->at += len;
	word->len -= len;
	return true;
}

enum ibs_unit event__unit_named(struct word word)
{
	for (int unit = 0; unit < IBS_NR_UNITS; unit++)
		if (word__is(word, ibs_unit_name(unit)) ||
		    word__is(word, ibs_unit_pmu_name(unit)))
			return unit;
	return ANY_UNIT;
}

static bool is_id_of(struct word word, const struct ibs_event *event)
{
	char *end;

	strip_prefix(&word, "0x");
	return word.len == ID_DIGITS &&
	       strtoul(word.at, &end, 16) == event->id &&
	       end == word.at + word.len;
}

/* AMD's tools write IBS_NAME, and OProfile IBS_OP_NAME or IBS_FETCH_NAME. */
static bool is_name_of(struct word word, const struct ibs_event *event)
{
	char alias[IBS_ALIAS_MAX];

	ibs_event_alias(event, alias);
	if (word__is(word, event->name) || word__is(word, alias))
		return true;
	if (strip_prefix(&word, "ibs_") && word__is(word, event->name))
		return true;
	return strip_prefix(&word,
			    event->unit == IBS_UNIT_OP ? "op_" : "fetch_") &&
	       word__is(word, event->name);
}

/* Where uProf's guide spells a name longer. The result may lie in @buffer. */
static struct word respell(struct word word, char buffer[NAME_BYTES_MAX])
{
	static const struct {
		const char *before, *extra;
	} spellings[] = { { "_EXT", "N" }, { "_PEER_AGENT_MEM", "_HIT" } };

	if (word.len >= NAME_BYTES_MAX)
		return word;
	memcpy(buffer, word.at, word.len);
	buffer[word.len] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		char *at = strcasestr(buffer, spellings[i].before);
		size_t len = strlen(spellings[i].extra);

		if (!at)
			continue;
		at += strlen(spellings[i].before);
		if (!strncasecmp(at, spellings[i].extra, len))
			memmove(at, at + len, strlen(at + len) + 1);
	}
	return (struct word){ .at = buffer, .len = strlen(buffer) };
}

const struct ibs_event *event__lookup(struct word word, enum ibs_unit unit)
{
	const struct ibs_event *event, *found = NULL;
	char buffer[NAME_BYTES_MAX];

	word = respell(word, buffer);

	ibs_for_each_event(event) {
		if ((unit != ANY_UNIT && event->unit != unit) ||
		    !(is_name_of(word, event) || is_id_of(word, event)))
			continue;
		if (found)
			return NULL;
		found = event;
	}
	return found;
}

int event__unknown(struct scanner *scanner, struct word word,
		   enum ibs_unit unit, const struct suggester *others)
{
	const struct ibs_event *fetch = event__lookup(word, IBS_UNIT_FETCH);
	const struct ibs_event *op = event__lookup(word, IBS_UNIT_OP);
	struct suggester suggester = others ? *others : (struct suggester){};
	const struct ibs_event *event = op ?: fetch;
	struct word bare = word;

	if (!word.len)
		return scanner__expected(scanner, "an event");
	if (op && fetch)
		return scanner__fail(
			scanner, word.at,
			"both units have this event: write ibs_op:%s or ibs_fetch:%s",
			op->name, fetch->name);
	if (event)
		return scanner__fail(scanner, word.at,
				     "%s is an event of %s, not of %s",
				     event->name, ibs_unit_name(event->unit),
				     ibs_unit_name(unit));

	strip_prefix(&bare, "ibs_");
	suggester.word = bare.at;
	suggester.len = bare.len;
	ibs_for_each_event(event)
		if (unit == ANY_UNIT || event->unit == unit)
			suggester__offer(&suggester, event->name);
	suggester.word = word.at;
	suggester.len = word.len;
	return scanner__unknown(scanner, "event", &suggester,
				"ibslist shows the IBS events");
}

int event__scan(struct scanner *scanner, enum ibs_unit unit,
		const struct ibs_event **event)
{
	struct word word = scanner__word(scanner, "");

	if (event__unit_named(word) != ANY_UNIT) {
		unit = event__unit_named(word);
		if (!scanner__accept(scanner, ":"))
			return scanner__expected(scanner, "':' and an event");
		/* libpfm's users write two. */
		scanner__accept(scanner, ":");
		word = scanner__word(scanner, "");
	}
	*event = event__lookup(word, unit);
	return *event ? 0 : event__unknown(scanner, word, unit, NULL);
}
