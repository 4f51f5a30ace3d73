// SPDX-License-Identifier: GPL-2.0
/* The text of --regions. */
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "memory/regions.h"
#include "util/line-reader.h"
#include "util/number.h"
#include "util/text.h"

#define LINE_BYTES_MAX 4096
#define FILE_LINES_MAX 10000000
#define WITHINS_MAX 1000

/* Tables come from SQL shells and spreadsheets, too. */
#define SEPARATORS ",;|"

enum region_column {
	COLUMN_START,
	COLUMN_END,
	COLUMN_SIZE,
	COLUMN_NAME,
	COLUMN_PID,
	NR_COLUMNS
};

/* What a table's heading says of the lines below it. */
struct heading {
	char separator; /* a space stands for any run of white space */
	size_t nr_fields; /* 0 before a heading */
	size_t places[NR_COLUMNS]; /* counted from 1; 0 if there is no such column */
};

struct regions_parser {
	struct regions *regions;
	struct heading heading;
	uint32_t pid;
	const char *within;
	/* What follows a bad line of either kind would land in the wrong place. */
	bool bad_pid, bad_within;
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

/* Nobody pads decimal numbers with zeroes; nm and readelf pad hex. */
static bool take_address(const char **at, uint64_t *value)
{
	return !(**at == '0' && isdigit((unsigned char)(*at)[1])) &&
	       take_number(at, text__word_len(*at, ""), "", NUMBER_SIZE,
			   value) &&
	       ends_field(*at);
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

	if (!take_address(at, &region->start))
		return "expected START SIZE NAME or START-END NAME; a hexadecimal START needs 0x";
	*at = skip_separator(*at);
	if (!take_number(at, size_len(*at), "", NUMBER_SIZE, &size) ||
	    !ends_field(*at))
		return "expected a SIZE after START, such as 4096, 0x1000 or 4K";
	if (__builtin_add_overflow(region->start, size, &region->end))
		return "START + SIZE is beyond 64 bits";
	return NULL;
}

static void add_region(struct regions_parser *parser, struct region region)
{
	struct regions *regions = parser->regions;

	if (parser->bad_pid || parser->bad_within)
		return;
	region.serial = regions->all.nr;
	region.scope = regions__scope(regions, parser->pid, parser->within);
	*array__push(&regions->all) = region;
}

static const char *take_region(struct regions_parser *parser, const char *at)
{
	struct region region = {};
	const char *error = take_bounds(&at, &region);

	if (error)
		return error;
	region.name = take_text(parser, skip_separator(at));
	if (!region.name)
		return "the region has no NAME";
	if (strspn(region.name, "0123456789") == 3 &&
	    ends_field(region.name + 3))
		return "write numbers without thousands separators, and begin no NAME with three digits";
	add_region(parser, region);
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

/*
 * Cuts the next field off @rest, in place, and takes it out of its quotes. NULL
 * after the last one. An unquoted field that @is_last runs to the end of the line.
 */
static char *next_field(char **rest, char separator, bool is_last)
{
	const char stops[] = { separator, separator == ' ' ? '\t' : 0, 0 };
	char *field = *rest, *from, *to;

	if (!field)
		return NULL;
	if (separator != '\t')
		field = (char *)text__skip_space(field);
	from = to = field;
	if (*from == '"') {
		for (from++; *from && (*from != '"' || *++from == '"');)
			*to++ = *from++;
		from += strcspn(from, stops);
	} else {
		from += is_last ? strlen(from) : strcspn(from, stops);
		to = from;
	}
	*rest = *from ? from + 1 : NULL;
	*to = '\0';
	return field;
}

static enum region_column column_headed(const char *title)
{
	static const struct {
		const char *part;
		enum region_column column;
	} titles[] = {
		{ "name", COLUMN_NAME },   { "label", COLUMN_NAME },
		{ "size", COLUMN_SIZE },   { "len", COLUMN_SIZE },
		{ "start", COLUMN_START }, { "begin", COLUMN_START },
		{ "end", COLUMN_END },	   { "stop", COLUMN_END },
		{ "addr", COLUMN_START },  { "off", COLUMN_START },
		{ "bytes", COLUMN_SIZE },  { "pid", COLUMN_PID },
	};

	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		if (strcasestr(title, titles[i].part))
			return titles[i].column;
	return NR_COLUMNS;
}

/* A heading holds no digit, and names a START column and one more that we know. */
static bool take_heading(struct regions_parser *parser, const char *line)
{
	struct heading heading = {
		.separator = *(strpbrk(line, SEPARATORS "\t") ?: " ")
	};
	char *copy = must(strdup(line)), *rest = copy, *title;
	size_t *places = heading.places, first_other = 0;

	while ((title = next_field(&rest, heading.separator, false))) {
		enum region_column column = column_headed(title);

		heading.nr_fields++;
		if (column != NR_COLUMNS && !places[column])
			places[column] = heading.nr_fields;
		else if (!first_other && *title)
			first_other = heading.nr_fields;
	}
	free(copy);
	places[COLUMN_NAME] = places[COLUMN_NAME] ?: first_other;
	if (!places[COLUMN_START] || !places[COLUMN_NAME] ||
	    !(places[COLUMN_END] || places[COLUMN_SIZE]))
		return false;
	parser->heading = heading;
	return true;
}

static const char *take_row(struct regions_parser *parser, char *line)
{
	const struct heading *heading = &parser->heading;
	const char *fields[NR_COLUMNS] = { "", "", "", "", "" }, *why;
	struct region region = {};
	uint64_t size;

	for (size_t place = 1; place <= heading->nr_fields; place++) {
		const char *field = next_field(
			&line, heading->separator,
			place == heading->nr_fields &&
				place == heading->places[COLUMN_NAME]);

		for (size_t i = 0; field && i < NR_COLUMNS; i++)
			if (heading->places[i] == place)
				fields[i] = text__skip_space(field);
	}
	if (!take_address(&fields[COLUMN_START], &region.start))
		return "expected a number under the heading's START; a hexadecimal one needs 0x";
	if (heading->places[COLUMN_END]) {
		if (!take_address(&fields[COLUMN_END], &region.end))
			return "expected a number under the heading's END; a hexadecimal one needs 0x";
	} else {
		if (number__parse(fields[COLUMN_SIZE], NUMBER_SIZE, &size))
			return "expected a SIZE, such as 4096, 0x1000 or 4K";
		region.end = region.start + size;
	}
	if (region.end < region.start)
		return "the region ends below its START, or beyond 64 bits";
	region.name = take_text(parser, fields[COLUMN_NAME]);
	if (!region.name)
		return "the region has no NAME";
	if (line && line[strspn(line, SEPARATORS " \t")])
		return "more fields than the heading has; put a field that holds the separator in quotes";
	why = heading->places[COLUMN_PID] ?
		      take_pid(parser, fields[COLUMN_PID]) :
		      NULL;
	add_region(parser, region);
	return why;
}

static const char *take_line(struct regions_parser *parser, char *line)
{
	const char *at = skip_padding(line);
	size_t len = text__word_len(at, "");

	if (*at == '#' || !at[strspn(at, SEPARATORS)])
		return NULL;
	if (text__is(at, len, "in"))
		return take_within(parser, skip_separator(at + len));
	if (!strpbrk(line, "0123456789") &&
	    take_heading(parser, text__skip_space(line)))
		return NULL;
	if (text__is(at, len, "pid"))
		return take_pid(parser, skip_separator(at + len));
	if (text__is(at, len, "start"))
		return "the heading does not say whether a SIZE or an END follows; reading sizes";
	if (parser->heading.nr_fields && at[len] != '-')
		return take_row(parser, line);
	return take_region(parser, at);
}

static void read_lines(struct regions *regions, const char *path, FILE *file)
{
	struct line_reader reader = { .file = file,
				      .path = path,
				      .warnings = regions->warnings,
				      .max_bytes = LINE_BYTES_MAX,
				      .max_lines = FILE_LINES_MAX };
	struct regions_parser parser = { .regions = regions };
	char *line;

	while ((line = line_reader__next(&reader))) {
		const char *why = take_line(&parser, line);

		if (why)
			line_reader__skip(&reader, why);
	}
	line_reader__exit(&reader);
}

void regions__read(struct regions *regions, const char *path)
{
	size_t nr_before = regions->all.nr;
	FILE *file = fopen(path, "re");

	if (file)
		read_lines(regions, path, file);
	if (!file || ferror(file))
		warnings__add(regions->warnings,
			      "cannot read the regions in %s: %s", path,
			      strerror(errno));
	else if (regions->all.nr == nr_before)
		warnings__add(regions->warnings, "%s names no region", path);
	if (file)
		fclose(file);
}
