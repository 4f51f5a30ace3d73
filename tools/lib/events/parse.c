// SPDX-License-Identifier: GPL-2.0
/*
 * list  := item { ',' item } [ ',' ]
 * item  := event | '{' event { ',' event } [ ',' ] '}' [ ':' modifiers ]
 * event := ( pmu | [ unit ':' ] name ) [ '/' terms '/' ] [ [ ':' ] modifiers ]
 */
#include <string.h>

#include "events/non-ibs.h"
#include "events/parse.h"
#include "filter/event-names.h"
#include "host/sysfs.h"
#include "util/alloc.h"

struct group {
	struct event_draft *at;
	size_t nr;
	size_t max;
};

void event_draft__set_event(struct event_draft *draft,
			    const struct ibs_event *event)
{
	draft->spec.ibs = true;
	draft->spec.unit = event->unit;
	draft->spec.event = event;
	draft->head = must(strdup(event->name));
}

int event_draft__set_non_ibs(struct event_draft *draft, struct scanner *scanner,
			     struct word name)
{
	draft->head = must(strndup(name.at, name.len));
	draft->encoded = true;
	return non_ibs__encode(scanner, name, &draft->spec.attr);
}

/* libpfm's names hold colons too: PMU::EVENT:MASK:c=2. Modifiers come last. */
static struct word scan_non_ibs_name(struct scanner *scanner)
{
	struct word name = {
		scanner->at, text__word_len(scanner->at, EVENT_NAME_CHARS ":=")
	};
	const char *colon = memrchr(name.at, ':', name.len);

	if (colon) {
		struct word last = { colon + 1,
				     name.at + name.len - colon - 1 };

		/* No mask is one letter long, so that is a mistyped modifier. */
		if (modifiers__spelled_by(last) || last.len == 1)
			name.len = colon - name.at;
	}
	scanner->at = text__skip_space(name.at + name.len);
	return name;
}

static bool is_pmu(struct word word)
{
	return sysfs__read_long(-1, SYSFS_PMUS "/%.*s/type", word__width(word),
				word.at) >= 0;
}

static int scan_head(struct event_draft *draft, struct scanner *scanner)
{
	struct word word = scanner__word(scanner, EVENT_NAME_CHARS);
	enum ibs_unit unit = event__unit_named(word);
	const struct ibs_event *event = event__lookup(word, ANY_UNIT);
	bool has_terms = *scanner->at == '/';

	if (!word.len)
		return scanner__expected(scanner, "an event");
	if (has_terms && unit != ANY_UNIT) {
		draft->spec.ibs = true;
		draft->spec.unit = unit;
		return 0;
	}
	if (has_terms && word__is(word, "cpu")) {
		draft->in_cpu_pmu = true;
		draft->spec.attr.type = PERF_TYPE_RAW;
		return 0;
	}

	if (has_terms && !event && is_pmu(word))
		return scanner__fail(
			scanner, word.at,
			"events of any other PMU than ibs_op, ibs_fetch and cpu are not supported: use perf beside this command");

	if (!event)
		scanner->at = word.at;
	if (unit != ANY_UNIT && event__scan(scanner, unit, &event))
		return -EINVAL;
	if (!event)
		return event_draft__set_non_ibs(draft, scanner,
						scan_non_ibs_name(scanner));
	event_draft__set_event(draft, event);
	return 0;
}

/* Puts an IBS event's name and its terms together. */
static int complete_words(struct event_draft *draft, struct scanner *scanner)
{
	struct perf_event_attr *attr = &draft->spec.attr;
	const struct ibs_event *event = draft->spec.event;
	bool raw = attr->config1 || attr->config2;

	if (IBS_CONFIG_GET(TALLY, attr->config))
		return scanner__fail(
			scanner, draft->start,
			"the tally bits of config are the tools' own: they show seen and kept samples anyway");
	if (!event) {
		if (!raw)
			event_draft__set_event(
				draft, event__lookup((struct word){ "ALL", 3 },
						     draft->spec.unit));
		return 0;
	}
	if (raw)
		return scanner__fail(
			scanner, draft->start,
			"give a name or config1 and config2, not both; --filter narrows a named event");
	if (event->sum && IBS_CONFIG_GET(SUM, attr->config))
		return scanner__fail(scanner, draft->start,
				     "%s is a sum already", event->name);
	attr->config |= ibs_event_config(event);
	attr->config1 = ibs_event_config1(event);
	return 0;
}

static int scan_event(struct event_draft *draft, struct scanner *scanner)
{
	bool has_terms;

	draft->start = scanner->at;
	if (scan_head(draft, scanner))
		return -EINVAL;
	has_terms = scanner__accept(scanner, "/");
	if (has_terms && event_draft__scan_terms(draft, scanner))
		return -EINVAL;
	if ((scanner__accept(scanner, ":") || has_terms) &&
	    event_draft__add_modifiers(draft, scanner,
				       scanner__word(scanner, "")))
		return -EINVAL;

	if (draft->spec.ibs)
		return complete_words(draft, scanner);
	if (!draft->encoded)
		return scanner__fail(
			scanner, draft->start,
			"name an event, as in cpu/instructions/ or cpu/event=0xc0/");
	return 0;
}

static int scan_group(struct group *group, struct scanner *scanner)
{
	struct word modifiers;

	do {
		if (*scanner->at == '{')
			return scanner__fail(scanner, scanner->at,
					     "groups do not nest");
		if (scan_event(array__push(group), scanner))
			return -EINVAL;
	} while (scanner__accept(scanner, ",") && *scanner->at != '}' &&
		 group->nr <= EVENTS_MAX);

	/* Too many; the caller says so. */
	if (group->nr > EVENTS_MAX)
		return 0;
	if (!scanner__accept(scanner, "}"))
		return scanner__expected(scanner, "',' or '}'");
	if (!scanner__accept(scanner, ":"))
		return 0;

	modifiers = scanner__word(scanner, "");
	array__for_each(draft, group) {
		unsigned int own = draft->modifiers;

		if (event_draft__add_modifiers(draft, scanner, modifiers))
			return -EINVAL;
		if (draft != group->at)
			event_draft__drop_leader_modifiers(draft, own);
	}
	return 0;
}

static char *standard_name(const struct event_draft *draft, const char *letters)
{
	const char *pmu = draft->spec.ibs ? ibs_unit_name(draft->spec.unit) :
					    "cpu";
	const char *head = draft->head ?: "", *terms = draft->terms ?: "";
	const char *colon = *letters ? ":" : "";

	if (draft->in_cpu_pmu || (draft->spec.ibs && *terms))
		return strfmt("%s/%s%s%s/%s", pmu, head,
			      *head && *terms ? "," : "", terms, letters);
	if (draft->spec.ibs)
		return strfmt("%s:%s%s%s", pmu, head, colon, letters);
	if (*terms)
		return strfmt("%s/%s/%s", head, terms, letters);
	return strfmt("%s%s%s", head, colon, letters);
}

static int commit(struct event_list *list, struct event_draft *draft,
		  struct scanner *scanner, size_t leader)
{
	struct event_spec *spec = &draft->spec;
	char *letters = NULL;

	if (list->nr >= EVENTS_MAX)
		return scanner__fail(scanner, draft->start,
				     "at most %d events can be given",
				     EVENTS_MAX);
	if (event_draft__apply_modifiers(draft, scanner, leader == list->nr,
					 &letters))
		return -EINVAL;
	spec->name = spec->name ?: standard_name(draft, letters ?: "");
	spec->leader = leader;
	*array__push(list) = *spec;
	spec->name = NULL;
	free(letters);
	return 0;
}

static int scan_item(struct event_list *list, struct scanner *scanner)
{
	size_t leader = list->nr;
	struct group group = {};
	int err;

	if (scanner__accept(scanner, "{"))
		err = scan_group(&group, scanner);
	else
		err = scan_event(array__push(&group), scanner);

	array__for_each(draft, &group) {
		err = err ?: commit(list, draft, scanner, leader);
		free(draft->spec.name);
		free(draft->head);
		free(draft->terms);
	}
	free(group.at);
	return err;
}

int event_list__parse(struct event_list *list, const char *text,
		      struct error *error)
{
	struct scanner scanner;

	if (scanner__init(&scanner, text, EVENTS_TEXT_MAX, "a list of events",
			  error))
		return -EINVAL;
	list->last_option = list->nr;
	while (*scanner.at) {
		if (scan_item(list, &scanner))
			return -EINVAL;
		if (*scanner.at && !scanner__accept(&scanner, ","))
			return scanner__expected(&scanner,
						 "',' between events");
	}
	return event_list__check_precise(list, error);
}
