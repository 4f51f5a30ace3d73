/* SPDX-License-Identifier: GPL-2.0 */
/* A cursor over a user's text, shared by the parsers. It never rests on a space. */
#ifndef TOOLS_FILTER_SCANNER_H
#define TOOLS_FILTER_SCANNER_H

#include <errno.h>

#include "util/error.h"

#include "util/number.h"
#include "util/text.h"

struct scanner {
	const char *input;
	const char *at;
	struct error *error;
};

struct word {
	const char *at;
	size_t len;
};

/* The precision for a "%.*s". Long words are cut: the caret shows the place. */
static inline int word__width(struct word word)
{
	return word.len < 64 ? (int)word.len : 64;
}

static inline bool word__is(struct word word, const char *name)
{
	return text__is(word.at, word.len, name);
}

/* Refuses an @input that is empty or longer than @max. @what is "a filter". */
int scanner__init(struct scanner *scanner, const char *input, size_t max,
		  const char *what, struct error *error);

/* These advance over what they find. */
bool scanner__accept(struct scanner *scanner, const char *token);
struct word scanner__word(struct scanner *scanner, const char *extra);

int scanner__number(struct scanner *scanner, struct word word,
		    enum number_kind kind, uint64_t *value);

/* Each of these returns -EINVAL. */
#define scanner__fail(scanner, at, ...)                                \
	error__set_at((scanner)->error, -EINVAL, (scanner)->input, at, \
		      __VA_ARGS__)

int scanner__expected(struct scanner *scanner, const char *what);
/* "unknown KIND 'word'; did you mean ...?", or else @fallback. */
int scanner__unknown(struct scanner *scanner, const char *kind,
		     const struct suggester *suggester, const char *fallback);

#endif
