/* SPDX-License-Identifier: GPL-2.0 */
/* Words in text that people typed or pasted. */
#ifndef TOOLS_UTIL_TEXT_H
#define TOOLS_UTIL_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* Skips white space, also the no-break and zero-width kinds, and a BOM. */
const char *text__skip_space(const char *text);

/* The length of the run of letters, digits, '_' and @extra at @text. */
size_t text__word_len(const char *text, const char *extra);

/* Whether the @len bytes at @text spell @name, in any case. */
bool text__is(const char *text, size_t len, const char *name);

/* Whether @text fits one of the shell @patterns, in any case. They end with NULL. */
bool text__matches_any(const char *text, const char *const *patterns);

/* @text as one word of a shell command. The caller frees it. */
char *text__shell_word(const char *text);

/* Extends the allocated string *@text, after @separator unless it was NULL. */
void text__append(char **text, const char *separator, const char *fmt, ...)
	__attribute__((format(printf, 3, 4)));

#define SUGGESTIONS_MAX 3

/* Finds the names nearest to a wrong word. Set @word and @len; zero the rest. */
struct suggester {
	const char *word;
	size_t len;
	const char *names[SUGGESTIONS_MAX];
	unsigned int distances[SUGGESTIONS_MAX];
};

void suggester__offer(struct suggester *suggester, const char *name);

/* "did you mean A, B or C?", or else @fallback. The caller frees it. */
char *suggester__text(const struct suggester *suggester, const char *fallback);

#endif
