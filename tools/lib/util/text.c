// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

/* No name is this long, so a longer word resembles none. */
#define WORD_MAX 64

static size_t space_len(const char *text)
{
	static const char *const wide_spaces[] = { "\u00a0", "\u2002", "\u2003",
						   "\u2007", "\u2009", "\u200a",
						   "\u200b", "\u202f", "\u2060",
						   "\u3000", "\ufeff", NULL };

	if (isascii(*text))
		return !!isspace(*text);
	for (const char *const *space = wide_spaces; *space; space++)
		if (!strncmp(text, *space, strlen(*space)))
			return strlen(*space);
	return 0;
}

const char *text__skip_space(const char *text)
{
	while (space_len(text))
		text += space_len(text);
	return text;
}

size_t text__word_len(const char *text, const char *extra)
{
	const char *at = text;

	while (*at && isascii(*at) &&
	       (isalnum(*at) || *at == '_' || strchr(extra, *at)))
		at++;
	return at - text;
}

bool text__is(const char *text, size_t len, const char *name)
{
	return !strncasecmp(text, name, len) && strlen(name) == len;
}

void text__append(char **text, const char *separator, const char *fmt, ...)
{
	char *head = *text, *tail;
	va_list args;

	va_start(args, fmt);
	tail = vstrfmt(fmt, args);
	va_end(args);
	*text = head ? strfmt("%s%s%s", head, separator, tail) :
		       strfmt("%s", tail);
	free(head);
	free(tail);
}

static unsigned int smaller(unsigned int a, unsigned int b)
{
	return a < b ? a : b;
}

/* Levenshtein's distance, without regard to case. */
static unsigned int edit_distance(const char *word, size_t len,
				  const char *name)
{
	unsigned int row[WORD_MAX + 1];

	for (size_t i = 0; i <= len; i++)
		row[i] = i;
	for (; *name; name++) {
		unsigned int diagonal = row[0]++;

		for (size_t i = 1; i <= len; i++) {
			bool differs = tolower(word[i - 1]) != tolower(*name);
			unsigned int best =
				smaller(diagonal + differs,
					smaller(row[i], row[i - 1]) + 1);

			diagonal = row[i];
			row[i] = best;
		}
	}
	return row[len];
}

static bool is_part_of(const char *word, size_t len, const char *name)
{
	for (; *name; name++)
		if (!strncasecmp(name, word, len))
			return true;
	return false;
}

void suggester__offer(struct suggester *suggester, const char *name)
{
	size_t len = suggester->len;
	unsigned int distance;

	if (len > WORD_MAX)
		return;
	distance = edit_distance(suggester->word, len, name);
	if (distance > (len + 2) / 3 &&
	    !(len > 2 && is_part_of(suggester->word, len, name)))
		return;

	for (size_t i = 0; name && i < SUGGESTIONS_MAX; i++) {
		const char *other = suggester->names[i];
		unsigned int other_distance = suggester->distances[i];

		if (other && !strcasecmp(other, name))
			return;
		if (other && other_distance <= distance)
			continue;
		suggester->names[i] = name;
		suggester->distances[i] = distance;
		name = other;
		distance = other_distance;
	}
}

char *suggester__text(const struct suggester *suggester, const char *fallback)
{
	const char *const *names = suggester->names;

	if (names[2])
		return strfmt("did you mean %s, %s or %s?", names[0], names[1],
			      names[2]);
	if (names[1])
		return strfmt("did you mean %s or %s?", names[0], names[1]);
	if (names[0])
		return strfmt("did you mean %s?", names[0]);
	return must(strdup(fallback));
}

bool text__matches_any(const char *text, const char *const *patterns)
{
	for (; *patterns; patterns++)
		if (!fnmatch(*patterns, text, FNM_CASEFOLD))
			return true;
	return false;
}

char *text__shell_word(const char *text)
{
	char *word = NULL;

	if (*text && !text[text__word_len(text, "./:@+-")])
		return must(strdup(text));
	text__append(&word, "", "'");
	for (size_t len; *text; text += len + !!text[len]) {
		len = strcspn(text, "'");
		text__append(&word, "", "%.*s%s", (int)len, text,
			     text[len] ? "'\\''" : "");
	}
	text__append(&word, "", "'");
	return word;
}
