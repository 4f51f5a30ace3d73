// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include <string.h>
#include <sys/param.h>

#include "symbols/symtab.h"

/* How far a symbol of unknown size may reach for the next. */
#define UNSIZED_REACH (1UL << 20)
#define LAST_UNSIZED_REACH 4096

struct symbol *symtab__add(struct symtab *symtab, const char *name,
			   uint64_t start, uint64_t size,
			   enum symbol_binding binding)
{
	struct symbol *symbol = array__push(&symtab->symbols);

	symbol->linkage_name = name;
	symbol->start = start;
	symbol->end = start + size;
	symbol->rank = (int)binding + (size ? SYMBOL_GLOBAL + 1 : 0);
	return symbol;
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

/* What follows a module's last symbol, or a BPF program, belongs to something else. */
static uint64_t reach_of(const struct symbol *symbol, const struct symbol *next)
{
	uint64_t gap = next ? next->start - symbol->start : UINT64_MAX;

	if (!next || next->module != symbol->module ||
	    (symbol->module && !strcmp(symbol->module, "bpf")))
		return MIN(gap, LAST_UNSIZED_REACH);
	if (symbol->outer)
		gap = MIN(gap, symbol->outer->end - symbol->start);
	return MIN(gap, UNSIZED_REACH);
}

/* Most of kallsyms is in order already, so only what follows its sorted start is sorted. */
static void sort_by_start(struct symtab *symtab)
{
	struct symbol *all = symtab->symbols.at;
	size_t nr = symtab->symbols.nr, sorted = !!nr;
	uint64_t least = UINT64_MAX;

	while (sorted < nr && all[sorted - 1].start <= all[sorted].start)
		sorted++;
	if (sorted == nr)
		return;
	for (size_t i = sorted; i < nr; i++)
		least = MIN(least, all[i].start);
	sorted = sorted__count_until(all, sorted, sizeof(*all), least);
	qsort(all + sorted, nr - sorted, sizeof(*all), compare_symbols);
}

static void merge_alias(struct symbol *kept, const struct symbol *alias)
{
	uint64_t end = MAX(kept->end, alias->end);

	if (compare_symbols(alias, kept) < 0)
		*kept = *alias;
	kept->end = end;
}

void symtab__index(struct symtab *symtab, struct dso *dso)
{
	struct symbol *all = symtab->symbols.at;
	size_t kept = 0;

	sort_by_start(symtab);
	array__for_each(symbol, &symtab->symbols)
		if (!kept || symbol->start != all[kept - 1].start)
			all[kept++] = *symbol;
		else
			merge_alias(&all[kept - 1], symbol);
	symtab->symbols.nr = kept;

	for (size_t i = 0; i < kept; i++) {
		struct symbol *outer = i ? &all[i - 1] : NULL;

		while (outer && outer->end <= all[i].start)
			outer = outer->outer;
		all[i].outer = outer;
		all[i].dso = dso;
		if (all[i].end == all[i].start)
			all[i].end += reach_of(
				&all[i], i + 1 < kept ? &all[i + 1] : NULL);
	}
}

struct symbol *symtab__find(const struct symtab *symtab, uint64_t address)
{
	struct symbol *all = symtab->symbols.at;
	size_t low = array__count_until(&symtab->symbols, address);

	for (struct symbol *it = low ? &all[low - 1] : NULL; it; it = it->outer)
		if (address < it->end)
			return it;
	return NULL;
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
		struct symbol *symbol;
		const char *name;
		size_t len;
		int type;

		if (!address || strlen(rest) < strlen(" T x"))
			continue;
		type = (unsigned char)rest[1];
		len = strcspn(rest + 3, " \t\r\n");
		name = memcpy(pool__alloc(pool, len + 1), rest + 3, len);
		if (!strcmp(name, "_text"))
			text = address;
		if (!strchr("tTwWdDbBrR", type))
			continue;
		symbol = symtab__add(strchr("tTwW", type) ? code : data, name,
				     address, 0, binding_of(type));
		rest = strchr(rest, '[');
		if (rest)
			symbol->module = pool__intern(pool, rest + 1,
						      strcspn(rest + 1, "]"));
	}
	free(line);
	return text;
}
