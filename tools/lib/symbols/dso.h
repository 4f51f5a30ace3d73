/* SPDX-License-Identifier: GPL-2.0 */
/* The binaries of a recording, and what lies at an address in one. */
#ifndef TOOLS_SYMBOLS_DSO_H
#define TOOLS_SYMBOLS_DSO_H

#include "perfdata/reader/env.h"
#include "process/maps.h"
#include "symbols/symtab.h"
#include "util/warnings.h"

enum dso_kind {
	DSO_FILE, /* a place in it is an offset in the file */
	DSO_KERNEL, /* in all others, a place is an address */
	DSO_MODULE,
	DSO_JIT,
	DSO_UNKNOWN,
};

struct dso {
	struct dsos *dsos;
	enum dso_kind kind;
	const char *path, *name;
	const char *build_id; /* in hex, or NULL */
	const char *inode; /* "MAJ-MIN-INO", or NULL */

	/* Nothing below is read before it is needed. */
	bool loaded;
	struct binary *binary;
	struct symtab code, data;
	struct symbol unknown;
	uint64_t unnamed_samples; /* for the caller to count */
};

struct dsos {
	struct pool *pool;
	struct warnings *warnings;
	const struct origin *origin;
	const char *archive, *symfs; /* folders, or NULL */

	struct dso *kernel, *unknown, *unknown_kernel;
	uint64_t kernel_text; /* where _text was when recording; 0 if hidden */
	uint64_t kallsyms_shift; /* from there to the kernel's symbol tables */

	ARRAY_OF(struct dso *) all;
	struct pairmap by_identity, locations, lines, sites;
};

struct source_line {
	const char *file;
	int number;
};

/* A function and one line of it. Equal sites have equal addresses. */
struct site {
	struct symbol *symbol;
	const char *inlined; /* the innermost inlined function there, or NULL */
	const struct source_line *line; /* or NULL */
	int first_line; /* of the innermost function; 0 if not known */
};

/* One instruction. Equal locations have equal addresses. */
struct location {
	struct dso *dso;
	uint64_t address; /* as in the binary's own symbol table, if it is at hand */
	struct symbol *symbol; /* or dso->unknown */
	void *memo; /* for the caller */
	const struct site *site; /* see location__site() */
	const char **inlined; /* with @site: outermost first, then NULL */
	const struct source_line **inlined_at; /* where each was called */
};

/* Set the fields up to @symfs first. */
void dsos__init(struct dsos *dsos);
void dsos__exit(struct dsos *dsos);

/* @path and the optional @build_id and @inode are interned. */
struct dso *dsos__file(struct dsos *dsos, enum dso_kind kind, const char *path,
		       const char *build_id, const char *inode);
struct dso *dsos__jit(struct dsos *dsos, uint32_t pid);

/* An instruction, before anything is looked up about it. */
struct place {
	struct dso *dso;
	uint64_t at;
};

struct location *place__location(struct place place);

static inline void place__prefetch(struct place place)
{
	pairmap__prefetch(&place.dso->dsos->locations, (uintptr_t)place.dso,
			  place.at);
}

/* NULL until place__location() was asked. This one reads no binary. */
static inline struct location *place__known_location(struct place place)
{
	return pairmap__get(&place.dso->dsos->locations, (uintptr_t)place.dso,
			    place.at);
}

/* The variable at @address, given where the dso's @code is mapped; or NULL. */
struct symbol *dso__variable(struct dso *dso, const struct map *code,
			     uint64_t address, uint64_t *offset_in_it);

const struct site *location__site(struct location *location);
/* "walk+0x1c", or else "libc.so.6+0x2724a". */
const char *location__text(const struct location *location);
const char *symbol__name(struct symbol *symbol);

#endif
