// SPDX-License-Identifier: GPL-2.0
/* The letters after an event, with the meanings that perf gives them. */
#include <ctype.h>
#include <string.h>

#include "events/parse.h"

/* The most that AMD's core events offer. */
#define PRECISION_MAX 2

/* Bit n of a set of modifiers stands for letter n. */
static const char known_letters[] = "ukhGHISDe";
static const char refused_letters[] = "WbR";

enum {
	MOD_USER = 1 << 0,
	MOD_KERNEL = 1 << 1,
	MOD_HYPERVISOR = 1 << 2,
	MOD_GUEST = 1 << 3,
	MOD_HOST = 1 << 4,
	MOD_NON_IDLE = 1 << 5,
	MOD_SAMPLE_READ = 1 << 6,
	MOD_PINNED = 1 << 7,
	MOD_EXCLUSIVE = 1 << 8,

	MOD_MODES = MOD_USER | MOD_KERNEL | MOD_HYPERVISOR,
	MOD_WORLDS = MOD_GUEST | MOD_HOST,
	MOD_OF_LEADER = MOD_PINNED | MOD_EXCLUSIVE,
};

/* Case matters only where both cases are modifiers. Returns 0 for no modifier. */
static unsigned int modifier_bit(char letter)
{
	const char *found = strchr(known_letters, letter);

	if (!found)
		found = strchr(known_letters, isupper(letter) ?
						      tolower(letter) :
						      toupper(letter));
	return found ? 1U << (found - known_letters) : 0;
}

bool modifiers__spelled_by(struct word word)
{
	for (size_t i = 0; i < word.len; i++)
		if (!modifier_bit(word.at[i]) && tolower(word.at[i]) != 'p' &&
		    !strchr(refused_letters, word.at[i]))
			return false;
	return true;
}

int event_draft__add_modifiers(struct event_draft *draft,
			       struct scanner *scanner, struct word word)
{
	for (const char *at = word.at; at < word.at + word.len; at++) {
		if (*at == 'P')
			draft->precision = PRECISION_MAX;
		else if (*at == 'p')
			draft->precision += draft->precision <= PRECISION_MAX;
		else if (modifier_bit(*at))
			draft->modifiers |= modifier_bit(*at);
		else
			return scanner__fail(
				scanner, at,
				"%s modifier '%c'; there are u k h p P G H I S D e",
				strchr(refused_letters, *at) ? "unsupported" :
							       "unknown",
				*at);
	}
	return 0;
}

/* A group's D and e belong to its first event alone. */
void event_draft__drop_leader_modifiers(struct event_draft *draft,
					unsigned int own)
{
	draft->modifiers &= own | ~MOD_OF_LEADER;
}

static const char *refusal(const struct event_draft *draft, bool leads)
{
	unsigned int modifiers = draft->modifiers;

	if (!leads && modifiers & MOD_OF_LEADER)
		return "modifiers 'D' and 'e' apply to a whole group: write {...}:D";
	if (!draft->spec.ibs)
		return NULL;
	if ((modifiers & MOD_MODES) == MOD_HYPERVISOR)
		return "modifier 'h' alone would leave nothing: IBS knows only user and kernel mode";
	if ((modifiers & MOD_WORLDS) == MOD_GUEST)
		return "modifier 'G' is not supported: IBS cannot sample guests alone";
	if (modifiers & MOD_NON_IDLE)
		return "modifier 'I' is not supported by IBS events; --filter 'pid != 0' leaves out the idle task";
	return NULL;
}

int event_draft__apply_modifiers(struct event_draft *draft,
				 struct scanner *scanner, bool leads,
				 char **letters)
{
	struct perf_event_attr *attr = &draft->spec.attr;
	unsigned int modifiers = draft->modifiers;
	const char *why = refusal(draft, leads);

	if (why)
		return scanner__fail(scanner, draft->start, "%s", why);

	draft->spec.has_mode_modifier = modifiers & MOD_MODES;
	if (draft->spec.has_mode_modifier) {
		attr->exclude_user = !(modifiers & MOD_USER);
		attr->exclude_kernel = !(modifiers & MOD_KERNEL);
		attr->exclude_hv = !(modifiers & MOD_HYPERVISOR);
	}
	attr->exclude_host = (modifiers & MOD_WORLDS) == MOD_GUEST;
	attr->exclude_guest = (modifiers & MOD_WORLDS) == MOD_HOST;
	attr->exclude_idle = !!(modifiers & MOD_NON_IDLE);
	attr->pinned = !!(modifiers & MOD_PINNED);
	attr->exclusive = !!(modifiers & MOD_EXCLUSIVE);
	draft->spec.sample_read = modifiers & MOD_SAMPLE_READ;
	/* IBS is precise without being asked. */
	attr->precise_ip = draft->spec.ibs ? 0 : draft->precision;

	for (size_t i = 0; known_letters[i]; i++)
		if (modifiers & 1U << i)
			text__append(letters, "", "%c", known_letters[i]);
	if (attr->precise_ip)
		text__append(letters, "", "%.*s", (int)attr->precise_ip, "ppp");
	return 0;
}
