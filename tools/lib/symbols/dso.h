/* SPDX-License-Identifier: GPL-2.0 */
/* The binaries of a recording, and what lies at an address in one. */
#ifndef TOOLS_SYMBOLS_DSO_H
#define TOOLS_SYMBOLS_DSO_H

#include "perfdata/reader/env.h"
#include "symbols/maps.h"
#include "symbols/symtab.h"
#include "util/warnings.h"

enum dso_kind {
	DSO_FILE, /* dso_offset.offset is an offset in the file */
	DSO_KERNEL, /* in all others, it is an address */
	DSO_MODULE,
	DSO_JIT,
	DSO_KSYMBOL, /* one function that the kernel generated, such as a BPF program */

	DSO_UNKNOWN,
};

struct dso {
	struct dsos *dsos;
	enum dso_kind kind;
	const char *path, *name;
	const char *build_id; /* in hex, or NULL */
	const char *inode; /* "MAJ-MIN-INO", or NULL */

	/* of a JIT's map: that of the process that forked it */
	struct dso *parent;
	bool was_deleted; /* so the file that has its path now is another */
	bool has_doubtful_build_id; /* it is that of the path, not of the mapping */
	bool is_recorders; /* ibsrec's preloaded library */

	/* Nothing below is read before it is needed. */
	bool loaded, file_searched;
	struct elf_file *file;

	/* of its code: a clause with the cause and the fix */
	const char *why_unnamed;
	/* a file that was found for it but not opened, and why */
	const char *unreadable;

	ARRAY_OF(const char *) mangled; /* the C++ names of @code, sorted */
	struct symtab code, data;
	struct symbol unknown;
	uint64_t unnamed_samples; /* for the caller to count */
};

/* What a live run opened while it could: its analysis has no privilege. */
struct held_files {
	int kallsyms; /* or -1 */
	/* A new descriptor of that binary, or -1. */
	int (*open_binary)(const struct held_files *files,
			   const char *build_id);
};

struct dsos {
	struct pool *pool;
	struct warnings *warnings;
	const struct env *env;
	const struct held_files *held_files; /* or NULL */
	bool skips_symbols; /* so every function is unknown */
	bool is_packed; /* sources then come from @archive or @symfs alone */
	const char *archive, *symfs; /* folders, or NULL */

	struct dso *kernel, *unknown, *unknown_kernel, *unknown_caller, *guest;
	bool has_recorders; /* some dso is_recorders */
	uint64_t nr_samples_looked_up; /* for the caller to count */
	uint64_t kernel_text; /* where _text was when recording; 0 if hidden */
	uint64_t symbols_text; /* where _text is in the kernel's symbol tables; 0 if none */
	uint64_t kallsyms_shift; /* from the first to the second */

	/* For the insns, types and fields of samples: packed together, they miss less. */
	struct pool hot_pool;

	ARRAY_OF(struct dso *) all;
	struct pairmap by_identity, insns, paths, lines, srclocs, types, fields,
		skipped_frames;
};

struct srcline {
	const char *file;
	int number;
};

/* A function and one line of it. Equal srclocs have equal addresses. */
struct srcloc {
	struct symbol *symbol;
	const char *inlined; /* the innermost inlined function there, or NULL */
	const struct srcline *line; /* or NULL */
	int first_line; /* of the innermost function; 0 if not known */

	/* NULL but in the result of srcloc__with(). */
	const struct data_field *field; /* that it touches */
	const struct srcloc *caller; /* the nearest in the user's program */
};

/* The kernel's image or a module, and not code that the kernel generated. */
static inline bool dso__is_kernel(const struct dso *dso)
{
	return dso->kind == DSO_KERNEL || dso->kind == DSO_MODULE;
}

/* One instruction. Equal instructions have equal addresses. */
struct insn {
	struct dso *dso;
	uint64_t address; /* as in the binary's own symbol table, if it is at hand */
	struct symbol *symbol; /* or dso->unknown */
	bool is_unnamed; /* its symbol is dso->unknown, or only an address */
	bool is_inexact; /* see symbol__some_insn() */
	const struct srcloc *srcloc; /* see insn__srcloc() */
	const struct insn_types *types; /* see insn__types() */
	/* the field that it touched last, and its site with no caller */
	const struct data_field *last_field;
	const struct srcloc *last_site;
	const char **inlined; /* with @srcloc: outermost first, then NULL */
	const struct srcline **inlined_at; /* where each was called */
	const struct frame_rule *frame_rule; /* see insn__frame_rule() */
	bool knows_frame_rule;
};

/* Set the fields up to @symfs first. */
void dsos__init(struct dsos *dsos);
void dsos__exit(struct dsos *dsos);

/* @path and the optional @build_id and @inode are interned. */
struct dso *dsos__file(struct dsos *dsos, enum dso_kind kind, const char *path,
		       const char *build_id, const char *inode);
/* @parent, which may be NULL, names what @pid inherited. It is set only once. */
struct dso *dsos__jit(struct dsos *dsos, uint32_t pid, struct dso *parent);
struct dso *dsos__ksymbol(struct dsos *dsos, const char *name, uint64_t start,
			  uint64_t size);

/* An instruction, before anything is looked up about it. */
struct dso_offset {
	struct dso *dso;
	uint64_t offset;
};

struct insn *dso_offset__insn(struct dso_offset at);

static inline void dso_offset__prefetch(struct dso_offset at)
{
	pairmap__prefetch(&at.dso->dsos->insns, (uintptr_t)at.dso, at.offset);
}

/* NULL until dso_offset__insn() was asked. This one reads no binary. */
static inline struct insn *dso_offset__known_insn(struct dso_offset at)
{
	return pairmap__get(&at.dso->dsos->insns, (uintptr_t)at.dso, at.offset);
}

/* Whether @dso has a function of that name. It goes through them all. */
bool dso__defines(struct dso *dso, const char *linkage_name);

/* The file that holds @variable, and its @address there; or NULL. */
struct elf_file *variable__file(const struct symbol *variable,
				uint64_t *address);
/* The variable at @address, given where the dso's @code is mapped; or NULL. */
struct symbol *dso__variable(struct dso *dso, const struct map *code,
			     uint64_t address, uint64_t *offset_in_it);
/* Whether dso__variable() may find one from @start to before @end. */
bool dso__has_variables_in(struct dso *dso, const struct map *code,
			   uint64_t start, uint64_t end);

/* Stands for an instruction of @symbol whose address is not known. */
struct insn *symbol__some_insn(struct symbol *symbol);
/* Another instruction of the function that holds @insn, by its insn.address. */
struct insn *insn__at(const struct insn *insn, uint64_t address);

/* The file that holds @insn, and its @address there; or NULL. */
struct elf_file *insn__file(const struct insn *insn, uint64_t *address);
const struct srcloc *insn__srcloc(struct insn *insn);
/* @srcloc, told apart by what it touches and who called it. NULL leaves either as it is. */
const struct srcloc *srcloc__with(const struct srcloc *srcloc,
				  const struct data_field *field,
				  const struct srcloc *caller);
/* "walk+0x1c", or else "libc.so.6+0x2724a". */
const char *insn__text(const struct insn *insn);
/* Has parameters only if another function of the binary has the same name. */
const char *symbol__name(struct symbol *symbol);
/* Without parameters or hashes. Any other name comes back as it is. */
const char *demangle(const char *name, struct pool *pool);

#endif
