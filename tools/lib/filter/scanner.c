// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "filter/scanner.h"

int scanner__init(struct scanner *scanner, const char *input, size_t max,
		  const char *what, struct error *error)
{
	*scanner = (struct scanner){ input, input, error };
	if (strnlen(input, max + 1) > max)
		return error__set(error, -EINVAL,
				  "%s may be at most %zu bytes long", what,
				  max);
	scanner->at = text__skip_space(input);
	if (!*scanner->at)
		return error__set(error, -EINVAL, "%s cannot be empty", what);
	return 0;
}

bool scanner__accept(struct scanner *scanner, const char *token)
{
	if (strncasecmp(scanner->at, token, strlen(token)))
		return false;
	scanner->at = text__skip_space(scanner->at + strlen(token));
	return true;
}

struct word scanner__word(struct scanner *scanner, const char *extra)
{
	struct word word = { scanner->at, text__word_len(scanner->at, extra) };

	scanner->at = text__skip_space(word.at + word.len);
	return word;
}

int scanner__number(struct scanner *scanner, struct word word,
		    enum number_kind kind, uint64_t *value)
{
	char *text = strndupa(word.at, word.len);
	int err = number__parse(text, kind, value);

	if (err == -ERANGE)
		return scanner__fail(scanner, word.at,
				     "this number does not fit in 64 bits");
	if (err)
		return scanner__fail(
			scanner, word.at,
			"expected a whole number, such as 4096, 0x1000 or 100k");
	return 0;
}

int scanner__expected(struct scanner *scanner, const char *what)
{
	const char *at = scanner->at;

	return scanner__fail(
		scanner, at, "expected %s%s", what,
		isascii(*at) ?
			"" :
			"; this character is not ASCII, and may come from a word processor");
}

int scanner__unknown(struct scanner *scanner, const char *kind,
		     const struct suggester *suggester, const char *fallback)
{
	struct word word = { suggester->word, suggester->len };
	char *advice = suggester__text(suggester, fallback);

	scanner__fail(scanner, word.at, "unknown %s '%.*s'; %s", kind,
		      word__width(word), word.at, advice);
	free(advice);
	return -EINVAL;
}
