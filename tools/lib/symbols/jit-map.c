// SPDX-License-Identifier: GPL-2.0
/* perf-PID.map, where a JIT writes "START SIZE NAME" in hex for each function. */
#include <ctype.h>
#include <string.h>

#include "symbols/dso.h"
#include "util/line-reader.h"
#include "util/text.h"

#define LINE_BYTES_MAX (1 << 20)
#define FILE_LINES_MAX 100000000

static bool take_hex(const char **at, uint64_t *value)
{
	const char *next;
	char *end;

	if (!isxdigit((unsigned char)**at))
		return false;
	*value = strtoull(*at, &end, 16);
	next = text__skip_space(end);
	*at = *next && strchr(",;", *next) ? text__skip_space(next + 1) : next;
	return *at != end && *value != UINT64_MAX;
}

static bool take_line(struct maps *functions, const char *at, struct pool *pool)
{
	struct map function = {};
	uint64_t size;
	size_t len;

	if (!take_hex(&at, &function.start) || !take_hex(&at, &size) || !*at)
		return false;
	for (len = strlen(at); isspace((unsigned char)at[len - 1]); len--)
		;
	function.end = function.start + size;
	function.name = pool__intern(pool, at, len);
	maps__insert(functions, &function);
	return function.end >= function.start;
}

static void add_function(const struct map *map, void *code)
{
	symtab__add(code, map->name, map->start, map->end - map->start,
		    SYMBOL_GLOBAL);
}

/* A JIT reuses addresses, and appends: an entry replaces what it overlaps. */
void symtab__read_jit_map(struct dso *jit, FILE *file)
{
	struct line_reader reader = { .file = file,
				      .path = jit->path,
				      .warnings = jit->dsos->warnings,
				      .max_bytes = LINE_BYTES_MAX,
				      .max_lines = FILE_LINES_MAX };
	struct maps functions = {};
	const char *line;

	while ((line = line_reader__next(&reader))) {
		line = text__skip_space(line);
		if (*line && !take_line(&functions, line, jit->dsos->pool))
			line_reader__skip(
				&reader,
				"expected START SIZE NAME, with both numbers in hex");
	}
	line_reader__exit(&reader);
	maps__walk(&functions, add_function, &jit->code);
	maps__exit(&functions);
}
