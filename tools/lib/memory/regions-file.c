// SPDX-License-Identifier: GPL-2.0
/* The text of --regions. */
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "memory/regions.h"
#include "util/number.h"
#include "util/text.h"

#define LINE_BYTES_MAX 4096
#define FILE_LINES_MAX 10000000
#define WITHINS_MAX 1000
#define BAD_LINES_MAX 5

/* Tables come from SQL shells and spreadsheets, too. */
#define SEPARATORS ",;|"

struct regions_parser {
	struct regions *regions;
	const char *path;
	size_t line_number, nr_bad;
	uint32_t pid;
	const char *within;
	bool bad_pid,
		bad_within; /* what follows would land in the wrong place */
};

static const char *skip_padding(const char *at)
{
	at = text__skip_space(at);
	return *at == '"' ? text__skip_space(at + 1) : at;
}

static const char *skip_separator(const char *at)
{
	at = skip_padding(at);
	return *at && strchr(SEPARATORS, *at) ? skip_padding(at + 1) : at;
}

static bool ends_field(const char *at)
{
	return !*at || skip_separator(at) != at;
}

/* The rest of the line, up to its last letter; NULL if there is none. */
static const char *take_text(struct regions_parser *parser, const char *at)
{
	size_t len = 0;

	for (const char *next = at; *(next = text__skip_space(next)); next++)
		if (!strchr(SEPARATORS "\"", *next))
			len = next + 1 - at;
	return len ? pool__intern(parser->regions->pool, at, len) : NULL;
}

/* "64 KiB" is one number, unless the line ends there: then KiB is the name. */
static size_t size_len(const char *at)
{
	size_t len = text__word_len(at, ".");
	const char *unit = text__skip_space(at + len);
	size_t unit_len = text__word_len(unit, "");
	bool is_unit = (unit_len == 2 || (unit_len == 3 && unit[1] == 'i')) &&
		       strchr("kKMGT", *unit) && unit[unit_len - 1] == 'B';

	if (is_unit && ends_field(unit + unit_len) &&
	    *skip_separator(unit + unit_len))
		return unit + unit_len - at;
	return len;
}

static bool take_number(const char **at, size_t len, const char *prefix,
			enum number_kind kind, uint64_t *value)
{
	char *text = strfmt("%s%.*s", prefix, (int)len, *at);
	int err = number__parse(text, kind, value);

	free(text);
	*at += len;
	return !err;
}

static bool take_hex(const char **at, uint64_t *value)
{
	return take_number(at, text__word_len(*at, ""),
			   strncasecmp(*at, "0x", 2) ? "0x" : "", NUMBER_COUNT,
			   value);
}

/* Each of these returns NULL, or what is wrong. */
static const char *take_bounds(const char **at, struct region *region)
{
	size_t len = text__word_len(*at, "");
	const char *dash = text__skip_space(*at + len);
	uint64_t size;

	if (*dash == '-') {
		bool valid = take_hex(at, &region->start);

		*at = text__skip_space(dash + 1);
		if (!valid || !take_hex(at, &region->end) || !ends_field(*at))
			return "START-END takes two hexadecimal numbers";
		return region->end < region->start ? "END is below START" :
						     NULL;
	}

	/* Nobody pads decimal numbers with zeroes; nm and readelf pad hex. */
	if ((**at == '0' && isdigit((unsigned char)(*at)[1])) ||
	    !take_number(at, len, "", NUMBER_SIZE, &region->start) ||
	    !ends_field(*at))
		return "expected START SIZE NAME or START-END NAME; a hexadecimal START needs 0x";
	*at = skip_separator(*at);
	if (!take_number(at, size_len(*at), "", NUMBER_SIZE, &size) ||
	    !ends_field(*at))
		return "expected a SIZE after START, such as 4096, 0x1000 or 4K";
	if (__builtin_add_overflow(region->start, size, &region->end))
		return "START + SIZE is beyond 64 bits";
	return NULL;
}

static const char *take_region(struct regions_parser *parser, const char *at)
{
	struct regions *regions = parser->regions;
	struct region region = { .serial = regions->all.nr };
	const char *error = take_bounds(&at, &region);

	if (error)
		return error;
	region.name = take_text(parser, skip_separator(at));
	if (!region.name)
		return "the region has no NAME";
	if (strspn(region.name, "0123456789") == 3 &&
	    ends_field(region.name + 3))
		return "write numbers without thousands separators, and begin no NAME with three digits";
	if (parser->bad_pid || parser->bad_within)
		return NULL;
	region.scope = regions__scope(regions, parser->pid, parser->within);
	*array__push(&regions->all) = region;
	return NULL;
}

static const char *take_pid(struct regions_parser *parser, const char *at)
{
	const char *text = take_text(parser, at) ?: "";
	uint64_t pid = 0;

	parser->within = NULL;
	parser->bad_within = false;
	parser->bad_pid = strcasecmp(text, "all") &&
			  (number__parse(text, NUMBER_COUNT, &pid) || !pid ||
			   pid > INT32_MAX);
	parser->pid = pid;
	return parser->bad_pid ? "pid takes a process id, or all" : NULL;
}

static const char *take_within(struct regions_parser *parser, const char *at)
{
	const char *error = NULL;

	parser->within = take_text(parser, at);
	if (!parser->within)
		error = "in takes part of a name that the data view shows";
	if (parser->regions->withins.nr >= WITHINS_MAX)
		error = "more than 1000 different in lines";
	parser->bad_within = error;
	return error;
}

static const char *take_line(struct regions_parser *parser, const char *line)
{
	const char *at = skip_padding(line);
	size_t len = text__word_len(at, "");

	/* "start" heads a table. */
	if (*at == '#' || !at[strspn(at, SEPARATORS)] ||
	    text__is(at, len, "start"))
		return NULL;
	if (text__is(at, len, "pid"))
		return take_pid(parser, skip_separator(at + len));
	if (text__is(at, len, "in"))
		return take_within(parser, skip_separator(at + len));
	return take_region(parser, at);
}

/* Returns false at the end. Sets @fatal if the rest is not worth reading. */
static bool read_line(FILE *file, char line[LINE_BYTES_MAX + 1],
		      const char **fatal)
{
	size_t len = 0;
	int c;

	while ((c = getc_unlocked(file)) != EOF && c != '\n' && c != '\r') {
		if (!c || len == LINE_BYTES_MAX) {
			*fatal = c ? "longer than 4096 bytes" :
				     "not text, or UTF-16; save it as UTF-8";
			return true;
		}
		line[len++] = (char)c;
	}
	line[len] = '\0';
	if (c == '\r') {
		c = getc_unlocked(file);
		if (c != '\n')
			ungetc(c, file);
	}
	return len || c != EOF;
}

static void read_lines(struct regions_parser *parser, FILE *file)
{
	struct warnings *warnings = parser->regions->warnings;
	char line[LINE_BYTES_MAX + 1];
	const char *fatal = NULL;

	while (!fatal && read_line(file, line, &fatal)) {
		const char *error;

		if (++parser->line_number > FILE_LINES_MAX)
			fatal = "more than 10 million lines";
		error = fatal ?: take_line(parser, line);
		if (error && (fatal || ++parser->nr_bad <= BAD_LINES_MAX))
			warnings__add(warnings, "%s:%zu: %s; %s skipped",
				      parser->path, parser->line_number, error,
				      fatal ? "the rest is" : "the line is");
	}
	if (parser->nr_bad > BAD_LINES_MAX)
		warnings__add(warnings, "%s: %zu more lines are skipped",
			      parser->path, parser->nr_bad - BAD_LINES_MAX);
}

void regions__read(struct regions *regions, const char *path)
{
	struct regions_parser parser = { .regions = regions, .path = path };
	size_t nr_before = regions->all.nr;
	FILE *file = fopen(path, "re");

	if (file)
		read_lines(&parser, file);
	if (!file || ferror(file))
		warnings__add(regions->warnings,
			      "cannot read the regions in %s: %s", path,
			      strerror(errno));
	else if (regions->all.nr == nr_before)
		warnings__add(regions->warnings, "%s names no region", path);
	if (file)
		fclose(file);
}
