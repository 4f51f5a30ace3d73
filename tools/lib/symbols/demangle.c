// SPDX-License-Identifier: GPL-2.0
/* Readable names for C++ and Rust: short, but different for different functions. */
#include <libiberty/demangle.h>
#include <string.h>

#include "symbols/dso.h"

/* libiberty stops at 1 KiB by itself, and needs stack in proportion to the length. */
#define MANGLED_BYTES_MAX 16384

/* Leaves out a symbol's version, and the suffix of a compiler's clone. */
static size_t mangled_len(const char *name)
{
	const char *rust_hash = strstr(name, "17h");

	/* Rust's first scheme has dots inside a name, which ends in a hash. */
	return (rust_hash ? rust_hash - name : 0) +
	       strcspn(rust_hash ?: name, ".@");
}

static const char *demangle_with(const char *name, int options,
				 struct pool *pool)
{
	size_t len = mangled_len(name);
	char *mangled, *readable;

	if (*name != '_' || len > MANGLED_BYTES_MAX)
		return name;
	mangled = must(strndup(name, len));
	readable = cplus_demangle(mangled,
				  options | DMGL_AUTO | DMGL_NO_RECURSE_LIMIT);
	if (readable)
		name = pool__format(pool, "%s%.*s", readable,
				    (int)strcspn(name + len, "@"), name + len);
	free(readable);
	free(mangled);
	return name;
}

const char *demangle(const char *name, struct pool *pool)
{
	return demangle_with(name, 0, pool);
}

/* So that a const method sorts next to its twin. */
static const char *without_qualifiers(const char *name)
{
	return strncmp(name, "_ZN", 3) ? name :
					 name + 3 + strspn(name + 3, "KVRO");
}

static int compare_mangled(const void *left, const void *right)
{
	const char *a = *(const char *const *)left,
		   *b = *(const char *const *)right;

	return strcmp(without_qualifiers(a), without_qualifiers(b)) ?:
		       strcmp(a, b);
}

static bool is_overload(const char *other, const char *name, struct pool *pool)
{
	const char *a = pool__intern(pool, name, mangled_len(name));
	const char *b = pool__intern(pool, other, mangled_len(other));

	return !strcmp(demangle(a, pool), demangle(b, pool)) &&
	       strcmp(demangle_with(a, DMGL_PARAMS, pool),
		      demangle_with(b, DMGL_PARAMS, pool)) != 0;
}

/* Overloads differ only at the end of their mangled names, so they sort together. */
static bool is_overloaded(struct dso *dso, const char *name)
{
	const char **first, **end, **found;
	struct pool scratch = {};
	bool overloaded = false;

	if (!dso->mangled.nr) {
		array__for_each(symbol, &dso->code.symbols)
			if (!strncmp(symbol->linkage_name, "_Z", 2))
				*array__push(&dso->mangled) =
					symbol->linkage_name;
		array__sort(&dso->mangled, compare_mangled);
	}
	first = dso->mangled.at;
	end = first + dso->mangled.nr;
	found = first ? bsearch(&name, first, dso->mangled.nr, sizeof(*first),
				compare_mangled) :
			NULL;

	for (int step = -1; found && step <= 1; step += 2) {
		const char **it = found + step;

		while (it >= first && it < end &&
		       mangled_len(*it) == mangled_len(name) &&
		       !strncmp(*it, name, mangled_len(name)))
			it += step;
		overloaded |= it >= first && it < end &&
			      is_overload(*it, name, &scratch);
	}
	pool__exit(&scratch);
	return overloaded;
}

const char *symbol__name(struct symbol *symbol)
{
	const char *name = symbol->linkage_name;

	if (!symbol->name)
		symbol->name = demangle_with(
			name,
			!strncmp(name, "_Z", 2) &&
					is_overloaded(symbol->dso, name) ?
				DMGL_PARAMS | DMGL_ANSI :
				0,
			symbol->dso->dsos->pool);
	return symbol->name;
}
