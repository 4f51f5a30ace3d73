// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "perfdata/heap-event.h"
#include "perfdata/format.h"
#include "symbols/elf-file.h"
#include "symbols/search.h"

#define DELETED " (deleted)"

static struct dso *add_dso(struct dsos *dsos, enum dso_kind kind,
			   const char *path)
{
	struct dso *dso = pool__new(dsos->pool, struct dso);

	dso->dsos = dsos;
	dso->kind = kind;
	dso->path = path;
	dso->name = basename(path);
	dso->unknown = (struct symbol){ .name = "[unknown]", .dso = dso };
	*array__push(&dsos->all) = dso;
	return dso;
}

void dsos__init(struct dsos *dsos)
{
	dsos->kernel = add_dso(dsos, DSO_KERNEL,
			       pool__format(dsos->pool, PERF_KERNEL_NAME));
	dsos->kernel->build_id = env__build_id(dsos->env, dsos->kernel->path);
	dsos->unknown = add_dso(dsos, DSO_UNKNOWN, "[unknown]");
	dsos->unknown->why_unnamed =
		"no mapping of the recording holds those addresses: the process was not ours to look into, or its records were lost";
	dsos->unknown_kernel = add_dso(dsos, DSO_MODULE, "[kernel]");
	dsos->unknown_caller = add_dso(dsos, DSO_UNKNOWN, "[unknown caller]");
	dsos->unknown_caller->unknown.name = dsos->unknown_caller->name;
	dsos->guest = add_dso(dsos, DSO_UNKNOWN, "[guest]");
	dsos->guest->unknown.name = dsos->guest->name;
	dsos->guest->why_unnamed =
		"they ran in virtual machines, whose symbols are not known; the modifier :H leaves them out";
}

void dsos__exit(struct dsos *dsos)
{
	array__for_each(dso, &dsos->all) {
		elf_file__close((*dso)->file);
		free((*dso)->code.symbols.at);
		free((*dso)->data.symbols.at);
		free((*dso)->mangled.at);
	}
	pool__exit(&dsos->hot_pool);
	free(dsos->all.at);
	pairmap__exit(&dsos->by_identity);
	pairmap__exit(&dsos->insns);
	pairmap__exit(&dsos->paths);
	pairmap__exit(&dsos->lines);
	pairmap__exit(&dsos->srclocs);
	pairmap__exit(&dsos->types);
	pairmap__exit(&dsos->fields);
	pairmap__exit(&dsos->skipped_frames);
}

struct dso *dsos__file(struct dsos *dsos, enum dso_kind kind, const char *path,
		       const char *build_id, const char *inode)
{
	const char *deleted = strstr(path, DELETED);
	uintptr_t version = (uintptr_t)(build_id ?: inode);
	const char *listed = env__build_id(dsos->env, path);
	struct dso *dso;

	if (deleted && !strcmp(deleted, DELETED))
		path = pool__intern(dsos->pool, path, deleted - path);
	dso = pairmap__get(&dsos->by_identity, (uintptr_t)path, version);
	if (dso)
		return dso;

	dso = add_dso(dsos, kind, path);
	dso->build_id = build_id ?: listed;
	dso->has_doubtful_build_id = !build_id;
	dso->inode = inode;
	dso->was_deleted = deleted;
	dso->is_recorders = !strcmp(dso->name, HEAP_LIBRARY);
	dsos->has_recorders |= dso->is_recorders;
	return pairmap__set(&dsos->by_identity, (uintptr_t)path, version, dso);
}

struct dso *dsos__jit(struct dsos *dsos, uint32_t pid, struct dso *parent)
{
	const char *path = pool__format(dsos->pool, "/tmp/perf-%u.map", pid);
	size_t known = dsos->all.nr;
	struct dso *jit = dsos__file(dsos, DSO_JIT, path, NULL, NULL);

	if (dsos->all.nr > known)
		jit->parent = parent;
	return jit;
}

struct dso *dsos__ksymbol(struct dsos *dsos, const char *name, uint64_t start,
			  uint64_t size)
{
	struct dso *dso =
		pairmap__get(&dsos->by_identity, (uintptr_t)name, start);

	if (dso)
		return dso;
	dso = add_dso(dsos, DSO_KSYMBOL, name);
	symtab__add(&dso->code, name, start, size, SYMBOL_GLOBAL);
	return pairmap__set(&dsos->by_identity, (uintptr_t)name, start, dso);
}

static struct elf_file *file_of(struct dso *dso)
{
	if (!dso->file_searched && dso->build_id)
		dso->file = elf_file__open(dso);
	dso->file_searched = true;
	return dso->file;
}

/* Returns the address of _text, or 0. */
static uint64_t read_kernel_symbols(struct dso *kernel)
{
	FILE *kallsyms = search__kallsyms(kernel);
	uint64_t text = 0;

	if (kallsyms) {
		text = symtab__read_kallsyms(&kernel->code, &kernel->data,
					     kallsyms, kernel->dsos->pool);
		fclose(kallsyms);
	}
	if (!text && file_of(kernel)) {
		elf_file__read_symbols(kernel->file);
		text = elf_file__first_address(kernel->file);
	}
	return text;
}

static void load_kernel(struct dso *kernel)
{
	struct dsos *dsos = kernel->dsos;

	dsos->symbols_text = read_kernel_symbols(kernel);
	if (dsos->symbols_text) {
		dsos->kallsyms_shift =
			dsos->symbols_text -
			(dsos->kernel_text ?: dsos->symbols_text);
		return;
	}
	kernel->why_unnamed =
		kernel->unreadable ?:
			"record as root with `ibsrec --archive` to keep the kernel's symbols";
	warnings__add(dsos->warnings, "no symbols for the kernel; %s",
		      kernel->why_unnamed);
}

static void load_jit(struct dso *dso)
{
	FILE *map = search__jit_map(dso);

	dso->why_unnamed = "that generated code is not in the JIT's map";
	if (map) {
		symtab__read_jit_map(dso, map);
		fclose(map);
		return;
	}
	dso->why_unnamed =
		dso->unreadable ?:
				  pool__format(
					  dso->dsos->pool,
					  "%s is not at hand; have the JIT write it, and keep it with `ibsrec --archive`",
					  dso->path);
	if (!dso->parent)
		warnings__add(dso->dsos->warnings,
			      "no symbols for generated code: %s",
			      dso->why_unnamed);
}

static void load_file(struct dso *dso)
{
	dso->file_searched = true;
	dso->why_unnamed = search__why_ambiguous(dso);
	dso->file = dso->why_unnamed ? NULL : elf_file__open(dso);
	if (!dso->file) {
		dso->why_unnamed = dso->why_unnamed ?:
						      search__why_not_found(dso);
		warnings__add(dso->dsos->warnings, "no symbols for %s",
			      dso->why_unnamed);
		return;
	}
	elf_file__read_symbols(dso->file);
	dso->why_unnamed = pool__format(
		dso->dsos->pool,
		"%s is stripped, so some functions go by their address; %s",
		dso->name,
		dso->unreadable ?:
			"install its debug symbols, or set DEBUGINFOD_URLS");
}

static void load(struct dso *dso)
{
	if (dso->loaded)
		return;
	dso->loaded = true;

	if (dso->dsos->skips_symbols)
		dso->why_unnamed = "its symbols are still being read";
	else if (dso->kind == DSO_KERNEL)
		load_kernel(dso);
	else if (dso->kind == DSO_JIT)
		load_jit(dso);
	else if (dso->kind == DSO_FILE)
		load_file(dso);
	symtab__index(&dso->code, dso);
	symtab__index(&dso->data, dso);
	if (dso->file && dso->kind == DSO_FILE)
		elf_file__read_stubs(dso->file);
}

static uint64_t address_of(struct dso *dso, uint64_t offset)
{
	load(dso);
	if (dso->kind == DSO_KERNEL)
		return offset + dso->dsos->kallsyms_shift;
	return dso->kind == DSO_FILE && dso->file ?
		       elf_file__address(dso->file, offset) :
		       offset;
}

/* @module is named "[nf_nat]" or "nf-nat.ko.xz", where kallsyms has "nf_nat". */
static bool is_module(const struct dso *module, const char *tag)
{
	const char *name = module->name + (*module->name == '[');

	for (; *tag; tag++, name++)
		if (*tag != (*name == '-' ? '_' : *name))
			return false;
	return strchr("].", *name);
}

/* Another boot's kallsyms fits the kernel after a shift, but not its modules. */
static struct symbol *find_in_module(struct dso *module, uint64_t address)
{
	struct dsos *dsos = module->dsos;
	struct symbol *symbol;

	load(dsos->kernel);
	module->why_unnamed =
		dsos->kernel->why_unnamed ?:
					    "the kallsyms at hand is of another boot, or that code has been unloaded; record with `ibsrec --archive`";
	symbol = dsos->kallsyms_shift ?
			 NULL :
			 symtab__find(&dsos->kernel->code, address);
	if (!symbol || module == dsos->unknown_kernel)
		return symbol;
	if (!symbol->module || !is_module(module, symbol->module))
		return NULL;
	symbol->dso = module;
	return symbol;
}

/* A forked process runs what its parent generated, and then its own. */
static struct symbol *find_generated(struct dso *jit, uint64_t address)
{
	struct symbol *symbol = NULL;

	for (; jit && !symbol; jit = jit->parent) {
		load(jit);
		symbol = symtab__find(&jit->code, address);
	}
	return symbol;
}

static struct symbol *find_function(struct dso *dso, uint64_t address)
{
	struct symbol *symbol;

	if (dso->kind == DSO_MODULE)
		return find_in_module(dso, address);
	if (dso->kind == DSO_JIT)
		return find_generated(dso, address);
	if (dso->kind != DSO_FILE || !dso->file)
		return symtab__find(&dso->code, address);

	/* Stubs first: _init has no size, and so reaches over them. */
	symbol = symtab__find(&dso->file->stubs, address) ?:
			 symtab__find(&dso->code, address);
	return symbol ?: elf_file__unnamed_function(dso->file, address);
}

static struct insn *add_insn(struct dso *dso, uint64_t offset)
{
	struct insn *insn = pool__new(&dso->dsos->hot_pool, struct insn);

	insn->dso = dso;
	insn->address = address_of(dso, offset);
	insn->symbol = find_function(dso, insn->address);
	if (!insn->symbol)
		insn->symbol = &dso->unknown;
	insn->is_unnamed = insn->symbol->is_unnamed ||
			   insn->symbol == &dso->unknown;
	return pairmap__set(&dso->dsos->insns, (uintptr_t)dso, offset, insn);
}

struct insn *dso_offset__insn(struct dso_offset at)
{
	struct insn *known = dso_offset__known_insn(at);

	return known ?: add_insn(at.dso, at.offset);
}

struct insn *symbol__some_insn(struct symbol *symbol)
{
	struct dso *dso = symbol->dso;

	if (!symbol->somewhere) {
		symbol->somewhere = pool__new(dso->dsos->pool, struct insn);
		*symbol->somewhere = (struct insn){
			.dso = dso,
			.symbol = symbol,
			.is_unnamed = symbol->is_unnamed ||
				      symbol == &dso->unknown,
			.is_inexact = true,
		};
	}
	return symbol->somewhere;
}

struct insn *insn__at(const struct insn *insn, uint64_t address)
{
	struct dso *dso = insn->dso;

	if (dso->kind == DSO_KERNEL)
		address -= dso->dsos->kallsyms_shift;
	else if (dso->kind == DSO_FILE && dso->file)
		address = elf_file__offset(dso->file, address);
	return dso_offset__insn((struct dso_offset){ dso, address });
}

struct elf_file *insn__file(const struct insn *insn, uint64_t *address)
{
	struct symbol *symbol = insn->symbol;
	struct dso *dso = insn->dso;

	*address = insn->address;
	if (insn->is_inexact)
		return NULL;
	if (dso->kind == DSO_FILE)
		return dso->file;
	if (insn->is_unnamed || !dso__is_kernel(dso) || !file_of(dso))
		return NULL;
	if (dso->kind == DSO_KERNEL) {
		*address += elf_file__first_address(dso->file) -
			    dso->dsos->symbols_text;
		return dso->file;
	}
	symbol->file_start = symbol->file_start ?:
						  elf_file__find_function(
							  dso->file, symbol->linkage_name);
	*address += symbol->file_start - symbol->start;
	return symbol->file_start == ELF_NO_ADDRESS ? NULL : dso->file;
}

bool dso__defines(struct dso *dso, const char *linkage_name)
{
	load(dso);
	array__for_each(symbol, &dso->code.symbols)
		if (!strcmp(symbol->linkage_name, linkage_name))
			return true;
	return false;
}

/* From an address, given where the dso's @code is mapped, to that in its symbol table. */
static uint64_t data_address(struct dso *dso, const struct map *code,
			     uint64_t address)
{
	load(dso);
	if (dso->kind == DSO_KERNEL)
		return address + dso->dsos->kallsyms_shift;
	if (dso->kind == DSO_FILE && dso->file)
		return address + elf_file__code_shift(dso->file, code) -
		       code->base;
	return address;
}

struct symbol *dso__variable(struct dso *dso, const struct map *code,
			     uint64_t address, uint64_t *offset_in_it)
{
	struct symbol *symbol;

	address = data_address(dso, code, address);
	symbol = symtab__find(&dso->data, address);
	if (symbol)
		*offset_in_it = address - symbol->start;
	return symbol;
}

bool dso__has_variables_in(struct dso *dso, const struct map *code,
			   uint64_t start, uint64_t end)
{
	uint64_t first = data_address(dso, code, start),
		 last = first + (end - start - 1);

	return last < first || symtab__find(&dso->data, first) ||
	       array__count_until(&dso->data.symbols, first) !=
		       array__count_until(&dso->data.symbols, last);
}

struct elf_file *variable__file(const struct symbol *variable,
				uint64_t *address)
{
	const struct insn start = { .dso = variable->dso,
				    .symbol = (struct symbol *)variable,
				    .address = variable->start };

	return variable->module ? NULL : insn__file(&start, address);
}

const char *insn__text(const struct insn *insn)
{
	struct symbol *symbol = insn->symbol;
	struct dso *dso = insn->dso;
	bool named = symbol != &dso->unknown && !symbol->is_unnamed;

	if (insn->is_inexact)
		return pool__format(dso->dsos->pool, "%s+?",
				    symbol__name(symbol));
	return pool__format(dso->dsos->pool, "%s+0x%" PRIx64,
			    named ? symbol__name(symbol) : dso->name,
			    insn->address - (named ? symbol->start : 0));
}
