// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "cli/message.h"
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

uint64_t number__option(const char *option, const char *text,
			enum number_kind kind, uint64_t min, uint64_t max)
{
	static const char *const examples[] = {
		[NUMBER_COUNT] = "a whole number, such as 4096, 0x1000 or 100k",
		[NUMBER_SIZE] = "a size, such as 4096, 64K or 1.5G",
		[NUMBER_SECONDS] = "a time, such as 10 (seconds), 500ms or 2m",
		[NUMBER_MILLISECONDS] =
			"a time, such as 500 (milliseconds), 1.5s or 2m",
	};
	uint64_t value = 0, limit;
	int err = number__parse(text, kind, &value);
	const char *side;

	if (err == -EINVAL)
		die_usage("%s takes %s, not '%s'", option, examples[kind],
			  text);
	if (!err && value >= min && value <= max)
		return value;

	limit = !err && value < min ? min : max;
	side = !err && value < min ? "least" : "most";
	if (kind >= NUMBER_SECONDS)
		die_usage("%s must be at %s %gs, not '%s'", option, side,
			  (double)limit / NS_PER_SECOND, text);
	die_usage("%s must be at %s %" PRIu64 ", not '%s'", option, side, limit,
		  text);
}
