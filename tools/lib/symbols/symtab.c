// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <libiberty/demangle.h>
#include <string.h>
#include <sys/param.h>

#include "symbols/maps.h"
#include "symbols/symtab.h"

/* How far a symbol of unknown size may reach for the next. */
#define UNSIZED_REACH (1UL << 20)
#define LAST_UNSIZED_REACH 4096

void symtab__add(struct symtab *symtab, const char *name, uint64_t start,
		 uint64_t size, enum symbol_binding binding)
{
	struct symbol *symbol = array__push(&symtab->symbols);

	symbol->linkage_name = name;
	symbol->start = start;
	symbol->end = start + size;
	symbol->rank = (int)binding + (size ? SYMBOL_GLOBAL + 1 : 0);
}

/* Among aliases, prefers the same name as perf, so that reports compare. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	const char *x = a->linkage_name, *y = b->linkage_name;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (a->rank != b->rank)
		return b->rank - a->rank;
	if (strspn(x, "_") != strspn(y, "_"))
		return strspn(x, "_") < strspn(y, "_") ? -1 : 1;
	if (strlen(x) != strlen(y))
		return strlen(x) > strlen(y) ? -1 : 1;
	return strcmp(x, y);
}

void symtab__index(struct symtab *symtab, struct dso *dso)
{
	struct symbol *all = symtab->symbols.at;
	size_t kept = 0;

	array__sort(&symtab->symbols, compare_symbols);
	array__for_each(symbol, &symtab->symbols)
		if (!kept || symbol->start != all[kept - 1].start)
			all[kept++] = *symbol;
	symtab->symbols.nr = kept;

	for (size_t i = 0; i < kept; i++) {
		uint64_t gap = i + 1 < kept ? all[i + 1].start - all[i].start :
					      LAST_UNSIZED_REACH;

		if (all[i].end == all[i].start)
			all[i].end += MIN(gap, UNSIZED_REACH);
		all[i].dso = dso;
	}
}

struct symbol *symtab__find(const struct symtab *symtab, uint64_t address)
{
	struct symbol *all = symtab->symbols.at;
	size_t low = 0, high = symtab->symbols.nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (all[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < all[low - 1].end ? &all[low - 1] : NULL;
}

static enum symbol_binding binding_of(int type)
{
	if (tolower(type) == 'w')
		return SYMBOL_WEAK;
	return isupper(type) ? SYMBOL_GLOBAL : SYMBOL_LOCAL;
}

uint64_t symtab__read_kallsyms(struct symtab *code, struct symtab *data,
			       FILE *file, struct pool *pool)
{
	uint64_t text = 0;
	char *line = NULL;
	size_t size;

	while (getline(&line, &size, file) > 0) {
		char *rest;
		uint64_t address = strtoull(line, &rest, 16);
		const char *name;
		int type;

		if (!address || strlen(rest) < strlen(" T x"))
			continue;
		type = (unsigned char)rest[1];
		name = pool__intern(pool, rest + 3,
				    strcspn(rest + 3, " \t\r\n"));
		if (!strcmp(name, "_text"))
			text = address;
		if (strchr("tTwW", type))
			symtab__add(code, name, address, 0, binding_of(type));
		else if (strchr("dDbBrR", type))
			symtab__add(data, name, address, 0, binding_of(type));
	}
	free(line);
	return text;
}

static void add_generated(const struct map *map, void *code)
{
	symtab__add(code, map->name, map->start, map->end - map->start,
		    SYMBOL_GLOBAL);
}

/* A JIT reuses addresses, and appends: an entry replaces what it overlaps. */
void symtab__read_jit_map(struct symtab *code, FILE *file, struct pool *pool)
{
	struct maps functions = {};
	char *line = NULL;
	size_t size;

	while (getline(&line, &size, file) > 0) {
		struct map function = {};
		char *rest;

		function.start = strtoull(line, &rest, 16);
		function.end = function.start + strtoull(rest, &rest, 16);
		rest += strspn(rest, " \t");
		function.name = pool__intern(pool, rest, strcspn(rest, "\r\n"));
		if (*function.name)
			maps__insert(&functions, &function);
	}
	free(line);
	maps__walk(&functions, add_generated, code);
	maps__exit(&functions);
}

const char *demangle(const char *name, struct pool *pool)
{
	char *readable = cplus_demangle(name, DMGL_AUTO);

	if (readable)
		name = pool__format(pool, "%s", readable);
	free(readable);
	return name;
}
