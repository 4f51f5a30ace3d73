// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/escape.h"

/* Returns the length of the character at @s, or 0 if it is malformed. */
static int decode_utf8(const unsigned char *s, unsigned int *code)
{
	static const unsigned int shortest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	int len = *s >= 0xf0 ? 4 : *s >= 0xe0 ? 3 : 2;

	*code = *s;
	if (*s < 0x80)
		return 1;
	if (*s < 0xc0 || *s > 0xf4)
		return 0;
	*code &= 0x7f >> len;
	for (int i = 1; i < len; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (s[i] & 0x3f);
	}
	if (*code < shortest[len] || *code > 0x10ffff ||
	    (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return len;
}

/* C0 and C1 controls, line separators, and changes of writing direction. */
static bool is_control(unsigned int code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) ||
	       (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

static char *escape(const char *text, bool controls)
{
	const unsigned char *in = (const unsigned char *)text;
	char *result, *out;

	while (*in >= ' ' && *in <= '~')
		in++;
	if (!*in)
		return must(strdup(text));

	in = (const unsigned char *)text;
	result = must(malloc(strlen(text) * strlen("\\xNN") + 1));
	out = result;
	while (*in) {
		unsigned int code;
		int len = decode_utf8(in, &code);

		if (!len || (controls && is_control(code))) {
			out += sprintf(out, "\\x%02x", *in++);
			continue;
		}
		while (len--)
			*out++ = (char)*in++;
	}
	*out = '\0';
	return must(realloc(result, out - result + 1));
}

char *escape__utf8(const char *text)
{
	return escape(text, false);
}

char *escape__printable(const char *text)
{
	return escape(text, true);
}

bool wants_colour(FILE *out)
{
	return isatty(fileno(out)) && !getenv("NO_COLOR");
}
