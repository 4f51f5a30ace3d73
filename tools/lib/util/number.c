// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "util/number.h"
#include "util/text.h"

#define FRACTION_DIGITS_MAX 9

struct suffix {
	const char *name;
	uint64_t scale;
};

static const struct suffix time_suffixes[] = { { "ns", 1 },
					       { "us", 1000 },
					       { "ms", NS_PER_MS },
					       { "s", NS_PER_SECOND },
					       { "sec", NS_PER_SECOND },
					       { "m", 60 * NS_PER_SECOND },
					       { "min", 60 * NS_PER_SECOND },
					       { "h", 3600 * NS_PER_SECOND },
					       {} };

/* Each of these returns 0 for a suffix that it does not know. */
static uint64_t time_scale(const char *text, size_t len, enum number_kind kind)
{
	if (!len)
		return kind == NUMBER_SECONDS ? NS_PER_SECOND : NS_PER_MS;
	for (const struct suffix *it = time_suffixes; it->name; it++)
		if (text__is(text, len, it->name))
			return it->scale;
	return 0;
}

static uint64_t prefix_scale(const char *text, size_t len,
			     enum number_kind kind)
{
	static const char prefixes[] = "kmgt";
	uint64_t step = kind == NUMBER_SIZE ? 1024 : 1000, scale = 1;

	if (kind == NUMBER_SIZE && len && tolower(text[len - 1]) == 'b')
		len--;
	if (len == 2 && tolower(text[1]) == 'i') {
		step = 1024;
		len--;
	}
	if (len != 1)
		return !len;
	for (const char *prefix = prefixes; *prefix; prefix++) {
		scale *= step;
		if (*prefix == tolower(*text))
			return scale;
	}
	return 0;
}

static unsigned int digit_value(char c)
{
	if (isdigit(c))
		return c - '0';
	return isxdigit(c) ? tolower(c) - 'a' + 10 : UINT8_MAX;
}

static int read_digits(const char **at, unsigned int base, uint64_t *value)
{
	if (digit_value(**at) >= base)
		return -EINVAL;
	for (*value = 0; digit_value(**at) < base; (*at)++) {
		if (__builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit_value(**at), value))
			return -ERANGE;
		if ((*at)[1] == '_' && digit_value((*at)[2]) < base)
			(*at)++;
	}
	return 0;
}

static int read_fraction(const char **at, uint64_t *numerator,
			 uint64_t *denominator)
{
	size_t digits = strspn(++*at, "0123456789");

	if (!digits || digits > FRACTION_DIGITS_MAX)
		return -EINVAL;
	for (; digits; digits--) {
		*numerator = *numerator * 10 + digit_value(*(*at)++);
		*denominator *= 10;
	}
	return 0;
}

int number__parse(const char *text, enum number_kind kind, uint64_t *value)
{
	uint64_t whole = 0, numerator = 0, denominator = 1, scale;
	const char *at = text__skip_space(text);
	bool hex = !strncasecmp(at, "0x", 2);
	__uint128_t total;
	size_t len;
	int err = 0;

	at += hex ? 2 : 0;
	if (hex || *at != '.')
		err = read_digits(&at, hex ? 16 : 10, &whole);
	if (!err && !hex && *at == '.')
		err = read_fraction(&at, &numerator, &denominator);
	if (err)
		return err;

	at = text__skip_space(at);
	len = text__word_len(at, "");
	scale = kind >= NUMBER_SECONDS ? time_scale(at, len, kind) :
					 prefix_scale(at, len, kind);
	if (!scale || *text__skip_space(at + len))
		return -EINVAL;

	total = (__uint128_t)numerator * scale;
	/* 1.5 is no count, while 0.1M is a fair size. */
	if (total % denominator && (kind == NUMBER_COUNT || scale == 1))
		return -EINVAL;
	total = total / denominator + (__uint128_t)whole * scale;
	if (total > UINT64_MAX)
		return -ERANGE;
	*value = total;
	return 0;
}
